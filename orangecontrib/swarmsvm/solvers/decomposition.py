"""The everyday solver: working sets and shrinking, as in SVMlight and mySVM.

Each small problem is solved by second-order SMO. Where pair steps crawl, as they do for a large C,
Newton steps on the free variables take over. A kernel known by its factor, such as the linear
one, first gets a starting point from the primal side.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base import limits
from ..base.arrays import Array
from .primal import primal_steps, suits_primal
from .problem import DualProblem
from .projected_gradient import descend_face
from .shrinking import Shrinking
from .solver import Run, Solver, Step

DENSE = (1000, 1600)  # the most variables solved as one block: of the whole problem, of a shrunk one
NEWTON_VARIABLES = 1200


class PairsThenNewton:
    """Takes a Newton step whenever the pair steps since the last have cost as much as one."""

    def __init__(self, convex: bool) -> None:
        self._convex, self._credit = convex, 0.0

    def __call__(
        self, K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int
    ) -> int:
        taken = loops.pairs.smo(K, g, beta, lower, upper, tol, steps, True)
        if taken == steps and self._convex:
            self._credit += taken * (len(g) + 100)
            free = np.flatnonzero((beta > lower) & (beta < upper))
            if 2 < len(free) <= NEWTON_VARIABLES and self._credit > 4e5 + len(free) ** 3 / 5:
                self._credit = 0.0
                block = K[free][:, free]
                beta[free] = descend_face(block, g, beta, lower, upper, free, tol, len(free), True)[0]
        return taken


@dataclass(frozen=True, kw_only=True)
class Decomposition(Solver):
    name, title = "decomposition", "Fast SVM"
    row_limit, matrices = limits.ROWS, 0.0

    def iterate(self, problem: DualProblem, run: Run) -> Iterator[Step]:
        shrinking = Shrinking(problem, run, PairsThenNewton(problem.convex), DENSE)
        if suits_primal(problem):
            for step in primal_steps(problem, run):
                shrinking.beta, shrinking.steps = step.beta, step.iterations
                yield step
        elif not shrinking.beta.any():
            yield from shrinking.head_start()
        yield from shrinking
