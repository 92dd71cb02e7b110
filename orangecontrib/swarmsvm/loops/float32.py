"""The RBF kernel in float32, from the dot product to the weighted sum without leaving registers.

A point is a scaled row x followed by h = −‖x‖²/2, so that the kernel is 2^(x·z + hₓ + h_z). A panel
holds points transposed, a strip of them at a time.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from ..base.arrays import Array
from ..base.codes import STRIP
from .exponential import emit_exp2
from .simd import (
    GROUP,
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

LANES = 2 * STRIP
SPAN = GROUP // 2  # strips of one row at a time, so that no sum waits on itself
BATCH = 256  # points that stay in cache while the panel streams past


def _emit_kernel(
    builder: Any, points: Any, width: Any, rows: list[Any], panel: Any, columns: list[Any]
) -> list[Any]:
    """For each r, the kernel between the point rows[r] and the panel's strip from columns[r]."""
    depth = builder.sub(width, constant(width.type, 1))
    starts, offsets = ([builder.mul(place, width) for place in side] for side in (rows, columns))
    initial = [
        builder.fadd(
            spread(builder, entry(builder, points, start, depth), LANES),
            builder.load(strip(builder, panel, LANES, offset, depth, LANES), align=4),
        )
        for start, offset in zip(starts, offsets, strict=True)
    ]
    sums = emit_sums(builder, product, initial, points, starts, panel, offsets, LANES, depth)
    return [emit_exp2(builder, power) for power in sums]


@intrinsic
def _store_strips(
    _context: Any, points: Any, width: Any, row: Any, panel: Any, out: Any, at: Any, last: Any
) -> Any:
    """The kernel between one point and SPAN strips from `at`, of which none starts past `last`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        points, width, row, panel, out, at, last = unpacked(context, builder, signature, args)
        columns = [builder.add(at, constant(at.type, s * LANES)) for s in range(SPAN)]
        columns = [builder.select(builder.icmp_signed("<", j, last), j, last) for j in columns]
        values = _emit_kernel(builder, points, width, [row] * SPAN, panel, columns)
        for j, value in zip(columns, values, strict=True):
            builder.store(value, strip(builder, out, LANES, j), align=4)
        return context.get_dummy_value()

    index = types.int64
    return types.void(points, index, index, panel, out, index, index), emit


@intrinsic
def _add_strip(
    _context: Any, points: Any, width: Any, rows: Any, weights: Any, first: Any, panel: Any,
    out: Any, at: Any,
) -> Any:  # fmt: skip
    """out[at:][:LANES] += the kernel's weighted sum over GROUP points from rows[first]"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        points, width, rows, weights, first, panel, out, at = unpacked(
            context, builder, signature, args
        )
        group = [entry(builder, rows, first, r) for r in range(GROUP)]
        values = _emit_kernel(builder, points, width, group, panel, [at] * GROUP)
        total = constant(values[0].type, 0.0)
        for r, value in enumerate(values):
            weight = spread(builder, entry(builder, weights, first, r), LANES)
            total = multiply_add(builder, weight, value, total)
        target = strip(builder, out, LANES, at)
        before = builder.load(target, align=8)
        builder.store(builder.fadd(before, builder.fpext(total, before.type)), target, align=8)
        return context.get_dummy_value()

    index = types.int64
    return types.void(points, index, rows, weights, index, panel, out, index), emit


@lean
def pack(points: Array, index: Array, panel: Array) -> None:
    """Transpose the points `index` into a panel, and fill its last strip with the last point."""
    width = points.shape[1]
    for j in range(len(panel) // width):
        source = points[index[min(j, len(index) - 1)]]
        target = panel[j // LANES * LANES * width + j % LANES :]
        for k in range(width):
            target[k * LANES] = source[k]


@helper
def fetch(store: Array, source: Any, i: int) -> int:
    """The place in `store` of the panel's row i. The last of the slots counts those in use."""
    points, index, panel, slots = source
    if slots[i] < 0:
        slots[i] = slots[-1]
        slots[-1] += 1
        row = store[slots[i]]
        for j in range(0, len(row), SPAN * LANES):
            _store_strips(points, points.shape[1], index[i], panel, row, j, len(row) - LANES)
    return slots[i]


@lean
def add_product(
    points: Array, rows: Array, weights: Array, panel: Array, out: Array, start: int, stop: int
) -> None:
    """out[start:stop] += weights @ kernel(points[rows], panel), for whole groups of rows."""
    for batch in range(0, len(rows), BATCH):
        for j in range(start, stop, LANES):
            for first in range(batch, min(batch + BATCH, len(rows)), GROUP):
                _add_strip(points, points.shape[1], rows, weights, first, panel, out, j)
