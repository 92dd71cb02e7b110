"""Every column through a piecewise linear curve of its own, as by `numpy.interp`."""

import numpy as np

from ..base.arrays import Array
from .simd import compiled

BLOCK = 128  # rows that stay in cache while their columns take turns


@compiled
def interpolate(
    X: Array, ends: Array, knots: Array, values: Array, slopes: Array, out: Array, start: int,
    stop: int,
) -> None:  # fmt: skip
    """For the rows `start` to `stop`. Column j's curve has the knots up to ends[j].

    slopes[k] is that after knot k. Trying every segment vectorises, and so beats a search.
    """
    x, y = np.empty(BLOCK), np.empty(BLOCK)
    for top in range(start, stop, BLOCK):
        rows, results = X[top : min(top + BLOCK, stop)], out[top:]
        for j in range(X.shape[1]):
            first, last = ends[j - 1] if j else 0, ends[j] - 1
            lowest, highest = knots[first], knots[last]
            for i in range(len(rows)):
                x[i] = rows[i, j]
            for i in range(len(rows)):
                x[i] = lowest if x[i] < lowest else highest if x[i] > highest else x[i]
            for k in range(first, last + 1):
                knot, value, slope = knots[k], values[k], slopes[k]
                for i in range(len(rows)):
                    on_segment, before = value + slope * (x[i] - knot), y[i]
                    y[i] = before if x[i] < knot else on_segment
            for i in range(len(rows)):
                results[i, j] = y[i]
