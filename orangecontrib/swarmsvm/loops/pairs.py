"""Exact steps on pairs of variables, and the choice of variables worth working on.

Raising βᵢ and lowering βⱼ lowers the objective when gᵢ < gⱼ. The violation is the largest
gⱼ − gᵢ over the pairs that the bounds let move.
"""

import numpy as np

from ..base.arrays import Array
from .simd import bits_of, compiled, helper

INDEX_MASK = (1 << 17) - 1
_MAGNITUDE = (1 << 63) - 1


@helper
def _key(value: float, index: int) -> int:
    """An integer that sorts as `value` does, with `index` in its low bits.

    LLVM vectorises the maximum of integers, but not the arg-max of floats.
    """
    bits = bits_of(value)
    return ((bits ^ ((bits >> 63) & _MAGNITUDE)) & ~INDEX_MASK) | index


@compiled
def smo(
    K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int,
    second_order: bool,
) -> int:  # fmt: skip
    """Take up to `steps` pair steps in place, until the violation is under `tol`."""
    n = len(g)
    diagonal, rise_bar, fall_bar = np.empty(n), np.empty(n), np.empty(n)
    best = -_MAGNITUDE
    for k in range(n):
        diagonal[k] = K[k, k]
        rise_bar[k] = 0.0 if beta[k] < upper[k] else -np.inf
        fall_bar[k] = 0.0 if beta[k] > lower[k] else -np.inf
        best = max(best, _key(rise_bar[k] - g[k], k))
    for step in range(steps):
        i = best & INDEX_MASK
        row_i, g_i, K_ii = K[i], g[i] - rise_bar[i], diagonal[i]
        partner = widest = 0
        for k in range(n):
            slope = g[k] - g_i + fall_bar[k]
            slope = slope if slope > 0.0 else 0.0
            curvature = K_ii + diagonal[k] - 2.0 * row_i[k]
            curvature = curvature if curvature > 1e-12 else 1e-12
            gain = slope * slope / curvature if second_order else slope
            partner = max(partner, (bits_of(gain) & ~INDEX_MASK) | k)
            widest = max(widest, bits_of(slope))
        j = partner & INDEX_MASK
        if widest < bits_of(tol) or partner == j:
            return step
        row_j = K[j]
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        curvature = max(K_ii + diagonal[j] - 2.0 * row_i[j], 1e-12)
        move = min((g[j] - g_i) / curvature, min(room_i, room_j))
        # Within rounding of a bound is on it; else a sliver would count as a free variable.
        beta[i] = upper[i] if move >= room_i * (1 - 1e-13) else beta[i] + move
        beta[j] = lower[j] if move >= room_j * (1 - 1e-13) else beta[j] - move
        for k in (i, j):
            rise_bar[k] = 0.0 if beta[k] < upper[k] else -np.inf
            fall_bar[k] = 0.0 if beta[k] > lower[k] else -np.inf
        best = -_MAGNITUDE
        for k in range(n):
            g[k] += move * (row_i[k] - row_j[k])
            best = max(best, _key(rise_bar[k] - g[k], k))
    return steps


@compiled
def extremes(g: Array, beta: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """The lowest gradient that may rise and the highest that may fall."""
    lowest, highest = np.inf, -np.inf
    for k in range(len(g)):
        rising = g[k] if beta[k] < upper[k] else np.inf
        falling = g[k] if beta[k] > lower[k] else -np.inf
        lowest = rising if rising < lowest else lowest
        highest = falling if falling > highest else highest
    return lowest, highest


@compiled
def survey(
    g: Array, beta: Array, lower: Array, upper: Array, reach: float
) -> tuple[float, Array]:
    """The violation, and the variables that are free or may soon leave their bound: those whose
    gradient is within `reach` violations of the middle, or on the wrong side of it.
    """
    lowest, highest = extremes(g, beta, lower, upper)
    violation, middle = highest - lowest, (highest + lowest) / 2
    low, high = middle - reach * violation, middle + reach * violation
    active, count = np.empty(len(g) + 1, np.int64), 0
    for k in range(len(g)):
        active[count] = k
        count += ((beta[k] < upper[k]) & (g[k] <= high)) | ((beta[k] > lower[k]) & (g[k] >= low))
    return violation, active[:count]


@helper
def _offer(values: Array, members: Array, value: float, member: int) -> None:
    """Replace the smallest entry of a binary heap."""
    place = 0
    while 2 * place + 1 < len(values):
        child = 2 * place + 1
        child += child + 1 < len(values) and values[child + 1] < values[child]
        if values[child] >= value:
            break
        values[place], members[place] = values[child], members[child]
        place = child
    values[place], members[place] = value, member


@compiled
def worst_violators(
    g: Array, beta: Array, lower: Array, upper: Array, kept: Array, count: int
) -> Array:
    """Outside `kept`, the `count` variables keenest to rise and the `count` keenest to fall."""
    taken = np.zeros(len(g), np.bool_)
    for k in kept:
        taken[k] = True
    chosen, found = np.empty(2 * count, np.int64), 0
    values, members = np.empty(count), np.empty(count, np.int64)
    for sign in (-1.0, 1.0):
        bound = upper if sign < 0 else lower
        for place in range(count):
            values[place], members[place] = -np.inf, -1
        for k in range(len(g)):
            if (sign * g[k] > values[0]) & (beta[k] != bound[k]) & (not taken[k]):
                _offer(values, members, sign * g[k], k)
        for k in members:
            if k >= 0:
                taken[k], chosen[found] = True, k
                found += 1
    return chosen[:found]
