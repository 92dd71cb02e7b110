"""Any kernel's matrix, stored whole in float32, for steps that read most of it many times."""

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.threads import each, in_ranges
from .float32 import Float32Gram, empty_square
from .matrix import COPY_WORK, Gram, KernelOperator, combine_rows

ROUNDING = 6e-8  # of an entry, relative to its size
FLOOR = 1e-15  # of the largest entry; added to all, as subnormal numbers slow some processors
TILE = 384  # rows computed at a time; they stay in cache while they are mirrored


class RoundedGram(KernelOperator):
    """The matrix of `copies` variables for each row: all the first ones, then all the second."""

    is_held = True

    def __init__(self, matrix: Array, row_errors: Array, magnitude: float, copies: int = 1) -> None:
        self._matrix, self._errors = matrix, np.tile(row_errors, copies)
        self.size, self.magnitude, self.copies = copies * len(matrix), magnitude, copies

    @classmethod
    def of(cls, gram: Gram, variables: int) -> "RoundedGram":
        """For a problem with so many variables on the rows of `gram`."""
        copies = variables // gram.size
        if isinstance(float32 := gram.float32(), Float32Gram):
            return cls(float32.dense(), float32.error_bounds, gram.magnitude, copies)
        matrix = empty_square(gram.size)
        _round_into(matrix[:, : gram.size], gram)
        matrix[:, gram.size :] = 0.0
        errors = np.full(gram.size, ROUNDING * gram.magnitude)
        return cls(matrix, errors, gram.magnitude, copies)

    @property
    def error_bounds(self) -> Array:
        return self._errors

    def product(self, columns: Array, weights: Array) -> Array:
        count = len(self._matrix)
        merged = np.bincount(columns % count, weights, count)
        rows = merged.nonzero()[0]
        return np.tile(combine_rows(self._matrix, rows, merged[rows], None)[:count], self.copies)

    def subset(self, index: Array) -> "RoundedGram":
        return RoundedGram(self.square(index), self._errors[index], self.magnitude)

    def square(self, index: Array | None = None) -> Array:
        if index is None:
            return self._matrix
        rows, out = index % len(self._matrix), empty_square(len(index))

        def gather(start: int, stop: int) -> None:
            loops.rows.gather(self._matrix, rows[start:stop], rows, out, np.arange(start, stop))

        in_ranges(gather, len(rows), COPY_WORK * out.size, 1)
        out[:, len(index) :] = 0.0
        return out

    def held(self) -> "RoundedGram":
        return self


def _round_into(square: Array, gram: Gram) -> None:
    floor = FLOOR * gram.magnitude
    if gram.is_held:
        whole = gram.dense()
        work = COPY_WORK * whole.size
        in_ranges(lambda a, b: np.add(whole[a:b], floor, out=square[a:b]), gram.size, work, 1)
        return
    everything = np.arange(gram.size)

    def fill(corner: tuple[int, int]) -> None:
        down, across = (slice(start, start + TILE) for start in corner)
        rows = everything[down]
        exact = gram.block(rows, rows if down == across else everything[across])
        tile = np.add(exact, floor, out=np.empty(exact.shape, np.float32))
        square[down, across], square[across, down] = tile, tile.T

    starts = range(0, gram.size, TILE)
    each(fill, [(top, left) for top in starts for left in starts if left <= top])
