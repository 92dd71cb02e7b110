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
_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy"}
compiled: Any = njit(fastmath={"contract", "nsz"}, **_OPTIONS)
summing: Any = njit(fastmath={"contract", "nsz", "reassoc"}, **_OPTIONS)  # may reorder a sum
helper: Any = njit(fastmath={"contract", "nsz"}, no_cpython_wrapper=True, error_model="numpy")

# As many rows as leave their sums in vector registers.
GROUP = 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 2

_VECTOR = ir.VectorType(ir.DoubleType(), STRIP)
_ZERO = ir.Constant(_VECTOR, [0.0] * STRIP)
_FUSED = ("contract",)


def _bitcast(source: Any, target: Any) -> Any:
    def typer(_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typer)


bits_of = _bitcast(types.float64, types.int64)
float_of = _bitcast(types.int64, types.float64)


def _accumulator(term: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on a GROUP × STRIP patch of `out`, summed in registers:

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
        out, at, out_step, rows, starts, first, panel, offset, step, depth = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, args, strict=True)
        )

        def strip(memory: Any, start: Any, count: Any, stride: Any) -> Any:
            address = builder.gep(memory, [builder.add(start, builder.mul(count, stride))])
            return builder.bitcast(address, _VECTOR.as_pointer())

        group = [ir.Constant(ir.IntType(64), r) for r in range(GROUP)]
        row_starts = [builder.load(builder.gep(starts, [builder.add(first, r)])) for r in group]
        targets = [strip(out, at, r, out_step) for r in group]
        sums = [cgutils.alloca_once_value(builder, builder.load(t, align=8)) for t in targets]
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), STRIP), [0] * STRIP)
        with cgutils.for_range(builder, depth) as loop:
            z = builder.load(strip(panel, offset, loop.index, step), align=8)
            for start, total in zip(row_starts, sums, strict=True):
                x = builder.load(builder.gep(rows, [builder.add(start, loop.index)]))
                x = builder.insert_element(_ZERO, x, ir.Constant(ir.IntType(32), 0))
                addend = term(builder, builder.shuffle_vector(x, _ZERO, first_lane), z)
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
add_squares = _accumulator(_square)
add_absolutes = _accumulator(_absolute)
add_mismatches = _accumulator(_mismatch)

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_E0, _E1, _E2, _E3, _E4, _E5, _E6, _E7, _E8, _E9 = (
    np.polynomial.Chebyshev.interpolate(lambda r: np.expm1(r) / r, 9, [-_LN2 / 2, _LN2 / 2])
    .convert(kind=np.polynomial.Polynomial)
    .coef
)


@helper
def exp(x: float) -> float:
    """eˣ to about 1e-15, without the library call that stops a loop from vectorising."""
    x = x if x > -300.0 else -300.0  # far smaller results would make later products denormal
    x = x if x < 709.0 else 709.0
    shifted = x * (1 / _LN2) + _ROUNDER
    r = x - (shifted - _ROUNDER) * _LN2
    high = _E5 + r * (_E6 + r * (_E7 + r * (_E8 + r * _E9)))
    series = 1.0 + r * (_E0 + r * (_E1 + r * (_E2 + r * (_E3 + r * (_E4 + r * high)))))
    return float_of(bits_of(series) + (bits_of(shifted) << 52))


@helper
def aligned_zeros(count: int) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(count + 8)
    skip = (-np.int64(memory.ctypes.data) & 63) >> 3
    return memory[skip : skip + count]
