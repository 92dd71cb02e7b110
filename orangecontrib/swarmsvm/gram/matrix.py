"""What a Gram matrix offers, and those that are stored or made from another."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .. import loops
from ..base.arrays import Array, Matrix, plain
from ..base.threads import in_ranges

COSTLY = 130  # multiply-adds an entry, from which storing it beats computing it again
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
        split = self.filled.shape[1]
        result = self.filled @ w[:split]
        return result if self.sparse is None else result + self.sparse @ w[split:]

    def transposed_times(self, v: Array) -> Array:
        result = v @ self.filled
        return result if self.sparse is None else np.concatenate([result, self.sparse.T @ v])

    def combination(self, v: Array) -> Array:
        """Fᵀv, reading only the rows that it needs when they are few."""
        used = v.nonzero()[0]
        if 8 * len(used) < len(v):
            return self[used].transposed_times(v[used])
        return self.transposed_times(v)

    def squared_norms(self) -> Array:
        norms = np.einsum("ij,ij->i", self.filled, self.filled)
        if self.sparse is not None:
            norms += np.asarray(self.sparse.power(2).sum(axis=1)).ravel()
        return norms

    def matrix(self) -> Matrix:
        if self.sparse is None:
            return self.filled
        return sp.hstack([sp.csr_matrix(self.filled), self.sparse], format="csr")


class Gram:
    """A symmetric matrix K. Rows and columns are chosen by int64 index arrays."""

    size: int
    magnitude: float  # about the largest |K|, which sets the rounding error of a product
    cost: float = 1.0  # multiply-adds to get one entry
    is_held = False  # whether `dense` is free
    draft: "Gram | None" = None  # a quicker form in float32, which has no `block`
    errors: Array | None = None  # of a draft: for each row, how wrong an entry may be

    def block(self, rows: Array, columns: Array) -> Array:
        raise NotImplementedError

    def product(self, columns: Array, weights: Array) -> Array:
        """K[:, columns] @ weights"""
        raise NotImplementedError

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        """K[rows][:, columns] @ weights"""
        return self.product(columns, weights)[rows]

    def subset(self, index: Array) -> "Gram":
        raise NotImplementedError

    def dense(self) -> Array:
        """The whole matrix, which the caller must not change."""
        everything = np.arange(self.size)
        return self.block(everything, everything)

    def stored(self) -> "Gram":
        return StoredGram(self.dense(), self.magnitude)

    def square(self, index: Array | None = None) -> Any:
        """K[index][:, index], or all of K, for a solver's steps. A draft's is not an array."""
        return self.dense() if index is None else self.block(index, index)

    def holding(self, square: Any) -> "Gram":
        """Itself, given what `square()` returned."""
        return StoredGram(square, self.magnitude)

    def for_reuse(self) -> "Gram":
        """The form that is best when the same columns are asked for many times."""
        return self

    def factor(self) -> FeatureMatrix | None:
        """F with K = F·Fᵀ, where that is at hand. A row that repeats is in it once."""
        return None


class StoredGram(Gram):
    def __init__(
        self, matrix: Array, magnitude: float | None = None, index: Array | None = None
    ) -> None:
        self._matrix, self._index, self.is_held = matrix, index, index is None
        self.size = len(matrix if index is None else index)
        self.magnitude = max(-matrix.min(), matrix.max()) if magnitude is None else magnitude

    def _places(self, index: Array) -> Array:
        return index if self._index is None else self._index[index]

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)))
        rows, columns = self._places(rows), self._places(columns)
        loops.rows.gather(self._matrix, rows, columns, out, np.arange(len(rows)))
        return out

    def product(self, columns: Array, weights: Array) -> Array:
        return combine_rows(self._matrix, self._places(columns), weights, self._index)

    def subset(self, index: Array) -> Gram:
        return StoredGram(self._matrix, self.magnitude, self._places(index))

    def dense(self) -> Array:
        return self._matrix if self._index is None else super().dense()


def combine_rows(matrix: Array, rows: Array, weights: Array, columns: Array | None) -> Array:
    if columns is not None and 4 * len(columns) < matrix.shape[1]:
        out = np.zeros(len(columns))
        loops.rows.gather_rows(matrix, rows, weights, columns, out)
        return out
    out, add_rows = np.zeros(matrix.shape[1]), loops.rows.add_rows
    work = 8.0 * len(rows) * len(out)
    in_ranges(lambda a, b: add_rows(matrix, rows, weights, out, a, b), len(out), work, 64)
    return out if columns is None else out[columns]


class RepeatedGram(Gram):
    """K[index][:, index] where the index repeats rows, as regression's two variables a row do."""

    def __init__(self, distinct: Gram, index: Array) -> None:
        self.distinct, self.index = distinct, index
        self.size, self.magnitude, self.cost = len(index), distinct.magnitude, distinct.cost
        self.draft = distinct.draft and RepeatedGram(distinct.draft, index)
        self.errors = None if distinct.errors is None else distinct.errors[index]

    def block(self, rows: Array, columns: Array) -> Array:
        left = self.index[rows]
        if rows is not columns or self.cost < COSTLY:
            return self.distinct.block(left, left if rows is columns else self.index[columns])
        kept, places = np.unique(left, return_inverse=True)
        return StoredGram(self.distinct.block(kept, kept), self.magnitude).block(places, places)

    def square(self, index: Array | None = None) -> Any:
        if self.errors is None:
            return super().square(index)
        return self.distinct.square(self.index if index is None else self.index[index])

    def holding(self, square: Any) -> Gram:
        if self.errors is None:
            return super().holding(square)
        return self.distinct.subset(self.index).holding(square)

    def factor(self) -> FeatureMatrix | None:
        return self.distinct.factor()

    def _merged(self, columns: Array, weights: Array) -> tuple[Array, Array]:
        merged = np.bincount(self.index[columns], weights, self.distinct.size)
        changed = merged.nonzero()[0]
        return changed, merged[changed]

    def product(self, columns: Array, weights: Array) -> Array:
        return self.distinct.product(*self._merged(columns, weights))[self.index]

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        kept, places = np.unique(self.index[rows], return_inverse=True)
        return self.distinct.product_at(kept, *self._merged(columns, weights))[places]

    def subset(self, index: Array) -> Gram:
        rows = self.index[index]
        kept, places = np.unique(rows, return_inverse=True)
        if len(kept) == len(rows):
            return self.distinct.subset(rows)
        return RepeatedGram(self.distinct.subset(kept), places)

    def stored(self) -> Gram:
        return RepeatedGram(self.distinct.stored(), self.index)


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
