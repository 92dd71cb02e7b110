"""A Gram matrix for methods that multiply by all of it, again and again."""

import numpy as np

from .. import loops
from ..base import limits
from ..base.arrays import Array
from ..base.monitor import checkpoint
from ..base.threads import each
from .matrix import Gram

TILE = 768  # rows; few enough to stay in the processor's cache, and enough for large memory pages
BATCHES = 16  # of tiles; a fixed number, so that sums don't depend on the threads


class TiledGram(Gram):
    """Works on the lower triangle alone, by tiles, and keeps as many as fit in a cache.

    A caller that needs few digits can have them kept in a smaller `precision`.
    """

    def __init__(self, source: Gram, precision: type = np.float64, keeps: bool = True) -> None:
        self._source, self._precision = source, np.dtype(precision)
        self.size, self.magnitude, self.cost = source.size, source.magnitude, source.cost
        self._everything = np.arange(self.size)
        starts = range(0, self.size, TILE)
        self._corners = [(top, left) for top in starts for left in starts if left <= top]
        self._capacity = keeps * limits.cache_bytes() // (self._precision.itemsize * TILE * TILE)
        self._kept: dict[int, Array] = {}

    def _tile(self, number: int) -> Array:
        if number in self._kept:
            return self._kept[number]
        top, left = self._corners[number]
        rows = self._everything[top : top + TILE]
        columns = rows if left == top else self._everything[left : left + TILE]
        tile = self._source.block(rows, columns).astype(self._precision, copy=False)
        if number < self._capacity:
            self._kept[number] = tile
        return tile

    def product(self, columns: Array, weights: Array) -> Array:
        vector = np.bincount(columns, weights, self.size)

        def add_batch(first: int) -> Array:
            total = np.zeros(self.size)
            for number in range(first, len(self._corners), BATCHES):
                checkpoint()
                loops.rows.add_mirrored(self._tile(number), *self._corners[number], vector, total)
            return total

        return sum(each(add_batch, range(BATCHES)), np.zeros(self.size))

    def block(self, rows: Array, columns: Array) -> Array:
        return self._source.block(rows, columns)

    def subset(self, index: Array) -> Gram:
        return self._source.subset(index)
