"""The RBF kernel in float32, from the dot product to the weighted sum without leaving registers.

A point is a scaled row x followed by h = −‖x‖²/2, so that the kernel is 2^(x·z + hₓ + h_z). A panel
holds points transposed, a strip of them at a time, in `width` lines. If `columns` isn't None, the
points hold only their non-zero values, and it has those values' columns and then their number.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing import Signature
from numba.extending import intrinsic

from ..base.arrays import Array
from ..base.codes import STRIP
from .exponential import emit_exp2
from .simd import (
    GROUP,
    Builder,
    Context,
    Overload,
    Type,
    Value,
    compiled,
    constant,
    emit_sums,
    entry,
    helper,
    lean,
    multiply_add,
    product,
    spread,
    strip,
    unpacked,
)

LANES = 2 * STRIP  # of a strip in float32; one in float64 has as many bytes
SPAN = GROUP // 2  # strips of one row at a time, so that no sum waits on itself
BATCH = 256  # points that stay in cache while the panel streams past


def _emit_kernel(
    builder: Builder, layout: list[Value], rows: list[Value], panel: Value, strips: list[Value]
) -> list[Value]:
    """For each r, the kernel between the point rows[r] and the panel's strip from strips[r]."""
    points, columns, stride, width = layout
    lanes = LANES if points.type.pointee == ir.FloatType() else STRIP
    last, last_line = (builder.sub(count, constant(count.type, 1)) for count in (stride, width))
    starts = [builder.mul(row, stride) for row in rows]
    offsets = [builder.mul(first, width) for first in strips]
    initial = [
        builder.fadd(
            spread(builder, entry(builder, points, start, last), lanes),
            builder.load(strip(builder, panel, lanes, offset, last_line, lanes), align=4),
        )
        for start, offset in zip(starts, offsets, strict=True)
    ]
    depth = last
    if columns is not None:  # as far as the longest of these points goes
        depth = constant(last.type, 0)
        for start in starts:
            own = builder.sext(entry(builder, columns, start, last), last.type)
            depth = builder.select(builder.icmp_signed(">", own, depth), own, depth)
    sums = emit_sums(
        builder, product, initial, points, starts, panel, offsets, lanes, depth, columns=columns
    )
    return [emit_exp2(builder, power) for power in sums]


@intrinsic
def _store_strips(
    _context: Context, points: Type, columns: Type, stride: Type, width: Type, row: Type,
    panel: Type, out: Type, at: Type, last: Type,
) -> Overload:  # fmt: skip
    """The kernel between one point and SPAN strips from `at`, of which none starts past `last`."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        *layout, row, panel, out, at, last = unpacked(context, builder, signature, args)
        strips = [builder.add(at, constant(at.type, s * LANES)) for s in range(SPAN)]
        strips = [builder.select(builder.icmp_signed("<", j, last), j, last) for j in strips]
        values = _emit_kernel(builder, layout, [row] * SPAN, panel, strips)
        for j, value in zip(strips, values, strict=True):
            builder.store(value, strip(builder, out, LANES, j), align=4)
        return context.get_dummy_value()

    index = types.int64
    return types.void(points, columns, index, index, index, panel, out, index, index), emit


@intrinsic
def _store_group(
    _context: Context, points: Type, columns: Type, stride: Type, width: Type, rows: Type,
    panel: Type, out: Type, step: Type, at: Type,
) -> Overload:  # fmt: skip
    """The kernel between GROUP points and the strip from `at`, in rows of `out` `step` apart."""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        *layout, rows, panel, out, step, at = unpacked(context, builder, signature, args)
        group = [entry(builder, rows, constant(at.type, 0), r) for r in range(GROUP)]
        for r, value in enumerate(_emit_kernel(builder, layout, group, panel, [at] * GROUP)):
            builder.store(value, strip(builder, out, LANES, at, r, step), align=4)
        return context.get_dummy_value()

    index = types.int64
    return types.void(points, columns, index, index, rows, panel, out, index, index), emit


@intrinsic
def _add_strip(
    _context: Context, points: Type, columns: Type, stride: Type, width: Type, rows: Type,
    weights: Type, first: Type, panel: Type, out: Type, at: Type,
) -> Overload:  # fmt: skip
    """The strip at out[at] += the kernel's weighted sum over GROUP points from rows[first]"""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        *layout, rows, weights, first, panel, out, at = unpacked(context, builder, signature, args)
        group = [entry(builder, rows, first, r) for r in range(GROUP)]
        values = _emit_kernel(builder, layout, group, panel, [at] * GROUP)
        total, lanes = constant(values[0].type, 0.0), values[0].type.count
        for r, value in enumerate(values):
            weight = spread(builder, entry(builder, weights, first, r), lanes)
            total = multiply_add(builder, weight, value, total)
        target = strip(builder, out, lanes, at)
        before = builder.load(target, align=8)
        builder.store(builder.fadd(before, builder.fpext(total, before.type)), target, align=8)
        return context.get_dummy_value()

    index = types.int64
    return types.void(points, columns, index, index, rows, weights, index, panel, out, index), emit


@lean
def pack(points: Array, columns: Any, width: int, index: Array, panel: Array) -> None:
    """Transpose the points `index` into a panel, and fill its last strip with the last point."""
    last, lanes = points.shape[1] - 1, 4 * LANES // points.itemsize
    for first in range(0, len(panel) // width, lanes):
        target = panel[first * width : (first + lanes) * width]
        for k in range(0 if columns is None else len(target)):
            target[k] = 0.0
        for lane in range(lanes):
            i = np.uint64(index[min(first + lane, len(index) - 1)])
            for k in range(last if columns is None else columns[i, last]):
                line = k if columns is None else columns[i, np.uint64(k)]
                target[np.uint64(line * lanes + lane)] = points[i, np.uint64(k)]
            target[(width - 1) * lanes + lane] = points[i, last]


@helper
def fetch(store: Array, source: Any, i: int) -> int:
    """The place in `store` of the panel's row i. The last of the slots counts those in use."""
    points, columns, width, index, panel, slots = source
    if slots[i] < 0:
        slots[i] = slots[-1]
        slots[-1] += 1
        row = store[slots[i]]
        for j in range(0, len(row), SPAN * LANES):
            _store_strips(
                points, columns, points.shape[1], width, index[i], panel, row, j, len(row) - LANES
            )
    return slots[i]


@compiled
def fetch_all(store: Array, source: Any, rows: Array) -> Array:
    """`fetch`, for each of `rows`. A group of them reads the panel only once."""
    points, columns, width, index, panel, slots = source
    places, waiting = np.empty(len(rows), np.int64), 0
    group, own_points = np.empty(GROUP, np.int64), np.empty(GROUP, np.int64)
    for row in rows:
        group[waiting], own_points[waiting] = row, index[row]
        if slots[row] == -1:
            slots[row], waiting = -2, waiting + 1  # so that a repeat takes no second place
        if waiting == GROUP:
            out, length = store[slots[-1] :], store.shape[1]
            for j in range(0, length, LANES):
                _store_group(
                    points, columns, points.shape[1], width, own_points, panel, out, length, j
                )
            for done in group:
                slots[done] = slots[-1]
                slots[-1] += 1
            waiting = 0
    for k in range(len(rows)):
        places[k] = fetch(store, source, rows[k])
    return places


@lean
def add_product(
    points: Array, columns: Any, width: int, rows: Array, weights: Array, panel: Array, out: Array,
    start: int, stop: int,
) -> None:  # fmt: skip
    """out[start:stop] += weights @ kernel(points[rows], panel), for whole groups of rows."""
    for batch in range(0, len(rows), BATCH):
        for j in range(start, stop, 4 * LANES // points.itemsize):
            for first in range(batch, min(batch + BATCH, len(rows)), GROUP):
                _add_strip(
                    points, columns, points.shape[1], width, rows, weights, first, panel, out, j
                )
