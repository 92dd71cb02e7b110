"""The exact line search of the proximal Newton method."""

import numpy as np

from ..base.arrays import Array
from .simd import summing


@summing
def line_search(
    centre: Array, slope: Array, change: Array, lower: Array, upper: Array, sigma: float,
    w_along: float, direction_squared: float,
) -> float:  # fmt: skip
    """The root in t of  w·d + t·‖d‖² − Σ change·clip(centre − σ·(slope + t·change)),  which
    rises.
    """
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(40):
        derivative, curvature = w_along + t * direction_squared, direction_squared
        for k in range(len(centre)):
            value = centre[k] - sigma * (slope[k] + t * change[k])
            free = (value > lower[k]) & (value < upper[k])
            curvature += sigma * change[k] * change[k] if free else 0.0
            value = value if value > lower[k] else lower[k]
            derivative -= change[k] * (value if value < upper[k] else upper[k])
        low, high = (low, t) if derivative > 0 else (t, high)
        following = t - derivative / curvature if curvature > 0 else -1.0
        if abs(following - t) < 0.01 * t:
            return following
        if not low < following < high:
            following = (low + high) / 2 if high < np.inf else 2 * t
        t = following
    return low
