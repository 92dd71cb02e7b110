"""The Python side of the compiled evaluator: its inputs, and its work split over threads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import loops
from ..base import codes
from ..base.arrays import Array, Matrix, plain
from ..base.threads import in_ranges
from .algebra import Kernel

NO_TABLE = np.zeros((0, 0))
_NO_WEIGHTS = np.zeros((1, 1))
_NO_INDICES = np.zeros(0, np.int64)
_NO_VALUES = np.zeros(0)


class Rows:
    """Prepared rows: some columns dense, the rest sparse."""

    def __init__(self, filled: Array, sparse: Matrix | None = None) -> None:
        self.filled, self.sparse = plain(filled), sparse
        self.count = len(filled)
        self.cost = float(filled.shape[1])  # multiply-adds to measure a pair of rows
        self.arrays: tuple[Any, ...] = (self.filled, _NO_INDICES, _NO_INDICES, _NO_VALUES, 0)
        if sparse is not None:
            index = plain(sparse.indptr, np.int64), plain(sparse.indices, np.int64)
            self.arrays = (self.filled, *index, plain(sparse.data), sparse.shape[1])
            self.cost += 3 * sparse.nnz / max(self.count, 1)


@dataclass(frozen=True, eq=False)
class Program:
    """A kernel as the compiled evaluator reads it; see `codes`."""

    codes: Array
    numbers: Array
    table: Array

    def cost(self, rows: Rows) -> float:
        """Multiply-adds for one kernel value, counting a function such as exp as 20."""
        per_feature = 20 if codes.GAUSSIANS in self.codes[:, codes.MEASURE].tolist() else 1
        return rows.cost * per_feature + 20 * len(self.codes)

    def _run(
        self,
        a: Rows,
        a_index: Array,
        b: Rows,
        b_index: Array,
        mode: int,
        weights: Array,
        out: Array,
    ) -> Array:
        program, tiles, outputs = (
            (self.codes, self.numbers, self.table),
            loops.tiles,
            weights.shape[1],
        )
        by_rows = mode == codes.PRODUCT

        def run(start: int, stop: int) -> None:
            memory = tiles.scratch(program, b.arrays, b_index, outputs)
            rows = a.arrays, a_index, b.arrays, b_index
            tiles.evaluate(program, *rows, mode, weights.ravel(), outputs, out, start, stop, memory)

        in_ranges(
            run,
            len(a_index if by_rows else b_index),
            len(a_index) * len(b_index) * (self.cost(a) + weights.shape[1]),
            codes.TILE_ROWS if by_rows else codes.TILE_COLUMNS,
        )
        return out

    def block(self, a: Rows, a_index: Array, b: Rows, b_index: Array) -> Array:
        mirror = a is b and a_index is b_index and a.cost > 24
        out = np.empty((len(a_index), len(b_index)))
        mode = codes.SYMMETRIC_BLOCK if mirror else codes.BLOCK
        return self._run(a, a_index, b, b_index, mode, _NO_WEIGHTS, out)

    def product(self, a: Rows, a_index: Array, b: Rows, b_index: Array, weights: Array) -> Array:
        """block(...) @ weights, for a matrix of weights, without the block."""
        outputs = weights.shape[1]
        if outputs > 1:
            weights = np.pad(weights, ((0, 0), (0, -outputs % codes.STRIP)))
        out = np.zeros((len(a_index), outputs))
        return self._run(a, a_index, b, b_index, codes.PRODUCT, plain(weights), out)


def combine(kernel: Kernel, measures: list[Array]) -> Array:
    """The kernel's matrix from each factor's measures, for a search that keeps those."""
    total, sources = None, iter(measures)
    for weight, factors in kernel.terms:
        term = None
        for factor in factors:
            source = next(sources)
            values = np.empty_like(source)
            loops.tiles.shape(*factor.instruction().for_shape(), source.ravel(), values.ravel())
            term = values if term is None else np.multiply(term, values, out=term)
        assert term is not None
        if weight != 1:
            term *= weight
        total = term if total is None else np.add(total, term, out=total)
    assert total is not None
    return total
