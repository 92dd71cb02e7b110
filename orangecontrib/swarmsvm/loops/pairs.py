"""Exact steps on pairs of variables, and the choice of variables worth working on.

Raising βᵢ and lowering βⱼ lowers the objective when gᵢ < gⱼ. The violation is the largest
gⱼ − gᵢ over the pairs that the bounds let move.
"""

import numpy as np

from ..base.arrays import Array
from .simd import bits_of, compiled, float_of, helper, summing

INDEX_MASK = (1 << 17) - 1
_MAGNITUDE = (1 << 63) - 1


@helper
def _ordered(value: float) -> int:
    """An integer that sorts as `value` does. LLVM vectorises their maximum, but not floats'."""
    bits = bits_of(value)
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@helper
def _number(ordered: int) -> float:
    return float_of(ordered ^ ((ordered >> 63) & _MAGNITUDE))


@helper
def _key(value: float, index: int) -> int:
    """With `index` in its low bits, the maximum is also the arg-max."""
    return (_ordered(value) & ~INDEX_MASK) | index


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
    rising = falling = _ordered(-np.inf)
    for k in range(len(g)):
        rising = max(rising, _ordered(-g[k] if beta[k] < upper[k] else -np.inf))
        falling = max(falling, _ordered(g[k] if beta[k] > lower[k] else -np.inf))
    return -_number(rising), _number(falling)


@summing
def survey(g: Array, beta: Array, lower: Array, upper: Array) -> tuple[float, Array, int]:
    """The violation; how far each variable's gradient holds it on its bound, which is 0 if it is
    free or wants to leave; and the number of those.
    """
    lowest, highest = extremes(g, beta, lower, upper)
    total = free = 0.0
    for k in range(len(g)):
        is_free = (beta[k] < upper[k]) & (beta[k] > lower[k])
        total += g[k] if is_free else 0.0
        free += 1.0 if is_free else 0.0
    level = total / free if free else (lowest + highest) / 2
    hold, loose = np.empty(len(g)), 0
    for k in range(len(g)):
        against_rising = g[k] - level if beta[k] < upper[k] else np.inf
        against_falling = level - g[k] if beta[k] > lower[k] else np.inf
        least = against_rising if against_rising < against_falling else against_falling
        hold[k] = least if least > 0 else 0.0
        loose += least <= 0
    return highest - lowest, hold, loose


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
