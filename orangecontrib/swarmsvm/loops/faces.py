"""Descent on a face of the box, along directions that keep Σβ fixed."""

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


@compiled
def descend(
    K: Array, inverse: Array, g: Array, beta: Array, lower: Array, upper: Array, moving: Array,
    tol: float, steps: int,
) -> int:  # fmt: skip
    """Rosen's method on the variables where `moving` is 1, all in place: an exact step along the
    projected direction, cut at the nearest bound, whose variable then stops moving.

    With an `inverse` of K the direction is Newton's, and the inverse is downdated as variables
    leave. With an empty one it is the gradient, made conjugate between bounds.
    """
    n, newton = len(g), len(inverse) > 0
    residual, scaled, ones = np.zeros(n), np.zeros(n), moving.copy()
    direction, image = np.zeros(n), np.zeros(n)
    if newton:
        multiply(inverse, moving, ones)
    previous = 0.0
    for step in range(steps):
        count = dot(moving, moving)
        mean, largest = dot(moving, g) / max(count, 1.0), 0.0
        for k in range(n):
            scaled[k] = residual[k] = moving[k] * (mean - g[k])
            largest = max(largest, abs(residual[k]))
        if count < 2 or 2 * largest < tol:
            return step
        if newton:
            multiply(inverse, residual, scaled)
        shift = dot(moving, scaled) / dot(moving, ones)
        for k in range(n):
            scaled[k] -= shift * ones[k]
        current = dot(residual, scaled)
        momentum = current / previous if previous else 0.0
        for k in range(n):
            direction[k] = moving[k] * (scaled[k] + momentum * direction[k])
        drift = dot(moving, direction) / count
        for k in range(n):
            direction[k] -= moving[k] * drift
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
