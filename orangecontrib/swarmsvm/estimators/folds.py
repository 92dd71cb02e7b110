"""Folds: which rows a model learns from, and which it is then judged on.

A fold holds shares, not row numbers, since one distinct row can stand for many observations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.arrays import Array

# The shares of dated rows that folds learn from. Each is judged up to the next, which is far enough
# ahead to show whether a trend is carried on.
EARLIER_SHARES = 0.4, 0.6, 0.8
GROUP_TURNS = 3  # with both dates and groups, a fold is judged on one in this many groups


class Fold(NamedTuple):
    """For each row, the share of its weight that is trained on, and the share that is held out."""

    trained: Array
    held: Array

    def part(self, rows: Array) -> "Fold":
        """The same fold, on those rows alone."""
        return Fold(self.trained[rows], self.held[rows])


@dataclass(frozen=True, eq=False)
class Design:
    """How the rows were collected, which decides what a fair test is. Any part may be absent."""

    groups: Array | None = None  # equal numbers for rows that are held out together
    times: Array | None = None  # a model is judged on rows later than all it learnt from
    given: list[Fold] | None = None  # the caller's own folds, which override the rest

    @classmethod
    def of(cls, rows: int, groups: object = None, times: object = None) -> "Design":
        """From a caller's labels for the groups, and dates or numbers for the times."""
        return cls(_ranks("groups", groups, rows), _ranks("times", times, rows))

    def part(self, rows: Array) -> "Design":
        """The design of those rows alone."""
        return Design(
            None if self.groups is None else self.groups[rows],
            None if self.times is None else self.times[rows],
            None if self.given is None else [fold.part(rows) for fold in self.given],
        )


def _ranks(name: str, values: object, rows: int) -> Array | None:
    if values is None:
        return None
    if np.shape(values) != (rows,):  # type: ignore[call-overload]
        raise ValueError(f"'{name}' needs one value for each of the {rows:,} rows.")
    ranks, distinct = pd.factorize(pd.Series(values), sort=True)
    if (ranks < 0).any():
        raise ValueError(f"'{name}' has a missing value.")
    if len(distinct) < 2:
        raise ValueError(f"'{name}' has only one value, so no rows can be held out by it.")
    return ranks


def _turns(units: Array, strata: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's fold. A unit's rows stay together, and each stratum's units are dealt in turn."""
    _, leader, unit = np.unique(units, return_index=True, return_inverse=True)
    # Units and strata go in order of appearance, which doesn't depend on their names.
    _, first, stratum = np.unique(strata, return_index=True, return_inverse=True)
    if len(leader) < len(units):  # a unit counts towards the rarest stratum in it
        by_rarity = np.lexsort((first[stratum], np.bincount(stratum)[stratum]))
        leader = by_rarity[np.unique(unit[by_rarity], return_index=True)[1]]
    order = np.lexsort((rng.random(len(units))[leader], first[stratum[leader]]))
    turn = np.empty(len(leader), np.int64)
    turn[order] = np.arange(len(leader)) % count
    return turn[unit]


def stratified_folds(
    units: Array, strata: Array, observations: Array, count: int, seed: int
) -> list[Fold]:
    """A row that stands for several `observations` has them spread over the folds."""
    turn = _turns(units, strata, count, np.random.default_rng(seed))
    each, spare = np.divmod(observations, count)
    shares = ((each + ((k - turn) % count < spare)) / observations for k in range(count))
    return [Fold(1 - held, held) for held in shares]


def forward_folds(
    times: Array, groups: Array | None, seed: int, shares: Sequence[float] = EARLIER_SHARES
) -> list[Fold]:
    """Each fold learns from the rows before a moment, and is judged on the next ones.

    The latest fold comes first, as it is most like the model's use. Rows of one time stay together.
    """
    second_moment = times[times > times.min()].min()
    starts = np.quantile(times, shares, method="higher")
    starts = np.unique(np.maximum(starts, second_moment))
    folds = [
        Fold(1.0 * (times < start), 1.0 * ((start <= times) & (times < end)))
        for start, end in zip(starts, [*starts[1:], np.inf], strict=True)
    ]
    if groups is not None:
        turn = _turns(groups, np.zeros(len(times)), GROUP_TURNS, np.random.default_rng(seed))
        is_new = [turn == k % GROUP_TURNS for k in range(len(folds))]
        folds = [
            Fold(fold.trained * ~new, fold.held * new)
            for fold, new in zip(folds, is_new, strict=True)
        ]
    return folds[::-1]
