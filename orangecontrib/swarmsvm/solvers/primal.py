"""Proximal Newton steps for K = F·Fᵀ, whose cost grows only linearly with the rows.

Adding ‖β − β₀‖²/2σ to the dual makes its primal smooth in the weights w and the bias b:

    β(w, b) = clip(β₀ − σ·(F·w + b + q)),   solved when   w = Fᵀβ  and  Σβ = 0.

Newton's method solves that, with a Hessian that involves only the rows whose β is free; then β₀
moves to β and σ grows. This is the semismooth Newton augmented Lagrangian method.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .. import loops
from ..base.arrays import Array, dense, spaced
from ..base.monitor import checkpoint
from ..kernels.gram import Factor, RepeatedGram
from .problem import DualProblem
from .solver import Run, Step

DIRECT_WIDTH = 1000  # wider Hessians are solved by conjugate gradients
HESSIAN_ROWS = 40_000
HANDOVER = 0.03  # the violation at which pair steps on the few undecided rows are quicker


def _factor(problem: DualProblem) -> Factor | None:
    gram = problem.gram
    return (gram.distinct if isinstance(gram, RepeatedGram) else gram).factor()


def suits_primal(problem: DualProblem) -> bool:
    if problem.size <= 1000 or (factor := _factor(problem)) is None:
        return False
    return problem.size > min(4 * factor.width, 10_000)


def _newton_direction(free: Factor, sigma: float, residual: Array) -> Array:
    """Solve (E + σ·AᵀA)·d = residual, where A = [F 1] and E is I with a small last entry."""
    count, width = len(free.filled), free.width
    ridge = np.append(np.ones(width), 1e-3 * sigma)
    if width <= DIRECT_WIDTH:
        rows, sums = free.matrix(), free.transposed_times(np.ones(count))
        hessian = np.block([[dense(rows.T @ rows), sums[:, None]], [sums, count]])
        return np.linalg.solve(sigma * hessian + np.diag(ridge), residual)

    def multiply(d: Array) -> Array:
        checkpoint()
        image = free.times(d[:-1]) + d[-1]
        return ridge * d + sigma * np.append(free.transposed_times(image), image.sum())

    squares = Factor(free.filled**2, None if free.sparse is None else free.sparse.power(2))
    diagonal = ridge + sigma * np.append(squares.transposed_times(np.ones(count)), count)
    shape = (width + 1, width + 1)
    scale = LinearOperator(shape, lambda d: d / diagonal, dtype=float)
    return cg(
        LinearOperator(shape, multiply, dtype=float), residual, rtol=0.1, maxiter=60, M=scale
    )[0]


def primal_steps(problem: DualProblem, run: Run) -> Iterator[Step]:
    factor, rows, lower, upper = _factor(problem), problem.rows, problem.lower, problem.upper
    assert factor is not None
    centre, cost = run.gradient.beta.copy(), float((upper - lower).mean())
    w = factor.transposed_times(problem.by_row(centre))
    slope = problem.linear + factor.times(w)[rows]  # F·w + b + q
    beta, pulled = centre.copy(), w.copy()  # pulled is Fᵀβ
    sigma, steps = cost / max(float(np.abs(problem.linear).mean()), run.tol), 0
    for _ in range(12):
        for _ in range(25):
            checkpoint()
            previous, beta = beta, np.clip(centre - sigma * slope, lower, upper)
            pulled += factor.combination(problem.by_row(beta - previous))
            free = rows[(beta > lower) & (beta < upper)]
            # A sample gives a good enough Hessian, and spares a copy of much of the factor.
            sample = free[spaced(len(free), max(HESSIAN_ROWS, 20 * factor.width))]
            weight = sigma * max(len(free), 1) / max(len(sample), 1)
            direction = _newton_direction(factor[sample], weight, np.append(pulled - w, beta.sum()))
            change, steps = (factor.times(direction[:-1]) + direction[-1])[rows], steps + 1
            along = float(w @ direction[:-1]), float(direction[:-1] @ direction[:-1])
            length = loops.primal.line_search(centre, slope, change, lower, upper, sigma, *along)
            w, slope = w + length * direction[:-1], slope + length * change
            if length * sigma * np.abs(change).max() < 0.1 * cost:
                break
        moved = np.clip(centre - sigma * slope, lower, upper)
        violation = np.abs(moved - centre).max() / sigma
        centre, sigma = moved, sigma * 4
        yield Step(problem.nearest_feasible(centre), steps, worth_checking=False)
        if violation < max(HANDOVER * run.tol / 1e-3, run.tol):
            return
