"""Gram matrices that are stored, computed as needed, or known by their factor."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from .. import loops
from ..base import codes, limits
from ..base.arrays import Array, Matrix, plain
from ..base.threads import in_ranges
from .evaluator import NO_TABLE, Program, Rows

COSTLY = 130  # multiply-adds an entry, from which storing it beats computing it again
_BOUNDED = {codes.TANH, codes.CLIPPED_POWER, codes.GAUSS, codes.GAUSS_OF_ABS, codes.GAUSS_OF_LOG}


class Gram:
    """A symmetric matrix K. Rows and columns are chosen by int64 index arrays."""

    size: int
    magnitude: float  # about the largest |K|, which sets the rounding error of a product
    cost: float = 1.0  # multiply-adds to get one entry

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

    def for_reuse(self) -> "Gram":
        """The form that is best when the same columns are asked for many times."""
        return self

    def factor(self) -> "Factor | None":
        """F with K = F·Fᵀ, where that is at hand."""
        return None


class StoredGram(Gram):
    def __init__(
        self, matrix: Array, magnitude: float | None = None, index: Array | None = None
    ) -> None:
        self._matrix, self._index = matrix, index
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
        return _combine_rows(self._matrix, self._places(columns), weights, self._index)

    def subset(self, index: Array) -> Gram:
        return StoredGram(self._matrix, self.magnitude, self._places(index))

    def dense(self) -> Array:
        return self._matrix if self._index is None else super().dense()


def _combine_rows(matrix: Array, rows: Array, weights: Array, columns: Array | None) -> Array:
    if columns is not None and 4 * len(columns) < matrix.shape[1]:
        out = np.zeros(len(columns))
        loops.rows.gather_rows(matrix, rows, weights, columns, out)
        return out
    out, add_rows = np.zeros(matrix.shape[1]), loops.rows.add_rows
    work = 8.0 * len(rows) * len(out)
    in_ranges(lambda a, b: add_rows(matrix, rows, weights, out, a, b), len(out), work, 64)
    return out if columns is None else out[columns]


class KernelGram(Gram):
    """Entries are computed when asked for. With few features that is as fast as reading them."""

    def __init__(self, program: Program, rows: Rows, index: Array, magnitude: float) -> None:
        self.program, self.rows, self.index, self.magnitude = program, rows, index, magnitude
        self.size, self.cost = len(index), program.cost(rows)

    def block(self, rows: Array, columns: Array) -> Array:
        left = self.index[rows]
        right = left if columns is rows else self.index[columns]
        return self.program.block(self.rows, left, self.rows, right)

    def product(self, columns: Array, weights: Array) -> Array:
        return self.product_at(np.arange(self.size), columns, weights)

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        left, right = self.index[rows], self.index[columns]
        return self.program.product(self.rows, left, self.rows, right, weights[:, None])[:, 0]

    def subset(self, index: Array) -> Gram:
        return type(self)(self.program, self.rows, self.index[index], self.magnitude)

    def for_reuse(self) -> Gram:
        if self.cost < COSTLY:
            return self
        # With many features most rows become support vectors, and symmetry halves the whole.
        whole = self.size <= (8192 if self.cost >= 200 else 2000)
        whole = whole and (self.size < 2000 or 32 * self.size**2 < limits.free_memory())
        return self.stored() if whole else CachedGram(RowCache(self))


class Factor:
    """Rows F, some of whose columns may be sparse."""

    def __init__(self, filled: Array, sparse: Matrix | None) -> None:
        self.filled, self.sparse = filled, sparse
        self.width = filled.shape[1] + (0 if sparse is None else sparse.shape[1])

    def __getitem__(self, index: Array) -> "Factor":
        return Factor(self.filled[index], None if self.sparse is None else self.sparse[index])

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

    def matrix(self) -> Matrix:
        if self.sparse is None:
            return self.filled
        return sp.hstack([sp.csr_matrix(self.filled), self.sparse], format="csr")


class LinearGram(KernelGram):
    """K = F·Fᵀ, so a product goes through the weight vector and costs one pass over F."""

    @classmethod
    def of(cls, features: Array) -> "LinearGram":
        code = [codes.DOT, codes.AFFINE, 0, features.shape[1], 0, 0, 0, 1, 1]
        program = Program(np.array([code], np.int64), np.array([[1.0, 0, 1, 1, 0]]), NO_TABLE)
        rows = Rows(features)
        return cls(program, rows, np.arange(rows.count), float(rows.squared_norms().max()))

    @cached_property
    def _factor(self) -> Factor:
        whole = Factor(self.rows.filled, self.rows.sparse)
        is_whole = self.size == self.rows.count and (np.diff(self.index) > 0).all()
        return whole if is_whole else whole[self.index]

    def factor(self) -> Factor:
        return self._factor

    def product(self, columns: Array, weights: Array) -> Array:
        factor = self._factor
        return factor.times(factor.combination(np.bincount(columns, weights, self.size)))

    product_at = Gram.product_at

    def for_reuse(self) -> Gram:
        return self.stored() if self.size <= min(1500, self.cost * 4) else self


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
            np.argsort(rows.squared_norms())[-32:] if rows.count > 32 else np.arange(rows.count)
        )
        magnitude = float(np.abs(program.block(rows, longest, rows, longest)).max())
    if not magnitude < 1e100:
        raise ValueError(
            "The kernel's values overflow. Scale the features, or lower γ or the degree."
        )
    is_linear = len(code) == 1 and code[0][:2] == [codes.DOT, codes.AFFINE]
    kind = LinearGram if is_linear and numbers[0][codes.WEIGHT] == 1 else KernelGram
    return kind(program, rows, np.arange(rows.count), magnitude)


class RowCache:
    """The most recently used rows of a costly matrix, within a fixed amount of memory."""

    def __init__(self, source: Gram) -> None:
        self.source, size = source, source.size
        budget = limits.cache_bytes()
        self.capacity = min(size, max(budget // (8 * size), 16))
        self.rows = np.empty((self.capacity, size))  # pages are only touched as it fills
        self.slots = np.full(size, -1)
        self._owners = np.full(self.capacity, -1)
        self._last_used = np.zeros(self.capacity, np.int64)
        self._clock = 0

    def fetch(self, wanted: Array) -> Array:
        """The slots of the rows `wanted`, of which there are at most `capacity`."""
        self._clock += 1
        held = self.slots[wanted] >= 0
        self._last_used[self.slots[wanted[held]]] = self._clock
        if len(new := wanted[~held]):
            freed = np.argsort(self._last_used, kind="stable")[: len(new)]
            evicted = self._owners[freed]
            self.slots[evicted[evicted >= 0]] = -1
            known = (self.slots >= 0) & (self.source.cost > 150)
            old, rest = np.flatnonzero(known), np.flatnonzero(~known)
            computed = self.source.block(new, rest)
            self.slots[new], self._owners[freed], self._last_used[freed] = freed, new, self._clock
            fill = loops.rows.fill_cache
            in_ranges(
                lambda a, b: fill(self.rows, self.slots, new[a:b], old, rest, computed[a:b]),
                len(new),
                40.0 * len(new) * self.source.size,
                8,
            )
        return self.slots[wanted]


class CachedGram(Gram):
    def __init__(self, cache: RowCache, index: Array | None = None) -> None:
        self._cache, self._index = cache, index
        self.size = cache.source.size if index is None else len(index)
        self.magnitude, self.cost = cache.source.magnitude, cache.source.cost

    def _places(self, index: Array) -> Array:
        return index if self._index is None else self._index[index]

    def block(self, rows: Array, columns: Array) -> Array:
        cache, left, right = self._cache, self._places(rows), self._places(columns)
        held = cache.slots[left] >= 0
        if not held.any():
            return cache.source.block(left, left if rows is columns else right)
        out = np.empty((len(rows), len(columns)))
        loops.rows.gather(cache.rows, cache.slots[left[held]], right, out, np.flatnonzero(held))
        if rows is columns:
            missing, rest = np.flatnonzero(~held), left[~held]
            out[missing] = out[:, missing].T
            out[np.ix_(missing, missing)] = cache.source.block(rest, rest)
        else:
            out[~held] = cache.source.block(left[~held], right)
        return out

    def product(self, columns: Array, weights: Array) -> Array:
        cache, out = self._cache, np.zeros(self.size)
        batch = min(cache.capacity, 512)
        for start in range(0, len(columns), batch):
            slots = cache.fetch(self._places(columns[start : start + batch]))
            out += _combine_rows(cache.rows, slots, weights[start : start + batch], self._index)
        return out

    def subset(self, index: Array) -> Gram:
        return CachedGram(self._cache, self._places(index))


class RepeatedGram(Gram):
    """K[index][:, index] where the index repeats rows, as regression's two variables a row do."""

    def __init__(self, distinct: Gram, index: Array) -> None:
        self.distinct, self.index = distinct, index
        self.size, self.magnitude, self.cost = len(index), distinct.magnitude, distinct.cost

    def block(self, rows: Array, columns: Array) -> Array:
        left = self.index[rows]
        if rows is not columns or self.cost < COSTLY:
            return self.distinct.block(left, left if rows is columns else self.index[columns])
        kept, places = np.unique(left, return_inverse=True)
        return StoredGram(self.distinct.block(kept, kept), self.magnitude).block(places, places)

    def product(self, columns: Array, weights: Array) -> Array:
        merged = np.bincount(self.index[columns], weights, self.distinct.size)
        changed = np.flatnonzero(merged)
        return self.distinct.product(changed, merged[changed])[self.index]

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
