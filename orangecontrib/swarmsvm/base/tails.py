"""Wild values and long tails: the few rows that would otherwise set a column's scale."""

from typing import NamedTuple

import numpy as np

WILD_GAP = 5.0  # a wild value is this many times as far from the median as any ordinary one
WILD_SHARE = 0.125  # of the rows that differ from the median; more are a group of their own


def quantiles(columns: np.ndarray, weights: np.ndarray, share: float) -> np.ndarray:
    """Each column's least value with this share of the weight at or below it.

    `weights` are one for each row, or one for each entry.
    """
    order = np.argsort(columns, axis=0)
    by_entry = np.broadcast_to(weights if weights.ndim == 2 else weights[:, None], columns.shape)
    mass = np.take_along_axis(by_entry, order, 0).cumsum(axis=0)
    ranks = (mass >= (share - 1e-10) * mass[-1]).argmax(axis=0)
    places = np.arange(columns.shape[1])
    return columns[order[ranks, places], places]


def weighted_quantiles(values: np.ndarray, weights: np.ndarray, shares: list[float]) -> np.ndarray:
    """`quantiles`, for one column and many shares."""
    order = np.argsort(values)
    mass = np.cumsum(weights[order])
    return values[order[np.searchsorted(mass, (np.array(shares) - 1e-10) * mass[-1])]]


class Bulk(NamedTuple):
    """For each column, where its ordinary values are."""

    median: np.ndarray
    reach: np.ndarray  # the farthest ordinary value's distance from it; inf if no value is wild

    @classmethod
    def of(cls, columns: np.ndarray, weights: np.ndarray) -> "Bulk":
        """Finds wild values by the empty stretch before them, which an honest long tail lacks."""
        if not weights.all():
            columns, weights = columns[weights > 0], weights[weights > 0]
        median = quantiles(columns, weights, 0.5)
        distances = np.abs(columns - median)
        order = np.argsort(distances, axis=0)
        distances = np.take_along_axis(distances, order, 0)
        mass = (weights[order] * (distances > 0)).cumsum(axis=0)
        is_gap = distances[1:] > WILD_GAP * distances[:-1]
        is_gap &= mass[:-1] >= (1 - WILD_SHARE - 1e-10) * mass[-1]
        return cls(median, np.where(is_gap, distances[:-1], np.inf).min(axis=0, initial=np.inf))

    def holds(self, columns: np.ndarray) -> np.ndarray:
        """Which entries are ordinary."""
        return np.abs(columns - self.median) <= self.reach


def wild_targets(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Which rows have a target that is far beyond all others, such as a code of 9999."""
    column = y[:, None]
    return ~Bulk.of(column, weights).holds(column)[:, 0] & (weights > 0)
