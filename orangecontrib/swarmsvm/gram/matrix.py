"""What a Gram matrix offers, and those that are stored or made from another."""

from functools import cached_property
from typing import NamedTuple, TypeAlias, cast

import numpy as np
import scipy.sparse as sp

from .. import loops
from ..base.arrays import Array, Matrix, dense, plain, with_entries
from ..base.threads import in_ranges

COSTLY = 130  # multiply-adds an entry, from which storing it beats computing it again
COPY_WORK = 100  # an entry gathered into fresh memory takes as long as this many multiply-adds
STORED_ROWS = 8192  # the most rows of such a matrix that are stored whole


class FeatureMatrix:
    """Rows F, some of whose columns may be sparse."""

    def __init__(self, filled: Array, sparse: Matrix | None) -> None:
        self.filled, self.sparse = filled, sparse
        self.width = filled.shape[1] + (0 if sparse is None else sparse.shape[1])

    def __getitem__(self, index: Array) -> "FeatureMatrix":
        return FeatureMatrix(
            self.filled[index], None if self.sparse is None else self.sparse[index]
        )

    def times(self, w: Array) -> Array:
        """F·w"""
        split = self.filled.shape[1]
        result = self.filled @ w[:split]
        return result if self.sparse is None else result + self.sparse @ w[split:]

    def transposed_times(self, v: Array) -> Array:
        """Fᵀv"""
        result = v @ self.filled
        return result if self.sparse is None else np.concatenate([result, self._transposed @ v])

    @cached_property
    def _transposed(self) -> Matrix:
        """Of the sparse columns. scipy takes longer to make it than to multiply by it."""
        assert self.sparse is not None
        return self.sparse.T

    def combination(self, v: Array) -> Array:
        """Fᵀv, reading only the rows that it needs when they are few."""
        used = v.nonzero()[0]
        if 8 * len(used) < len(v):
            return self[used].transposed_times(v[used])
        return self.transposed_times(v)

    def squared_norms(self) -> Array:
        """Of each row."""
        norms = np.einsum("ij,ij->i", self.filled, self.filled)
        if self.sparse is not None:
            norms += with_entries(self.sparse, self.sparse.data**2) @ np.ones(self.sparse.shape[1])
        return norms

    def matrix(self) -> Matrix:
        """F as one matrix, which is sparse if any column is."""
        if self.sparse is None:
            return self.filled
        return sp.hstack([sp.csr_matrix(self.filled), self.sparse], format="csr")

    def dense(self) -> Array:
        """F as one array."""
        return self.filled if self.sparse is None else np.hstack([self.filled, dense(self.sparse)])


class LazyRows(NamedTuple):
    """A square float32 matrix whose rows are computed when pair steps first read them."""

    store: Array
    source: tuple[object, ...]  # see `loops.float32.fetch`


Square: TypeAlias = Array | LazyRows


class KernelOperator:
    """What a gradient and pair steps need of a symmetric matrix K, in either precision.

    Rows and columns are chosen by int64 index arrays.
    """

    size: int
    magnitude: float  # about the largest |K|, which sets the rounding error of a product
    cost: float = 1.0  # multiply-adds to get one entry
    is_held = False  # whether `square()` is free
    copies = 1  # variables that share each row of `square()`

    @property
    def error_bounds(self) -> Array | None:
        """In float32: for each row, how wrong an entry may be."""
        return None

    def product(self, columns: Array, weights: Array) -> Array:
        """K[:, columns] @ weights"""
        raise NotImplementedError

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        """K[rows][:, columns] @ weights"""
        return self.product(columns, weights)[rows]

    def subset(self, index: Array) -> "KernelOperator":
        """K[index][:, index], without computing it."""
        raise NotImplementedError

    def square(self, index: Array | None = None) -> Square:
        """K[index][:, index], or all of K, for a solver's steps."""
        raise NotImplementedError

    def held(self) -> "KernelOperator":
        """The same matrix, in a form that keeps `square()` and takes its products from it."""
        raise NotImplementedError


class Gram(KernelOperator):
    """A symmetric matrix K in float64, any of whose entries can be read."""

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows][:, columns]. Passing one array as both lets symmetry halve the work."""
        raise NotImplementedError

    def subset(self, index: Array) -> "Gram":
        raise NotImplementedError

    def dense(self) -> Array:
        """The whole matrix, which the caller must not change."""
        everything = np.arange(self.size)
        return self.block(everything, everything)

    def stored(self) -> "Gram":
        """The same matrix, with every distinct entry in memory."""
        return StoredGram(self.dense(), self.magnitude)

    def square(self, index: Array | None = None) -> Array:
        return self.dense() if index is None else self.block(index, index)

    def held(self) -> "Gram":
        return self if self.is_held else self.stored()

    def for_reuse(self) -> "Gram":
        """The form that is best when the same columns are asked for many times."""
        return self

    def float32(self) -> KernelOperator | None:
        """A quicker form in float32, where there is one."""
        return None

    def factor(self) -> FeatureMatrix | None:
        """F with K = F·Fᵀ, where that is at hand. A row that repeats is in it once."""
        return None


class StoredGram(Gram):
    """A matrix in memory, or the rows and columns `index` of one. It may keep its `factor`."""

    def __init__(
        self, matrix: Array, magnitude: float | None = None, index: Array | None = None,
        factor: FeatureMatrix | None = None,
    ) -> None:  # fmt: skip
        self._factor = factor
        self._matrix, self._index, self.is_held = matrix, index, index is None
        self.size = len(matrix if index is None else index)
        self.magnitude = max(-matrix.min(), matrix.max()) if magnitude is None else magnitude

    def _places(self, index: Array) -> Array:
        return index if self._index is None else self._index[index]

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)))
        rows, columns = self._places(rows), self._places(columns)

        def gather(start: int, stop: int) -> None:
            loops.rows.gather(self._matrix, rows[start:stop], columns, out, np.arange(start, stop))

        in_ranges(gather, len(rows), COPY_WORK * out.size, 1)
        return out

    def product(self, columns: Array, weights: Array) -> Array:
        return combine_rows(self._matrix, self._places(columns), weights, self._index)

    def subset(self, index: Array) -> Gram:
        return StoredGram(self._matrix, self.magnitude, self._places(index), self._factor)

    def stored(self) -> Gram:
        return StoredGram(self.dense(), self.magnitude, factor=self.factor())

    def factor(self) -> FeatureMatrix | None:
        if self._factor is None or self._index is None:
            return self._factor
        return self._factor[self._index]

    def dense(self) -> Array:
        return self._matrix if self._index is None else super().dense()


def combine_rows(matrix: Array, rows: Array, weights: Array, columns: Array | None) -> Array:
    """weights @ matrix[rows][:, columns]"""
    if columns is not None and 4 * len(columns) < matrix.shape[1]:
        out = np.zeros(len(columns))
        loops.rows.gather_rows(matrix, rows, weights, columns, out)
        return out
    out, add_rows = np.zeros(matrix.shape[1]), loops.rows.add_rows
    work = 8.0 * len(rows) * len(out)
    in_ranges(lambda a, b: add_rows(matrix, rows, weights, out, a, b), len(out), work, 64)
    return out if columns is None else out[columns]


class RepeatedOperator(KernelOperator):
    """K[index][:, index] where the index repeats rows, as regression's two variables a row do."""

    def __init__(self, distinct: KernelOperator, index: Array) -> None:
        self.distinct, self.index = distinct, index
        self.size, self.magnitude, self.cost = len(index), distinct.magnitude, distinct.cost

    @cached_property
    def error_bounds(self) -> Array | None:
        bounds = self.distinct.error_bounds
        return None if bounds is None else bounds[self.index]

    def _merged(self, columns: Array, weights: Array) -> tuple[Array, Array]:
        merged = np.bincount(self.index[columns], weights, self.distinct.size)
        changed = merged.nonzero()[0]
        return changed, merged[changed]

    def _distinct_rows(self, index: Array) -> tuple[Array, Array]:
        """The rows that these variables are on, and each variable's place among them."""
        rows = self.index[index]
        is_used = np.zeros(self.distinct.size, bool)
        is_used[rows] = True
        return is_used.nonzero()[0], is_used.cumsum()[rows] - 1

    def product(self, columns: Array, weights: Array) -> Array:
        return self.distinct.product(*self._merged(columns, weights))[self.index]

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        kept, places = self._distinct_rows(rows)
        return self.distinct.product_at(kept, *self._merged(columns, weights))[places]

    def subset(self, index: Array) -> KernelOperator:
        kept, places = self._distinct_rows(index)
        if len(kept) == len(index):
            return self.distinct.subset(self.index[index])
        return type(self)(self.distinct.subset(kept), places)

    def square(self, index: Array | None = None) -> Square:
        return self.distinct.square(self.index if index is None else self.index[index])

    def held(self) -> KernelOperator:
        return self.distinct.subset(self.index).held()


class RepeatedGram(RepeatedOperator, Gram):
    """The same in float64, whose entries can be read."""

    distinct: Gram
    square = Gram.square

    def held(self) -> Gram:
        return Gram.stored(self)

    def block(self, rows: Array, columns: Array) -> Array:
        left = self.index[rows]
        if rows is not columns or self.cost < COSTLY:
            return self.distinct.block(left, left if rows is columns else self.index[columns])
        kept, places = self._distinct_rows(rows)
        return StoredGram(self.distinct.block(kept, kept), self.magnitude).block(places, places)

    def subset(self, index: Array) -> Gram:
        return cast(Gram, super().subset(index))

    def stored(self) -> Gram:
        return RepeatedGram(self.distinct.stored(), self.index)

    def float32(self) -> KernelOperator | None:
        distinct = self.distinct.float32()
        return distinct and RepeatedOperator(distinct, self.index)

    def factor(self) -> FeatureMatrix | None:
        return self.distinct.factor()


class ShiftedGram(Gram):
    """K + shift·I"""

    def __init__(self, base: Gram, shift: float) -> None:
        self._base, self._shift = base, shift
        self.size, self.magnitude, self.cost = base.size, base.magnitude + shift, base.cost

    def block(self, rows: Array, columns: Array) -> Array:
        return plain(self._base.block(rows, columns) + self._shift * (rows[:, None] == columns))

    def product(self, columns: Array, weights: Array) -> Array:
        own = np.bincount(columns, weights, self.size)
        return self._base.product(columns, weights) + self._shift * own

    def subset(self, index: Array) -> Gram:
        return ShiftedGram(self._base.subset(index), self._shift)
