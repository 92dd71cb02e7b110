"""Trust-region filter SQP (Periçaro, Ribeiro and Karas, 2013; Bello, annex A).

Each iteration takes a feasibility step towards Σβ = 0, by the interior-point solver (`fqp`) or the
knapsack projection (`fal`), then an optimality step: the quadratic model within the trust region,
by the interior-point solver. A trial point must not be dominated, in objective f and
infeasibility h, by any pair in the filter.

As published, it starts at 0 with a radius of 0.01 and solves one programme for each doubling. The
model is exact here, so the default form starts from the middle of the box and trusts all of it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.linalg import Semidefinite
from .interior_point import interior_iterates
from .problem import DualProblem
from .solver import PUBLISHED, Factorising, SolveContext, Step

MARGIN = 0.1  # of the region that a filter pair forbids
NORMAL_SHARE = 0.8  # of the radius, for the feasibility step
SUFFICIENT = 0.01  # of the predicted decrease
COMPATIBLE = 1e-4
CONTRACTION = 0.5


@dataclass(frozen=True, kw_only=True)
class FQP(Factorising):
    published: bool = PUBLISHED.field()

    name, title = "fqp", "Filter SQP"

    def default_budget(self, variables: int) -> int:
        return 50

    def _restored(self, problem: DualProblem, beta: Array) -> Array:
        """The nearest feasible point."""
        for point, complementarity in interior_iterates(None, -beta, problem.lower, problem.upper):  # noqa: B007
            if complementarity < 1e-8:
                break
        return point

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        gram = problem.gram
        K, lower, upper = Semidefinite(gram.dense()), problem.lower, problem.upper
        accuracy = 1e-5 if self.published else 1e-7

        def judged(point: Array) -> tuple[float, float]:
            objective = float(point @ (K @ point / 2 + problem.linear))
            return objective, max(abs(point.sum()) - 1e-12 * np.abs(point).sum(), 0.0)

        beta = np.zeros(problem.size) if self.published else (lower + upper) / 2
        radius = 0.01 if self.published else float((upper - lower).max()) / NORMAL_SHARE
        pairs: list[tuple[float, float]] = []
        for step in range(1, run.budget + 1):
            f, h = judged(beta)
            own = (f - MARGIN * h, (1 - MARGIN) * h)
            restored = self._restored(problem, beta) if h else beta
            radius = max(radius, np.abs(restored - beta).max() / NORMAL_SHARE)
            low, high = np.maximum(lower, beta - radius), np.minimum(upper, beta + radius)
            for trial, complementarity in interior_iterates(K, problem.linear, low, high):  # noqa: B007
                yield Step(restored, step - 1, worth_checking=False)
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
                pairs += [own] if trial_f >= f else []
                radius, beta = 2 * radius, trial
            yield Step(beta, step)
            if np.abs(move).max() < radius / 4:  # the region didn't bind: it lacks accuracy
                accuracy *= 1e-3
            if accuracy < 1e-17:
                return


@dataclass(frozen=True, kw_only=True)
class FAL(FQP):
    name, title = "fal", "Filter SQP with knapsack projection"

    def _restored(self, problem: DualProblem, beta: Array) -> Array:
        point = beta.copy()
        loops.certificate.project(point, problem.lower, problem.upper, 0.0, 0.0)
        return point
