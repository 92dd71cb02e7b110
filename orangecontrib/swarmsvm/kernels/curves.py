"""Piecewise linear curves, one for each column, that are flat beyond their knots."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from typing import TypeAlias

import numpy as np

from .. import loops
from ..base.arrays import Array, plain
from ..base.threads import in_ranges

Knots: TypeAlias = tuple[Collection[float], Collection[float]]  # and the values there

WORK = 40  # of one number, in multiply-adds


class Curves:
    """From each column's rising knots, of which it has at least one, and its values there."""

    def __init__(self, curves: Sequence[Knots]) -> None:
        ends = np.cumsum([len(knots) for knots, _ in curves])
        knots, values = (np.fromiter(chain(*parts), float) for parts in zip(*curves, strict=True))
        slopes, widths = np.zeros(len(knots)), np.diff(knots)
        np.divide(np.diff(values), widths, out=slopes[:-1], where=widths > 0)
        slopes[ends - 1] = 0.0
        self._table = ends, knots, values, slopes

    def __call__(self, X: Array) -> Array:
        if X.shape[1] != len(self._table[0]):  # the loop checks no bounds
            raise ValueError("The rows don't have a column for each curve.")
        out = np.empty(X.shape)
        run = partial(loops.curves.interpolate, plain(X), *self._table, out)
        in_ranges(run, len(X), WORK * X.size, 1)
        return out
