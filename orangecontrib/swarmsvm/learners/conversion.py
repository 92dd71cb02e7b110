"""New rows in a model's terms, where Orange's own conversion would silently leave gaps."""

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable

from ..base.arrays import Array, side_by_side
from ..base.wording import listed
from ..encoding.frames import seconds_in
from ..encoding.text import numbers_in, value_name, why_not_numbers
from .libsvm import AbsentIsZero, column_index, is_from_libsvm


class DataWarning(UserWarning):
    """A column is not what the user is likely to think, and the result may suffer."""


def _is_read_from_file(variable: Variable) -> bool:
    return variable.compute_value is None or isinstance(variable.compute_value, AbsentIsZero)


def _is_respelt(ours: Variable, theirs: Variable) -> bool:
    """Whether one file writes a category's values as 1 and 2, and the other as 1.0 and 2.0."""
    if not ours.is_discrete or not set(ours.values).isdisjoint(theirs.values):
        return False
    return bool(np.isin(numbers_in(theirs.values), numbers_in(ours.values)).any())


def _unmatched(wanted: Domain, given: Domain) -> list[Variable]:
    """The columns that `wanted`'s features are, or come from, and that `given` doesn't have."""
    found = {}
    for variable in wanted.attributes:
        while variable is not None and (
            variable not in given or _is_respelt(variable, given[variable])
        ):
            if _is_read_from_file(variable):
                found[variable.name] = variable
                break
            variable = getattr(variable.compute_value, "variable", None)
    return list(found.values())


def texts_of(data: Table, variable: Variable) -> Array:
    """A column's values by name, with "" for a gap."""
    column = data.get_column(variable)
    if variable.is_string:
        return column.astype(str)
    known = ~np.isnan(column := column.astype(float))
    values, places = np.unique(column[known], return_inverse=True)
    names = [variable.values[int(v)] if variable.is_discrete else value_name(v) for v in values]
    texts = np.full(len(column), "", object)
    texts[known] = np.array(names, object)[places]
    return texts


def _read_as(ours: Variable, data: Table) -> tuple[Array, list[str]]:
    """The column of the same name and another type, in `ours`' terms; and notes on what is lost."""
    theirs = data.domain[ours.name]
    if ours.is_continuous and theirs.is_continuous:  # one of them is a time
        return data.get_column(theirs), []
    texts = texts_of(data, theirs)
    if ours.is_discrete:
        places = {value: place for place, value in enumerate(ours.values)}
        # So that 1.0 is 1 too.
        by_number = dict(zip(numbers_in(ours.values), places.values(), strict=True))
        pairs = zip(texts, numbers_in(texts), strict=True)
        return np.array([places.get(t, by_number.get(n, np.nan)) for t, n in pairs], float), []
    numbers = seconds_in(pd.Series(texts)) if ours.is_time else numbers_in(texts)
    if not (unread := np.isnan(numbers) & (texts != "")).any():
        return numbers, []
    cause = why_not_numbers(list(dict.fromkeys(texts[texts != ""])))
    return numbers, [
        f"'{ours.name}' held {'dates' if ours.is_time else 'numbers'} in training, but here "
        f"{cause or f'it has {str(texts[unread][0])!r}'}, so {unread.sum():,} of its values count "
        "as missing."
    ]


def _with_columns(data: Table, columns: dict[Variable, Array]) -> Table:
    """The table with these features, in place of any columns of their names."""
    names, old = {variable.name for variable in columns}, data.domain
    parts = old.attributes, old.class_vars, old.metas
    features, targets, metas = ([v for v in part if v.name not in names] for part in parts)
    rest = data.transform(Domain(features, targets, metas))
    X = side_by_side([rest.X, np.column_stack(list(columns.values()))])
    domain = Domain([*features, *columns], targets, metas)
    return Table.from_numpy(domain, X, rest.Y, rest.metas, rest.W, ids=rest.ids)


def same_columns(first: Domain, second: Domain) -> bool:
    """Whether the features are the same. Orange's own test overlooks their categories."""
    if first.attributes != second.attributes:
        return False
    pairs = zip(first.attributes, second.attributes, strict=True)
    return all(one.values == other.values for one, other in pairs if one.is_discrete)


def with_same_features(data: Table, domain: Domain) -> Table:
    """The rows in a domain that differs only in its target or metas.

    Orange's `transform` would fill in sparse rows, unless each of their columns is marked sparse.
    """
    rest = data.transform(Domain([], domain.class_vars, domain.metas))
    return Table.from_numpy(domain, data.X, rest.Y, rest.metas, data.W, ids=data.ids)


def conformed(data: Table, training: Domain) -> tuple[Table, list[str]]:
    """New rows, with each column of the type that it had in training; and notes on what is amiss.

    File guesses types from the values, so a few rows can turn categories into text or numbers.
    """
    if same_columns(data.domain, training):
        return data, []
    columns, notes, lacking = {}, [], []
    omits_zeros = is_from_libsvm(data.domain)
    for ours in _unmatched(training, data.domain):
        if ours.name in data.domain and _is_read_from_file(data.domain[ours.name]):
            columns[ours], lost = _read_as(ours, data)
            notes += lost
        elif not omits_zeros or column_index(ours) is None:
            lacking.append(f"'{ours.name}'")
        elif ours.compute_value is None:  # `AbsentIsZero` sees to the others
            columns[ours] = np.zeros(len(data))
    if lacking:
        notes.append(
            f"The model was trained with {listed(lacking)}, which this data lacks. Those values "
            "count as missing, so the predictions may be poor."
        )
    return (_with_columns(data, columns) if columns else data), notes
