"""Which row of a table is which row of a user's own matrix."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import (
    Domain,
    Table,
    Variable,
)

from ..base.arrays import Array, dense
from ..base.storage import Fields, migration, stored
from ..estimators.training_set import content_keys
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
