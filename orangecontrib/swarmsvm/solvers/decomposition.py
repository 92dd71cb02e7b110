"""The everyday solver: working sets and shrinking, as in SVMlight and mySVM.

Each small problem is solved by second-order SMO. Where pair steps crawl, as they do for a large C,
Newton steps on the free variables take over. A kernel known by its factor, such as the linear
one, first gets a starting point from the primal side.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..base import limits
from ..base.arrays import Array
from .primal import primal_steps, suits_primal
from .problem import DualProblem
from .projected_gradient import descend_face
from .shrinking import Shrinking
from .smo import SMO
from .solver import Run, Solver, Step

DENSE = (
    1000,
    1600,
)  # the most variables solved as one block: of the whole problem, of a shrunk one
NEWTON_VARIABLES = 1200


class NewtonFinish:
    """Takes Newton steps whenever the pair steps since the last have cost as much as they will."""

    _credit = 0.0

    def __call__(
        self, K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, taken: int
    ) -> None:
        self._credit += taken * (len(g) + 100)
        if self._credit > 4e5:
            free = np.flatnonzero((beta > lower) & (beta < upper))
            if 2 < len(free) <= NEWTON_VARIABLES and self._credit > 4e5 + len(free) ** 3 / 5:
                self._credit, block = 0.0, K[free][:, free]
                beta[free] = descend_face(block, g, beta, lower, upper, free, tol, len(free), True)[
                    0
                ]


@dataclass(frozen=True, kw_only=True)
class Decomposition(Solver):
    name, title = "decomposition", "Fast SVM"
    row_limit, matrices = limits.ROWS, 0.0

    def iterate(self, problem: DualProblem, run: Run) -> Iterator[Step]:
        shrinking = Shrinking(
            problem, run, SMO().pair_steps, DENSE, polish=NewtonFinish() if problem.convex else None
        )
        if suits_primal(problem):
            for step in primal_steps(problem, run):
                shrinking.beta, shrinking.steps = step.beta, step.iterations
                yield step
        elif not shrinking.beta.any():
            yield from shrinking.head_start()
        yield from shrinking
