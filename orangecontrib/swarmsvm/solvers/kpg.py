"""Steepest descent, projected onto the box and the hyperplane by a knapsack iteration.

As published (Bello, section 4.1), the step is the exact one along the gradient, taken before the
projection, so the objective can rise and the iterates can cycle. The default form takes the exact
step length of the previous direction, falls back to the minimum on the way to the projected point
when the objective would rise, and shrinks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import loops
from . import bello
from .gradient import Gradient
from .problem import DualProblem
from .shrinking import Shrinking
from .solver import PUBLISHED, SolveContext, Solver, Step


@dataclass(frozen=True, kw_only=True)
class KPG(Solver):
    """Gradient steps, each projected back onto the constraints."""

    published: bool = PUBLISHED.field()

    name, title = "kpg", "Knapsack projected gradient"

    def default_budget(self, variables: int) -> int:
        return 20_000 if self.published else 500_000

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if self.published:
            return self._as_published(problem, run)
        length = np.array([1 / (problem.gram.magnitude or 1.0)])

        def improve(*block_problem: Any) -> int:
            return loops.gradients.knapsack_steps(*block_problem, length)

        return iter(Shrinking(problem, run, improve, quadratic=True))

    def _as_published(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        solved, ridge = bello.regularised(problem)
        gradient, everything = Gradient.of(solved), np.arange(problem.size)
        beta = run.gradient.beta.copy()
        for step in range(1, run.budget + 1):
            g, previous = gradient(beta), beta
            curvature = max(g @ solved.gram.product(everything, g), 1e-8 * (g @ g))
            beta = beta - g * (g @ g) / curvature
            loops.certificate.project(beta, problem.lower, problem.upper, 0.0, 0.0)
            done = bool(np.linalg.norm(beta - previous) <= bello.TOLERANCE)
            yield Step(beta, step, worth_checking=step % 20 == 0, own_stop=done, ridge=ridge)
