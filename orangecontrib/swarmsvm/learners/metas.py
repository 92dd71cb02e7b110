"""A table's metas, as the columns that the checks for groups and dates look at."""

import numpy as np
from Orange.data import Domain, Table, Variable

from ..base.arrays import Array
from ..checks import Column, Kind

MOST_METAS = 50


def _column(data: Table, variable: Variable, rows: Array) -> Column:
    values = data.get_column(variable)[rows]
    if variable.is_string:
        return Column.of_labels(variable.name, np.where(rows < 0, "", values.astype(str)))
    kind = Kind.CATEGORY if variable.is_discrete else Kind.DATE if variable.is_time else Kind.NUMBER
    values = np.asarray(values, float)
    return Column(variable.name, np.where((rows < 0) | np.isinf(values), np.nan, values), kind)


def meta_columns(
    data: Table, rows: Array, named: tuple[object, ...] = (), beside: Domain | None = None
) -> list[Column]:
    """The first metas, and any that are `named`, on `rows`. A row of −1 has a gap in each.

    `beside` is the domain that a preprocessor made. A feature that it lacks counts as a meta here
    if it is named, or is a date.
    """
    domain = data.domain
    chosen = [v for place, v in enumerate(domain.metas) if place < MOST_METAS or v.name in named]
    if beside is not None and beside is not domain:
        lost = (v for v in domain.attributes if v.name in named or v.is_time)
        chosen += [v for v in lost if v.name not in beside]
    return [_column(data, variable, rows) for variable in chosen]
