"""An RBF kernel's matrix in float32: several times as quick, and good enough to search with."""

from functools import cached_property, partial
from typing import cast

import numpy as np
from numpy.typing import DTypeLike

from .. import loops
from ..base import codes
from ..base.arrays import Array
from ..base.codes import STRIP, TILE_ROWS
from ..base.threads import in_ranges
from ..kernels.evaluator import Program, Rows
from .matrix import KernelOperator, LazyRows, combine_rows
from .points import KernelArrays, Points, points_of

LANES = 2 * STRIP  # float32 numbers in a strip, as in `loops.float32`
FEWEST_ROWS = 200  # on fewer, scaling the points costs more than it saves
PACKING_WORK = 60  # entries that take as long as packing one point


def _padded(count: int, unit: int = LANES) -> int:
    return count + -count % unit


def _aligned(count: int, precision: DTypeLike = np.float32) -> Array:
    memory = np.empty(count + 16, precision)
    return memory[loops.simd.line_start(memory) :][:count]


def _pack(kernel: KernelArrays, index: Array) -> Array:
    """The points `index` as a panel."""
    values, _, width = kernel
    panel = _aligned(_padded(len(index)) * width, values.dtype)
    loops.float32.pack(*kernel, index, panel)
    return panel


def empty_square(size: int) -> Array:
    """Room for a square float32 matrix, with spare columns that make its rows whole strips."""
    return _aligned(size * _padded(size)).reshape(size, -1)


class Float32Gram(KernelOperator):
    """The matrix of the points `index`, with a bound on each row's error."""

    magnitude = 1.0

    def __init__(self, points: Points, index: Array, rows: LazyRows | None = None) -> None:
        self.points, self.index = points, index
        self._rows = rows
        self.size = len(index)
        self.cost = (points.values.shape[1] + 12) / 2
        self.is_held = rows is not None

    @cached_property
    def error_bounds(self) -> Array:
        return self.points.error_bounds[self.index]

    @cached_property
    def _panel(self) -> Array:
        return _pack(self.points.kernel, self.index)

    def square(self, index: Array | None = None) -> LazyRows:
        if index is not None:
            return self.subset(index).square()
        if self._rows is not None:
            return self._rows
        return LazyRows(empty_square(self.size), self._source())

    def _source(self) -> tuple[object, ...]:
        """What `fetch` needs to fill an empty store."""
        slots = np.full(self.size + 1, -1)
        slots[-1] = 0
        return *self.points.kernel, self.index, self._panel, slots

    def dense(self) -> Array:
        """All the rows of `square()`, in their order."""
        store = empty_square(self.size)

        def fill(start: int, stop: int) -> None:
            loops.float32.fetch_all(store[start:stop], self._source(), np.arange(start, stop))

        in_ranges(fill, self.size, store.size * self.cost, TILE_ROWS)
        return store

    @property
    def known_rows(self) -> tuple[Array, Array]:
        """The store of the rows that it holds, and their slots; empty unless it `is_held`."""
        if self._rows is None:
            return np.empty((0, 0), np.float32), np.empty(0, np.int64)
        return self._rows.store, cast(Array, self._rows.source[-1])

    def held(self) -> "Float32Gram":
        if self.is_held:
            return self
        return Float32Gram(self.points, self.index, self.square())

    def _product(
        self, kernel: KernelArrays, panel: Array, count: int, columns: Array, weights: Array
    ) -> Array:
        whole = _padded(len(columns), TILE_ROWS)
        rows, scales = np.zeros(whole, np.int64), np.zeros(whole, panel.dtype)
        rows[: len(columns)] = self.index[columns]
        scales[: len(columns)] = weights
        out = np.zeros(_padded(count))
        add = partial(loops.float32.add_product, *kernel, rows, scales, panel, out)
        in_ranges(add, len(out), count * whole * self.cost, LANES)
        return out[:count]

    def product(self, columns: Array, weights: Array) -> Array:
        if self._rows is None:
            return self._product(self.points.kernel, self._panel, self.size, columns, weights)
        slots = loops.float32.fetch_all(*self._rows, columns)
        return combine_rows(self._rows.store, slots, weights, None)[: self.size]

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        if self.is_held or (self.size - len(rows)) * len(columns) < PACKING_WORK * len(rows):
            return self.product(columns, weights)[rows]
        kernel = self.points.kernel
        return self._product(kernel, _pack(kernel, self.index[rows]), len(rows), columns, weights)

    def exact_product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        """`product_at` in float64."""
        kernel = self.points.exact_kernel
        return self._product(kernel, _pack(kernel, self.index[rows]), len(rows), columns, weights)

    def subset(self, index: Array) -> "Float32Gram":
        return Float32Gram(self.points, self.index[index])


def _rbf_gamma(program: Program) -> float | None:
    """γ, if the program is one plain RBF kernel."""
    code, numbers = program.codes.tolist(), program.numbers[0].tolist()
    is_rbf = len(code) == 1 and code[0][:2] == [codes.SQUARED, codes.EXP]
    is_plain = numbers[codes.A] < 0 and not numbers[codes.B] and numbers[codes.WEIGHT] == 1
    return -numbers[codes.A] if is_rbf and is_plain else None


class Float32Source:
    """Makes the float32 matrix of some rows when it is first wanted, once for all their subsets."""

    def __init__(self, program: Program, rows: Rows) -> None:
        self._program, self._rows = program, rows

    @cached_property
    def gram(self) -> Float32Gram | None:
        """None unless the kernel is an RBF, and float32 is quicker and has the digits."""
        program, rows = self._program, self._rows
        if rows.count < FEWEST_ROWS or (gamma := _rbf_gamma(program)) is None:
            return None
        if (points := points_of(rows, gamma, program.cost(rows))) is None:
            return None
        return Float32Gram(points, np.arange(rows.count))
