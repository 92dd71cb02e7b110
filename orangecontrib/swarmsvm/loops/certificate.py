"""The sums behind the certificate, and the projection onto the feasible set."""

import math

import numpy as np

from ..base.arrays import Array
from .pairs import extremes
from .simd import compiled, summing

STEP_ROUNDING = 10  # float32 errors that a step of unit length may leave behind when it is undone
LARGE_COEFFICIENTS = 5  # ‖β‖² over the objective's terms, past which errors show in the dual value
REFINED_BEYOND = 1.2  # also refine entries just outside their bound, to spare a second round


@summing
def add_float32_errors(
    bounds: Array, since: Array, squared_steps: float, beta: Array, g: Array, linear: Array,
    errors: Array,
) -> None:  # fmt: skip
    """Add how wrong each gradient may have become in float32, on the way from `since` to β.

    `bounds` are those on the entries of each variable's row.
    """
    reach = STEP_ROUNDING * math.sqrt(squared_steps)
    squares = linear_term = quadratic_term = 0.0
    for k in range(len(beta)):
        reach += abs(beta[k] - since[k])
        squares += beta[k] * beta[k]
        linear_term += beta[k] * linear[k]
        quadratic_term += beta[k] * (g[k] - linear[k])
    # The dual value multiplies a support vector's error by C.
    is_large = squares > LARGE_COEFFICIENTS * max(abs(linear_term), abs(quadratic_term))
    for k in range(len(beta)):
        errors[k] += bounds[k] * reach * (1e100 if is_large and beta[k] != 0 else 1.0)


@compiled
def duality_gap(g: Array, beta: Array, lower: Array, upper: Array, bias: float) -> float:
    """Primal minus dual objective of the model (β, bias), as a sum of non-negative parts."""
    gap = 0.0
    for k in range(len(g)):
        slope = g[k] + bias
        gap += slope * (beta[k] - (lower[k] if slope > 0 else upper[k]))
    return gap


@compiled
def measure(
    g: Array, beta: Array, linear: Array, lower: Array, upper: Array
) -> tuple[float, float, float, float, float, float]:
    """Objective, violation, bias, Σβ, Σ|β| and the furthest step outside the box."""
    objective = total = mass = outside = largest = free_sum = free = 0.0
    for k in range(len(g)):
        objective += 0.5 * beta[k] * (g[k] + linear[k])
        total += beta[k]
        mass += abs(beta[k])
        largest = max(largest, abs(beta[k]))
        outside = max(outside, max(lower[k] - beta[k], beta[k] - upper[k]))
    lowest, highest = extremes(g, beta, lower, upper)
    violation, rounded = max(highest - lowest, 0.0), beta.copy()
    for k in range(len(g)):
        sliver = 1e-9 * min(largest, upper[k] - lower[k])  # rounding must not decide the bias
        if beta[k] <= lower[k] + sliver:
            rounded[k] = lower[k]
        elif beta[k] >= upper[k] - sliver:
            rounded[k] = upper[k]
        else:
            free_sum += g[k]
            free += 1
    lowest, highest = extremes(g, rounded, lower, upper)
    if free:
        bias = -free_sum / free
    elif math.isinf(lowest) or math.isinf(highest):
        bias = -highest if math.isinf(lowest) else -lowest
    else:
        bias = -(lowest + highest) / 2
    return objective, violation, bias, total, mass, outside


@summing
def project(point: Array, lower: Array, upper: Array, total: float, shift: float) -> float:
    """Move `point` to the nearest one in the box that sums to `total`: clip(point − λ).

    This is the multiplier iteration λ ← λ + ρ·(Σ − total) from λ = `shift`, with Newton's ρ and
    a bracket as a safeguard. Returns λ.
    """
    low, high, size = np.inf, -np.inf, 0.0
    for k in range(len(point)):
        low, high = min(low, point[k] - upper[k]), max(high, point[k] - lower[k])
    for _ in range(200):
        excess, free, size = -total, 0.0, 0.0
        for k in range(len(point)):
            value = point[k] - shift
            free += 1.0 if (value > lower[k]) & (value < upper[k]) else 0.0
            value = value if value > lower[k] else lower[k]
            value = value if value < upper[k] else upper[k]
            excess += value
            size += abs(value)
        if abs(excess) <= 1e-14 * size:
            break
        low, high = (shift, high) if excess > 0 else (low, shift)
        following = shift + excess / free if free else np.inf
        if not low < following < high:
            following = low + (high - low) / 2
        if following == shift:
            break
        shift = following
    for k in range(len(point)):
        point[k] = min(max(point[k] - shift, lower[k]), upper[k])
    return shift


@compiled
def rebalance(beta: Array, lower: Array, upper: Array, total: float) -> None:
    """Restore Σβ = `total` by moving free variables only, if they have the room."""
    low, high = lower.copy(), upper.copy()
    least = most = 0.0
    for k in range(len(beta)):
        if beta[k] <= lower[k] or beta[k] >= upper[k]:
            low[k] = high[k] = beta[k] = min(max(beta[k], lower[k]), upper[k])
        least += low[k]
        most += high[k]
    slack = 1e-13 * (abs(least) + abs(most))
    enough = least - slack <= total <= most + slack
    project(beta, low if enough else lower, high if enough else upper, total, 0.0)
