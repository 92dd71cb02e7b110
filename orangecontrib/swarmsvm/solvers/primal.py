"""Proximal Newton steps for K = F·Fᵀ, whose cost grows only linearly with the rows.

Adding ‖β − β₀‖²/2σ to the dual makes its primal smooth in the weights w and the bias b:

    β(w, b) = clip(β₀ − σ·(F·w + b + q)),   solved when   w = Fᵀβ  and  Σβ = its total.

Newton's method solves that, with a Hessian that involves only the rows whose β is free; then β₀
moves to β and σ grows. This is the semismooth Newton augmented Lagrangian method. With two
groups of variables, each has its own total and bias.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .. import loops
from ..base.arrays import Array, dense, spaced
from ..base.linalg import eigh
from ..base.monitor import checkpoint
from ..gram.matrix import FeatureMatrix, Gram
from .certificate import decision_unit
from .conjugate_gradients import least_squares_steps
from .coordinates import coordinate_steps
from .problem import DualProblem, Form
from .solver import SolveContext, Solver, Step

DIRECT_WIDTH = 1000  # wider Hessians are solved by conjugate gradients
DENSE_HESSIAN = 5e7  # multiply-adds that take BLAS less time than a sparse product's set-up
STIFF, HOPELESS = 1e7, 1e10  # where pair steps crawl, and where β runs out of digits
HESSIAN_ROWS = 40_000  # a sample gives a good enough Hessian, and spares a copy of the factor
HANDOVER = 30  # tolerances: the violation at which pair steps on the undecided rows are quicker
# Past this many mostly sparse columns, a pass over the rows costs far less than a Hessian.
TEXT_WIDTH, MOST_DENSE_IN_TEXT = 250, 100
COORDINATE_ROWS = 12  # for each column; with more, coordinate steps zigzag
SMALL = 1000  # variables on which pair steps alone are quicker
ALWAYS_PRIMAL = 10_000  # variables; below, it takes four of them for each feature, or one in text
CENTRES = 12  # the most for a rough solution


def _is_text(factor: FeatureMatrix) -> bool:
    """Whether the columns are many, and nearly all sparse."""
    return factor.width > TEXT_WIDTH and factor.filled.shape[1] <= MOST_DENSE_IN_TEXT


def _suits_coordinates(problem: DualProblem) -> bool:
    factor = problem.factor
    is_wide = factor.width > min(DIRECT_WIDTH, len(factor.filled) / COORDINATE_ROWS)
    return problem.form is Form.ZERO_SUM and _is_text(factor) and is_wide


def suits_primal(problem: DualProblem) -> bool:
    """Whether `primal_steps` gives a starting point sooner than pair steps would."""
    if problem.size <= SMALL or (factor := problem.gram.factor()) is None:
        return False
    fewest = factor.width if _is_text(factor) else 4 * factor.width
    return _suits_coordinates(problem) or problem.size > min(fewest, ALWAYS_PRIMAL)


def _newton_direction(
    free: FeatureMatrix, membership: Array, sigma: float, residual: Array, direct_width: int
) -> Array:
    """Solve (E + σ·AᵀA)·d = residual.

    A is F beside `membership`, the groups' 0/1 columns. E is I, but small for the biases.
    """
    counts, width = membership.sum(axis=0), free.width
    ridge = np.append(np.ones(width), np.where(counts, 1e-12, 1e-3) * sigma)
    if width <= direct_width:
        rows = free.dense() if len(membership) * width**2 <= DENSE_HESSIAN else free.matrix()
        sums = np.array([free.transposed_times(column) for column in membership.T])
        hessian = np.block([[dense(rows.T @ rows), sums.T], [sums, np.diag(counts)]])
        ridge += 1e-13 * sigma * hessian.diagonal()  # beside huge columns, 1 is lost in rounding
        return np.linalg.solve(sigma * hessian + np.diag(ridge), residual)

    squares = FeatureMatrix(free.filled**2, None if free.sparse is None else free.sparse.power(2))
    diagonal = np.append(squares.transposed_times(np.ones(len(membership))), counts)
    # With a unit diagonal, no column's size decides when the iteration stops.
    unit = (ridge + sigma * diagonal) ** -0.5

    def multiply(scaled: Array) -> Array:
        checkpoint()
        d = unit * scaled
        image = free.times(d[:width]) + membership @ d[width:]
        back = np.append(free.transposed_times(image), image @ membership)
        return unit * (ridge * d + sigma * back)

    system = LinearOperator((len(unit), len(unit)), multiply, dtype=float)
    return unit * cg(system, unit * residual, rtol=0.1, maxiter=60)[0]


class _Iterate:
    """The weights and biases, and the centre β₀ of the proximal term."""

    def __init__(
        self, problem: DualProblem, factor: FeatureMatrix, centre: Array, sigma: float
    ) -> None:
        self.problem, self.factor = problem, factor
        self.centre, self.sigma = centre, sigma
        self.direct_width = DIRECT_WIDTH
        self.steps = 0
        self.is_settled = False
        self.w = factor.combination(problem.by_row(centre))
        self._biases = np.zeros(len(problem.totals))
        self._slope = problem.gradient_of(factor, self.w)  # F·w + b + q
        self._members = problem.box.members()

    @property
    def unit(self) -> float:
        """See `decision_unit`."""
        return decision_unit(self.problem, float(self._biases[-1] - self._biases[0]) / 2)

    def _direction(self, beta: Array, residual: Array) -> Array:
        problem, factor = self.problem, self.factor
        free = problem.box.is_free(beta).nonzero()[0]
        sample = free[spaced(len(free), max(HESSIAN_ROWS, 20 * factor.width))]
        weight = self.sigma * max(len(free), 1) / max(len(sample), 1)
        membership = np.ones((len(sample), len(self._members)))
        if len(self._members) == 2:
            membership[:, 0] = problem.upper[sample] > 0
            membership[:, 1] -= membership[:, 0]
        rows = factor[problem.rows[sample]]
        return _newton_direction(rows, membership, weight, residual, self.direct_width)

    def settle(self, precision: float) -> Array:
        """Take Newton steps until one would move no decision by `precision`. Returns β."""
        problem, factor, centre, sigma = self.problem, self.factor, self.centre, self.sigma
        rows, lower, upper = problem.rows, problem.lower, problem.upper
        totals = np.array(problem.totals)
        beta, pulled = np.zeros(problem.size), np.zeros(factor.width)  # pulled is Fᵀβ
        for _ in range(loops.primal.NEWTON_STEPS):
            checkpoint()
            previous, beta = beta, np.clip(centre - sigma * self._slope, lower, upper)
            pulled += factor.combination(problem.by_row(beta - previous))
            excess = [beta[group].sum() for group in self._members] - totals
            residual = np.append(pulled - self.w, excess)
            direction = self._direction(beta, residual)
            w_move, bias_moves = direction[: factor.width], direction[factor.width :]
            change = factor.times(w_move)[rows]
            for group, move in zip(self._members, bias_moves, strict=True):
                change[group] += move
            along = self.w @ w_move + totals @ bias_moves, w_move @ w_move, residual @ direction
            length = loops.primal.line_search(
                centre, self._slope, change, lower, upper, sigma, *along
            )
            self.w = self.w + length * w_move
            self._biases += length * bias_moves
            self._slope += length * change
            self.steps += 1
            self.is_settled = max(length, 1.0) * np.abs(change).max() < precision
            if self.is_settled:
                break
        return np.clip(centre - sigma * self._slope, lower, upper)

    def recentre(self, beta: Array) -> float:
        """Move the centre to β, and return the violation."""
        violation = np.abs(beta - self.centre).max() / self.sigma
        self.centre = beta
        return float(violation)


def _start(problem: DualProblem, run: SolveContext) -> tuple[Array, float, float]:
    """A feasible point, and the usual size of a variable's range and of a gradient."""
    beta = run.gradient.beta.copy()
    if problem.form is Form.TOTALS and not beta.any():
        beta = problem.box.spread(problem.totals)
    size = np.abs(problem.linear).mean() or run.gradient(beta).std()
    return beta, float((problem.upper - problem.lower).mean()), max(float(size), run.tol)


def primal_steps(problem: DualProblem, run: SolveContext, taken: int = 0) -> Iterator[Step]:
    """A rough solution, for pair steps to finish. The steps are counted on from `taken`."""
    beta, cost, size = _start(problem, run)
    last, is_close = Step(beta, taken), False
    if _suits_coordinates(problem):
        for last, is_close in coordinate_steps(problem, run):  # noqa: B007
            yield last
    if is_close:
        return
    point = _Iterate(problem, problem.factor, last.beta, cost / size)
    point.steps = last.iterations
    if _is_text(problem.factor):
        point.direct_width = 0
    for _ in range(CENTRES):
        violation = point.recentre(point.settle(0.1 * cost / point.sigma))
        point.sigma *= 4
        yield Step(problem.nearest_feasible(point.centre), point.steps, worth_checking=False)
        if violation < HANDOVER * run.tol * point.unit:
            return


@dataclass(frozen=True, kw_only=True)
class PrimalNewton(Solver):
    """For columns of very different sizes. There Fᵀβ is a sum whose terms cancel beyond float64, so
    no β alone can stand for the model. This keeps w, and Newton's method is blind to scale.
    """

    title = "The primal method"
    forms = frozenset(Form)

    def default_budget(self, variables: int) -> int:
        return 1500

    def storage(self, problem: DualProblem) -> Gram:
        return problem.gram

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if problem.form is Form.LEAST_SQUARES:
            yield from least_squares_steps(problem, run)
            return
        factor, axes = problem.factor, None
        if factor.sparse is None and factor.width <= DIRECT_WIDTH:
            # On its principal axes, the small difference of two huge columns is a column itself.
            axes = eigh(factor.filled.T @ factor.filled)[1]
            factor = FeatureMatrix(factor.filled @ axes, None)
        beta, cost, size = _start(problem, run)
        # β is far below C where huge columns separate the classes, so σ starts low.
        point = _Iterate(problem, factor, beta, min(cost / size, 1 / problem.gram.magnitude))
        violation = size
        while True:
            goal = run.tol * point.unit / 4
            is_close = violation < goal
            beta = point.settle(4e-6 * goal if is_close else 0.03 * violation)
            if not point.is_settled:
                point.direct_width = 2 * DIRECT_WIDTH
            if point.is_settled or is_close:
                violation = point.recentre(beta)
                point.sigma *= 1 if violation < goal else 8
            w = point.w if axes is None else axes @ point.w
            yield Step(problem.nearest_feasible(beta), point.steps, 0, is_close, w)


def needs_primal(stiffness: float, chosen: Solver) -> bool:
    """Whether `chosen` is of no use on a linear problem; `stiffness` is C times the largest |K|."""
    limit = STIFF if chosen.name == "decomposition" else HOPELESS
    return bool(stiffness >= limit) and not chosen.is_published
