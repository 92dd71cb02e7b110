"""Trust-region filter SQP (Periçaro, Ribeiro and Karas, 2013; Bello, annex A).

Each iteration takes a feasibility step towards Σβ = 0, by the interior-point solver (`fqp`) or the
knapsack iteration (`fal`). From there it takes an optimality step, which keeps Σβ: the quadratic
model within the trust region, by the interior-point solver. A trial point must not be dominated, in
objective f and infeasibility h, by any pair in the filter.

As published, it starts at 0 with a radius of 0.01 and solves one programme for each doubling. It
aims at Σβ = 1e-8, so that the start is infeasible, and each feasibility step is only as exact as
its method's tolerance. The model is exact here, so the default form starts from the middle of the
box and trusts all of it; its two methods then differ only in how they reach one feasible start.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.linalg import Semidefinite
from . import bello
from .interior_point import interior_iterates
from .problem import DualProblem
from .solver import PUBLISHED, Factorising, SolveContext, Step

MARGIN = 0.1  # of the region that a filter pair forbids
NORMAL_SHARE = 0.8  # of the radius, for the feasibility step
SUFFICIENT = 0.01  # of the predicted decrease
COMPATIBLE = 1e-4  # a predicted decrease under this share of h² need not be achieved
CONTRACTION = 0.5
PUBLISHED_TOTAL = 1e-8
PUBLISHED_RADIUS = 1e6 * PUBLISHED_TOTAL
KNAPSACK_STEPS = 6000
FINEST_ACCURACY = 1e-17  # of an optimality step; past this there is only rounding


def _is_stationary(problem: DualProblem, beta: Array, gradient: Array) -> bool:
    """Bello's stop: the point is feasible, and a projected gradient step leaves it in place."""
    moved = beta - gradient
    loops.certificate.project(moved, problem.lower, problem.upper, beta.sum(), 0.0)
    return max(np.abs(moved - beta).max(), abs(beta.sum())) <= bello.TOLERANCE


@dataclass(frozen=True, kw_only=True)
class FQP(Factorising):
    """Filter SQP with both steps by the interior-point solver."""

    published: bool = PUBLISHED.field()

    name, title = "fqp", "Filter SQP"

    def default_budget(self, variables: int) -> int:
        return 50

    def _restored(self, problem: DualProblem, beta: Array, total: float) -> Array:
        """The feasibility step: the nearest point of the box with Σβ = `total`."""
        accuracy = bello.TOLERANCE if self.published else 1e-8
        iterates = interior_iterates(None, -beta, problem.lower, problem.upper, total)
        for point, complementarity in iterates:  # noqa: B007
            if complementarity < accuracy:
                break
        return point

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        gram, lower, upper = problem.gram, problem.lower, problem.upper
        if self.published:
            solved, ridge = bello.regularised(problem)
            gram, beta, total = solved.gram, np.zeros(problem.size), PUBLISHED_TOTAL
            radius, accuracy = PUBLISHED_RADIUS, bello.TOLERANCE
        else:
            ridge, beta, total = 0.0, (lower + upper) / 2, 0.0
            radius, accuracy = float((upper - lower).max()) / NORMAL_SHARE, 1e-7
        K = Semidefinite(gram.dense())

        def judged(point: Array) -> tuple[float, float]:
            """f and h, without h's rounding error."""
            objective = float(point @ (K @ point / 2 + problem.linear))
            return objective, max(abs(point.sum() - total) - 1e-12 * np.abs(point).sum(), 0.0)

        pairs: list[tuple[float, float]] = []
        for step in range(1, run.budget + 1):
            f, h = judged(beta)
            own = (f - MARGIN * h, (1 - MARGIN) * h)
            restored = self._restored(problem, beta, total) if h else beta
            radius = max(radius, np.abs(restored - beta).max() / NORMAL_SHARE)
            low, high = np.maximum(lower, beta - radius), np.minimum(upper, beta + radius)
            iterates = interior_iterates(K, problem.linear, low, high, restored.sum(), restored)
            for trial, complementarity in iterates:  # noqa: B007
                yield Step(restored, step - 1, worth_checking=False, ridge=ridge)
                if complementarity < accuracy:
                    break
            trial_f, trial_h = judged(trial)
            move = trial - beta
            predicted = -float(move @ (K @ (beta + move / 2) + problem.linear))
            forbidden = any(trial_f >= pf and trial_h >= ph for pf, ph in [*pairs, own])
            too_little = predicted >= COMPATIBLE * h * h and f - trial_f < SUFFICIENT * predicted
            if forbidden or too_little:
                radius, beta = CONTRACTION * radius, restored
            else:
                if trial_f >= f:
                    pairs.append(own)
                radius, beta = 2 * radius, trial
            done = self.published and _is_stationary(problem, beta, K @ beta + problem.linear)
            yield Step(beta, step, own_stop=done, ridge=ridge)
            if np.abs(move).max() < radius / 4:  # the region didn't bind: it lacks accuracy
                accuracy *= 1e-3
            if accuracy < FINEST_ACCURACY:
                return


@dataclass(frozen=True, kw_only=True)
class FAL(FQP):
    """Filter SQP with the feasibility step by the knapsack iteration."""

    name, title = "fal", "Filter SQP with knapsack projection"

    def _restored(self, problem: DualProblem, beta: Array, total: float) -> Array:
        point, box = beta.copy(), (problem.lower, problem.upper)
        if not self.published:  # the same iteration with Newton's step, which makes it exact
            loops.certificate.project(point, *box, total, 0.0)
            return point
        ones = np.full(len(beta), 1 / (1 + len(beta)))  # (I + 11ᵀ)⁻¹1
        goal = beta - (beta.sum() - total) * ones
        # The filter would forbid every trial near the optimum, unless this step lowered h.
        tol = min(bello.TOLERANCE, abs(beta.sum() - total) / 2)
        loops.gradients.multiplier_steps(goal, ones, point, *box, total, 1.0, tol, KNAPSACK_STEPS)
        return point
