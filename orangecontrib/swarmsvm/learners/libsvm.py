"""The LIBSVM file format for the File and Save Data widgets, through scikit-learn."""

import io
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.io import FileFormat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from ..base import limits
from ..base.arrays import Array
from ..base.storage import stored
from .prepared import target_problem

MOST_CLASSES = 100  # whole-number labels with more values than this are a numeric target


@stored("orange/absent-is-zero")
class AbsentIsZero:
    """In this format a column that a file never mentions is 0, where Orange would say unknown.

    So a model that was trained on a wider file reads a narrower one rightly.
    """

    def __call__(self, data: Table) -> Array:
        is_ours = any(isinstance(a.compute_value, AbsentIsZero) for a in data.domain.attributes)
        return np.full(len(data), 0.0 if is_ours else np.nan)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AbsentIsZero)

    def __hash__(self) -> int:
        return hash(type(self).__name__)

    def stored_fields(self) -> dict[str, object]:
        return {}


def _parsed(text: bytes) -> tuple[sp.csr_matrix, Array]:
    # Reading from 0 keeps a column's name equal to its index, whichever the file starts from.
    return load_svmlight_file(io.BytesIO(text), zero_based=True)


def _explained(lines: list[bytes], error: Exception) -> ValueError:
    """Names the first bad line, found by halving."""
    first, last = 0, len(lines)
    while last - first > 1:
        middle = (first + last) // 2
        try:
            _parsed(b"\n".join(lines[first:middle]))
            first = middle
        except (ValueError, OverflowError):
            last = middle
    shown = lines[first][:60].decode(errors="replace")
    return ValueError(
        f"Line {first + 1} is not in LIBSVM format ({error}): '{shown}'. A line is a numeric "
        "label, "
        "then index:value pairs with rising indices."
    )


def _target(y: Array, signed: bool) -> tuple[ContinuousVariable | DiscreteVariable, Array]:
    labels = np.unique(y[~np.isnan(y)])
    if signed and np.isin(labels, (-1, 1)).all():  # a test file may hold only one of the two
        labels = np.array([-1.0, 1.0])
    few = len(labels) <= min(MOST_CLASSES, max(len(y) // 2, 10))
    if not few or (labels != np.round(labels)).any():
        return ContinuousVariable("label"), y
    variable = DiscreteVariable("label", [str(int(label)) for label in labels])
    return variable, np.where(np.isnan(y), np.nan, np.searchsorted(labels, y))


def _labels(data: Table) -> Array:
    """Class names that are all numbers are written as they are; others as 0, 1, 2…"""
    target = data.domain.class_var
    y = np.asarray(data.get_column(target), float)
    if target.is_discrete and all(value.lstrip("+-").isdecimal() for value in target.values):
        numbers = np.array([float(value) for value in target.values])
        return numbers[y.astype(int)] if len(set(numbers)) == len(numbers) else y
    return y


class LibsvmFormat(FileFormat):
    EXTENSIONS = (".libsvm", ".svmlight", ".svm")
    DESCRIPTION = "LIBSVM"
    SUPPORT_COMPRESSED = True
    SUPPORT_SPARSE_DATA = True

    def read(self) -> Table:
        with self.open(self.filename, "rb") as file:
            lines = file.read().decode("utf-8-sig", "replace").encode().splitlines()
        try:
            X, y = _parsed(b"\n".join(lines))
        except (ValueError, OverflowError) as error:
            raise _explained(lines, error) from None
        if not len(y):
            raise ValueError("The file has no rows.")
        if np.isinf(y).any():
            raise ValueError("The file has an infinite label.")
        limits.require_at_most(X.shape[1], limits.FILE_COLUMNS, "columns", "Check the indices.")
        first = 0 if (X.indices == 0).any() else 1
        zero = AbsentIsZero()
        features = [
            ContinuousVariable(f"x{i}", compute_value=zero, sparse=True)
            for i in range(first, X.shape[1])
        ]
        target, y = _target(y, any(line.startswith((b"+", b"-")) for line in lines))
        table = Table.from_numpy(Domain(features, target), sp.csr_matrix(X[:, first:]), y)
        table.name = Path(self.filename).name.partition(".")[0]
        return table

    @classmethod
    def write_file(cls, filename: str, data: Table) -> None:
        """Everything is checked and formatted first, so a refusal leaves an old file whole."""
        if problem := target_problem(data.domain):
            raise ValueError(f"A LIBSVM file needs one target. {problem}")
        X = sp.csr_matrix(data.X, dtype=float, copy=True)
        if data.has_missing_class() or not np.isfinite(X.data).all():
            raise ValueError(
                "A LIBSVM file can't hold missing or infinite values. Impute them first."
            )
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        text = io.BytesIO()
        dump_svmlight_file(X, _labels(data), text, zero_based=False)
        with cls.open(filename, "wb") as file:
            file.write(text.getvalue())
