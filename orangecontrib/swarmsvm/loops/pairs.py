"""Exact steps on pairs of variables, and the choice of variables worth working on.

Raising βᵢ and lowering βⱼ lowers the objective when gᵢ < gⱼ. The violation is the largest
gⱼ − gᵢ over the pairs that the bounds let move.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core.typing import Signature
from numba.extending import intrinsic

from ..base.arrays import Array
from .float32 import fetch
from .simd import (
    Builder,
    Context,
    Overload,
    Type,
    Value,
    bits_of,
    compiled,
    constant,
    float_of,
    helper,
    integers_like,
    line_start,
    summing,
)

_MAGNITUDE = (1 << 63) - 1


@helper
def _ordered(value: float) -> int:
    """An integer that sorts as `value` does. LLVM vectorises their maximum, but not floats'."""
    bits = bits_of(value)
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@helper
def _number(ordered: int) -> float:
    return float_of(ordered ^ ((ordered >> 63) & _MAGNITUDE))


@intrinsic
def _key(_context: Context, value: Type, index: Type, mask: Type) -> Overload:
    """`_ordered` with `index` in the bits `mask`, so that the maximum is also the arg-max. It is as
    wide as `value`; numba's own arithmetic would widen it, and halve the lanes.
    """

    def emit(
        _context: Context, builder: Builder, _signature: Signature, args: list[Value]
    ) -> Value:
        kind = integers_like(args[0].type)
        bits, (index, mask) = (
            builder.bitcast(args[0], kind),
            (builder.trunc(x, kind) for x in args[1:]),
        )
        flip = builder.lshr(builder.ashr(bits, constant(kind, kind.width - 1)), constant(kind, 1))
        return builder.or_(builder.and_(builder.xor(bits, flip), builder.not_(mask)), index)

    return types.Integer.from_bitwidth(value.bitwidth)(value, types.int64, types.int64), emit


@helper
def _freedom(
    k: int, beta: Array, lower: Array, upper: Array, groups: int, group: int
) -> tuple[bool, bool]:
    """Whether variable k can rise, and fall, as one of this group."""
    place = np.uint64(k)
    is_own = (groups == 1) | ((upper[place] <= 0) == (group == 1))
    return is_own & (beta[place] < upper[place]), is_own & (beta[place] > lower[place])


@helper
def _bar(
    k: int, twin: int, beta: Array, lower: Array, upper: Array, groups: int, group: int,
    apart: Array, rise_bar: Array, fall_bar: Array,
) -> None:  # fmt: skip
    """Set what row k's keenness to rise and to fall gets beside its gradient: −∞ if it can't.

    Of two variables, the second has the lower gradient: it rises first, and falls last.
    """
    first_rises, first_falls = _freedom(k, beta, lower, upper, groups, group)
    second_rises, second_falls = _freedom(k + twin, beta, lower, upper, groups, group)
    place, real = np.uint64(k), apart.dtype.type
    offset, zero, barred = apart[place], real(0), real(-np.inf)
    rise_bar[place] = -offset if second_rises else zero if first_rises else barred
    fall_bar[place] = zero if first_falls else offset if second_falls else barred


@helper
def group_split(upper: Array, groups: int) -> int:
    """Where the second group starts, if the positive variables come first; with one, the end."""
    split = len(upper)
    while groups == 2 and split > 1 and upper[split - 1] <= 0:
        split -= 1
    return split


@helper
def smo_room(width: int, groups: int) -> int:
    """The numbers of `memory` that `smo` needs, for a matrix this wide."""
    return (3 + 2 * groups) * (width + -width % 16) + 16


@helper
def smo(
    K: Array, source: Any, gradient: Array, beta: Array, lower: Array, upper: Array, tol: float,
    steps: int, second_order: bool, groups: int, memory: Array,
) -> int:  # fmt: skip
    """Take up to `steps` pair steps in place, until the violation is under `tol`.

    K is the matrix or, with a `source`, the float32 room for rows that are computed when first
    used. Its spare columns let the loops run in whole vectors. With two `groups`, the positive and
    the negative variables take turns. In regression K may have a row for each two variables: all
    the first ones, then all the second. Their gradients move together, so the loops see only one.
    """
    real, n, width = K.dtype.type, len(K), K.shape[1]
    twin = len(beta) - n  # from a row's first variable to its second; 0 if it has only one
    zero, barred, flat = real(0), real(-np.inf), real(1e-12)
    span = width + -width % 16
    for k in range(len(memory)):
        memory[k] = zero
    g = memory[line_start(memory) :]
    diagonal, apart, bars = g[span:], g[2 * span :], g[3 * span :]
    for k in range(len(bars)):
        bars[k] = barred
    mask = 1  # the bits of a key that hold a variable's number
    while mask < width:
        mask = 2 * mask + 1
    best = least = _key(barred, 0, mask)
    second_gradient = gradient[twin:]
    for k in range(n):
        g[k], apart[k] = gradient[k], second_gradient[k] - gradient[k]
        diagonal[k] = K[k, k] if source is None else 1.0
    for group in range(groups):
        rise_bar, fall_bar = bars[2 * group * span :], bars[(2 * group + 1) * span :]
        for k in range(n):
            _bar(k, twin, beta, lower, upper, groups, group, apart, rise_bar, fall_bar)
    for k in range(n):
        best = max(best, _key(bars[k] - g[k], k, mask))
    # A group's partners are sought only where it lies, in whole vectors.
    first_end, second_start = min(group_split(upper, groups) + 31 & ~31, width), 0
    while groups == 2 and not twin and second_start < n and upper[second_start] > 0:
        second_start += 1
    second_start &= ~31
    step = group = solved_groups = int(np.int64(0))  # a plain 0 would compile the helpers twice
    while n and step < steps and solved_groups < groups:
        i = min(best & mask, n - 1)  # if none can rise, a spare column has the largest key
        row_i = K[i if source is None else fetch(K, source, i)]
        rise_bar, fall_bar = bars[2 * group * span :], bars[(2 * group + 1) * span :]
        g_i, K_ii = g[i] - rise_bar[i], diagonal[i]
        partner, widest = least, bits_of(zero)
        first, last = (second_start, width) if group else (0, first_end)
        for k in range(first, last):
            place = np.uint64(k)
            slope = g[place] - g_i + fall_bar[place]
            slope = slope if slope > zero else zero
            curvature = K_ii + diagonal[place] - real(2) * row_i[place]
            curvature = curvature if curvature > flat else flat
            gain = slope * slope / curvature if second_order else slope
            partner = max(partner, _key(abs(gain), k, mask))
            widest = max(widest, bits_of(slope))
        j, row_j, move = partner & mask, row_i, 0.0
        if float_of(widest) < tol or not g[j] + fall_bar[j] > g_i:
            solved_groups += 1
        else:
            row_j = K[j if source is None else fetch(K, source, j)]
            up = i + twin * _freedom(i + twin, beta, lower, upper, groups, group)[0]
            down = j + twin * (not _freedom(j, beta, lower, upper, groups, group)[1])
            room_up, room_down = upper[up] - beta[up], beta[down] - lower[down]
            move = g[j] + fall_bar[j] - g_i
            move /= max(np.float64((row_i[i] - row_j[i]) + (row_j[j] - row_i[j])), 1e-12)
            move = min(move, min(room_up, room_down))
            # Within rounding of a bound is on it; else a sliver would count as a free variable.
            beta[up] = upper[up] if move >= room_up * (1 - 1e-13) else beta[up] + move
            beta[down] = lower[down] if move >= room_down * (1 - 1e-13) else beta[down] - move
            for k in (i, j):
                _bar(k, twin, beta, lower, upper, groups, group, apart, rise_bar, fall_bar)
            step, solved_groups = step + 1, 0
        group = groups - 1 - group
        best, scale, rise_bar = least, real(move), bars[2 * group * span :]
        for k in range(width):
            g[k] += scale * (row_i[k] - row_j[k])
            best = max(best, _key(rise_bar[k] - g[k], k, mask))
    for k in range(n):
        gradient[k], second_gradient[k] = g[k], g[k] + np.float64(apart[k])
    return step


@compiled
def extremes(g: Array, beta: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """The lowest gradient that may rise and the highest that may fall."""
    rising = falling = _ordered(-np.inf)
    for k in range(len(g)):
        rising = max(rising, _ordered(-g[k] if beta[k] < upper[k] else -np.inf))
        falling = max(falling, _ordered(g[k] if beta[k] > lower[k] else -np.inf))
    return -_number(rising), _number(falling)


@summing
def survey(
    g: Array, beta: Array, lower: Array, upper: Array, hold: Array
) -> tuple[float, int, float]:
    """Set how far each variable's gradient holds it on its bound: 0 if it is free or wants to go.

    Returns the violation, the number of those loose variables, and the free ones' gradient.
    """
    lowest, highest = extremes(g, beta, lower, upper)
    total = free = 0.0
    for k in range(len(g)):
        is_free = (beta[k] < upper[k]) & (beta[k] > lower[k])
        total += g[k] if is_free else 0.0
        free += 1.0 if is_free else 0.0
    level = total / free if free else (lowest + highest) / 2
    if not np.isfinite(level):  # all are on the same side
        level = lowest if lowest < np.inf else highest if highest > -np.inf else 0.0
    loose = 0
    for k in range(len(g)):
        against_rising = g[k] - level if beta[k] < upper[k] else np.inf
        against_falling = level - g[k] if beta[k] > lower[k] else np.inf
        least = against_rising if against_rising < against_falling else against_falling
        hold[k] = least if least > 0 else 0.0
        loose += least <= 0
    return highest - lowest, loose, level


@compiled
def keenest(g: Array, beta: Array, lower: Array, upper: Array, kept: Array, count: int) -> Array:
    """Outside `kept`, up to `count` variables keen to rise and as many keen to fall: the keenest in
    each of `count` interleaved groups. That vectorises, and is as good a choice as the very top.
    """
    keenness, chosen, found = np.empty(len(g)), np.empty(2 * count, np.int64), 0
    values, members = np.empty(count), np.empty(count, np.int64)
    for sign in (-1.0, 1.0):
        bound = upper if sign < 0 else lower
        for k in range(len(g)):
            keenness[k] = sign * g[k] if beta[k] != bound[k] else -np.inf
        for taken in (kept, chosen[:found]):
            for k in taken:
                keenness[k] = -np.inf
        for group in range(count):
            values[group], members[group] = -np.inf, -1
        for first in range(0, len(g) if count else 0, max(count, 1)):
            line = keenness[first : first + count]
            for group in range(len(line)):
                is_keener = line[group] > values[group]
                members[group] = first + group if is_keener else members[group]
                values[group] = line[group] if is_keener else values[group]
        for member in members:
            if member >= 0:
                chosen[found] = member
                found += 1
    return chosen[:found]
