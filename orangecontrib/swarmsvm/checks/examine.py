"""From a table to the way in which it should be validated, with the reasons in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..base.arrays import Array, Matrix
from ..base.threads import serial_blas
from ..base.wording import counted
from ..encoding import Encoding
from ..estimators.folds import Design
from ..estimators.training_set import TrainingSet
from .columns import Column, Kind, examined_features, feature_column
from .groups import find_groups
from .rows import Rows
from .times import drifts, helps_later, is_sorted_by_target

AUTO = "auto"
MOST_DATES = 3  # that are tested
MANY_COPIES = 0.05  # the share of repeated rows that is worth a note

Choice = str | Column | None  # AUTO, a column or its name, or None for "there is none"


@dataclass(frozen=True, eq=False)
class Findings:
    """How to validate a table, which features to leave out, and why."""

    design: Design = field(default_factory=Design)  # on the input rows
    left_out: tuple[Column, ...] = ()
    notes: tuple[str, ...] = ()
    group_column: str | None = None
    time_column: str | None = None
    has_copies: bool = False  # many exact ones, which a `TrainingSet` merges by itself

    @property
    def ignored(self) -> Array:
        """The encoded columns of the features that are left out."""
        return np.concatenate([np.zeros(0, int), *(column.encoded for column in self.left_out)])

    @property
    def is_cautious(self) -> bool:
        """Whether rows are held out in any other way than at random."""
        return self.design.groups is not None or self.design.times is not None

    @property
    def new_rows(self) -> str:
        """What the score is for, to follow "on"."""
        is_dated, is_grouped = self.design.times is not None, self.design.groups is not None
        if not is_grouped:
            return "later rows" if is_dated else "new data"
        kind = f"a new “{self.group_column}”" if self.group_column else "new cases"
        return f"{'later rows' if is_dated else 'rows'} of {kind}"

    @property
    def familiar_rows(self) -> str:
        """What holding rows out at random would be a score for."""
        if self.design.groups is None:
            return "rows from the same period"
        if self.group_column:
            return f"more rows of a known “{self.group_column}”"
        return "more rows of known cases"

    def _with(self, note: str, *left_out: Column, **design: Array) -> "Findings":
        return replace(
            self,
            design=replace(self.design, **design) if design else self.design,  # type: ignore[arg-type]
            left_out=(*self.left_out, *left_out),
            notes=(*self.notes, note),
        )


def _distinct_rows(data: TrainingSet, extras: Sequence[Column]) -> Array:
    """One input row for each of `data`'s, in its order. Repeats stay if only extras part them."""
    used = np.flatnonzero(data.origin >= 0)
    order = used[np.lexsort([column.values[used] for column in extras] + [data.origin[used]])]
    if data.is_tally and extras:
        return order[np.random.default_rng(0).permutation(len(order))]
    return order[np.diff(data.origin[order], prepend=-1) > 0]


def _chosen(choice: Choice, X: Matrix, encoding: Encoding, extras: Sequence[Column]) -> Column:
    if isinstance(choice, Column):
        return choice
    if choice in encoding.schema.names:
        return feature_column(X, encoding, encoding.schema.names.index(choice))
    for column in extras:
        if column.name == choice:
            return column
    raise ValueError(f"The data has no feature or meta named '{choice}'.")


def _with_running_numbers(
    findings: Findings, columns: list[Column], rows: Rows, may_date: bool
) -> Findings:
    for column in columns:
        if not column.is_feature or column.name == findings.time_column:
            continue
        own = column.part(rows.places)
        # A lone feature is the table's x, as in a plot of a function.
        unread = sum(len(other.encoded) for other in (column, *findings.left_out))
        if unread == rows.X.shape[1] or not own.is_running_number:
            continue
        name = f"“{column.name}”"
        if helps_later(own, rows.without(*findings.left_out)):
            note = f"{name} is a running number, but it helps on later rows, so it was kept."
            if may_date and findings.time_column is None:
                note += " The score is for rows with higher numbers than the model had seen."
                findings = findings._with(note, times=column.as_times())
                findings = replace(findings, time_column=column.name)
            else:
                findings = findings._with(note)
        elif is_sorted_by_target(own, rows):
            why = "The rows were sorted by the target first, so it would give the answer away."
            findings = findings._with(
                f"{name} is a running number, and was left out. {why}", column
            )
        else:
            note = (
                f"{name} is a running number that doesn't help on later rows, so it was left out."
            )
            findings = findings._with(note, column)
    return findings


def _with_time(findings: Findings, column: Column, why: str) -> Findings:
    if column.kind is Kind.CATEGORY or len(column.distinct) < 2:
        raise ValueError(
            f"'{column.name}' can't order the rows in time: it needs dates or numbers that differ."
        )
    note = f"{why}, so each test learnt from earlier rows and predicted later ones."
    return replace(findings._with(note, times=column.as_times()), time_column=column.name)


def _with_groups(findings: Findings, groups: Array, column: Column | None) -> Findings:
    sizes = np.bincount(groups)
    sizes = sizes[sizes > 0]
    if column is None:
        note = (
            f"{counted(int(sizes[sizes > 1].sum()), 'row')} are near-copies of others, in "
            f"{counted(int((sizes > 1).sum()), 'clump')}. A model could pass a test by recognising "
            "them, so each clump was held out whole."
        )
        return findings._with(note, groups=groups)
    if len(sizes) < 2:
        raise ValueError(f"'{column.name}' has only one value, so no group can be held out.")
    note = (
        f"The rows come in {counted(len(sizes), 'group')} by “{column.name}”. A model could pass a "
        "test by recognising a group, so each was held out whole."
    )
    left_out = [column] if column.is_feature and column.is_numbering else []
    if left_out:
        note += " Its numbers are only labels, so they were left out."
    return replace(findings._with(note, *left_out, groups=groups), group_column=column.name)


def _on_input(groups: Array, data: TrainingSet, rows: Rows) -> Array:
    """Clumps of the distinct rows, as clumps of the input rows."""
    by_origin = np.zeros(len(data), np.int64)
    by_origin[data.origin[rows.places]] = groups
    return by_origin[data.origin]


def examine(
    X: Matrix,
    data: TrainingSet,
    encoding: Encoding,
    extras: Sequence[Column] = (),
    groups: Choice = AUTO,
    time: Choice = AUTO,
    given: Design | None = None,
    may_leave_out: bool = True,
) -> Findings:
    """Look at the features and `extras`, and test what they suggest by validating both ways.

    X holds the encoded input rows, of which `data` is the canonical form. `extras` are columns
    that describe those rows but are not features. What is found is added to the `given` design.
    """
    places = _distinct_rows(data, extras)
    rows = Rows(X, places, data.y[data.origin[places]], data.task)
    columns = [column for column in (*examined_features(X, encoding), *extras) if len(column.known)]
    findings = Findings(given or Design())
    if time not in (AUTO, None):
        column = _chosen(time, X, encoding, extras)
        findings = _with_time(findings, column, f"The rows are in time order by “{column.name}”")
    if groups not in (AUTO, None):
        column = _chosen(groups, X, encoding, extras)
        findings = _with_groups(findings, column.as_groups(), column)
        columns = [other for other in columns if other.name != column.name]

    with serial_blas:
        dates = [column for column in columns if column.part(places).is_moment]
        for column in dates[:MOST_DATES] if time == AUTO else ():
            if drifts(column.part(places), rows.without(*findings.left_out)):
                findings = _with_time(findings, column, f"The rows change over “{column.name}”")
                break
        undated = [column for column in columns if column not in dates]
        if may_leave_out:
            findings = _with_running_numbers(findings, undated, rows, time == AUTO)
        if groups == AUTO:
            kept = {c.part(places): c for c in undated if c not in findings.left_out}
            found = find_groups(list(kept), rows.without(*findings.left_out), data.is_tally)
            if found and found.column:
                findings = _with_groups(
                    findings, kept[found.column].as_groups(), kept[found.column]
                )
            elif found:
                findings = _with_groups(findings, _on_input(found.groups, data, rows), None)

    seen = np.bincount(data.origin[data.origin >= 0])
    copies = int((seen - 1) @ ~data.is_counted)
    if copies > MANY_COPIES * len(data):
        findings = replace(findings, has_copies=True)._with(
            f"{counted(copies, 'row')} are exact copies of others. A row and its copies were held "
            "out together."
        )
    return findings
