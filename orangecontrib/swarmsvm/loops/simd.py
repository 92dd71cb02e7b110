"""How loops are compiled, and the vector operations that numba doesn't find by itself."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.registry import cpu_target
from numba.core.typing import Signature
from numba.extending import intrinsic

from ..base.arrays import Array
from ..base.codes import STRIP
from .cache import cached_jit

# An intrinsic takes its arguments' types, and returns its signature and a function that emits it.
Builder: TypeAlias = ir.IRBuilder
Value: TypeAlias = ir.Value
Type: TypeAlias = types.Type
Context: TypeAlias = BaseContext
Overload: TypeAlias = tuple[Signature, Callable[..., Value]]

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
compiled: Any = cached_jit(fastmath={"contract", "nsz"}, **_OPTIONS)
lean: Any = cached_jit(fastmath={"contract", "nsz"}, _nrt=False, **_OPTIONS)  # see `helper`
# May reorder a sum. Each compiled caller orders it anew, and unless it is inlined, which order runs
# depends on whether the caller was just compiled or came from the cache.
summing: Any = cached_jit(fastmath={"contract", "nsz", "reassoc"}, forceinline=True, **_OPTIONS)
# Called only from compiled code. It can't allocate, which spares every slice an atomic count.
helper: Any = njit(
    fastmath={"contract", "nsz"}, error_model="numpy", _nrt=False, no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)  # fmt: skip

# The same, but it may allocate.
inner: Any = njit(fastmath={"contract", "nsz"}, no_cpython_wrapper=True, **_OPTIONS)
# Compiled only as a part of its one caller, so that the loops it calls aren't optimised once more.
inlined: Any = njit(inline="always")

# As many rows as leave their sums in vector registers.
GROUP = 8 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 2
PARTICLE_GROUP = min(GROUP, 6)  # a wave of the published swarm

Term = Callable[[Builder, Value, Value], Value]  # emits one addend of a sum, from x and z
_FUSED = ("contract",)
_BITS = {types.float32: types.int32, types.float64: types.int64}


def _bitcast(targets: dict[Any, Any]) -> Any:
    def typer(_context: Context, value: Type) -> Overload:
        def emit(
            context: Context, builder: Builder, _signature: Signature, args: list[Value]
        ) -> Value:
            return builder.bitcast(args[0], context.get_value_type(targets[value]))

        return targets[value](value), emit

    return intrinsic(typer)


bits_of = _bitcast(_BITS)
float_of = _bitcast({bits: number for number, bits in _BITS.items()})


def unpacked(
    context: Context, builder: Builder, signature: Signature, args: list[Value]
) -> list[Value]:
    """The arguments, with each array as a pointer to its data, and None as itself."""

    def unpack(kind: Type, value: Value) -> Value:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return None if kind == types.none else value

    return list(map(unpack, signature.args, args))


def constant(kind: ir.Type, value: float) -> Value:
    """A number of this type, in every lane if it is a vector's."""
    return ir.Constant(kind, [value] * kind.count if isinstance(kind, ir.VectorType) else value)


def integers_like(kind: ir.Type) -> ir.Type:
    """The integer type with the same bits and lanes."""
    if isinstance(kind, ir.VectorType):
        return ir.VectorType(integers_like(kind.element), kind.count)
    return ir.IntType(32 if isinstance(kind, ir.FloatType) else 64)


def spread(builder: Builder, number: Value, lanes: int) -> Value:
    """A vector with `number` in every lane."""
    empty = ir.Constant(ir.VectorType(number.type, lanes), None)
    first = builder.insert_element(empty, number, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(
        first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None)
    )


def strip(
    builder: Builder, memory: Value, lanes: int, start: Value, count: Value = 0, step: Value = 0
) -> Value:
    """The address of the vector memory[start + count·step :][:lanes]."""
    count, step = (ir.Constant(start.type, x) if isinstance(x, int) else x for x in (count, step))
    address = builder.gep(memory, [builder.add(start, builder.mul(count, step))])
    return builder.bitcast(address, ir.VectorType(memory.type.pointee, lanes).as_pointer())


def entry(builder: Builder, memory: Value, start: Value, more: Value) -> Value:
    """Loads memory[start + more]."""
    more = ir.Constant(start.type, more) if isinstance(more, int) else more
    return builder.load(builder.gep(memory, [builder.add(start, more)]))


def emit_sums(
    builder: Builder, term: Term, initial: list[Value], rows: Value, starts: list[Value],
    panel: Value, offsets: list[Value], step: Value, depth: Value, chosen: Value = None,
    columns: Value = None,
) -> list[Value]:  # fmt: skip
    """For each r, in registers, with c across the vector, and k below `depth` or the first `depth`
    of `chosen`:

    initial[r][c] + Σₖ term(rows[starts[r] + k], panel[offsets[r] + k·step + c])

    With `columns`, the rows are sparse, and the panel's k is columns[starts[r] + k].
    A start or offset that repeats is loaded once; the compiler sees to that.
    """
    lanes = initial[0].type.count
    sums = [cgutils.alloca_once_value(builder, value) for value in initial]
    with cgutils.for_range(builder, depth) as loop:
        k = loop.index if chosen is None else entry(builder, chosen, loop.index, 0)
        for start, offset, total in zip(starts, offsets, sums, strict=True):
            x = spread(builder, entry(builder, rows, start, k), lanes)
            own = k if columns is None else builder.sext(entry(builder, columns, start, k), k.type)
            z = builder.load(strip(builder, panel, lanes, offset, own, step), align=4)
            builder.store(
                builder.fadd(builder.load(total), term(builder, x, z), flags=_FUSED), total
            )
    return [builder.load(total) for total in sums]


def _accumulator(term: Term, height: int = GROUP) -> Any:
    """Adds `emit_sums` to the `height` × STRIP patch out[at + r·out_step + c], for the rows that
    start at starts[first + r]. `depth` is a count, or an array of the k to use. `rows` is read as
    flat memory, and nothing checks bounds.
    """

    def typer(
        _context: Context, out: Type, at: Type, out_step: Type, rows: Type, starts: Type,
        first: Type, panel: Type, offset: Type, step: Type, depth: Type,
    ) -> Overload:  # fmt: skip
        i = types.int64
        span = depth if isinstance(depth, types.Array) else i
        return types.void(out, i, i, rows, starts, i, panel, i, i, span), emit

    def emit(context: Context, builder: Builder, signature: Signature, args: list[Value]) -> Value:
        out, at, out_step, rows, starts, first, panel, offset, *loop = unpacked(
            context, builder, signature, args
        )
        if isinstance(kind := signature.args[-1], types.Array):
            loop.insert(1, context.make_array(kind)(context, builder, args[-1]).nitems)
        row_starts = [entry(builder, starts, first, r) for r in range(height)]
        targets = [strip(builder, out, STRIP, at, r, out_step) for r in range(height)]
        initial = [builder.load(target, align=8) for target in targets]
        sums = emit_sums(builder, term, initial, rows, row_starts, panel, [offset] * height, *loop)
        for target, total in zip(targets, sums, strict=True):
            builder.store(total, target, align=8)
        return context.get_dummy_value()

    return intrinsic(typer)


def product(builder: Builder, x: Value, z: Value) -> Value:
    """x·z, which may fuse with a later sum."""
    return builder.fmul(x, z, flags=_FUSED)


def multiply_add(builder: Builder, x: Value, z: Value, addend: Value) -> Value:
    """x·z + addend, as one instruction where there is one."""
    return builder.fadd(product(builder, x, z), addend, flags=_FUSED)


def _square(builder: Builder, x: Value, z: Value) -> Value:
    # The difference comes first, so a large offset or an ID column cancels exactly.
    difference = builder.fsub(x, z)
    return product(builder, difference, difference)


def _absolute(builder: Builder, x: Value, z: Value) -> Value:
    bits = builder.bitcast(builder.fsub(x, z), integers_like(x.type))
    return builder.bitcast(builder.and_(bits, constant(bits.type, 2**63 - 1)), x.type)


def _mismatch(builder: Builder, x: Value, z: Value) -> Value:
    return builder.uitofp(builder.fcmp_ordered("!=", x, z), x.type)


add_products = _accumulator(product)
add_particle_products = _accumulator(product, PARTICLE_GROUP)
add_squares = _accumulator(_square)
add_absolutes = _accumulator(_absolute)
add_mismatches = _accumulator(_mismatch)


@lean
def line_start(memory: Array) -> int:
    """The first place that is on a cache line. From there no load straddles two."""
    return int(-np.int64(memory.ctypes.data) & 63) // memory.itemsize
