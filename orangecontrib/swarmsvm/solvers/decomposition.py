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
from ..gram.matrix import Gram
from .primal import primal_steps, suits_primal
from .problem import DualProblem
from .projected_gradient import descend_face
from .shrinking import Shrinking
from .smo import SMO
from .solver import SolveContext, Solver, Step

# The most variables solved as one block: of the whole problem, and of a shrunk one.
DENSE = 1000, 1600
DRAFT_DENSE = 2400, 1600  # whose rows are computed only when they are read
NEWTON_VARIABLES = 1200
NEWTON_WAIT = 2e6  # entries that pair steps read before a Newton step can pay
DRAFT_WORK = 5e6  # multiply-adds in the whole matrix, from which a draft pays


def _draft_tolerance(problem: DualProblem, tol: float) -> float | None:
    """How far to go with a draft, or None if there is none that pays and has the digits."""
    if problem.gram.draft is None or problem.size**2 * problem.gram.cost < DRAFT_WORK:
        return None
    scale, cost = np.abs(problem.linear).max(), (problem.upper - problem.lower).max()
    noise = 1e-5 * scale + 1.5e-6 * cost  # about the least violation that float32 can tell
    is_in_range = 1e-9 < scale < 1e9 and cost > 1e-9
    return max(0.95 * tol, noise) if is_in_range and noise < 0.01 * scale else None


class NewtonFinish:
    """Takes Newton steps whenever the pair steps since the last have cost as much as they will."""

    def __init__(self, gram: Gram) -> None:
        self._gram, self._credit = gram, 0.0

    def __call__(
        self,
        index: Array,
        g: Array,
        beta: Array,
        lower: Array,
        upper: Array,
        tol: float,
        taken: int,
    ) -> None:
        self._credit += taken * (len(g) + 100)
        if self._credit > NEWTON_WAIT:
            free = np.flatnonzero((beta > lower) & (beta < upper))
            if (
                2 < len(free) <= NEWTON_VARIABLES
                and self._credit > NEWTON_WAIT + len(free) ** 3 / 4
            ):
                self._credit, face = 0.0, index[free]
                block = self._gram.block(face, face)
                beta[free] = descend_face(block, g, beta, lower, upper, free, tol, len(free), True)[
                    0
                ]


@dataclass(frozen=True, kw_only=True)
class Decomposition(Solver):
    name, title = "decomposition", "Fast SVM"
    row_limit, matrices = limits.ROWS, 0.0

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        draft_tol, dense = _draft_tolerance(problem, run.tol), DENSE
        if draft_tol and (draft := problem.gram.draft):
            run.gradient.gram, dense = draft, DRAFT_DENSE
        polish = NewtonFinish(problem.gram) if problem.convex else None
        shrinking = Shrinking(problem, run, SMO().pair_steps, dense, polish=polish)
        if suits_primal(problem):
            for step in primal_steps(problem, run):
                shrinking.beta, shrinking.steps = step.beta, step.iterations
                yield step
        elif not shrinking.beta.any():
            yield from shrinking.head_start()
        if draft_tol:
            # If its rounding keeps it from the goal, most of the budget is still there.
            yield from shrinking.towards(draft_tol, run.budget / 4)
            run.gradient.gram = problem.gram
        yield from shrinking
