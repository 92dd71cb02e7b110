"""A table's own columns, and what each looks like by its name and its values."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .. import encoding
from ..base.arrays import Array, Matrix, dense

EXAMINED_AT_EACH_END = 60  # of a wide table's numeric columns; IDs and dates are at an end
MEASUREMENT_VALUES = 20  # with no more different values, a number is a code or a grade
# A column of whole numbers has no repeats on purpose, if chance would have made this many.
EXPECTED_REPEATS = 7
TIMESTAMPS = 5e8, 4e9  # seconds since 1970 that are between 1985 and 2096

# A name is only a hint of what to test. It decides nothing without the rows' evidence.
_SUFFIX = r"(id|no|nr|num|number|code|key|name)"
_INDIVIDUAL = re.compile(
    r"(id|(patient|subject|participant|person|customer|client|user|member|student|employee|"
    r"account|household|family|animal|speaker|author|player|driver|device|machine|sensor|"
    rf"specimen|session|batch|group)( ?{_SUFFIX})?)"
)
_IDENTIFIER = re.compile(r"(.* )?(id|no|nr|key|index)|unnamed 0")
_MOMENT = re.compile(r"t|(.* )?(date|time|timestamp|day|week|month|year|period)( no| number)?")
_BIRTH = re.compile(r".*\b(birth|birthday|birthdate|born|dob)\b.*")


class Kind(Enum):
    """What a column's values stand for."""

    NUMBER = auto()
    DATE = auto()
    CATEGORY = auto()


@dataclass(frozen=True, eq=False)
class Column:
    """A feature, or a column that only describes the rows, such as a name."""

    name: str
    values: Array  # a category's are numbers for its names; gaps are NaN
    kind: Kind
    encoded: Array = field(default_factory=lambda: np.zeros(0, int))  # none unless it is a feature

    @classmethod
    def of_labels(cls, name: str, labels: object) -> "Column":
        """A category from any values. They are numbered in sorted order, as row order is moot."""
        codes, _ = pd.factorize(pd.Series(labels).replace("", None), sort=True)
        return cls(name, np.where(codes < 0, np.nan, codes), Kind.CATEGORY)

    def part(self, rows: Array) -> "Column":
        """The same column, on those rows alone."""
        return replace(self, values=self.values[rows])

    @property
    def is_feature(self) -> bool:
        """Whether the model reads it."""
        return len(self.encoded) > 0

    @cached_property
    def _words(self) -> str:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)
        return " ".join(re.findall(r"[^\W_]+", spaced.lower()))

    @cached_property
    def known(self) -> Array:
        """The values without the gaps."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def distinct(self) -> Array:
        """The different values, sorted."""
        return np.unique(self.known)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers only."""
        return self.kind is Kind.NUMBER and bool((self.distinct % 1 == 0).all())

    @property
    def is_measurement(self) -> bool:
        """Whether it is a number with many values."""
        return self.kind is Kind.NUMBER and len(self.distinct) > MEASUREMENT_VALUES

    @property
    def names_individuals(self) -> bool:
        """Whether it is called something like "Patient" or "customer_id"."""
        return _INDIVIDUAL.fullmatch(self._words) is not None

    @property
    def is_numbering(self) -> bool:
        """Whether its numbers are only labels, given that they mark groups of rows."""
        is_dense = self.is_whole and len(self.distinct) > np.ptp(self.distinct) / 2
        is_named = self.names_individuals or _IDENTIFIER.fullmatch(self._words) is not None
        return self.kind is Kind.NUMBER and (is_dense or is_named)

    @property
    def is_running_number(self) -> bool:
        """Whether it gives each row a whole number of its own, as a counter does."""
        count = len(self.distinct)
        if not self.is_whole or count <= MEASUREMENT_VALUES or count < 0.98 * len(self.values):
            return False
        by_chance = count**2 / (2 * np.ptp(self.distinct))
        return bool(by_chance >= EXPECTED_REPEATS + 3 * (len(self.known) - count)) or (
            self.is_numbering
        )

    @property
    def is_moment(self) -> bool:
        """Whether it may say when each row was recorded."""
        if len(self.distinct) < 3 or _BIRTH.fullmatch(self._words):
            return False
        if self.kind is not Kind.NUMBER or not _MOMENT.fullmatch(self._words):
            return self.kind is Kind.DATE
        is_stamp = TIMESTAMPS[0] < self.distinct[0] and self.distinct[-1] < TIMESTAMPS[1]
        return self.is_running_number or bool(is_stamp)

    def as_groups(self) -> Array:
        """Numbers from 0 that are equal where the values are. A row with a gap is on its own."""
        codes = np.searchsorted(self.distinct, self.values)
        gaps = np.isnan(self.values)
        codes[gaps] = len(self.distinct) + np.arange(gaps.sum())
        return codes

    def filled(self) -> Array:
        """The values, with the median in the gaps."""
        return np.where(np.isnan(self.values), np.median(self.known), self.values)

    def as_times(self) -> Array:
        """A row without a date counts as the earliest, so that it is only ever learnt from."""
        return np.where(np.isnan(self.values), self.distinct[0], self.values)


def feature_column(X: Matrix, source: encoding.Encoding, place: int) -> Column:
    """One of the table's columns, read back from the encoded rows."""
    name, encoded = source.schema.names[place], np.flatnonzero(source.owners == place)
    if place in source.schema.values:
        names = source.schema.values[place]
        indicators = X[:, encoded[: len(names)]]
        # Counted from 1 in the names' order, so that a row with no indicator set reads as a gap.
        codes = indicators @ (1.0 + np.argsort(np.argsort(np.array(names, object))))
        return Column(name, np.where(codes > 0, codes, np.nan), Kind.CATEGORY, encoded)
    *flag, values = dense(X[:, encoded]).T
    if flag:
        values = np.where(flag[0] > 0, np.nan, values)
    return Column(name, values, Kind.DATE if place in source.schema.dates else Kind.NUMBER, encoded)


def examined_features(X: Matrix, source: encoding.Encoding) -> list[Column]:
    """The features that could be IDs, dates or measurements. Counts of words are none of these."""
    is_number = source.kinds == encoding.Kind.NUMBER
    if sp.issparse(X):
        is_number &= np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0] / 2
    numbers = source.owners[is_number]
    ends = {*numbers[:EXAMINED_AT_EACH_END], *numbers[-EXAMINED_AT_EACH_END:]}
    places = sorted(ends | {*source.schema.values, *source.schema.dates})
    return [feature_column(X, source, place) for place in places]
