"""Piecewise linear curves, one for each column, that are flat beyond their knots."""

from collections.abc import Collection
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from .. import loops
from ..base.arrays import Array, plain
from ..base.threads import in_ranges

Knots: TypeAlias = tuple[Collection[float], Collection[float]]  # and the values there

WORK = 40  # of one number, in multiply-adds


class Curves(tuple[Knots, ...]):
    """Each column's rising knots, of which it has at least one, and its values there.

    The copies of a learnt term share one, so a search or a cross-validation reads the knots once.
    """

    @cached_property
    def _table(self) -> tuple[Array, Array, Array, Array]:
        ends = np.cumsum([len(knots) for knots, _ in self])
        knots, values = (np.fromiter(chain(*parts), float) for parts in zip(*self, strict=True))
        slopes, widths = np.zeros(len(knots)), np.diff(knots)
        np.divide(np.diff(values), widths, out=slopes[:-1], where=widths > 0)
        slopes[ends - 1] = 0.0
        return ends, knots, values, slopes

    @cached_property
    def diameter(self) -> float:
        """The largest Manhattan distance between two rows that have gone through the curves."""
        return sum(max(values) - min(values) for _, values in self)

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(self))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        """As a plain tuple, since a saved model names no class of ours."""
        return tuple, (list(self),)

    def __call__(self, X: Array) -> Array:
        if X.shape[1] != len(self):  # the loop checks no bounds
            raise ValueError("The rows don't have a column for each curve.")
        out = np.empty(X.shape)
        run = partial(loops.curves.interpolate, plain(X), *self._table, out)
        in_ranges(run, len(X), WORK * X.size, 1)
        return out
