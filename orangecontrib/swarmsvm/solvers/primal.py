"""Proximal Newton steps for K = F·Fᵀ, whose cost grows only linearly with the rows.

Adding ‖β − β₀‖²/2σ to the dual makes its primal smooth in the weights w and the bias b:

    β(w, b) = clip(β₀ − σ·(F·w + b + q)),   solved when   w = Fᵀβ  and  Σβ = 0.

Newton's method solves that, with a Hessian that involves only the rows whose β is free; then β₀
moves to β and σ grows. This is the semismooth Newton augmented Lagrangian method.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .. import loops
from ..base.arrays import Array, dense, spaced
from ..base.linalg import eigh
from ..base.monitor import checkpoint
from ..gram.matrix import FeatureMatrix
from .coordinates import coordinate_steps
from .problem import DualProblem, Form
from .solver import SolveContext, Solver, Step

DIRECT_WIDTH = 1000  # wider Hessians are solved by conjugate gradients
STIFF, HOPELESS = 1e7, 1e10  # where pair steps crawl, and where β runs out of digits
HESSIAN_ROWS = 40_000
HANDOVER = 0.03  # the violation at which pair steps on the few undecided rows are quicker


def _is_text(factor: FeatureMatrix) -> bool:
    return factor.width > DIRECT_WIDTH >= 10 * factor.filled.shape[1]


def suits_primal(problem: DualProblem) -> bool:
    if (
        problem.form is not Form.ZERO_SUM
        or problem.size <= 1000
        or (factor := problem.gram.factor()) is None
    ):
        return False
    return _is_text(factor) or problem.size > min(4 * factor.width, 10_000)


def _newton_direction(
    free: FeatureMatrix, sigma: float, residual: Array, direct_width: int
) -> Array:
    """Solve (E + σ·AᵀA)·d = residual, where A = [F 1] and E is I with a small last entry."""
    count, width = len(free.filled), free.width
    ridge = np.append(np.ones(width), (1e-12 if count else 1e-3) * sigma)
    if width <= direct_width:
        rows, sums = free.matrix(), free.transposed_times(np.ones(count))
        hessian = np.block([[dense(rows.T @ rows), sums[:, None]], [sums, count]])
        ridge += 1e-13 * sigma * hessian.diagonal()  # beside huge columns, 1 is lost in rounding
        return np.linalg.solve(sigma * hessian + np.diag(ridge), residual)

    squares = FeatureMatrix(free.filled**2, None if free.sparse is None else free.sparse.power(2))
    # With a unit diagonal, no column's size decides when the iteration stops.
    unit = (ridge + sigma * np.append(squares.transposed_times(np.ones(count)), count)) ** -0.5

    def multiply(scaled: Array) -> Array:
        checkpoint()
        d = unit * scaled
        image = free.times(d[:-1]) + d[-1]
        return unit * (ridge * d + sigma * np.append(free.transposed_times(image), image.sum()))

    system = LinearOperator((width + 1, width + 1), multiply, dtype=float)
    return unit * cg(system, unit * residual, rtol=0.1, maxiter=60)[0]


class _Iterate:
    """The weights, and the centre β₀ of the proximal term."""

    def __init__(
        self, problem: DualProblem, factor: FeatureMatrix, centre: Array, sigma: float
    ) -> None:
        self.problem, self.factor, self.direct_width = problem, factor, DIRECT_WIDTH
        self.centre, self.sigma, self.steps, self.is_settled = centre, sigma, 0, False
        self.w = factor.combination(problem.by_row(centre))
        self._slope = problem.gradient_of(factor, self.w)  # F·w + b + q

    def settle(self, precision: float) -> Array:
        """Take Newton steps until one would move no decision by `precision`. Returns β."""
        problem, factor, centre, sigma = self.problem, self.factor, self.centre, self.sigma
        rows, lower, upper = problem.rows, problem.lower, problem.upper
        beta, pulled = np.zeros(problem.size), np.zeros(factor.width)  # pulled is Fᵀβ
        for _ in range(25):
            checkpoint()
            w, slope = self.w, self._slope
            previous, beta = beta, np.clip(centre - sigma * slope, lower, upper)
            pulled += factor.combination(problem.by_row(beta - previous))
            free = rows[(beta > lower) & (beta < upper)]
            # A sample gives a good enough Hessian, and spares a copy of much of the factor.
            sample = free[spaced(len(free), max(HESSIAN_ROWS, 20 * factor.width))]
            weight = sigma * max(len(free), 1) / max(len(sample), 1)
            residual = np.append(pulled - w, beta.sum())
            direction = _newton_direction(factor[sample], weight, residual, self.direct_width)
            change = (factor.times(direction[:-1]) + direction[-1])[rows]
            along = w @ direction[:-1], direction[:-1] @ direction[:-1], residual @ direction
            length = loops.primal.line_search(centre, slope, change, lower, upper, sigma, *along)
            self.w, self._slope = w + length * direction[:-1], slope + length * change
            self.steps += 1
            self.is_settled = max(length, 1.0) * np.abs(change).max() < precision
            if self.is_settled:
                break
        return np.clip(centre - sigma * self._slope, lower, upper)

    def recentre(self, beta: Array) -> float:
        """Returns the violation."""
        violation, self.centre = np.abs(beta - self.centre).max() / self.sigma, beta
        return float(violation)


def _scales(problem: DualProblem, run: SolveContext) -> tuple[float, float]:
    """The usual size of a variable's range and of a gradient."""
    cost, size = (problem.upper - problem.lower).mean(), np.abs(problem.linear).mean()
    return float(cost), max(float(size), run.tol)


def primal_steps(problem: DualProblem, run: SolveContext) -> Iterator[Step]:
    """A rough solution, for pair steps to finish."""
    factor, (cost, size) = problem.factor, _scales(problem, run)
    last, is_close = Step(run.gradient.beta.copy(), 0), False
    if _is_text(factor):
        for last, is_close in coordinate_steps(problem, run):  # noqa: B007
            yield last
    if is_close:
        return
    point = _Iterate(problem, factor, last.beta, cost / size)
    point.steps = last.iterations
    for _ in range(12):
        violation = point.recentre(point.settle(0.1 * cost / point.sigma))
        point.sigma *= 4
        yield Step(problem.nearest_feasible(point.centre), point.steps, worth_checking=False)
        if violation < max(HANDOVER * run.tol / 1e-3, run.tol):
            return


@dataclass(frozen=True, kw_only=True)
class PrimalNewton(Solver):
    """For columns of very different sizes. There Fᵀβ is a sum whose terms cancel beyond float64, so
    no β alone can stand for the model. This keeps w, and Newton's method is blind to scale.
    """

    title = "The primal method"

    def default_budget(self, variables: int) -> int:
        return 1500

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        (cost, size), factor, axes = _scales(problem, run), problem.factor, None
        if factor.sparse is None and factor.width <= DIRECT_WIDTH:
            # On its principal axes, the small difference of two huge columns is a column itself.
            axes = eigh(factor.filled.T @ factor.filled)[1]
            factor = FeatureMatrix(factor.filled @ axes, None)
        # β is far below C where huge columns separate the classes, so σ starts low.
        sigma = min(cost / size, 1 / problem.gram.magnitude)
        point, violation = _Iterate(problem, factor, np.zeros(problem.size), sigma), size
        while True:
            is_close = violation < run.tol / 4
            beta = point.settle(1e-9 * size if is_close else 0.03 * violation)
            if not point.is_settled:
                point.direct_width = 2 * DIRECT_WIDTH
            if point.is_settled or is_close:
                violation = point.recentre(beta)
                point.sigma *= 1 if violation < run.tol / 4 else 8
            w = point.w if axes is None else axes @ point.w
            yield Step(problem.nearest_feasible(beta), point.steps, 0, is_close, w)


def needs_primal(stiffness: float, chosen: Solver) -> bool:
    """Whether `chosen` is of no use on a linear problem; `stiffness` is C times the largest |K|."""
    limit = STIFF if chosen.name == "decomposition" else HOPELESS
    return bool(stiffness >= limit) and not chosen.is_published
