"""The least-squares SVM: (K + diag(1/costs))·β + b = y with Σβ = 0, in bounded memory.

Conjugate gradients solve it on the plane Σβ = 0, with one pass over K at each iteration. On a small
problem the preconditioner is the inverse itself, and one iteration is a direct solve.
"""

from collections.abc import Iterator

import numpy as np

from ..base.arrays import Array
from ..base.linalg import eigh
from ..base.threads import serial_blas
from ..gram.matrix import FeatureMatrix, Gram
from ..gram.tiled import TILE, TiledGram
from .preconditioner import Preconditioner, preconditioner_for
from .problem import DualProblem
from .solver import SolveContext, Step

DIRECT_WIDTH = 2000  # the most dense features of a linear model that is solved for its weights
INSIDE = 0.9  # of the tolerance, since the residual that is carried along drifts from the true one
PATIENCE = 200  # iterations without a lower residual, after which rounding has the last word
RESTARTS = 3  # starting again from the true residual mends what rounding left


def least_squares_storage(gram: Gram, precision: type = np.float64) -> Gram:
    """The form in which whole passes over the matrix are quickest."""
    if gram.factor() is not None or gram.is_held:
        return gram
    return gram.stored() if gram.size <= TILE else TiledGram(gram, precision)


class RidgeSystem:
    """K + diag(1/costs), on the rows that have a cost. A preconditioner may be `given`."""

    def __init__(self, gram: Gram, costs: Array, given: Preconditioner | None = None) -> None:
        self._gram = gram
        self.used = np.flatnonzero(costs)
        self.ridge = 1 / costs[self.used]
        part = gram if len(self.used) == gram.size else gram.subset(self.used)
        with serial_blas:
            self._preconditioner = given or preconditioner_for(part, self.ridge)
            self._solved_ones = self._preconditioner.solve(np.ones(len(self.used)))

    def _direction(self, residual: Array) -> Array:
        """The preconditioned residual, on the plane Σβ = 0. Takes the bias out of `residual`."""
        ones = self._solved_ones
        residual -= ones @ residual / ones.sum()
        direction = self._preconditioner.solve(residual)
        return direction - ones * (direction.sum() / ones.sum())

    def moves(self, residual: Array, tol: float) -> Iterator[tuple[Array, bool]]:
        """Steps of β that remove `residual`, each with whether it seems to meet `tol`."""
        direction, previous = np.zeros(len(residual)), np.inf
        least, waited = np.inf, 0
        while waited < PATIENCE and least >= INSIDE * tol:
            with serial_blas:
                fresh = self._direction(residual)
                current = float(residual @ fresh)
                direction = fresh + current / previous * direction
                image = self._gram.product(self.used, direction)[self.used]
                image += self.ridge * direction
                curvature = direction @ image
            if not (current > 0 and curvature > 0):
                return
            length, previous = current / curvature, current
            residual -= length * image
            violation = np.ptp(residual)
            least, waited = (violation, 0) if violation < least else (least, waited + 1)
            yield length * direction, least < INSIDE * tol


def _weight_steps(problem: DualProblem, features: Array, costs: Array) -> Iterator[Step]:
    """Ridge regression for the weights, which stays exact beside huge columns, where β can't."""
    shares = costs / costs.sum()
    centred = features - shares @ features
    targets = shares @ problem.linear - problem.linear
    roots = np.sqrt(costs)[:, None]
    # On its principal axes, the small difference of two huge columns is a column itself.
    axes = eigh(centred.T @ centred)[1]
    turned = centred @ axes
    weighted = turned * roots
    hessian = weighted.T @ weighted + np.eye(len(axes))
    unit = hessian.diagonal() ** -0.5
    hessian *= np.outer(unit, unit)
    weights, beta = np.zeros(len(axes)), costs * targets
    for step in range(1, 4):  # the later ones mend the first one's rounding
        weights = weights + unit * np.linalg.solve(hessian, unit * (beta @ turned - weights))
        beta = costs * (targets - turned @ weights)
        beta -= shares * beta.sum()
        yield Step(beta, step, weights=axes @ weights)


def _is_narrow(factor: FeatureMatrix, rows: int) -> bool:
    return factor.sparse is None and factor.width <= min(rows, DIRECT_WIDTH)


def least_squares_steps(problem: DualProblem, run: SolveContext) -> Iterator[Step]:
    """Iterates that approach the solution of a least-squares problem."""
    costs, factor = problem.least_squares_costs, problem.gram.factor()
    if factor is not None and _is_narrow(factor, problem.size):
        yield from _weight_steps(problem, factor.filled, costs)
        return
    system = RidgeSystem(problem.gram, costs)
    beta, used, steps = run.gradient.beta.copy(), system.used, 0
    for _ in range(RESTARTS):
        residual = -run.gradient(beta)[used] - system.ridge * beta[used]
        for move, is_solved in system.moves(residual, run.tol):
            beta[used] += move
            steps += 1
            yield Step(beta, steps, worth_checking=is_solved)
