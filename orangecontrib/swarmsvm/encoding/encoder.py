"""The encoding: an indicator for each category, a flag for a number's gaps, and the numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..base.arrays import (
    Array,
    Matrix,
    by_entry,
    column_mean,
    column_share,
    dense,
    entries,
    with_entries,
)
from ..base.storage import stored
from ..base.tails import quantiles
from .frames import read_frame
from .schema import Schema

WIDEST_DENSE = 200  # indicator columns, past which the result is sparse
LOPSIDED = 0.75  # with this share of the rows on one side of it, a mean is no typical value
COMMON = 0.1  # the least share of the rows with which a category's value can stand in for a gap
NO_VALUE = -1  # in place of a category's value: none of its indicators is set


class Kind(IntEnum):
    """What an encoded column is."""

    NUMBER = 0
    INDICATOR = 1  # of one value of a category, or of its gaps
    GAP_FLAG = 2  # 1 where a number was missing


def _as_numbers(X: Matrix) -> Matrix:
    if not sp.issparse(X):
        return np.asarray(X, float)
    X = sp.csr_matrix(X, dtype=float, copy=True)
    X.sum_duplicates()
    return X


def _checked(X: Matrix, schema: Schema) -> Matrix:
    X = _as_numbers(X)
    if X.shape[1] != len(schema.names):
        raise ValueError(f"The model needs {len(schema.names)} columns, not {X.shape[1]}.")
    if (infinite := np.isinf(entries(X))).any():
        column = X.indices[infinite][0] if sp.issparse(X) else infinite.any(axis=0).argmax()
        raise ValueError(
            f"The feature '{schema.names[column]}' has an infinite value. Remove or replace it."
        )
    return X


def missing_values(X: Matrix) -> int:
    """The number of gaps in a matrix."""
    return int(np.isnan(entries(_as_numbers(X))).sum())


def _typical_numbers(X: Matrix, weights: Array, gaps: Array, known: Array) -> Array:
    """Each column's mean, or its median where a long tail pulls the mean away from the rows.

    `known` is the share of the rows that have a value; the result is NaN where none has.
    """
    filled = with_entries(X, np.where(gaps, 0.0, entries(X))) if gaps.any() else X
    known = np.where(known > 1e-9, known, np.nan)
    typical = column_share(filled, weights) / known
    is_zero = known - column_share(filled != 0, weights) > known / 2 + 1e-9
    above = column_mean(np.greater, X, typical, weights)
    is_lopsided = np.abs(above / known - 0.5) > LOPSIDED - 0.5 + 1e-9
    typical[is_lopsided & is_zero] = 0.0
    others = np.flatnonzero(is_lopsided & ~is_zero)
    columns = dense(X[:, others])
    typical[others] = quantiles(columns, weights[:, None] * ~np.isnan(columns), 0.5)
    return typical


def _seen_values(codes: Array, values: tuple[str, ...], weights: Array) -> dict[str, float]:
    """The values that the rows have, with their shares, the commonest first.

    The order in which the table declares them then can't change a model.
    """
    seen = ~np.isnan(codes)
    shares = np.bincount(codes[seen].astype(int), weights[seen], len(values)) / weights.sum()
    order = sorted(np.flatnonzero(shares), key=lambda code: (-shares[code].round(12), values[code]))
    return {values[code]: shares[code] for code in order}


@stored("encoding")
@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns a table into finite numbers: indicators first, then gap flags, then numbers.

    A category's values are matched by name, and one that no training row had is a gap. Where
    training rows had gaps, a gap is a value of its own in a category, and is flagged in a number.
    Elsewhere it gets the column's typical value.
    """

    schema: Schema  # with the values that have indicators
    fills: Array  # each column's typical number, or value's place; NaN if it had none to learn
    has_gaps: Array  # for each column, whether its gaps have a column of their own

    @classmethod
    def fit(cls, X: Matrix, schema: Schema, weights: Array | None = None) -> Self:
        """Learn from training rows. Those of weight 0 don't count."""
        X = _checked(X, schema)
        weights = np.ones(X.shape[0]) if weights is None else weights
        gaps = np.isnan(entries(X))
        missing = np.zeros(X.shape[1])
        if gaps.any():
            missing = column_share(with_entries(X, gaps), weights)
        fills = _typical_numbers(X, weights, gaps, 1 - missing)
        has_gaps = (missing > 0) & ~np.isnan(fills)
        values, places = {}, sorted(schema.values)
        for place, codes in zip(places, dense(X[:, places]).T, strict=True):
            shares = _seen_values(codes, schema.values[place], weights)
            values[place] = tuple(shares)
            has_gaps[place] = missing[place] > 0
            fills[place] = 0 if max(shares.values(), default=0) >= COMMON else NO_VALUE
        return cls(replace(schema, values=values), fills, has_gaps)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, weights: Array | None = None) -> Self:
        """`fit`, for a DataFrame."""
        return cls.fit(*read_frame(frame), weights)

    @property
    def _categorical(self) -> list[int]:
        """The categorical columns' places, in order."""
        return sorted(self.schema.values)

    @cached_property
    def _is_category(self) -> Array:
        return np.isin(np.arange(len(self.fills)), self._categorical)

    @cached_property
    def _sizes(self) -> Array:
        """Each categorical column's number of indicators."""
        places = self._categorical
        return np.array([len(self.schema.values[p]) + self.has_gaps[p] for p in places], int)

    @cached_property
    def _owners_by_kind(self) -> dict[Kind, Array]:
        return {
            Kind.INDICATOR: np.repeat(np.flatnonzero(self._is_category), self._sizes),
            Kind.GAP_FLAG: np.flatnonzero(self.has_gaps & ~self._is_category),
            Kind.NUMBER: np.flatnonzero(~self._is_category),
        }

    @cached_property
    def owners(self) -> Array:
        """For each encoded column, the place of its source in `schema.names`."""
        return np.concatenate(list(self._owners_by_kind.values()))

    @cached_property
    def kinds(self) -> Array:
        """For each encoded column, its `Kind`."""
        parts = self._owners_by_kind
        return np.repeat(list(parts), [len(owners) for owners in parts.values()])

    @property
    def sources(self) -> list[str]:
        """For each encoded column, its source's name."""
        return [self.schema.names[owner] for owner in self.owners]

    @property
    def labels(self) -> list[str]:
        """A name for each encoded column, such as "colour=red", "age is missing" or "age"."""
        names, labels = self.schema.names, []
        for place in self._categorical:
            labels += [f"{names[place]}={value}" for value in self.schema.values[place]]
            if self.has_gaps[place]:
                labels.append(f"{names[place]} is missing")
        labels += [f"{names[place]} is missing" for place in self._owners_by_kind[Kind.GAP_FLAG]]
        return labels + [names[place] for place in self._owners_by_kind[Kind.NUMBER]]

    def columns_of(self, sources: Iterable[str | int]) -> Array:
        """The encoded columns of some of the table's, which are given by name or by place."""
        places = {name: place for place, name in enumerate(self.schema.names)}
        chosen = [places.get(source, source) for source in sources]  # type: ignore[arg-type]
        if lacking := [source for source in chosen if source not in range(len(places))]:
            raise ValueError(f"The kernel reads the column '{lacking[0]}', which the data lacks.")
        return np.flatnonzero(np.isin(self.owners, chosen))

    def transform(self, X: Matrix, schema: Schema, mark_gaps: bool = True) -> Matrix:
        """Encode rows that have the training columns, and categories as `schema` numbers them.

        Without `mark_gaps`, a gap stands for the typical value and for nothing else.
        """
        X = _checked(X, schema)
        gaps = np.isnan(entries(X))
        fills = by_entry(X, self.fills)
        numbers = X
        if (unusable := gaps | np.isnan(fills)).any():
            numbers = with_entries(X, np.where(unusable, np.nan_to_num(fills), entries(X)))
        if (self.kinds == Kind.NUMBER).all():
            return numbers
        parts = [
            self._indicators(X, schema, mark_gaps),
            with_entries(X, gaps & mark_gaps)[:, self._owners_by_kind[Kind.GAP_FLAG]],
            numbers[:, ~self._is_category],
        ]
        if sp.issparse(X) or self._sizes.sum() > WIDEST_DENSE:
            encoded = sp.hstack([sp.csr_matrix(part, dtype=float) for part in parts], format="csr")
            encoded.eliminate_zeros()
            return encoded
        return np.hstack([dense(part) for part in parts])

    def transform_frame(self, frame: pd.DataFrame) -> Matrix:
        """Encode a DataFrame. Its columns are taken by name, and others are ignored."""
        return self.transform(*read_frame(frame, like=self.schema))

    def _indicators(self, X: Matrix, schema: Schema, mark_gaps: bool) -> sp.csr_matrix:
        places = self._categorical
        found = np.empty((X.shape[0], len(places)), np.int64)
        for i, (place, codes) in enumerate(zip(places, dense(X[:, places]).T, strict=True)):
            found[:, i] = self._matched(place, codes, schema.values[place], mark_gaps)
        is_set = found != NO_VALUE
        columns = (found + self._sizes.cumsum() - self._sizes)[is_set]
        starts = np.append(0, is_set.sum(axis=1).cumsum())
        shape = X.shape[0], self._sizes.sum()
        return sp.csr_matrix((np.ones(len(columns)), columns, starts), shape)

    def _matched(self, place: int, codes: Array, values: tuple[str, ...], mark_gaps: bool) -> Array:
        """For each row, which of one category's indicators is set."""
        own = {value: code for code, value in enumerate(self.schema.values[place])}
        if np.isnan(self.fills[place]):
            return np.zeros(len(codes), int)
        gap = len(own) if self.has_gaps[place] and mark_gaps else int(self.fills[place])
        lookup = np.array([*(own.get(value, gap) for value in values), gap])
        is_value = (codes >= 0) & (codes < len(values))
        return lookup[np.where(is_value, codes, len(values)).astype(int)]
