"""A user's own matrix as a kernel: which table row is which row of the matrix."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names

from ..base.arrays import Array, dense
from ..base.storage import Fields, migration, stored
from ..estimators.training_set import content_keys
from ..kernels import Precomputed
from ..kernels.distances import checked_matrix
from .prepared import places_of

_THIS_PROCESS = uuid.uuid4().hex  # Orange's row ids start again in every process
MOST_KEY_COLUMNS = 64


def _fingerprints(data: Table, group: tuple[Variable, ...], is_fine: bool = True) -> Array:
    if len(group) == 1 and group[0].is_string:
        return pd.util.hash_array(data.get_column(group[0]).astype(str).astype(object))
    X = data.transform(Domain(group)).X.astype(float)
    X = dense(X) if X.shape[1] <= 1000 else X.tocsr() if hasattr(X, "tocsr") else X
    keys = np.nan_to_num(content_keys(_without_gaps(X)))
    # Single precision forgives the digits that are lost when a table is saved as text. Large, close
    # values such as timestamps differ only in thousandths, counted from where no round number is.
    prints = pd.util.hash_array(keys.astype(np.float32) + 0)
    return prints ^ pd.util.hash_array(np.floor(1000 * keys + 1 / np.pi)) if is_fine else prints


def _without_gaps(X: Any) -> Any:
    X = X.copy()
    np.nan_to_num(X if isinstance(X, np.ndarray) else X.data, copy=False, nan=-np.pi)
    return X


@stored("orange/matrix-rows")
@dataclass(frozen=True, eq=False)
class MatrixRows:
    """Finds rows by id, as long as their content agrees; failing that, by content alone.

    It keeps fingerprints and not the rows. The target is never part of them.
    """

    ids: Array
    process: str
    groups: list[tuple[Variable, ...]]  # columns that are fingerprinted together
    prints: Array  # a column for each group
    twins: Array  # for each row, the first row with the same values in the matrix
    identity: str
    is_fine: bool = True  # False in format 1, whose fingerprints have seven digits

    @classmethod
    def of(cls, data: Table, matrix: Array) -> "MatrixRows":
        attributes, metas = data.domain.attributes, data.domain.metas
        narrow = len(attributes) <= MOST_KEY_COLUMNS
        groups = [(a,) for a in attributes] if narrow else [attributes]
        groups += [(meta,) for meta in metas[:MOST_KEY_COLUMNS]]
        prints = np.array([_fingerprints(data, group) for group in groups], np.uint64)
        _, first, same = np.unique(content_keys(matrix), return_index=True, return_inverse=True)
        prints = prints.reshape(len(groups), len(data)).T
        return cls(data.ids.copy(), _THIS_PROCESS, groups, prints, first[same], uuid.uuid4().hex)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixRows) and self.identity == other.identity

    def __len__(self) -> int:
        return len(self.ids)

    def __hash__(self) -> int:
        return hash(self.identity)

    def __call__(self, data: Table) -> Array:
        present = set(data.domain.variables + data.domain.metas)
        shared = [i for i, group in enumerate(self.groups) if present.issuperset(group)]
        found = np.array(
            [_fingerprints(data, self.groups[i], self.is_fine) for i in shared], np.uint64
        )
        found, known = found.reshape(len(shared), len(data)).T, self.prints[:, shared]
        places = np.full(len(data), -1)
        if self.process == _THIS_PROCESS:
            places = places_of(data.ids, self.ids)
            places[(known[places] != found).any(axis=1)] = -1
        if (places < 0).any() and shared and len(shared) == len(self.groups):
            by_content: dict[bytes, int] = {}
            for twin, row in zip(self.twins, known, strict=True):
                if by_content.setdefault(row.tobytes(), twin) != twin:
                    by_content[row.tobytes()] = -1  # alike in the table, but not in the matrix
            lost = np.flatnonzero(places < 0)
            places[lost] = [by_content.get(found[i].tobytes(), -1) for i in lost]
        if lacking := int((places < 0).sum()):
            raise ValueError(
                f"{lacking:,} of these {len(data):,} rows are not in the kernel's matrix, or can't "
                "be told apart in it. Compute the matrix on all rows, the test rows too, and take "
                "them from Kernel Builder's Data output."
            )
        return places.astype(float)


@migration("orange/matrix-rows", 1)
def _with_coarse_prints(fields: Fields) -> Fields:
    return fields | {"is_fine": False}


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


def _rows_of(distances: Any, data: Table | None) -> Table:
    items, count = getattr(distances, "row_items", None), len(distances)
    if getattr(distances, "axis", 1) == 0:
        raise ValueError("These are distances between columns; an SVM needs them between rows.")
    if isinstance(items, Table) and len(items) != count:
        raise ValueError(f"The matrix has {count:,} rows, but labels for {len(items):,}.")
    if isinstance(items, Table) and (items.domain.variables or len(items.domain.metas) != 1):
        return items
    if data is not None:  # the matrix doesn't say which rows it holds, so they go by position
        if len(data) != count:
            raise ValueError(
                f"The matrix has {count:,} rows, but the data has {len(data):,}. They are matched "
                "by position, so they must be the same rows in the same order."
            )
        number = ContinuousVariable(
            get_unique_names(data.domain, "Matrix row"), number_of_decimals=0
        )
        numbered = data.add_column(number, np.arange(count) + 1.0, to_metas=True)
        return (
            numbered
            if data.domain.attributes
            else numbered.add_column(
                ContinuousVariable(get_unique_names(data.domain, "(matrix)")), np.zeros(count)
            )
        )
    if isinstance(items, Table):
        items = [str(row.metas[0]) for row in items]
    return _table_of_labels(None if items is None else [str(item) for item in items], count)


def matrix_kernel(
    distances: Any, data: Table | None = None, holds: str = "distances", average: bool = False
) -> tuple[Precomputed, Table]:
    """The kernel of an Orange `DistMatrix`, and the table of its rows.

    `data` supplies the rows of a matrix that has none of its own. `average` mends asymmetry.
    """
    values = np.array(distances, float)
    if average and values.ndim == 2 and len(values) == values.shape[1]:
        values = (values + values.T) / 2
    matrix, rows = checked_matrix(values), _rows_of(distances, data)
    return Precomputed(matrix, holds, rows=MatrixRows.of(rows, matrix)), rows
