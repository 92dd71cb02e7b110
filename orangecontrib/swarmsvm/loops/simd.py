"""How loops are compiled, and the vector operations that numba doesn't find by itself."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from ..base.arrays import Array
from ..base.codes import STRIP

# numba falls back to the user's cache folder when the package's is read-only.
_OPTIONS: dict[str, Any] = {
    "nogil": True, "cache": True, "error_model": "numpy", "no_cfunc_wrapper": True,
}  # fmt: skip
compiled: Any = njit(fastmath={"contract", "nsz"}, **_OPTIONS)
lean: Any = njit(fastmath={"contract", "nsz"}, _nrt=False, **_OPTIONS)  # see `helper`
summing: Any = njit(fastmath={"contract", "nsz", "reassoc"}, **_OPTIONS)  # may reorder a sum
# Called only from compiled code. It can't allocate, which spares every slice an atomic count.
helper: Any = njit(
    fastmath={"contract", "nsz"}, error_model="numpy", _nrt=False, no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)  # fmt: skip

# As many rows as leave their sums in vector registers.
GROUP = 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 2
PARTICLE_GROUP = min(GROUP, 6)  # a wave of the published swarm

_VECTOR = ir.VectorType(ir.DoubleType(), STRIP)
_FUSED = ("contract",)


def _bitcast(source: Any, target: Any) -> Any:
    def typer(_context: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), emit

    return intrinsic(typer)


bits_of = _bitcast(types.float64, types.int64)
float_of = _bitcast(types.int64, types.float64)


def _unpacked(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments, with each array as a pointer to its data."""
    return [
        context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, args, strict=True)
    ]


def _spread(builder: Any, number: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(ir.DoubleType(), lanes), None)
    first = builder.insert_element(empty, number, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(
        first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
    )


def _accumulator(term: Callable[[Any, Any, Any], Any], height: int = GROUP) -> Any:
    """An operation on a `height` × STRIP patch of `out`, summed in registers:

    out[at + r·out_step + c] += Σₖ term(rows[starts[first + r] + k], panel[offset + k·step + c])

    for k below `depth`. `rows` is read as flat memory, and nothing checks bounds.
    """

    def typer(
        _context: Any, out: Any, at: Any, out_step: Any, rows: Any, starts: Any, first: Any,
        panel: Any, offset: Any, step: Any, depth: Any,
    ) -> Any:  # fmt: skip
        index = types.int64
        return types.void(out, index, index, rows, starts, index, panel, index, index, index), emit

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, at, out_step, rows, starts, first, panel, offset, step, depth = _unpacked(
            context, builder, signature, args
        )

        def strip(memory: Any, start: Any, count: Any, stride: Any) -> Any:
            address = builder.gep(memory, [builder.add(start, builder.mul(count, stride))])
            return builder.bitcast(address, _VECTOR.as_pointer())

        group = [ir.Constant(ir.IntType(64), r) for r in range(height)]
        row_starts = [builder.load(builder.gep(starts, [builder.add(first, r)])) for r in group]
        targets = [strip(out, at, r, out_step) for r in group]
        sums = [cgutils.alloca_once_value(builder, builder.load(t, align=8)) for t in targets]
        with cgutils.for_range(builder, depth) as loop:
            z = builder.load(strip(panel, offset, loop.index, step), align=8)
            for start, total in zip(row_starts, sums, strict=True):
                x = builder.load(builder.gep(rows, [builder.add(start, loop.index)]))
                addend = term(builder, _spread(builder, x, STRIP), z)
                builder.store(builder.fadd(builder.load(total), addend, flags=_FUSED), total)
        for target, total in zip(targets, sums, strict=True):
            builder.store(builder.load(total), target, align=8)
        return context.get_dummy_value()

    return intrinsic(typer)


def _product(builder: Any, x: Any, z: Any) -> Any:
    return builder.fmul(x, z, flags=_FUSED)


def _square(builder: Any, x: Any, z: Any) -> Any:
    # The difference comes first, so a large offset or an ID column cancels exactly.
    difference = builder.fsub(x, z)
    return _product(builder, difference, difference)


def _absolute(builder: Any, x: Any, z: Any) -> Any:
    integers = ir.VectorType(ir.IntType(64), STRIP)
    bits = builder.bitcast(builder.fsub(x, z), integers)
    return builder.bitcast(builder.and_(bits, ir.Constant(integers, [2**63 - 1] * STRIP)), _VECTOR)


def _mismatch(builder: Any, x: Any, z: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered("!=", x, z), _VECTOR)


add_products = _accumulator(_product)
add_particle_products = _accumulator(_product, PARTICLE_GROUP)
add_squares = _accumulator(_square)
add_absolutes = _accumulator(_absolute)
add_mismatches = _accumulator(_mismatch)

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_SERIES = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r) / r, 9, [-_LN2 / 2, _LN2 / 2])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)
EXP_LANES = 32  # several registers at once, so that the series doesn't wait on itself


def _emit_exp(builder: Any, x: Any) -> Any:
    """eˣ to about 1e-15, of a number or a vector; the library's call doesn't vectorise."""
    lanes = getattr(x.type, "count", 0)
    integer = ir.VectorType(ir.IntType(64), lanes) if lanes else ir.IntType(64)

    def constant(value: float, kind: Any = x.type) -> Any:
        return ir.Constant(kind, [value] * lanes if lanes else value)

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)

    for order, limit in ((">", -300.0), ("<", 709.0)):  # e⁻³⁰⁰ keeps later products normal
        x = builder.select(builder.fcmp_ordered(order, x, constant(limit)), x, constant(limit))
    shifted = multiply_add(x, constant(1 / _LN2), constant(_ROUNDER))
    r = multiply_add(builder.fsub(shifted, constant(_ROUNDER)), constant(-_LN2), x)
    series = constant(float(_SERIES[-1]))
    for coefficient in (*_SERIES[-2::-1], 1.0):
        series = multiply_add(series, r, constant(float(coefficient)))
    exponent = builder.shl(builder.bitcast(shifted, integer), constant(52, integer))
    return builder.bitcast(builder.add(builder.bitcast(series, integer), exponent), x.type)


@intrinsic
def exp(_context: Any, x: Any) -> Any:
    return types.float64(types.float64), lambda _c, builder, _s, args: _emit_exp(builder, args[0])


@intrinsic
def exp_lanes(_context: Any, source: Any, out: Any, at: Any, a: Any, b: Any) -> Any:
    """out[at : at + EXP_LANES] = exp(a·source[the same] + b)"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, out, at, a, b = _unpacked(context, builder, signature, args)
        kind = ir.VectorType(ir.DoubleType(), EXP_LANES)
        read, write = (
            builder.bitcast(builder.gep(x, [at]), kind.as_pointer()) for x in (source, out)
        )
        scaled = _product(builder, _spread(builder, a, EXP_LANES), builder.load(read, align=8))
        x = builder.fadd(scaled, _spread(builder, b, EXP_LANES), flags=_FUSED)
        builder.store(_emit_exp(builder, x), write, align=8)
        return context.get_dummy_value()

    return types.void(source, out, types.int64, types.float64, types.float64), emit


@helper
def line_start(memory: Array) -> int:
    """The first place, of 0 to 7, that is on a cache line. From there no load straddles two."""
    return int(-np.int64(memory.ctypes.data) & 63) >> 3
