"""Training rows in canonical form: weight 0 dropped, duplicates merged, order fixed by content.

Everything downstream sees only this form. So the order of rows can't matter, and a weight of 3
equals three copies, for every solver, for calibration and for the search.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import scipy.sparse as sp

from ..base import limits
from ..base.arrays import Array, Matrix, rows_at


@lru_cache(maxsize=8)
def _direction(columns: int) -> Array:
    return np.random.default_rng(0).uniform(1, 2, columns)


def content_keys(X: Matrix) -> Array:
    """A number for each row; equal rows get equal ones, which a BLAS product doesn't promise."""
    direction = _direction(X.shape[1])
    return X @ direction if sp.issparse(X) else np.einsum("ij,j->i", X, direction)


def _canonical_order(X: Matrix, y: Array) -> tuple[Array, Array]:
    """The rows sorted by content, and whether each has the same features as the one before."""
    keys = content_keys(X)
    order = keys.argsort()
    tied = (keys[order[1:]] == keys[order[:-1]]).nonzero()[0]
    same = np.zeros(len(keys), bool)
    if len(tied):
        order = np.lexsort((y, keys))
        differing = (X[order[tied]] != X[order[tied + 1]]).sum(axis=1)
        same[tied + 1] = np.asarray(differing).ravel() == 0
    return order, same


@dataclass(frozen=True, eq=False)
class TrainingSet:
    X: Matrix
    y: Array  # class numbers from 0, or targets
    weights: Array
    sites: Array  # equal for rows with equal features
    classes: int  # 0 for regression
    origin: Array  # each input row's place here, or −1
    shares: Array  # each input row's part of that place's weight

    @classmethod
    def of(cls, X: Matrix, y: Array, weights: Array, classes: int) -> "TrainingSet":
        limits.require_at_most(len(y), limits.ROWS, "rows", "Use a sample.")
        used = weights.nonzero()[0]
        order, same = _canonical_order(X if len(used) == len(y) else X[used], y[used])
        order = used[order]
        opens = ~same
        opens[1:] |= y[order[1:]] != y[order[:-1]]
        count = int(opens.sum())
        # Scatter the sorted rows, so that any evenly spaced or leading part is a fair sample.
        places = (np.arange(count) * 0.6180339887498949 % 1).argsort()
        kept, sites = np.empty((2, count), np.int64)
        kept[places], sites[places] = order[opens], (~same).cumsum()[opens]
        origin, shares = np.full(len(y), -1), np.zeros(len(y))
        origin[order] = places[opens.cumsum() - 1]
        merged = np.bincount(origin[used], weights[used])
        shares[used] = weights[used] / merged[origin[used]]
        return cls(rows_at(X, kept), y[kept], merged, sites, classes, origin, shares)

    def __len__(self) -> int:
        return len(self.y)

    def part(self, rows: Array, X: Matrix | None = None) -> "TrainingSet":
        """Those rows, as if they were the input."""
        X = self.X[rows] if X is None else X
        origin, shares = np.arange(len(rows)), np.ones(len(rows))
        return TrainingSet(
            X, self.y[rows], self.weights[rows], self.sites[rows], self.classes, origin, shares
        )

    def with_rows(self, X: Matrix) -> "TrainingSet":
        return replace(self, X=X)

    def to_input(self, values: Array) -> Array:
        """Share out a value for each row here among the input rows that it stands for."""
        return values[..., self.origin] * self.shares

    @cached_property
    def groups(self) -> Array:
        """The classes or, for regression, up to eight bands of the target."""
        if self.classes:
            return self.y
        edges = np.quantile(self.y, np.arange(1, 8) / 8)
        return np.unique(np.searchsorted(edges, self.y), return_inverse=True)[1]

    def sample(self, most: int) -> Array:
        """About `most` rows: each class in proportion, but with at least ten if it has them."""
        if len(self) <= most:
            return np.arange(len(self))
        members = (np.flatnonzero(self.groups == g) for g in range(self.groups.max() + 1))
        return np.sort(np.concatenate([m[: max(len(m) * most // len(self), 10)] for m in members]))

    def _is_tally(self) -> bool:
        """Whether equal rows are separate observations, as in a table of a few categories."""
        _, site, sharing = np.unique(self.sites, return_inverse=True, return_counts=True)
        repeats = self.weights.sum() / len(self)
        disputed = self.weights[sharing[site] > 1].sum() / self.weights.sum()
        return repeats > 1.5 and (disputed > 0.2 or (len(self) <= 40 and repeats >= 4))

    def folds(self, count: int, seed: int) -> Array:
        """For each of `count` stratified folds, the share of each row that it holds out.

        Equal rows stay together, so a copy can't give a held-out row away. A tally is the
        exception: holding out whole rows there would remove whole cells of the table.
        """
        rng, size = np.random.default_rng(seed), len(self)
        # Classes take turns in order of appearance, which doesn't depend on their names.
        first = np.unique(self.groups, return_index=True, return_inverse=True)
        order = np.lexsort((rng.random(size), first[1][first[2]]))
        fold = np.empty(size, np.int64)
        fold[order] = np.arange(size) % count
        turn = np.arange(count)[:, None]
        if self._is_tally():
            copies = np.maximum(np.round(self.weights), 1)
            return (copies // count + ((turn - fold) % count < copies % count)) / copies
        _, leader, site = np.unique(self.sites, return_index=True, return_inverse=True)
        return (turn == fold[leader][site]).astype(float)
