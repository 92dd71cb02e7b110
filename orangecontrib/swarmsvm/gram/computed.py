"""Gram matrices whose entries are computed from the rows when they are needed."""

from functools import cached_property

import numpy as np

from ..base import codes, limits
from ..base.arrays import Array
from ..base.monitor import checkpoint
from ..kernels.evaluator import NO_TABLE, Program, Rows
from .float32 import Float32Source
from .matrix import COSTLY, STORED_ROWS, FeatureMatrix, Gram, KernelOperator, StoredGram
from .row_cache import CachedGram, RowCache
from .tiled import TiledGram

STRIP_ROWS = 128  # of a huge matrix, computed at a time
SMALL = 2000  # rows of a costly matrix that is always stored whole
# With this many features most rows become support vectors, and symmetry halves the whole matrix.
VERY_COSTLY = 300
MIRRORED_COST, MIRRORED_ROWS = 70, 1500  # from which symmetry gains more than its tiles cost
STORED_LINEAR_ROWS = 1500  # past this, or four rows a feature, products through the weights win
LOW_RANK_ROWS = 2  # for each feature; with more, a stored matrix still has a use for its factor

_BOUNDED = {codes.TANH, codes.CLIPPED_POWER, codes.GAUSS, codes.GAUSS_OF_ABS, codes.GAUSS_OF_LOG}


class KernelGram(Gram):
    """Entries are computed when asked for. With few features that is as fast as reading them."""

    def __init__(
        self,
        program: Program,
        rows: Rows,
        index: Array,
        magnitude: float,
        float32: Float32Source | None = None,
    ) -> None:
        self.program, self.rows, self.index, self.magnitude = program, rows, index, magnitude
        self.size, self.cost = len(index), program.cost(rows)
        self._float32 = float32

    def block(self, rows: Array, columns: Array) -> Array:
        if rows is columns and len(rows) > STORED_ROWS:
            return self._by_strips(rows)
        left = self.index[rows]
        right = left if columns is rows else self.index[columns]
        return self.program.block(self.rows, left, self.rows, right)

    def _by_strips(self, index: Array) -> Array:
        """The evaluator's first columns would touch every page of gigabytes, and delay a stop."""
        out = np.empty((len(index), len(index)))
        for top in range(0, len(index), STRIP_ROWS):
            checkpoint()
            bottom = top + STRIP_ROWS
            strip = self.block(index[top:bottom], index[:bottom])
            out[top:bottom, :bottom] = strip
            out[:top, top:bottom] = strip[:, :top].T
        return out

    def product(self, columns: Array, weights: Array) -> Array:
        return self.product_at(np.arange(self.size), columns, weights)

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        whole = self._float32.gram if self._float32 else None
        if whole and whole.points.columns is not None:  # listed points skip what they lack
            return whole.exact_product_at(self.index[rows], self.index[columns], weights)
        if self.cost >= MIRRORED_COST and min(len(rows), len(columns)) >= MIRRORED_ROWS:
            return self._mirrored_product(rows, columns, weights)
        return self._product(rows, columns, weights)

    def _product(self, rows: Array, columns: Array, weights: Array) -> Array:
        left, right = self.index[rows], self.index[columns]
        return self.program.product(self.rows, left, self.rows, right, weights[:, None])[:, 0]

    def _mirrored_product(self, rows: Array, columns: Array, weights: Array) -> Array:
        """Between rows that are columns too, each entry serves twice."""
        is_column, is_row = np.isin(rows, columns), np.isin(columns, rows)
        shared = rows[is_column]
        own_weights = np.bincount(columns, weights, self.size)[shared]
        out = np.empty(len(rows))
        out[~is_column] = self._product(rows[~is_column], columns, weights)
        out[is_column] = self._product(shared, columns[~is_row], weights[~is_row])
        tiles = TiledGram(self.subset(shared), keeps=False)
        out[is_column] += tiles.product(np.arange(len(shared)), own_weights)
        return out

    def subset(self, index: Array) -> Gram:
        return type(self)(self.program, self.rows, self.index[index], self.magnitude, self._float32)

    def float32(self) -> KernelOperator | None:
        whole = self._float32.gram if self._float32 else None
        return whole and whole.subset(self.index)

    def for_reuse(self) -> Gram:
        if self.cost < (COSTLY if self.size <= SMALL else VERY_COSTLY):
            return self
        if self.size <= SMALL:
            return self.stored()
        is_affordable = self.size <= STORED_ROWS and 32 * self.size**2 < limits.free_memory()
        return self.stored() if is_affordable else CachedGram(RowCache(self))


class LinearGram(KernelGram):
    """K = F·Fᵀ, so a product goes through the weight vector and costs one pass over F."""

    @classmethod
    def of(cls, features: Array) -> "LinearGram":
        """The matrix of dot products of these rows."""
        code = [codes.DOT, codes.AFFINE, 0, features.shape[1], 0, 0, 0, 1, 1]
        program = Program(np.array([code], np.int64), np.array([[1.0, 0, 1, 1, 0]]), NO_TABLE)
        rows = Rows(features)
        return cls(
            program,
            rows,
            np.arange(rows.count),
            float(FeatureMatrix(features, None).squared_norms().max()),
        )

    @cached_property
    def _factor(self) -> FeatureMatrix:
        whole = FeatureMatrix(self.rows.filled, self.rows.sparse)
        is_whole = self.size == self.rows.count and (np.diff(self.index) > 0).all()
        return whole if is_whole else whole[self.index]

    def factor(self) -> FeatureMatrix:
        return self._factor

    def product(self, columns: Array, weights: Array) -> Array:
        factor = self._factor
        return factor.times(factor.combination(np.bincount(columns, weights, self.size)))

    product_at = Gram.product_at

    def stored(self) -> Gram:
        is_narrow = self.rows.sparse is None and self.size > LOW_RANK_ROWS * self._factor.width
        return StoredGram(self.dense(), self.magnitude, factor=self._factor if is_narrow else None)

    def for_reuse(self) -> Gram:
        return self.stored() if self.size <= min(STORED_LINEAR_ROWS, self.cost * 4) else self


def gram_of(program: Program, rows: Rows) -> Gram:
    """The Gram matrix of prepared rows; refuses one that overflows."""
    code, numbers = program.codes.tolist(), program.numbers.tolist()
    if all(
        row[codes.SHAPE] in _BOUNDED or (row[codes.SHAPE] == codes.EXP and values[codes.A] < 0)
        for row, values in zip(code, numbers, strict=True)
    ):
        magnitude = sum(abs(values[codes.WEIGHT]) for values in numbers)
    else:
        longest = (
            np.argsort(FeatureMatrix(rows.filled, rows.sparse).squared_norms())[-32:]
            if rows.count > 32
            else np.arange(rows.count)
        )
        magnitude = float(np.abs(program.block(rows, longest, rows, longest)).max())
    if not magnitude < 1e100:
        raise ValueError(
            "The kernel's values overflow. Scale the features, or lower γ or the degree."
        )
    is_linear = len(code) == 1 and code[0][:2] == [codes.DOT, codes.AFFINE]
    kind = LinearGram if is_linear and numbers[0][codes.WEIGHT] == 1 else KernelGram
    return kind(program, rows, np.arange(rows.count), magnitude, Float32Source(program, rows))
