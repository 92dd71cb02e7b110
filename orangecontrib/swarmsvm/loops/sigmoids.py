"""Platt's sigmoid for each pair of classes, by Newton's method with a weak prior."""

import math

import numpy as np

from ..base.arrays import Array
from .exponential import exp
from .simd import compiled, summing

# Where the SVM gives every row to the commoner class, this few rows of the other can't show that
# small differences between decisions matter. The slope's prior is then in margins.
FEW_ROWS, RARE_SHARE = 6, 0.15


@summing
def _derivatives(
    x: Array, fitted: Array, targets: Array, weights: Array
) -> tuple[float, float, float, float, float]:
    """The log loss's gradient in the slope and the intercept, and its Hessian's three entries."""
    by_slope = by_intercept = slope_slope = mixed = intercept_intercept = 0.0
    for k in range(len(x)):
        p = fitted[k]
        excess, curvature = weights[k] * (p - targets[k]), weights[k] * p * (1 - p)
        by_slope += excess * x[k]
        by_intercept += excess
        slope_slope += curvature * x[k] * x[k]
        mixed += curvature * x[k]
        intercept_intercept += curvature
    return by_slope, by_intercept, slope_slope, mixed, intercept_intercept


@compiled
def fit_each(
    ends: Array, decisions: Array, positive: Array, weights: Array, least_slope: float,
    precision: Array, sigmoids: Array, first: int, last: int,
) -> None:  # fmt: skip
    """Fit the pairs `first` to `last`. Pair p has the rows up to ends[p].

    sigmoids[p] holds its prior, and is set to its A and B. The prior, its `precision` and
    `least_slope` have the slope in spreads of the decisions.
    """
    for p in range(first, last):
        start, end = ends[p - 1] if p else 0, ends[p]
        if start == end:
            continue
        positives = negatives = squares = 0.0
        lowest, highest = np.inf, -np.inf
        for k in range(start, end):
            positives += weights[k] if positive[k] else 0.0
            negatives += 0.0 if positive[k] else weights[k]
            lowest, highest = min(lowest, decisions[k]), max(highest, decisions[k])
        pivot = min(max(lowest, 0.0), highest)
        for k in range(start, end):
            squares += weights[k] * (decisions[k] - pivot) ** 2
        spread = math.sqrt(squares / (positives + negatives))
        spread = spread if spread > 1e-9 * max(abs(pivot), 1e-100) else 1.0
        rarer = min(positives, negatives)
        if pivot and rarer < min(FEW_ROWS, RARE_SHARE * (positives + negatives)):
            spread = max(spread, 1.0)
        x, fitted, targets = np.empty(end - start), np.empty(end - start), np.empty(end - start)
        for k in range(start, end):  # Platt's targets allow for one error that wasn't seen
            x[k - start] = (decisions[k] - pivot) / spread
            targets[k - start] = (
                (positives + 1) / (positives + 2) if positive[k] else 1 / (negatives + 2)
            )

        slope, intercept = sigmoids[p, 0], sigmoids[p, 1]
        slope_step = intercept_step = descent = 0.0
        for _ in range(100):
            for k in range(len(x)):  # not among the sums: `exp` is wrong if its steps are reordered
                fitted[k] = 1 / (1 + exp(min(-slope * x[k] - intercept, 700.0)))
            g_slope, g_intercept, h_slope, mixed, h_intercept = _derivatives(
                x, fitted, targets, weights[start:end]
            )
            g_slope += precision[0] * (slope - sigmoids[p, 0])
            g_intercept += precision[1] * (intercept - sigmoids[p, 1])
            if g_slope * slope_step + g_intercept * intercept_step < -0.5 * descent:
                # The last step went well past the minimum on its line, so half is taken back.
                slope_step, intercept_step = slope_step / 2, intercept_step / 2
                slope, intercept = slope + slope_step, intercept + intercept_step
                descent /= 2
                continue
            h_slope, h_intercept = h_slope + precision[0], h_intercept + precision[1]
            slope_step = (h_intercept * g_slope - mixed * g_intercept) / (
                h_slope * h_intercept - mixed * mixed
            )
            slope_step = min(slope_step, slope - least_slope)
            intercept_step = (g_intercept - mixed * slope_step) / h_intercept
            descent = g_slope * slope_step + g_intercept * intercept_step
            slope, intercept = slope - slope_step, intercept - intercept_step
            if max(abs(slope_step), abs(intercept_step)) < 1e-3:
                break
        sigmoids[p, 0], sigmoids[p, 1] = slope / spread, intercept - slope * pivot / spread
