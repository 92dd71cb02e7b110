"""Mehrotra's primal-dual interior-point method (Bello's QP).

With slacks s = β − lower and t = upper − β and their multipliers z and w, each iteration solves

    (K + Z/S + W/T)·Δβ + Δλ = r,   ΣΔβ = total − Σβ

twice on one Cholesky factor: a predictor, then a centred corrector. An interior point never
touches a bound, so the iterates that it reports have their variables rounded to the bounds that
their multipliers point at.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.linalg import Semidefinite
from .problem import DualProblem
from .solver import Factorising, SolveContext, Step


def _longest_step(values: Array, changes: Array) -> float:
    return 1 / max(float((-changes / values).max()), 1e-9)


def interior_iterates(
    K: Semidefinite | None, linear: Array, lower: Array, upper: Array, total: float = 0.0,
    start: Array | None = None,
) -> Iterator[tuple[Array, float]]:  # fmt: skip
    """Feasible points for min ½xᵀKx + linearᵀx with Σx = total in a box, each with its
    complementarity relative to the objective. K = None stands for the identity.

    It begins at the middle of the box or, to stay well inside, half way from there to `start`.
    """
    sides = np.array([[1.0], [-1.0]])  # the rows of `slack` and `dual` are the two bounds
    slack = np.tile((upper - lower) / 2, (2, 1))
    if start is not None:
        slack += sides * (np.clip(start, lower, upper) - (lower + upper) / 2) / 2
    x, multiplier = lower + slack[0], 0.0
    diagonal = np.ones(len(x)) if K is None else K.matrix.diagonal()
    ridge = 1e-14 * len(x) * diagonal.max()
    g = linear + (x if K is None else K @ x)
    dual = np.full_like(slack, np.abs(linear).mean() + 1e-12)
    for _ in range(100):
        barrier = (dual / slack).sum(axis=0)
        if K is None:
            solve = partial(np.multiply, 1 / (1 + barrier))
        else:
            while True:
                try:
                    solve = partial(K.plus(barrier + ridge).solve)
                    break
                except np.linalg.LinAlgError:  # rounding left K a little short of semidefinite
                    if (ridge := 100 * ridge + 1e-300) > diagonal.sum():
                        raise
        ones, mean = solve(np.ones(len(x))), (slack * dual).mean()
        aim = np.zeros_like(slack)
        for corrected in (False, True):
            move = solve((sides * aim / slack).sum(axis=0) - g - multiplier)
            shift = (move.sum() + x.sum() - total) / ones.sum()
            slack_move = sides * (move - shift * ones)
            dual_move = (aim - dual * slack_move) / slack - dual
            longest = min(_longest_step(slack, slack_move), _longest_step(dual, dual_move))
            length = min(1.0, 0.995 * longest)
            new_slack, new_dual = slack + length * slack_move, dual + length * dual_move
            if not corrected:
                centring = ((new_slack * new_dual).mean() / mean) ** 3
                aim = centring * mean - slack_move * dual_move
        # A slack that shrinks faster than its multiplier is heading for 0 (Tapia's indicator).
        at_bound = new_slack / slack < 0.5 * new_dual / dual
        slack, dual, multiplier = new_slack, new_dual, multiplier + length * shift
        x = x + length * slack_move[0]
        g = linear + (x if K is None else K @ x)
        at_bound &= slack < slack[::-1]
        point = np.where(at_bound[0], lower, np.where(at_bound[1], upper, x))
        loops.certificate.rebalance(point, lower, upper, total)
        complementarity = float((slack * dual).sum() / (abs(x @ (g + linear)) / 2 + 1e-100))
        yield point, complementarity
        if complementarity < 1e-15 or not (slack * dual).min() > 1e-200:
            return


@dataclass(frozen=True, kw_only=True)
class InteriorPoint(Factorising):
    """Few iterations whatever the data, each of which factorises the matrix."""

    name, title = "interior-point", "Interior point"

    def default_budget(self, variables: int) -> int:
        return 100

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        gram = problem.gram
        iterates = interior_iterates(
            Semidefinite(gram.dense()), problem.linear, problem.lower, problem.upper
        )
        for step, (beta, _) in enumerate(iterates, 1):
            yield Step(beta, step)
