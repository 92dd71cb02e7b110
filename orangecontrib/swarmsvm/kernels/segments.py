"""A table's features cut into segments, whose lengths a kernel can learn.

A number's range is cut at a few knots, and a row lies somewhere along that chain. A category has a
segment for each level, all joined at one end, so that two different levels are their two lengths
apart. No target is read here.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array, Matrix, dense

Curve = tuple[tuple[float, ...], tuple[float, ...]]  # a column's knots, and where each one goes

SEGMENTS = 24, 64  # of a number, from few rows to many
MOST_LEVELS = 1200  # of all the categories; each one's rarer levels are not told apart
SOFT_CLIP = 5.0  # standard deviations, towards which far values are drawn in
STEP = 1.5  # between the values of a two-valued column, as against a standard deviation of 1
LIGHT_TAILS = 4.0  # standard deviations; a column within them is trusted beyond its range
FAR = 1e6  # standard deviations, up to which such a column's trend goes on


class Number(NamedTuple):
    """A numeric feature."""

    column: int
    knots: Array
    lengths: Array  # between the knots, before any learning
    trend: tuple[Array, Array]  # the curve that the linear term sees


class Positions(NamedTuple):
    """Where rows lie, with a line for each feature and a column for each row."""

    segments: Array
    fractions: Array  # of the way along those segments
    trends: Array  # of the numeric features

    def of_rows(self, rows: Array) -> "Positions":
        """Those rows alone."""
        return Positions(*(part.take(rows, axis=1) for part in self))


def _number(column: int, values: Array) -> Number | None:
    """A number is placed halfway between its softly clipped z-score and its standardised rank."""
    distinct, counts = np.unique(values, return_counts=True)
    mean, spread = values.mean(), values.std()
    if len(distinct) < 2 or not spread > 1e-14 * abs(mean):
        return None
    shares = counts / counts.sum()
    if len(distinct) == 2:
        return Number(column, distinct, np.array([STEP]), (distinct, STEP * ([0, 1] - shares[1])))
    scores = (distinct - mean) / spread
    clipped = SOFT_CLIP * np.tanh(scores / SOFT_CLIP)
    ranks = shares.cumsum() - shares / 2 - 0.5
    places = (clipped + ranks / np.sqrt(shares @ ranks**2)) / 2
    kept = np.arange(len(distinct))
    knots = 1 + int(np.clip(len(values) ** 0.5 / 3, *SEGMENTS))
    if len(distinct) > knots:
        evenly = np.linspace(places[0], places[-1], knots)
        kept = np.unique(np.minimum(np.searchsorted(places, evenly), len(distinct) - 1))
    trend = distinct[kept], clipped[kept] - shares @ clipped
    if np.abs(scores).max() <= LIGHT_TAILS:
        ends = np.array([-FAR, 0, FAR])
        trend = mean + spread * ends, ends
    return Number(column, distinct[kept], np.diff(places[kept]), trend)


def _runs_of_indicators(X: sp.csc_matrix) -> list[list[int]]:
    """Neighbouring 0/1 columns of which no row has two, which is how a category is encoded."""
    runs: list[list[int]] = [[]]
    taken = np.zeros(X.shape[0], bool)
    for column in range(X.shape[1]):
        entries = slice(X.indptr[column], X.indptr[column + 1])
        rows, is_indicator = X.indices[entries], (X.data[entries] == 1).all()
        is_indicator &= len(rows) < X.shape[0]
        if not is_indicator or taken[rows].any():
            runs.append([])
            taken[:] = False
        if is_indicator:
            runs[-1].append(column)
            taken[rows] = True
    return [run for run in runs if len(run) > 1]


@dataclass(frozen=True, eq=False)
class Segments:
    """The numeric features' segments come first. Each category ends with one for "no level"."""

    numbers: list[Number]
    categories: list[Array]  # each one's 0/1 columns

    @classmethod
    def of(cls, X: Matrix, most_features: float = np.inf) -> Self | None:
        """The features of these rows; None if they have none that varies, or too many."""
        by_column = sp.csc_matrix(X)
        by_column.eliminate_zeros()
        runs, filled = _runs_of_indicators(by_column), np.diff(by_column.indptr)
        in_runs = {column for run in runs for column in run}
        others = [column for column in np.flatnonzero(filled).tolist() if column not in in_runs]
        if len(others) + len(runs) > most_features:
            return None
        numbers = map(_number, others, dense(X[:, others]).T)
        categories, most = [], MOST_LEVELS // max(len(runs), 4)
        for run in map(np.array, runs):
            commonest = np.sort(run[np.argsort(-filled[run], kind="stable")[:most]])
            categories.append(commonest[filled[commonest] > 0])
        found = cls([n for n in numbers if n], [columns for columns in categories if len(columns)])
        return found if found.numbers or found.categories else None

    @cached_property
    def _parts(self) -> list[Array]:
        levels = [np.r_[np.full(len(columns), STEP / 2), 0] for columns in self.categories]
        return [number.lengths for number in self.numbers] + levels

    @cached_property
    def lengths(self) -> Array:
        """Of each segment, before any learning."""
        return np.concatenate(self._parts)

    @cached_property
    def starts(self) -> Array:
        """Each feature's first segment, and then the number of segments."""
        return np.cumsum([0, *map(len, self._parts)])

    @cached_property
    def features(self) -> Array:
        """The feature that each segment belongs to."""
        return np.repeat(np.arange(len(self._parts)), np.diff(self.starts))

    @cached_property
    def is_numeric(self) -> Array:
        """For each segment."""
        return self.features < len(self.numbers)

    @cached_property
    def cuts(self) -> dict[int, tuple[int, float]]:
        """For a segment, the column and threshold above which a row is in it or beyond."""
        by_feature = [
            [(number.column, knot) for knot in number.knots[:-1].tolist()]
            for number in self.numbers
        ] + [[(column, 0.5) for column in own.tolist()] for own in self.categories]
        starts = self.starts.tolist()
        return {
            segment: cut
            for start, cuts in zip(starts, by_feature, strict=False)
            for segment, cut in enumerate(cuts, start)
        }

    def positions(self, X: Matrix) -> Positions:
        """Where the rows X lie."""
        shape = len(self._parts), X.shape[0]
        segments, fractions = np.zeros(shape, np.int32), np.ones(shape, np.float32)
        trends = np.zeros((len(self.numbers), X.shape[0]), np.float32)
        columns = dense(X[:, [number.column for number in self.numbers]]).T
        for j, (number, values) in enumerate(zip(self.numbers, columns, strict=True)):
            along = np.interp(values, number.knots, np.arange(len(number.knots)))
            segments[j] = np.minimum(along, len(number.lengths) - 1)
            fractions[j] = along - segments[j]
            trends[j] = np.interp(values, *number.trend)
        for j, own in enumerate(self.categories, len(self.numbers)):
            segments[j] = len(own) - np.minimum(X[:, own] @ np.arange(len(own), 0, -1), len(own))
        segments += self.starts[:-1, None]
        return Positions(segments, fractions, trends)

    def places(self, lengths: Array, at: Positions) -> Array:
        """How far along each feature the rows are, if the segments have these lengths."""
        before = lengths.cumsum() - lengths
        before = (before - before[self.starts[self.features]]) * self.is_numeric
        before, lengths = before.astype(np.float32), lengths.astype(np.float32)
        return before.take(at.segments) + at.fractions * lengths.take(at.segments)

    def length_slopes(self, slopes: Array, at: Positions) -> Array:
        """The gradient for the lengths, from that for the `places`."""
        segments, count = at.segments.ravel(), len(self.lengths)
        so_far = np.bincount(segments, slopes.ravel(), count).cumsum()
        beyond = so_far[self.starts[self.features + 1] - 1] - so_far
        within = np.bincount(segments, (slopes * at.fractions).ravel(), count)
        return within + beyond * self.is_numeric

    def curves(self, lengths: Array) -> dict[int, Curve]:
        """For each column of the table, the curve that gives its segments these lengths."""
        parts = np.split(lengths, self.starts[1:-1])
        curves = {
            number.column: (tuple(number.knots.tolist()), (0.0, *own.cumsum().tolist()))
            for number, own in zip(self.numbers, parts, strict=False)
        }
        for columns, own in zip(self.categories, parts[len(self.numbers) :], strict=True):
            for column, length in zip(columns.tolist(), own.tolist(), strict=False):
                curves[column] = (0.0, 1.0), (0.0, length)
        return curves
