"""Training rows in canonical form: weight 0 dropped, duplicates merged, order fixed by content.

Everything downstream sees only this form. So the order of rows can't matter, and a weight of 3
equals three copies, for every solver, for calibration and for the search.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ..base import limits
from ..base.arrays import Array, Matrix, rows_at
from .folds import Design, Fold, forward_folds, stratified_folds
from .repeats import blank_repeats, repeat_by_chance
from .tasks import Task

FEWEST_SAMPLED = 10  # rows of each stratum in a sample, if it has them
GOLDEN_RATIO = 0.6180339887498949  # its multiples, modulo 1, are as evenly spread as can be


@lru_cache(maxsize=8)
def _direction(columns: int) -> Array:
    return np.random.default_rng(0).uniform(1, 2, columns)


def content_keys(X: Matrix) -> Array:
    """A number for each row; equal rows get equal ones, which a BLAS product doesn't promise."""
    direction = _direction(X.shape[1])
    return X @ direction if sp.issparse(X) else np.einsum("ij,j->i", X, direction)


def _canonical_order(X: Matrix, labels: list[Array]) -> tuple[Array, Array]:
    """The rows sorted by content, and whether each has the same features as the one before."""
    keys = content_keys(X)
    order = keys.argsort()
    ordered = keys[order]
    tied = (ordered[1:] == ordered[:-1]).nonzero()[0]
    same = np.zeros(len(keys), bool)
    if len(tied):
        places = np.bincount(np.concatenate([tied, tied + 1])).nonzero()[0]
        rows = np.sort(order[places])
        order[places] = rows[np.lexsort([column[rows] for column in (*labels[::-1], keys)])]
        differing = (X[order[tied]] != X[order[tied + 1]]).sum(axis=1)
        same[tied + 1] = np.asarray(differing).ravel() == 0
    return order, same


def _scattered(count: int) -> Array:
    """New places for sorted rows, so that any evenly spaced or leading part is a fair sample."""
    multiples = np.arange(count) * GOLDEN_RATIO
    return (multiples - np.floor(multiples)).argsort()


def _joined(first: Array, second: Array) -> Array:
    """Numbers that are equal for rows that are linked, through equal `first` or equal `second`."""
    size = first.max() + second.max() + 2
    links = sp.csr_matrix((np.ones(len(first)), (first, first.max() + 1 + second)), (size, size))
    return connected_components(links, directed=False)[1][first]


@dataclass(frozen=True, eq=False)
class _WholeTable:
    """What a set's parts must judge on all the rows. A plain fit never asks, and so never pays."""

    X: Matrix
    sites: Array
    repeats: Array
    weights: Array

    @cached_property
    def _has_repeats(self) -> bool:
        return bool(self.sites.max() < len(self.sites) or self.repeats.max() > 1)

    @cached_property
    def _distinct(self) -> Array:
        return np.sort(np.unique(self.sites, return_index=True)[1])

    def _summed(self, values: Array) -> Array:
        return np.bincount(self.sites, values)[self.sites[self._distinct]]

    @cached_property
    def is_tally(self) -> bool:
        return self._has_repeats and repeat_by_chance(
            self.X, self._distinct, self._summed(self.repeats)
        )

    @cached_property
    def observations_per_repeat(self) -> Array:
        """For each site; 0 where its repeats are copies."""
        rates = np.full(len(self.sites) + 1, float(self.is_tally))
        if self._has_repeats and not self.is_tally:
            counts = self._summed(self.repeats)
            is_blank = blank_repeats(self.X, self._distinct, counts, self._summed(self.weights))
            # Blank rows were copied or weighted as much as the others.
            rates[self.sites[self._distinct]] = is_blank / np.median(counts)
        return rates


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Distinct rows, each with the summed weight of the input rows that it stands for."""

    X: Matrix
    y: Array  # class numbers from 0, or targets
    weights: Array
    task: Task
    design: Design
    sites: Array  # equal for rows with equal features
    repeats: Array  # how often each was seen: its weight if weights are whole, else its input rows
    origin: Array  # each input row's place here, or −1
    shares: Array  # each input row's part of that place's weight
    whole: _WholeTable | None  # None where rows have no features to judge repeats by

    @classmethod
    def of(
        cls, X: Matrix, y: Array, weights: Array, task: Task, design: Design | None = None
    ) -> Self:
        """The canonical form of input rows. `design` speaks of the input rows too."""
        limits.require_at_most(len(y), limits.ROWS, "rows", "Use a sample.")
        design = design or Design()
        used = weights.nonzero()[0]
        labels = [label for label in (y, design.groups, design.times) if label is not None]
        if len(used) == len(y):
            order, same = _canonical_order(X, labels)
            if not same.any():
                return cls._of_distinct(X, y, weights, task, design, order)
        else:
            order, same = _canonical_order(X[used], [label[used] for label in labels])
            order = used[order]
        opens = ~same
        for label in labels:
            opens[1:] |= label[order[1:]] != label[order[:-1]]
        count = int(opens.sum())

        places = _scattered(count)
        kept, sites = np.empty((2, count), np.int64)
        kept[places] = order[opens]
        sites[places] = (~same).cumsum()[opens]
        origin = np.full(len(y), -1)
        origin[order] = places[opens.cumsum() - 1]
        merged = np.bincount(origin[used], weights[used])
        shares = np.zeros(len(y))
        shares[used] = weights[used] / merged[origin[used]]

        def merged_shares(chosen: Array) -> Array:
            return np.bincount(origin[used], (chosen * shares)[used]).round(12)

        given = design.given and [Fold(*map(merged_shares, fold)) for fold in design.given]
        design = replace(design.part(kept), given=given)
        are_counts = (weights == weights.round()).all()
        repeats = merged if are_counts else np.bincount(origin[used]).astype(float)
        X = rows_at(X, kept)
        whole = _WholeTable(X, sites, repeats, merged)
        return cls(X, y[kept], merged, task, design, sites, repeats, origin, shares, whole)

    @classmethod
    def _of_distinct(
        cls, X: Matrix, y: Array, weights: Array, task: Task, design: Design, order: Array
    ) -> Self:
        """The usual case, with no row to drop or merge."""
        sites, origin = np.empty((2, len(y)), np.int64)
        places = origin[order] = _scattered(len(y))
        sites[places] = np.arange(1, len(y) + 1)
        kept = order[sites - 1]
        X, weights, ones = rows_at(X, kept), weights[kept], np.ones(len(y))
        repeats = weights if (weights == np.rint(weights)).all() else ones
        whole = _WholeTable(X, sites, repeats, weights)
        return cls(
            X, y[kept], weights, task, design.part(kept), sites, repeats, origin, ones, whole
        )

    def __len__(self) -> int:
        return len(self.y)

    def part(self, rows: Array, X: Matrix | None = None) -> Self:
        """Those rows, as if they were the input. `X` stands in for their features."""
        return replace(
            self,
            X=self.X[rows] if X is None else X,
            y=self.y[rows],
            weights=self.weights[rows],
            design=self.design.part(rows),
            sites=self.sites[rows],
            repeats=self.repeats[rows],
            origin=np.arange(len(rows)),
            shares=np.ones(len(rows)),
        )

    def share(self, shares: Array, X: Matrix | None = None) -> tuple[Array, Self]:
        """The rows in which one side of a fold has a share, and those rows with that share."""
        rows = shares.nonzero()[0]
        part = self.part(rows, None if X is None else X[rows])
        repeats = np.maximum((part.repeats * shares[rows]).round(), 1)
        return rows, replace(part, weights=part.weights * shares[rows], repeats=repeats)

    def to_input(self, values: Array) -> Array:
        """Share out a value for each row here among the input rows that it stands for."""
        return values.take(self.origin, -1) * self.shares

    @cached_property
    def strata(self) -> Array:
        """The classes or, for a numeric target, its bands."""
        return self.task.strata(self.y)

    @property
    def is_tally(self) -> bool:
        """Whether repeats are separate observations, and not copies; see the module `repeats`."""
        return self.whole is not None and self.whole.is_tally

    @cached_property
    def _observations_per_repeat(self) -> Array:
        if self.whole is None:
            return np.zeros(len(self))
        return self.whole.observations_per_repeat[self.sites]

    @property
    def is_counted(self) -> Array:
        """Whether each row's repeats are observations: all rows' in a tally, else blank ones'."""
        return self._observations_per_repeat > 0

    @cached_property
    def observations(self) -> Array:
        """How many independent observations each row stands for."""
        return np.maximum((self.repeats * self._observations_per_repeat).round(), 1)

    @cached_property
    def evidence(self) -> Array:
        """The weights, scaled to sum to the effective number of observations (Kish's).

        It says how much the rows can prove, which the weights' own scale doesn't.
        """
        relative = self.weights / self.weights.max()
        return relative * (relative.sum() / (relative**2 / self.observations).sum())

    @cached_property
    def units(self) -> Array:
        """Equal for rows that are not independent: those of one group, and copies.

        Folds hold a unit out whole, and a bootstrap draws it whole.
        """
        groups = self.design.groups
        if self.is_tally:
            return np.arange(len(self)) if groups is None else groups
        copies = np.where(self.is_counted, self.sites.max() + self.is_counted.cumsum(), self.sites)
        if groups is None:
            return copies
        joined = _joined(groups, copies)
        # A few equal rows must not chain most groups into one.
        return joined if len(np.unique(joined)) > len(np.unique(groups)) / 2 else groups

    def sample(self, most: int) -> Array:
        """About `most` rows, with each stratum in proportion."""
        if len(self) <= most:
            return np.arange(len(self))
        members = (np.flatnonzero(self.strata == s) for s in range(self.strata.max() + 1))
        taken = [own[: max(len(own) * most // len(self), FEWEST_SAMPLED)] for own in members]
        return np.sort(np.concatenate(taken))

    def thinning(self, most: int, available: Array | None = None) -> Array:
        """Factors for the weights that leave about `most` of the `available` rows.

        Small strata stay whole. The rest are cut to one size, and weighted up to their share.
        """
        is_available = np.ones(len(self), bool) if available is None else available > 0
        strata = range(self.strata.max() + 1)
        members = [np.flatnonzero((self.strata == s) & is_available) for s in strata]
        factors, room = np.zeros(len(self)), most
        for place, own in enumerate(sorted(members, key=len)):
            kept = own[: max(room // (len(members) - place), 1)]
            factors[kept] = len(own) / max(len(kept), 1)
            room -= len(kept)
        return factors

    def folds(self, count: int, seed: int) -> list[Fold]:
        """At most `count` folds that respect the design, or the given ones. None is empty.

        With too few rows or groups to hold any out, there are none.
        """
        groups, times = self.design.groups, self.design.times
        if self.design.given is not None:
            folds = self.design.given
        elif times is not None and np.ptp(times) > 0:
            folds = forward_folds(times, groups, seed)[:count]
        else:
            observations = self.observations if groups is None else np.ones(len(self))
            folds = stratified_folds(self.units, self.strata, observations, count, seed)
        return [fold for fold in folds if fold.held.any() and fold.trained.any()]
