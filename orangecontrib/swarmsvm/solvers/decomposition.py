"""The everyday solver: working sets and shrinking, as in SVMlight and mySVM.

Each small problem is solved by second-order SMO. Where pair steps crawl, as they do for a large C,
Newton steps on the free variables take over. A kernel known by its factor, such as the linear
one, first gets a starting point from the primal side. Least squares has no bounds to work
through, and goes to conjugate gradients. A problem with very many free variables is finished on
its whole matrix, stored in float32.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..base import limits
from ..base.arrays import Array
from ..gram.matrix import Gram, KernelOperator, StoredGram
from ..gram.rounded import RoundedGram
from .box import Box
from .conjugate_gradients import least_squares_steps, least_squares_storage
from .faces import descend_face
from .gradient import Gradient
from .precision import (
    float32_form,
    float32_noise,
    float32_reaches,
    most_free,
    rounded_form,
    scale_and_cost,
)
from .primal import SMALL, primal_steps, suits_primal
from .problem import DualProblem, Form
from .shrinking import INSIDE, Shrinking
from .smo import PairSteps
from .solver import SolveContext, Solver, Step

# The most variables solved as one block: of the whole problem, and of a shrunk one.
DENSE = 1000, 1600
FLOAT32_DENSE = 2400, 1600  # whose rows are computed only when they are read
# Steps read each entry several times, so a matrix is best stored up to these rows: if its entries
# are cheap, and if they cost at least REREAD_COST.
REREAD_ROWS, REREAD_COST = (1200, 3000), 50
GATHERED_ROWS = 4000  # up to here, a part of a stored matrix is best copied out once
# The certificate puts the gradient right in float64, and a second round moves β so little that it
# stays nearly right.
FLOAT32_ROUNDS = 2
NEWTON_VARIABLES = 1200  # the most free variables whose block is inverted
# Entries that pair steps read on a small problem of low rank, in the time of a primal solve.
PAIR_PATIENCE = 4e6
STEP_OVERHEAD = 100  # of one pair step, in entries
NEWTON_WAIT = 2e6  # entries that pair steps read before a Newton step can pay


def form_for_refits(problem: DualProblem, tol: float, solved: Gradient) -> KernelOperator | None:
    """A quicker form of the matrix for solves to `tol` to share; float32 if that alone will do.

    `solved` is the gradient that the problem's own solve ended with.
    """
    if problem.form is Form.LEAST_SQUARES:
        return None
    if float32_reaches(tol, *scale_and_cost(problem)):
        if isinstance(solved.float32, RoundedGram):
            return solved.float32
        if float32 := float32_form(problem):
            if problem.size <= FLOAT32_DENSE[0]:
                return float32.held()
            free = np.count_nonzero(problem.box.is_free(solved.beta))
            return rounded_form(problem) if free > most_free(problem, float32) else float32
    is_unstored = solved.gram is problem.gram and not isinstance(problem.distinct_gram, StoredGram)
    return problem.gram.stored() if is_unstored and problem.size <= DENSE[0] else None


def _first_steps(shrinking: Shrinking, float32: KernelOperator | None) -> Iterator[Step]:
    """Towards a good starting point."""
    problem, run = shrinking.problem, shrinking.run
    is_primal, is_nu = suits_primal(problem), len(problem.totals) == 2
    if problem.size <= SMALL and problem.gram.factor() is not None:
        most = PAIR_PATIENCE // (problem.size + STEP_OVERHEAD)
        yield from shrinking.towards(INSIDE * run.tol, run.gradient.gram, 0.0, most)
        is_primal = shrinking.steps >= most
    if is_primal:
        for step in primal_steps(problem, run, shrinking.steps):
            shrinking.beta, shrinking.steps = step.beta, step.iterations
            yield step
    elif is_nu and not float32 and np.count_nonzero(shrinking.beta) > shrinking.most_free:
        shrinking.is_crowded = True  # a ν problem's first gradients cost as much as the matrix
    elif not run.gradient.beta.any():
        yield from shrinking.head_start(float32 or run.gradient.gram)


def _float32_steps(shrinking: Shrinking, gram: KernelOperator) -> Iterator[Step]:
    run = shrinking.run
    scale, cost = scale_and_cost(shrinking.problem)
    # A stored matrix's errors are the same at every reading, so they hold no step back.
    noise = float32_noise(scale, scale if isinstance(gram, RoundedGram) else cost)
    for _ in range(FLOAT32_ROUNDS):
        before = shrinking.steps
        # If rounding keeps it from the goal, most of the budget is still there.
        yield from shrinking.towards(0.95 * run.tol, gram, noise, run.budget / 4)
        if shrinking.steps == before:
            return


class NewtonFinish:
    """Takes Newton steps whenever the pair steps since the last have cost as much as they will."""

    def __init__(self, gram: Gram) -> None:
        self._gram = gram
        self._credit = 0.0

    def __call__(
        self, index: Array, g: Array, beta: Array, box: Box, tol: float, taken: int
    ) -> None:
        self._credit += taken * (len(g) + STEP_OVERHEAD)
        if self._credit <= NEWTON_WAIT:
            return
        free = np.flatnonzero(box.is_free(beta))
        if 2 < len(free) <= NEWTON_VARIABLES and self._credit > NEWTON_WAIT + len(free) ** 3 / 4:
            self._credit = 0.0
            face = index[free]
            block = self._gram.block(face, face)
            beta[free], _ = descend_face(block, g, beta, box, free, tol, len(free), newton=True)


@dataclass(frozen=True, kw_only=True)
class Decomposition(Solver):
    """The quickest solver, and the only one whose memory grows no faster than the rows."""

    name, title = "decomposition", "Fast SVM"
    forms = frozenset(Form)
    row_limit, matrices = limits.ROWS, 0.0

    def storage(self, problem: DualProblem) -> Gram:
        if problem.form is Form.LEAST_SQUARES:
            return least_squares_storage(problem.gram)
        is_reread = problem.rows[-1] < REREAD_ROWS[bool(problem.gram.cost >= REREAD_COST)]
        is_reread |= isinstance(problem.gram, StoredGram) and problem.size < GATHERED_ROWS
        if problem.size <= DENSE[0] or (is_reread and problem.gram.factor() is None):
            return problem.gram.stored() if float32_form(problem) is None else problem.gram
        return problem.gram

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if problem.form is Form.LEAST_SQUARES:
            yield from least_squares_steps(problem, run)
            return
        float32 = run.gradient.gram if run.gradient.is_rough else float32_form(problem)
        shrinking = Shrinking(
            problem,
            run,
            PairSteps(len(problem.totals)),
            FLOAT32_DENSE if float32 else DENSE,
            polish=NewtonFinish(problem.gram) if problem.convex else None,
            momentum=problem.convex,
            most_free=np.inf if run.gradient.is_rough else most_free(problem, float32),
        )
        yield from _first_steps(shrinking, float32)
        if float32:
            yield from _float32_steps(shrinking, float32)
        yield from shrinking
        if shrinking.is_crowded:
            shrinking.carry_on()
            yield from _float32_steps(shrinking, rounded_form(problem))
            yield from shrinking
