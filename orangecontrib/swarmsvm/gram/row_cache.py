"""A Gram matrix that keeps the rows it has computed."""

import numpy as np

from .. import loops
from ..base import limits
from ..base.arrays import Array
from ..base.threads import in_ranges
from .matrix import Gram, KernelOperator, combine_rows

MIRRORED_COST = 150  # from which copying an entry from its mirror image beats computing it
BATCH = 512  # rows fetched at a time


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
            known = (self.slots >= 0) & (self.source.cost > MIRRORED_COST)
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
    """The matrix of a `RowCache`, or its rows and columns `index`."""

    def __init__(self, cache: RowCache, index: Array | None = None) -> None:
        self._cache, self._index = cache, index
        self.size = cache.source.size if index is None else len(index)
        self.magnitude, self.cost = cache.source.magnitude, cache.source.cost

    def float32(self) -> KernelOperator | None:
        return self._cache.source.float32() if self._index is None else None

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
        batch = min(cache.capacity, BATCH)
        for start in range(0, len(columns), batch):
            slots = cache.fetch(self._places(columns[start : start + batch]))
            out += combine_rows(cache.rows, slots, weights[start : start + batch], self._index)
        return out

    def product_at(self, rows: Array, columns: Array, weights: Array) -> Array:
        """Steps have fetched the rows that they need, so the others aren't kept."""
        cache, left, right = self._cache, self._places(rows), self._places(columns)
        held = cache.slots[right] >= 0
        out = combine_rows(cache.rows, cache.slots[right[held]], weights[held], left)
        if not held.all():
            out += cache.source.product_at(left, right[~held], weights[~held])
        return out

    def subset(self, index: Array) -> Gram:
        return CachedGram(self._cache, self._places(index))
