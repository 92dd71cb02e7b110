"""A user's own matrix as a kernel, with the table of its rows."""

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names
from Orange.misc import DistMatrix

from ..base.arrays import Array
from ..base.wording import listed
from ..kernels import Precomputed
from ..kernels.distances import checked_matrix
from .conversion import texts_of
from .matrix_rows import MatrixRows


def _table_of_labels(labels: list[str] | None, count: int) -> Table:
    """Labels that repeat are classes, and those that are all numbers are a numeric target."""
    number = ContinuousVariable("Matrix row", number_of_decimals=0)
    # Test and Score refuses a table without features.
    features, X, metas = (
        [ContinuousVariable("(matrix)")],
        np.zeros((count, 1)),
        np.arange(count) + 1.0,
    )
    values = sorted(set(labels or ()) - {"", "?"})
    if labels and 0 < len(values) <= max(count // 2, 2):
        target = DiscreteVariable("label", values)
        y = [values.index(label) if label in values else np.nan for label in labels]
    elif labels and not np.isnan(y := pd.to_numeric(labels, errors="coerce")).any():
        target = ContinuousVariable("label")
    else:
        table = Table.from_numpy(Domain(features, None, [number]), X, None, metas[:, None])
        return table.add_column(StringVariable("label"), labels) if labels else table
    return Table.from_numpy(
        Domain(features, target, [number]), X, np.array(y, float), metas[:, None]
    )


def _places_by_name(labels: list[str], data: Table) -> Array | None:
    """Each row's place in the matrix, if a column of the data has the matrix's labels."""
    known, domain = set(labels), data.domain
    categories = [feature for feature in domain.attributes if feature.is_discrete]
    columns = {
        variable.name: [text.strip() for text in texts_of(data, variable)]
        for variable in (*domain.metas, *domain.class_vars, *categories)
    }
    if labels in columns.values():
        return np.arange(len(labels))
    if len(known) < len(labels):  # classes, perhaps, which name no row
        for name, column in columns.items():
            if sorted(column) == sorted(labels):
                raise ValueError(
                    f"The matrix's labels are the values of '{name}' in another order. They "
                    "repeat, so the rows can't be matched: put both in the same order, or label "
                    "the matrix with names."
                )
        return None
    shared = {name: len(known.intersection(column)) for name, column in columns.items()}
    name = max(shared, key=shared.__getitem__, default="")
    if 2 * shared.get(name, 0) <= min(len(labels), len(data)):
        return None
    if lacking := [f"'{text}'" for text in dict.fromkeys(columns[name]) if text not in known]:
        raise ValueError(
            f"The rows are matched by '{name}', but the matrix has no row named {listed(lacking)}."
        )
    return pd.Index(labels).get_indexer(columns[name])


def _numbered(data: Table, places: Array) -> Table:
    """The data, with each row's number in the matrix."""
    number = ContinuousVariable(get_unique_names(data.domain, "Matrix row"), number_of_decimals=0)
    data = data.add_column(number, places + 1.0, to_metas=True)
    if data.domain.attributes:
        return data
    stand_in = ContinuousVariable(get_unique_names(data.domain, "(matrix)"))
    return data.add_column(stand_in, np.zeros(len(data)))


def _rows_of(distances: DistMatrix, data: Table | None) -> tuple[Table, Array]:
    """The table of a matrix's rows, and the place of each in the matrix."""
    items, count = getattr(distances, "row_items", None), len(distances)
    in_order = np.arange(count)
    if getattr(distances, "axis", 1) == 0:
        raise ValueError("These are distances between columns; an SVM needs them between rows.")
    if items is not None and len(items) != count:
        raise ValueError(f"The matrix has {count:,} rows, but labels for {len(items):,}.")
    if isinstance(items, Table):
        if items.domain.variables or len(items.domain.metas) != 1:
            return items, in_order
        items = texts_of(items, items.domain.metas[0])
    labels = None if items is None else [str(item).strip() for item in items]
    if data is None:
        return _table_of_labels(labels, count), in_order
    if labels and (places := _places_by_name(labels, data)) is not None:
        return _numbered(data, places), places
    if len(data) != count:
        raise ValueError(
            f"The matrix has {count:,} rows, but the data has {len(data):,}. With no names in "
            "common they are matched by position, so they must be the same rows in the same order."
        )
    return _numbered(data, in_order), in_order


def matrix_kernel(
    distances: DistMatrix,
    data: Table | None = None,
    holds: str = "distances",
    average: bool = False,
) -> tuple[Precomputed, Table]:
    """The kernel of an Orange `DistMatrix`, and the table of its rows.

    Parameters
    ----------
    distances : DistMatrix
        From the Distances or Distance File widget.
    data : Table, optional
        The rows of a matrix that has only labels, or not even those. They are matched by name if
        a column has the labels, and otherwise by position.
    holds : {"distances", "similarities"}
        What the matrix's values are.
    average : bool
        Whether to mend asymmetry by averaging the matrix with its transpose.
    """
    values = np.array(distances, float)
    if average and values.ndim == 2 and len(values) == values.shape[1]:
        values = (values + values.T) / 2
    matrix = checked_matrix(values)
    rows, places = _rows_of(distances, data)
    if not np.array_equal(places, np.arange(len(matrix))):
        matrix = matrix[np.ix_(places, places)]
    return Precomputed(matrix, holds, rows=MatrixRows.of(rows, matrix)), rows
