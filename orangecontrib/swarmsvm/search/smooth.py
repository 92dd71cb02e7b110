"""Kernel machines with a smooth loss: the squared error, or the logistic loss by Newton's method.

Both come down to weighted least-squares SVMs. Unlike the hinge, whose optimum on a rare and noisy
class is nearly constant, they rank rows well, and a large C costs them little time.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from ..base.arrays import Array
from ..base.linalg import Cholesky
from ..base.monitor import checkpoint
from ..gram.matrix import FeatureMatrix, Gram
from ..solvers.conjugate_gradients import RidgeSystem, least_squares_storage
from ..solvers.preconditioner import Linear, Nystroem, Preconditioner, preconditioner_for

# Past these, conjugate gradients are quicker than a factorisation.
FACTORED_ROWS, FACTORED_ROWS_IF_REPEATED = 1400, 450
RANK = 2.5  # of a preconditioner, times √rows
FULLNESS = 0.7  # of a preconditioner for one solve; see `preconditioner_for`
TOLERATED_ROUNDING = 0.02  # of the least ridge: how far float32 may move K's eigenvalues
# Log-odds to a unit of the decision. With this, a C suits the logistic loss and the hinge alike.
MARGIN = 4.0
LEAST_CURVATURE = 1e-4  # keeps a row that is far on its side in the system
NEWTON_STEPS = 15
CLOSE_ENOUGH = 2e-3  # the share of the objective that a last step gains; it leaves far less
# The same for conjugate gradients, alone and where a later Newton step mends what they leave.
LAST_GAIN, LAST_GAIN_IN_NEWTON = 2e-4, 1e-2


class Smooth(NamedTuple):
    """A model of one subproblem."""

    beta: Array
    bias: float
    fitted: Array  # its decisions on the training rows
    norm: float  # βᵀKβ


class Ridge(Protocol):
    """Minimises ½βᵀKβ + ½Σ cost·(decision − target)², with a free bias."""

    def __call__(self, targets: Array, costs: Array, start: Smooth | None) -> Smooth: ...


def factored_ridge(matrix: Array) -> Ridge:
    """By Cholesky's factorisation."""

    def solve(targets: Array, costs: Array, start: Smooth | None) -> Smooth:
        ridge = np.maximum(1 / costs, 1e-11 * matrix.diagonal().max())
        factor = Cholesky(matrix, ridge)
        ones, beta = factor.solve(np.ones(len(costs))), factor.solve(targets)
        bias = beta.sum() / ones.sum()
        beta -= bias * ones
        fitted = targets - ridge * beta
        return Smooth(beta, bias, fitted, beta @ fitted)

    return solve


def iterated_ridge(gram: Gram, largest_cost: float, is_repeated: bool) -> Ridge:
    """By conjugate gradients, until another step would hardly change a prediction.

    If it `is_repeated` with other costs, one low-rank factor preconditions all the solves.
    """
    rounding = np.finfo(np.float32).eps * gram.magnitude * gram.size**0.5
    precision = np.float32 if rounding * largest_cost < TOLERATED_ROUNDING else np.float64
    stored = least_squares_storage(gram, precision)
    preconditioner: Callable[[Array], Preconditioner]
    if is_repeated and gram.factor() is None:
        nystroem = Nystroem.of_rank(gram, int(RANK * gram.size**0.5))
        preconditioner = partial(Linear, FeatureMatrix(nystroem(np.arange(gram.size)), None))
    else:
        preconditioner = partial(preconditioner_for, stored, fullness=FULLNESS)

    def solve(targets: Array, costs: Array, start: Smooth | None) -> Smooth:
        beta, residual = np.zeros(len(costs)), targets.copy()
        if start is not None:
            beta, residual = start.beta.copy(), targets - start.fitted - start.beta / costs
        first, total = residual.copy(), 0.0
        system = RidgeSystem(stored, costs, preconditioner(1 / costs))
        for move, _ in system.moves(residual, 1e-9):
            checkpoint()
            beta += move
            gain = float(first @ move)
            total += gain
            if gain <= (LAST_GAIN if start is None else LAST_GAIN_IN_NEWTON) * total:
                break
        sums = stored.product(np.arange(len(beta)), beta)
        bias = float(np.average(targets - sums, weights=costs))
        return Smooth(beta, bias, sums + bias, float(beta @ sums))

    return solve


def ridge_for(gram: Gram, largest_cost: float, is_repeated: bool) -> Ridge:
    """The quicker of the two exact methods."""
    if gram.size <= (FACTORED_ROWS_IF_REPEATED if is_repeated else FACTORED_ROWS):
        return factored_ridge(gram.dense())
    return iterated_ridge(gram, largest_cost, is_repeated)


class Solved(NamedTuple):
    """A model, and how the method ended."""

    model: Smooth
    objective: float
    steps: int
    last_gain: float  # relative; about the most that further steps could gain
    rank: int = 0  # the number of landmarks, if it is not exact


def squared(ridge: Ridge, targets: Array, costs: Array) -> Solved:
    """The loss ½·error²."""
    model = ridge(targets, costs, None)
    return Solved(model, (model.norm + costs @ (model.fitted - targets) ** 2) / 2, 1, 0.0)


def _towards(start: Smooth, end: Smooth, cross: float, share: float) -> Smooth:
    rest = 1 - share
    return Smooth(
        rest * start.beta + share * end.beta,
        rest * start.bias + share * end.bias,
        rest * start.fitted + share * end.fitted,
        rest**2 * start.norm + 2 * rest * share * cross + share**2 * end.norm,
    )


def logistic(ridge: Ridge, signs: Array, costs: Array) -> Solved:
    """The loss log(1 + exp(−MARGIN·sign·decision)) / MARGIN, which is a rounded hinge."""

    def objective(model: Smooth) -> float:
        return model.norm / 2 + costs @ np.logaddexp(0, -MARGIN * signs * model.fitted) / MARGIN

    bias = float(np.log(costs @ (signs > 0)) - np.log(costs @ (signs < 0))) / MARGIN
    model = Smooth(np.zeros(len(signs)), bias, np.full(len(signs), bias), 0.0)
    value, gain, steps = objective(model), np.inf, 0
    while gain > CLOSE_ENOUGH and steps < NEWTON_STEPS:
        checkpoint()
        doubt = expit(-MARGIN * signs * model.fitted)
        curvature = MARGIN * np.maximum(doubt * (1 - doubt), LEAST_CURVATURE)
        targets = model.fitted + signs * doubt / curvature
        end = ridge(targets, costs * curvature, model)
        model = _best_on_line(model, end, objective)
        before, value = value, objective(model)
        gain, steps = 1 - value / before, steps + 1
    return Solved(model, value, steps, gain)


def _best_on_line(start: Smooth, end: Smooth, objective: Callable[[Smooth], float]) -> Smooth:
    """Newton's first steps on this loss fall short, and its steps for a rare class overshoot."""
    cross = float(start.beta @ (end.fitted - end.bias))
    shares = (0, 0.05, 0.2, 0.5, 0.75, 1, 1.3, 1.7, 2.2)
    return min((_towards(start, end, cross, share) for share in shares), key=objective)
