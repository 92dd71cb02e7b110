"""Distances within a small batch of rows, and their slopes, for learning a kernel's widths.

`places` has a line for each feature and a column for each row, in float32. The numeric features
come first. For a category it holds the length of the row's level, and `levels` says which level
that is: two rows are their two lengths apart, unless they share the level.
"""

import numpy as np

from ..base.arrays import Array
from .simd import summing


@summing
def distances(places: Array, levels: Array, squared: bool, out: Array) -> None:
    """From each of the first len(out) rows to every row."""
    numeric, zero = len(places) - len(levels), np.float32(0)
    for i in range(len(out)):
        line = out[i]
        for k in range(len(line)):
            line[k] = zero
        for j in range(len(places)):
            x, z = places[j, i], places[j]
            if j >= numeric:
                level, others = levels[j - numeric, i], levels[j - numeric]
                for k in range(len(line)):
                    line[k] += x + z[k] if level != others[k] else zero
            elif squared:
                for k in range(len(line)):
                    line[k] += (x - z[k]) * (x - z[k])
            else:
                for k in range(len(line)):
                    line[k] += abs(x - z[k])


@summing
def slopes(places: Array, levels: Array, squared: bool, weights: Array, out: Array) -> None:
    """The gradient of Σ weights·distances with respect to `places`, for symmetric weights."""
    numeric, zero = len(places) - len(levels), np.float32(0)
    for i in range(len(weights)):
        line = weights[i]
        for j in range(len(places)):
            x, z, total = places[j, i], places[j], zero
            if j >= numeric:
                level, others = levels[j - numeric, i], levels[j - numeric]
                for k in range(len(line)):
                    total += line[k] if level != others[k] else zero
            elif squared:
                for k in range(len(line)):
                    total += line[k] * (x - z[k])
                total += total
            else:
                for k in range(len(line)):
                    total += (line[k] if x > z[k] else zero) - (line[k] if x < z[k] else zero)
            out[j, i] = total + total
