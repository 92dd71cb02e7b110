"""An interval for each row's target, by conformal prediction (Papadopoulos and others, 2008).

A small additive model says how large a row's error tends to be. Each held-out residual is divided
by that size, and the quantiles of those ratios give the intervals their width.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.arrays import Array, Matrix, dense
from ..base.settings import Spec
from ..base.storage import stored
from ..base.tails import weighted_quantiles

COVERAGE = Spec(0.9, "Coverage", "The share of new rows that their intervals hold.", 0.01, 0.9999)
KNOTS = 0.02, 0.25, 0.5, 0.75, 0.98  # quantiles of each input, between which its effect is straight
RIDGES = 3.0, 30.0, 300.0, 1e12  # the last gives every row the same width
FLOOR = 0.3  # of a row's usual error, added under the logarithm: a lucky 0 says little
PASSES = 3  # each finds the usual errors for the next
PREDICTION_EMPHASIS = 3.0  # errors most often grow with the prediction, so it is shrunk less
KEPT_QUANTILES = 1001


def _basis(inputs: Array, knots: list[Array]) -> Array:
    """A hat function for each knot of each input. Past the last knots they stay level."""
    hats = [
        np.interp(column, own, unit)
        for column, own in zip(inputs.T, knots, strict=True)
        for unit in np.eye(len(own))
    ]
    basis = np.column_stack(hats)
    basis[:, : len(knots[0])] *= PREDICTION_EMPHASIS
    return basis


def _ridge(basis: Array, targets: Array) -> tuple[Array, Array]:
    """The coefficients at the best of RIDGES, and each row's value as the other rows predict it.

    A row's own error must not set its own width.
    """
    centred = targets - targets.mean()
    left, singular, right = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)
    projected = left.T @ centred

    def left_out_residuals(ridge: float) -> Array:
        shrinkage = singular**2 / (singular**2 + ridge)
        leverage = np.minimum(np.square(left) @ shrinkage + 1 / len(targets), 0.99)
        return (centred - left @ (shrinkage * projected)) / (1 - leverage)

    ridge = min(RIDGES, key=lambda ridge: np.square(left_out_residuals(ridge)).sum())
    coefficients = right.T @ (singular / (singular**2 + ridge) * projected)
    return coefficients, targets - left_out_residuals(ridge)


@stored("card/intervals")
@dataclass(frozen=True, eq=False)
class Intervals:
    """It holds no rows."""

    columns: Array  # the encoded columns that it reads, after the prediction
    knots: list[Array]
    coefficients: Array  # of the error's log size
    ratios: Array  # evenly spaced quantiles of the error over its size
    observations: float

    @classmethod
    def fit(
        cls, X: Matrix, columns: Array, predicted: Array, actual: Array, evidence: Array
    ) -> Self:
        """From held-out rows. `evidence` is their weights, in observations."""
        errors, inputs = np.abs(actual - predicted), np.c_[predicted, dense(X[:, columns])]
        knots = [np.unique(np.quantile(column, KNOTS)) for column in inputs.T]
        basis = _basis(inputs, knots)
        sizes = np.full(len(errors), np.minimum(errors, np.quantile(errors, 0.98)).mean())
        for _ in range(PASSES):
            coefficients, held_out = _ridge(basis, np.log(errors + FLOOR * sizes + 1e-300))
            sizes = np.exp(held_out)
        level = held_out.mean() - basis.mean(axis=0) @ coefficients
        ratios = errors / np.exp(held_out - level)
        shares = np.linspace(0, 1, KEPT_QUANTILES).tolist()
        kept = weighted_quantiles(ratios, evidence, shares)
        return cls(columns, knots, coefficients, kept, float(evidence.sum()))

    def around(self, X: Matrix, predicted: Array, coverage: float) -> tuple[Array, Array]:
        """The low and high ends, for encoded rows and the model's predictions for them."""
        coverage = COVERAGE.check("coverage", coverage)
        # One more than the rows' own share, as the new row is one of them.
        share = coverage * (1 + 1 / self.observations)
        ratio = np.interp(share, np.linspace(0, 1, len(self.ratios)), self.ratios)
        inputs = np.c_[predicted, dense(X[:, self.columns])]
        reach = ratio * np.exp(_basis(inputs, self.knots) @ self.coefficients)
        return predicted - reach, predicted + reach
