"""Whether equal rows are separate observations, or copies of one.

In a table of a few categories, rows repeat by chance, and each repeat is evidence. Rows that agree
in real measurements can only be copies. The two are told apart by near misses: where chance makes
equal rows, it also makes rows that differ in just one variable.

A table of measurements can still have blank rows, whose numbers are all zeros or filled-in gaps.
Those are judged apart, as a table of their own.
"""

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array, Matrix, dense, spaced

COMPARED_ROWS, PROBES = 2000, 100  # near misses are counted between samples of these sizes
FEW_VALUES = 12  # a column with no more is a category, whatever its numbers are
MOST_CODED_COLUMNS = 30  # with more than these, besides 0/1 columns, no two rows agree by chance
# The share of a row's possible near misses that occur, from which chance explains…
CROWDED = 0.15  # …any number of repeats
SPARSE = 0.01  # …some repeats, as long as many rows are still seen only once
SEEN_ONCE = 0.25
COMMON = 4  # times as often as usual, from which a value or a row is more than an accident
MIDDLE = 0.1  # the share of a column in which a median that filled its gaps must lie


def _is_measurement(values: Array, rows: int) -> bool:
    """Whether a column's distinct `values` are too fine for two rows to share one by chance."""
    if len(values) <= max(FEW_VALUES, rows / 2):
        return False
    return bool(np.ptp(values) > 4 * len(values) * np.diff(values).min())


def _is_lookup(indicators: sp.csr_matrix) -> bool:
    """Whether one category tells the rows apart, so that other columns only describe it."""
    own_values = indicators @ (indicators.getnnz(axis=0) == 1)
    return bool(np.mean(own_values == 1) > 0.9)


def _crowding(X: Matrix, distinct: Array) -> float:
    """Of the rows that could differ from a typical one in one variable, the share that occur."""
    sample = X[distinct[spaced(len(distinct), COMPARED_ROWS)]]
    # Most tables are settled by their first columns, at next to no cost.
    if any(_is_measurement(np.unique(c), len(c)) for c in dense(sample[:, :FEW_VALUES]).T):
        return 0.0
    sample = sp.csr_matrix(sample)
    rows, filled = sample.shape[0], (sample != 0).getnnz(axis=0)
    is_indicator = filled == (sample == 1).getnnz(axis=0)
    if np.count_nonzero(~is_indicator) > MOST_CODED_COLUMNS:
        return 0.0
    indicators = sample[:, is_indicator & (filled > 0) & (filled < rows)]
    probes = spaced(rows, PROBES)
    sizes = np.ravel(indicators.sum(axis=1))
    # Another category is one step, though it changes two indicators.
    steps = np.ceil(
        (sizes[probes, None] + sizes - 2 * dense(indicators[probes] @ indicators.T)) / 2
    )
    possible = indicators.shape[1]
    for column in dense(sample[:, ~is_indicator]).T:
        values = np.unique(column)
        if _is_measurement(values, rows):
            return 0.0
        steps += column[probes, None] != column
        possible += len(values) - 1
    if not possible or _is_lookup(indicators):
        return 1.0
    return float(np.count_nonzero(steps == 1) / len(probes) * len(distinct) / rows / possible)


def repeat_by_chance(X: Matrix, distinct: Array, counts: Array) -> bool:
    """Whether chance explains that the rows `distinct` of `X` were seen `counts` times."""
    crowding = _crowding(X, distinct)
    return crowding >= CROWDED or bool(crowding >= SPARSE and np.mean(counts == 1) >= SEEN_ONCE)


def _is_placeholder(column: Array, weights: Array) -> Array:
    """Whether each entry is a common value that measures nothing: 0, a limit or a filled gap."""
    values, places = np.unique(column, return_inverse=True)
    mass = np.bincount(places, weights)
    below = mass.cumsum() - mass
    above = mass.sum() - below - mass
    is_median = np.abs(above - below) <= MIDDLE * (above + below) + 2 * np.median(mass)
    is_mean = np.isclose(values, np.average(values, weights=mass))
    is_special = is_median | is_mean | (values == 0)
    is_special[[0, -1]] = True
    return (is_special & (mass >= COMMON * np.median(mass)))[places]


def blank_repeats(X: Matrix, distinct: Array, counts: Array, weights: Array) -> Array:
    """Which of the rows `distinct` are blank, and were seen `counts` times by chance."""
    is_common = counts >= COMMON * np.median(counts)
    if not is_common.any():
        return is_common
    rows = X[distinct]
    is_empty = np.ravel((rows != 0).sum(axis=1)) == 0
    fullest = np.argsort(-np.ravel((rows != 0).sum(axis=0)), kind="stable")[:MOST_CODED_COLUMNS]
    is_blank = np.ones(len(distinct), bool)
    for column in dense(rows[:, fullest]).T:
        if (is_blank & is_common).any() and len(np.unique(column)) > FEW_VALUES:
            is_blank &= _is_placeholder(column, weights)
    if not (is_blank & is_common).any():
        return is_empty
    is_chance = is_blank.sum() == 1 or repeat_by_chance(X, distinct[is_blank], counts[is_blank])
    return is_empty | (is_blank & is_chance)
