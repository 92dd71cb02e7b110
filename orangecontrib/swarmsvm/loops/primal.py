"""The exact line search of the proximal Newton method."""

from typing import Any

import numpy as np

from ..base.arrays import Array
from .simd import lean, summing

NEWTON_STEPS = 25  # the most for one centre


@summing
def line_search(
    centre: Array, slope: Array, change: Array, lower: Array, upper: Array, sigma: float,
    w_along: float, direction_squared: float, descent: float,
) -> float:  # fmt: skip
    """About the root in t of  w·d + t·‖d‖² − Σ change·clip(centre − σ·(slope + t·change)),  which
    rises from −`descent`.
    """
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(100):
        derivative, curvature = w_along + t * direction_squared, direction_squared
        for k in range(len(centre)):
            value = centre[k] - sigma * (slope[k] + t * change[k])
            free = (value > lower[k]) & (value < upper[k])
            curvature += sigma * change[k] * change[k] if free else 0.0
            value = value if value > lower[k] else lower[k]
            derivative -= change[k] * (value if value < upper[k] else upper[k])
        if abs(derivative) <= 0.02 * descent:
            return t
        low, high = (low, t) if derivative > 0 else (t, high)
        if high - low < 1e-9 * t:
            break
        t = t - derivative / curvature if curvature > 0 else -1.0
        if not low < t < high:
            t = (low + high) / 2 if high < np.inf else 2 * low
    return low


@lean
def coordinate_pass(
    factor: Any, rows: Array, order: Array, linear: Array, lower: Array, upper: Array,
    curvature: Array, beta: Array, w: Array, bias: float, penalty: float, reach: float,
) -> tuple[int, float, float]:  # fmt: skip
    """An exact step on each variable of `order`, with w = Fᵀβ and the bias kept up to date.

    Variables held on their bound by more than `reach` drop out of `order`. Returns how many
    stay, the largest violation met and the bias.
    """
    filled, indptr, indices, values = factor
    split, kept, violation = filled.shape[1], 0, 0.0
    rest = w[split:]
    for k in order:
        row = rows[k]
        first, last = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        g = linear[k] + bias
        for j in range(split):
            g += filled[row, j] * w[j]
        for entry in range(first, last):
            g += values[entry] * rest[np.uint32(indices[entry])]
        if beta[k] == (lower[k] if g > 0 else upper[k]):
            if abs(g) > reach:
                continue
        else:
            violation = max(violation, abs(g))
            moved = min(max(beta[k] - g / (curvature[row] + penalty), lower[k]), upper[k])
            step, beta[k] = moved - beta[k], moved
            bias += penalty * step
            for j in range(split):
                w[j] += step * filled[row, j]
            for entry in range(first, last):
                rest[np.uint32(indices[entry])] += step * values[entry]
        order[kept] = k
        kept += 1
    return kept, violation, bias
