"""Passes over the rows that set up an RBF fit. In NumPy they take as long as a small solve."""

import math

import numpy as np

from ..base.arrays import Array
from .simd import compiled, lean, summing


@summing
def moments_about(X: Array, origin: float, weights: Array) -> tuple[float, float]:
    """The weighted means, over the rows, of Σⱼ(xⱼ − origin) and of Σⱼ(xⱼ − origin)²."""
    first = second = mass = 0.0
    for i in range(len(X)):
        own_first = own_second = 0.0
        for j in range(X.shape[1]):
            apart = X[i, j] - origin
            own_first, own_second = own_first + apart, own_second + apart * apart
        first, second = first + weights[i] * own_first, second + weights[i] * own_second
        mass += weights[i]
    return first / mass, second / mass


@lean
def centred(X: Array, sampled: int, scale: float, centre: Array, points: Array) -> None:
    """points = scale·(X − centre). `centre`, from zeros, becomes the first rows' mean."""
    for i in range(sampled):
        for j in range(len(centre)):
            centre[j] += X[i, j] * (1 / sampled)
    for i in range(len(X)):
        for j in range(len(centre)):
            points[i, j] = (X[i, j] - centre[j]) * scale


@compiled
def listed(X: Array, centre: Array, scale: float, points: Array, columns: Array) -> None:
    """Add to each point the non-zero numbers of scale·(X − centre), and to `columns` theirs.

    The last of a point's `columns` counts its numbers.
    """
    found = np.empty(len(centre) + 1, np.int64)
    for i in range(len(X)):
        count, before = 0, columns[i, -1]
        for j in range(len(centre)):
            found[np.uint64(count)] = j
            count += X[i, j] != centre[j]
        for k in range(count):
            column, place = np.uint64(found[k]), before + k
            points[i, place], columns[i, place] = (X[i, column] - centre[column]) * scale, column
        columns[i, -1] += count


@compiled
def count_others(X: Array, centre: Array, counts: Array) -> None:
    """Add to `counts` how many of each row's numbers are not the centre's."""
    for i in range(len(X)):
        count = 0
        for j in range(len(centre)):
            count += X[i, j] != centre[j]
        counts[i] += count


@summing
def complete(points: Array, rounded: Array, error_bounds: Array) -> float:
    """Set each point's last number to −‖x‖²/2, its copy in float32, and how wrong its kernel values
    may be there. Returns the largest ‖x‖²/2.
    """
    last, furthest = points.shape[1] - 1, 0.0
    for i in range(len(points)):
        half = 0.0
        for j in range(last):
            half += points[i, j] * points[i, j] / 2
            rounded[i, j] = points[i, j]
        points[i, last] = rounded[i, last] = -half
        # A far point has a small kernel value unless this one is far too, so only its size counts.
        error_bounds[i] = 6e-8 * (3 + math.sqrt(last)) * (2 + 2 * half)
        furthest = furthest if half <= furthest else half if half < np.inf else np.inf
    return furthest
