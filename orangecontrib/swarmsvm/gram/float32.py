"""An RBF kernel's matrix in float32: several times as quick, and good enough to search with."""

from functools import cached_property, partial

import numpy as np

from .. import loops
from ..base import codes
from ..base.arrays import Array
from ..base.codes import STRIP, TILE_ROWS
from ..base.threads import in_ranges
from ..kernels.evaluator import Program, Rows
from .matrix import COSTLY, STORED_ROWS, KernelOperator, LazyRows, combine_rows

LANES = 2 * STRIP  # float32 numbers in a strip, as in `loops.float32`
FEWEST_ROWS = 200  # on fewer, scaling the points costs more than it saves
WIDEST = 512  # features; past this, cached float64 rows are quicker
FURTHEST = 1e4  # γ‖x‖² from the centre; beyond it, a dot product leaves too few digits


def _padded(count: int, unit: int = LANES) -> int:
    return count + -count % unit


def _aligned(count: int) -> Array:
    memory = np.empty(count + 16, np.float32)
    return memory[loops.simd.line_start(memory) :][:count]


class Float32Gram(KernelOperator):
    """The matrix of the points `index`, with a bound on each row's error."""

    magnitude = 1.0

    def __init__(
        self, points: Array, index: Array, error_bounds: Array, rows: LazyRows | None = None
    ) -> None:
        self._points, self._index, self._point_errors = points, index, error_bounds
        self._rows = rows
        self.size = len(index)
        self.cost = (points.shape[1] + 12) / 2
        self.is_held = rows is not None

    @cached_property
    def error_bounds(self) -> Array:
        return self._point_errors[self._index]

    def _pack(self, index: Array) -> Array:
        panel = _aligned(_padded(len(index)) * self._points.shape[1])
        loops.float32.pack(self._points, index, panel)
        return panel

    @cached_property
    def _panel(self) -> Array:
        return self._pack(self._index)

    def square(self, index: Array | None = None) -> LazyRows:
        if index is not None:
            return self.subset(index).square()
        if self._rows is not None:
            return self._rows
        store = _aligned(self.size * _padded(self.size)).reshape(self.size, -1)
        slots = np.full(self.size + 1, -1)
        slots[-1] = 0
        return LazyRows(store, (self._points, self._index, self._panel, slots))

    def held(self) -> "Float32Gram":
        if self.is_held:
            return self
        return Float32Gram(self._points, self._index, self._point_errors, self.square())

    def _product(self, panel: Array, count: int, columns: Array, weights: Array) -> Array:
        whole = _padded(len(columns), TILE_ROWS)
        rows, scales = np.zeros(whole, np.int64), np.zeros(whole, np.float32)
        rows[: len(columns)] = self._index[columns]
        scales[: len(columns)] = weights
        out = np.zeros(_padded(count))
        add = partial(loops.float32.add_product, self._points, rows, scales, panel, out)
        in_ranges(add, len(out), count * whole * self.cost, LANES)
        return out[:count]

    def product(self, columns: Array, weights: Array) -> Array:
        if self._rows and (slots := self._rows.source[-1][columns]).min(initial=0) >= 0:
            return combine_rows(self._rows.store, slots, weights, None)[: self.size]
        return self._product(self._panel, self.size, columns, weights)

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        return self._product(self._pack(self._index[rows]), len(rows), columns, weights)

    def subset(self, index: Array) -> "Float32Gram":
        return Float32Gram(self._points, self._index[index], self._point_errors)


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
        is_stored = program.cost(rows) >= COSTLY and rows.count <= STORED_ROWS
        if rows.count < FEWEST_ROWS or rows.sparse is not None or rows.cost > WIDEST or is_stored:
            return None
        if (gamma := _rbf_gamma(program)) is None:
            return None
        scaled = rows.filled - rows.filled[:256].mean(axis=0)
        scaled *= np.sqrt(2 * gamma / np.log(2))
        halves = np.einsum("ij,ij->i", scaled, scaled) / 2
        if not halves.max() < FURTHEST:
            return None
        points = np.empty((rows.count, scaled.shape[1] + 1), np.float32)
        points[:, :-1] = scaled
        points[:, -1] = -halves
        # A far point has a small kernel value unless this one is far too, so only its size counts.
        error_bounds = 6e-8 * (3 + np.sqrt(scaled.shape[1])) * (2 + 2 * halves)
        return Float32Gram(points, np.arange(rows.count), error_bounds)
