"""Finding the best values of the free variables, with the others held on their bounds."""

import numpy as np

from ..base.arrays import Array
from .simd import compiled, helper
from .tiles import dot


@helper
def multiply(matrix: Array, vector: Array, out: Array) -> None:
    """out = matrix @ vector, for a symmetric matrix and a vector with many zeros."""
    for k in range(len(out)):
        out[k] = 0.0
    for i in range(len(vector)):
        weight = vector[i]
        if weight:
            row = matrix[i]
            for k in range(len(out)):
                out[k] += weight * row[k]


@helper
def _centre(vector: Array, moving: Array) -> None:
    """Make `vector` sum to 0 in each group, and be 0 where nothing moves."""
    first_sum = first_count = second_sum = second_count = 0.0
    for k in range(len(vector)):
        first, second = max(moving[k], 0.0), max(-moving[k], 0.0)
        first_sum, first_count = first_sum + first * vector[k], first_count + first
        second_sum, second_count = second_sum + second * vector[k], second_count + second
    first_mean, second_mean = first_sum / max(first_count, 1.0), second_sum / max(second_count, 1.0)
    for k in range(len(vector)):
        vector[k] = abs(moving[k]) * (vector[k] - (first_mean if moving[k] > 0 else second_mean))


@compiled
def descend(
    K: Array, inverse: Array, g: Array, beta: Array, lower: Array, upper: Array, moving: Array,
    tol: float, steps: int,
) -> int:  # fmt: skip
    """Rosen's method on the variables where `moving` is 1, all in place: an exact step along the
    projected direction, cut at the nearest bound, whose variable then stops moving.

    With an `inverse` of K the direction is Newton's, and the inverse is downdated as variables
    leave. With an empty one it is the gradient, made conjugate between bounds.

    A second group with its own total has −1 in `moving`. Then `inverse` must map every vector to
    one that sums to 0, since Newton's direction here keeps only the groups' difference.
    """
    n, newton = len(g), len(inverse) > 0
    residual, scaled, ones = np.zeros(n), np.zeros(n), moving.copy()
    direction, image = np.zeros(n), np.zeros(n)
    if newton:
        multiply(inverse, moving, ones)
    previous = 0.0
    for step in range(steps):
        for k in range(n):
            residual[k] = -g[k]
        _centre(residual, moving)
        largest = 0.0
        for k in range(n):
            scaled[k] = residual[k]
            largest = max(largest, abs(residual[k]))
        if not 2 * largest >= tol:
            return step
        if newton:
            multiply(inverse, residual, scaled)
        shift = dot(moving, scaled) / dot(moving, ones)
        for k in range(n):
            scaled[k] -= shift * ones[k]
        current = dot(residual, scaled)
        momentum = current / previous if previous else 0.0
        for k in range(n):
            direction[k] = scaled[k] + momentum * direction[k]
        _centre(direction, moving)
        slope = dot(residual, direction)
        if not slope > 0:
            return step
        multiply(K, direction, image)
        curvature = dot(direction, image)
        length, blocker = slope / curvature if curvature > 0 else np.inf, -1
        for k in range(n):
            if direction[k]:
                room = ((upper[k] if direction[k] > 0 else lower[k]) - beta[k]) / direction[k]
                if room <= length:
                    length, blocker = room, k
        for k in range(n):
            beta[k] = min(max(beta[k] + length * direction[k], lower[k]), upper[k])
            g[k] += length * image[k]
        previous = current
        if blocker >= 0:
            beta[blocker] = upper[blocker] if direction[blocker] > 0 else lower[blocker]
            moving[blocker] = previous = 0.0
            if not newton:
                ones[blocker] = 0.0
                continue
            pivot = inverse[blocker]
            for i in range(n):
                if moving[i]:
                    row, weight = inverse[i], pivot[i] / pivot[blocker]
                    for k in range(n):
                        row[k] -= weight * pivot[k]
            multiply(inverse, moving, ones)
    return steps
