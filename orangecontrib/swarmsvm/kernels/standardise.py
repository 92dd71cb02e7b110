"""Standardising that holds up on everyday tables: wild values, long tails, and words.

No rule here depends on whether the rows are stored dense or sparse.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..base.arrays import (
    Array,
    Matrix,
    column_mean,
    column_moments,
    column_share,
    dense,
    entries,
    reciprocal,
    shifted,
    with_entries,
)
from ..base.storage import stored
from ..base.tails import Bulk, quantiles

MOSTLY_ZERO = 0.2  # the greatest share of non-zero rows in a column that is worth keeping sparse
MANY_COLUMNS = 20  # with no more such columns than this, filling them in costs little
# A column's mean absolute deviation over its standard deviation is 0.8 if it is normal and 0.74 if
# it is exponential. Below this, a few rows set its scale, and it is worth sorting to find them.
HEAVY_TAILED = 0.65
FENCE = 1.5  # wild values are drawn in to this many times the reach of the ordinary ones
# Between 1, at which noisy numbers drown a category, and the 2 of a balanced column's z-scores.
INDICATOR_SIZE = 1.5
LARGEST_RARE = 3.0  # the size to which a seldom non-zero column's typical value may be scaled
VOCABULARY = 100  # the fewest mostly zero columns that are taken for words
SAME_UNIT = 5.0  # words' typical values are within this factor of their median
IN_ONE_UNIT = 0.8  # the share of the mostly zero columns for which that must hold
OTHER_UNIT = 50.0  # among words, a column that is off by this factor is something else
NEXT_WORD = 3.0  # a word is at most this many times as frequent as the next commonest
WORDS_AS_COLUMNS = 10  # beside a few other columns, all the words together count as this many
BATCH_NUMBERS = 2**22  # sorted at a time


@stored("tails")
@dataclass(frozen=True, eq=False)
class Tails:
    """Draws in the far values of some columns. It keeps their order."""

    columns: Array
    low: Array  # values beyond these two are clipped
    high: Array
    centres: Array
    knees: Array  # farther than this from the centre, a distance counts by its logarithm; or inf

    def _drawn_in(self, values: Array, places: Array | slice) -> Array:
        values = np.clip(values, self.low[places], self.high[places])
        is_bent = np.isfinite(self.knees[places])
        knees = np.where(is_bent, self.knees[places], 1.0)
        return np.where(is_bent, np.arcsinh((values - self.centres[places]) / knees), values)

    def __call__(self, X: Matrix) -> Matrix:
        everywhere = slice(None)
        values = entries(X).astype(float)
        if not sp.issparse(X):
            values[:, self.columns] = self._drawn_in(X[:, self.columns], everywhere)
            return values
        of_zero = np.zeros(X.shape[1])
        of_zero[self.columns] = self._drawn_in(np.zeros(len(self.columns)), everywhere)
        chosen = np.isin(X.indices, self.columns)
        places = np.searchsorted(self.columns, X.indices[chosen])
        values[chosen] = self._drawn_in(values[chosen], places)
        return shifted(with_entries(X, values - of_zero[X.indices]), -of_zero)


def _is_heavy_tailed(X: Matrix, weights: Array, moments: tuple[Array, Array]) -> Array:
    mean, variance = moments
    deviation = column_mean(lambda values, centre: np.abs(values - centre), X, mean, weights)
    return deviation < HEAVY_TAILED * np.sqrt(variance)


def _tails_of(columns: Array, weights: Array, bend: bool) -> Array:
    """The fields of `Tails`, from `low` on, as rows."""
    median, reach = Bulk.of(columns, weights)
    low, high = median - FENCE * reach, median + FENCE * reach
    knees = np.full(len(median), np.inf)
    if bend:
        columns = np.clip(columns, low, high)
        distances = np.abs(columns - median)
        knee = quantiles(distances, weights[:, None] * (distances > 0), 0.5)
        is_long = _is_heavy_tailed(columns, weights, column_moments(columns, weights))
        knees = np.where(is_long & (knee > 0), knee, np.inf)
    return np.array([low, high, median, knees])


def kept_sparse(filled: Array) -> Array:
    """Columns that are scaled but not shifted, from each one's share of non-zero rows."""
    mostly_zero = filled <= MOSTLY_ZERO
    return mostly_zero & (mostly_zero.sum() > MANY_COLUMNS)


def _counts(mask: Matrix) -> Array:
    return np.asarray(mask.sum(axis=0)).ravel()


def indicators(X: Matrix) -> Array:
    """Which columns hold only 0 and 1."""
    return _counts(X != 0) == _counts(X == 1)


def _words(X: Matrix, weights: Array, filled: Array, is_indicator: Array) -> Array:
    """Columns that count or weigh words, or the like: many, mostly zero, and all in one unit."""
    none = np.zeros(X.shape[1], bool)
    is_rare = (filled > 0) & (filled <= MOSTLY_ZERO)
    graded = is_rare & ~is_indicator
    if is_rare.sum() < VOCABULARY or graded.sum() <= MANY_COLUMNS:
        return none
    size = column_share(abs(X), weights)
    typical = size * reciprocal(filled)
    with np.errstate(divide="ignore"):
        apart = np.abs(np.log(typical / np.median(typical[graded])))
    if np.mean(apart[graded] < np.log(SAME_UNIT)) < IN_ONE_UNIT:
        return none

    is_alike = filled > 0
    if np.median(_counts(X < 0)[graded]) == 0:  # hashed words have either sign
        is_alike &= _counts(X < 0) == 0
    if np.median(_counts(with_entries(X, entries(X) % 1 != 0))[graded]) > 0:
        is_alike &= ~is_indicator  # among weights, a column of 0 and 1 is a category
    words = is_rare & is_alike & (apart < np.log(OTHER_UNIT))
    if words.sum() < VOCABULARY:
        return none
    # Common words follow on from the rare ones with no jump in size; an age or a price jumps.
    common = np.flatnonzero(is_alike & ~is_rare)
    common = common[np.argsort(size[common])]
    reached = np.maximum.accumulate(np.append(size[words].max(), size[common]))
    follows = np.logical_and.accumulate(size[common] <= NEXT_WORD * reached[:-1])
    words[common] = follows & (typical[common] > np.median(typical[graded]) / OTHER_UNIT)
    return words


def z_scores(X: Matrix, weights: Array) -> tuple[Array, Array]:
    """The shift and factor that give every column a variance of 1."""
    mean, variance = column_moments(X, weights)
    filled = column_share(X != 0, weights)
    return mean * ~kept_sparse(filled), reciprocal(_deviation(mean, variance))


def _deviation(mean: Array, variance: Array) -> Array:
    """0 for a column that varies by rounding alone."""
    return np.sqrt(variance) * (variance > (1e-14 * mean) ** 2)


def has_wild_values(X: Matrix, weights: Array) -> bool:
    """Whether standardising would clip anything."""
    return standardised(X, weights, bend=False)[0] is not None


def standardised(X: Matrix, weights: Array, bend: bool) -> tuple[Tails | None, Array, Array]:
    """What to do to far values, and the shift and factor that follow.

    Wild values are clipped, and with `bend` long tails count by their logarithm. Columns of 0 and
    1 all get one size (1, or with `bend` a little more), and words keep their sizes relative to
    each other: a variance of 1 would blow up every rare category or word.
    """
    mean, variance = column_moments(X, weights)
    filled, is_indicator = column_share(X != 0, weights), indicators(X)
    words, is_sparse = _words(X, weights, filled, is_indicator), kept_sparse(filled)

    tails = None
    is_long = _is_heavy_tailed(X, weights, (mean, variance)) & ~(is_indicator | words)
    if (is_long & is_sparse).sum() > VOCABULARY:  # too many to fill in
        is_long &= ~is_sparse
    if (places := np.flatnonzero(is_long)).size:
        batches = np.array_split(
            places, min(1 + len(places) * X.shape[0] // BATCH_NUMBERS, len(places))
        )
        fields = np.hstack([_tails_of(dense(X[:, batch]), weights, bend) for batch in batches])
        if (changed := np.isfinite(fields[1]) | np.isfinite(fields[3])).any():
            tails = Tails(places[changed], *fields[:, changed])
            mean, variance = column_moments(tails(X), weights)

    deviation = _deviation(mean, variance)
    varies = deviation > 0
    deviation = np.maximum(deviation, deviation * np.sqrt(reciprocal(filled)) / LARGEST_RARE)
    deviation[is_indicator & varies] = 1 / INDICATOR_SIZE if bend else 1.0
    if words.any():
        others = (variance * reciprocal(deviation) ** 2)[~words].sum()
        wanted = max(others, WORDS_AS_COLUMNS)
        deviation[words & varies] = np.sqrt(variance[words].sum() / wanted) if others else 1.0
    return tails, mean * ~is_sparse, reciprocal(deviation)
