"""An RBF kernel's matrix in float32: several times as quick, and good enough to search with."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .. import loops
from ..base import codes
from ..base.arrays import Array
from ..base.codes import DRAFT_STRIP, TILE_ROWS
from ..base.threads import in_ranges
from ..kernels.evaluator import Program, Rows
from .matrix import COSTLY, STORED_ROWS, Gram, combine_rows

FEWEST_ROWS = 200
WIDEST = 512  # features; past this, cached float64 rows are quicker
FURTHEST = 1e4  # γ‖x‖² from the centre; beyond it, a dot product leaves too few digits


def _padded(count: int, unit: int = DRAFT_STRIP) -> int:
    return count + -count % unit


def _aligned(count: int) -> Array:
    memory = np.empty(count + 16, np.float32)
    return memory[loops.simd.line_start(memory) :][:count]


class LazyRows(NamedTuple):
    """A square matrix whose rows are computed when pair steps first read them."""

    store: Array
    source: tuple[Array, ...]  # see `loops.float32.fetch`


class DraftGram(Gram):
    magnitude = 1.0

    def __init__(
        self, points: Array, index: Array, errors: Array, held: LazyRows | None = None
    ) -> None:
        self._points, self._index, self._errors, self._held = points, index, errors, held
        self.size, self.cost = len(index), (points.shape[1] + 12) / 2

    @cached_property
    def errors(self) -> Array:  # type: ignore[override]
        return self._errors[self._index]

    def _pack(self, index: Array) -> Array:
        panel = _aligned(_padded(len(index)) * self._points.shape[1])
        loops.float32.pack(self._points, index, panel)
        return panel

    @cached_property
    def _panel(self) -> Array:
        return self._pack(self._index)

    def square(self, index: Array | None = None) -> LazyRows:
        part = self if index is None else self.subset(index)
        store = _aligned(part.size * _padded(part.size)).reshape(part.size, -1)
        slots = np.full(part.size + 1, -1)
        slots[-1] = 0
        return LazyRows(store, (self._points, part._index, part._panel, slots))

    def holding(self, square: LazyRows) -> Gram:
        return DraftGram(self._points, self._index, self._errors, square)

    def _product(self, panel: Array, count: int, columns: Array, weights: Array) -> Array:
        whole = _padded(len(columns), TILE_ROWS)
        rows, scales = np.zeros(whole, np.int64), np.zeros(whole, np.float32)
        rows[: len(columns)], scales[: len(columns)] = self._index[columns], weights
        out = np.zeros(_padded(count))
        add = partial(loops.float32.add_product, self._points, rows, scales, panel, out)
        in_ranges(add, len(out), count * whole * self.cost, DRAFT_STRIP)
        return out[:count]

    def product(self, columns: Array, weights: Array) -> Array:
        if self._held and (slots := self._held.source[-1][columns]).min(initial=0) >= 0:
            return combine_rows(self._held.store, slots, weights, None)[: self.size]
        return self._product(self._panel, self.size, columns, weights)

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        return self._product(self._pack(self._index[rows]), len(rows), columns, weights)

    def subset(self, index: Array) -> "DraftGram":
        return DraftGram(self._points, self._index[index], self._errors)


def draft_of(program: Program, rows: Rows) -> Gram | None:
    is_stored = program.cost(rows) >= COSTLY and rows.count <= STORED_ROWS
    if rows.count < FEWEST_ROWS or rows.sparse is not None or rows.cost > WIDEST or is_stored:
        return None
    code, numbers = program.codes.tolist(), program.numbers[0].tolist()
    is_rbf = len(code) == 1 and code[0][:2] == [codes.SQUARED, codes.EXP]
    if not is_rbf or numbers[codes.A] >= 0 or numbers[codes.B] or numbers[codes.WEIGHT] != 1:
        return None
    scaled = rows.filled - rows.filled[:256].mean(axis=0)
    scaled *= np.sqrt(-2 * numbers[codes.A] / np.log(2))
    halves = np.einsum("ij,ij->i", scaled, scaled) / 2
    if not halves.max() < FURTHEST:
        return None
    points = np.empty((rows.count, scaled.shape[1] + 1), np.float32)
    points[:, :-1], points[:, -1] = scaled, -halves
    # A far point has a small kernel value unless this one is far too, so only its own size counts.
    errors = 6e-8 * (3 + np.sqrt(scaled.shape[1])) * (2 + 2 * halves)
    return DraftGram(points, np.arange(rows.count), errors)
