"""The everyday solver: working sets and shrinking, as in SVMlight and mySVM.

Each small problem is solved by second-order SMO. Where pair steps crawl, as they do for a large C,
Newton steps on the free variables take over. A kernel known by its factor, such as the linear
one, first gets a starting point from the primal side. Least squares has no bounds to work
through, and goes to conjugate gradients.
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
FLOAT32_WORK = 5e6  # multiply-adds in the whole matrix, from which float32 pays
FLOAT32_RANGE = 1e-9, 1e9  # of gradients and costs whose squares float32 still holds
FLOAT32_NOISE = 0.01  # of the usual gradient; with more rounding, float32 gets nowhere
# The certificate puts the gradient right in float64, and a second round moves β so little that it
# stays nearly right.
FLOAT32_ROUNDS = 2
# A problem is crowded once this many variables are free, and this share of its rows. Working sets
# then read each entry about 15 times, so it pays to store the matrix.
FEWEST_CROWDED, CROWDED_SHARE = 700, 0.2
STORING_COST = 22  # multiply-adds in float32; it must be repaid by that share of the entries
NEWTON_VARIABLES = 1200  # the most free variables whose block is inverted
# Entries that pair steps read on a small problem of low rank, in the time of a primal solve.
PAIR_PATIENCE = 4e6
STEP_OVERHEAD = 100  # of one pair step, in entries
NEWTON_WAIT = 2e6  # entries that pair steps read before a Newton step can pay


def scale_and_cost(problem: DualProblem) -> tuple[float, float]:
    """The size of the differences between gradients, and the largest cost."""
    cost = float((problem.upper - problem.lower).max())
    return float(np.abs(problem.linear).max()) or cost, cost


def _float32_noise(scale: float, cost: float) -> float:
    """About the least violation that float32 can tell; infinite if it gets nowhere."""
    noise, (least, most) = 1e-5 * scale + 1.5e-6 * cost, FLOAT32_RANGE
    is_usable = least < scale < most and cost > least and noise < FLOAT32_NOISE * scale
    return noise if is_usable else np.inf


def float32_reaches(tol: float, scale: float, cost: float) -> bool:
    """Whether float32 alone can reach `tol`, for gradients of this `scale` and largest `cost`."""
    return 2 * _float32_noise(scale, cost) < tol


def _float32_form(problem: DualProblem) -> KernelOperator | None:
    """The matrix in float32, if it has such a form, and that pays and has the digits."""
    if problem.size**2 * problem.gram.cost < FLOAT32_WORK:
        return None
    return problem.gram.float32() if _float32_noise(*scale_and_cost(problem)) < np.inf else None


def rough_form(problem: DualProblem, tol: float, solved: Gradient) -> KernelOperator | None:
    """The matrix in float32, if that alone can reach `tol`, for many solves to share.

    `solved` is the gradient that the problem's own solve ended with.
    """
    if problem.form is Form.LEAST_SQUARES or not float32_reaches(tol, *scale_and_cost(problem)):
        return None
    if isinstance(solved.float32, RoundedGram):
        return solved.float32
    float32 = _float32_form(problem)
    return float32.held() if float32 and problem.size <= FLOAT32_DENSE[0] else float32


def _most_free(problem: DualProblem, float32: KernelOperator | None) -> float:
    """The free variables past which steps are quickest on the whole matrix, stored in float32."""
    rows, gram = int(problem.rows[-1]) + 1, problem.gram
    share = max(CROWDED_SHARE, STORING_COST / float32.cost if float32 else 0.0)
    most = max(FEWEST_CROWDED, share * rows)
    if most >= rows or not problem.convex or suits_primal(problem):
        return np.inf
    scale, cost = scale_and_cost(problem)
    has_digits = _float32_noise(scale, cost * gram.magnitude) < np.inf
    return most if has_digits and 4 * rows**2 <= limits.cache_bytes() else np.inf


def _float32_steps(shrinking: Shrinking, gram: KernelOperator) -> Iterator[Step]:
    run, (scale, cost) = shrinking.run, scale_and_cost(shrinking.problem)
    # A stored matrix's errors are the same at every reading, so they hold no step back.
    noise = _float32_noise(scale, scale if isinstance(gram, RoundedGram) else cost)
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
            return problem.gram.stored() if _float32_form(problem) is None else problem.gram
        return problem.gram

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if problem.form is Form.LEAST_SQUARES:
            yield from least_squares_steps(problem, run)
            return
        float32 = run.gradient.gram if run.gradient.is_rough else _float32_form(problem)
        polish = NewtonFinish(problem.gram) if problem.convex else None
        dense = FLOAT32_DENSE if float32 else DENSE
        shrinking = Shrinking(
            problem,
            run,
            PairSteps(len(problem.totals)),
            dense,
            polish=polish,
            momentum=problem.convex,
        )
        if not isinstance(float32, RoundedGram):
            shrinking.most_free = _most_free(problem, float32)
        is_primal = suits_primal(problem)
        if problem.size <= SMALL and problem.gram.factor() is not None:
            most = PAIR_PATIENCE // (problem.size + STEP_OVERHEAD)
            yield from shrinking.towards(INSIDE * run.tol, run.gradient.gram, 0.0, most)
            is_primal = shrinking.steps >= most
        if is_primal:
            for step in primal_steps(problem, run, shrinking.steps):
                shrinking.beta, shrinking.steps = step.beta, step.iterations
                yield step
        elif not run.gradient.beta.any():
            yield from shrinking.head_start(float32 or run.gradient.gram)
        if float32 and not shrinking.is_crowded:
            yield from _float32_steps(shrinking, float32)
        if not shrinking.is_crowded:
            yield from shrinking
        if shrinking.is_crowded:
            shrinking.most_free = np.inf
            yield from _float32_steps(shrinking, RoundedGram.of(problem.gram))
            yield from shrinking
