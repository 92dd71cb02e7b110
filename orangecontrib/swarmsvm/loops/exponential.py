"""The exponential as a polynomial, since the library's call doesn't vectorise."""

import math

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing import Signature
from numba.extending import intrinsic
from scipy.special import exprel

from .simd import (
    Builder,
    Context,
    Overload,
    Type,
    Value,
    constant,
    integers_like,
    multiply_add,
    product,
    spread,
    strip,
    unpacked,
)

EXP_LANES = 32  # several registers at once, so that the series doesn't wait on itself
_LOG2_E = 1 / math.log(2)


def _series(degree: int) -> list[float]:
    """Of 2ʳ for |r| ≤ ½, from the highest power down."""
    slope = np.polynomial.Chebyshev.interpolate(
        lambda r: math.log(2) * exprel(r * math.log(2)), degree - 1, [-0.5, 0.5]
    )
    return [*map(float, slope.convert(kind=np.polynomial.Polynomial).coef[::-1]), 1.0]


# Bits of the fraction, the series, and the least power, which keeps later products normal.
_DOUBLE, _SINGLE = (52, _series(10), -430.0), (23, _series(5), -60.0)


def emit_exp2(builder: Builder, x: Value) -> Value:
    """2ˣ of a number or a vector: to 1e-15 in float64 and, for x under 128, to 3e-7 in float32."""
    integer = integers_like(x.type)
    is_single = getattr(x.type, "element", x.type) == ir.FloatType()
    fraction, series, least = _SINGLE if is_single else _DOUBLE
    for order, limit in [(">", least)] + [("<", 1023.0)] * (not is_single):
        bound = constant(x.type, limit)
        x = builder.select(builder.fcmp_ordered(order, x, bound), x, bound)
    rounder = constant(x.type, 1.5 * 2.0**fraction)  # leaves the nearest integer in the low bits
    shifted = builder.fadd(x, rounder)
    r, value = builder.fsub(x, builder.fsub(shifted, rounder)), constant(x.type, series[0])
    for coefficient in series[1:]:
        value = multiply_add(builder, value, r, constant(x.type, coefficient))
    exponent = builder.shl(builder.bitcast(shifted, integer), constant(integer, fraction))
    return builder.bitcast(builder.add(builder.bitcast(value, integer), exponent), x.type)


def _in_bits(builder: Builder, x: Value) -> Value:
    return product(builder, x, constant(x.type, _LOG2_E))


@intrinsic
def exp(_context: Context, x: Type) -> Overload:
    """eˣ of one number, by the same polynomial as the vectors'."""

    def emit(
        _context: Context, builder: Builder, _signature: Signature, args: list[Value]
    ) -> Value:
        return emit_exp2(builder, _in_bits(builder, args[0]))

    return types.float64(types.float64), emit


@intrinsic
def exp_lanes(_context: Context, source: Type, out: Type, at: Type, a: Type, b: Type) -> Overload:
    """out[at : at + EXP_LANES] = exp(a·source[the same] + b)"""

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        source, out, at, *line = unpacked(context, builder, signature, args)
        a, b = (spread(builder, _in_bits(builder, number), EXP_LANES) for number in line)
        x = multiply_add(
            builder, a, builder.load(strip(builder, source, EXP_LANES, at), align=8), b
        )
        builder.store(emit_exp2(builder, x), strip(builder, out, EXP_LANES, at), align=8)
        return context.get_dummy_value()

    return types.void(source, out, types.int64, types.float64, types.float64), emit
