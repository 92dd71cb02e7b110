"""The LIBSVM file format for the File and Save Data widgets, through scikit-learn."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.io import FileFormat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from ..base import limits
from ..base.arrays import Array
from ..base.storage import stored
from .prepared import target_problem

SMALL_LABEL = 30  # whole numbers up to this size are classes, even in a few rows
FEW_CLASSES = 10  # so are this many larger ones, if they repeat
MOST_CLASSES = 200  # and this many, if they repeat and count up from 0 or 1 with none left out
ROWS_A_CLASS = 3  # on average, for labels to count as repeating
QUERY = "qid"
PAIR_FIRST = re.compile(rb"\s*\w+:")  # a line without a label
SEVERAL_LABELS = re.compile(rb"\s*[-+]?\d+(,\d+)+(\s+\w+:|\s*$)")


@stored("orange/absent-is-zero")
class AbsentIsZero:
    """In this format a column that a file never mentions is 0, where Orange would say unknown.

    So a model that was trained on a wider file reads a narrower one rightly. Orange tells columns
    apart by how they are computed; this equals None, so that x1 is also the x1 of a .tab file.
    """

    def __call__(self, data: Table) -> Array:
        return np.full(len(data), 0.0 if is_from_libsvm(data.domain) else np.nan)

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, AbsentIsZero)

    def __hash__(self) -> int:
        return hash(None)

    def stored_fields(self) -> dict[str, object]:
        """It has no state to save."""
        return {}


def is_from_libsvm(domain: Domain) -> bool:
    """Whether the features were read from a LIBSVM file."""
    return any(isinstance(feature.compute_value, AbsentIsZero) for feature in domain.attributes)


def column_index(feature: Variable) -> int | None:
    """The index that a name such as x7 stands for."""
    return int(feature.name[1:]) if re.fullmatch(r"x(0|[1-9][0-9]{0,6})", feature.name) else None


def _parsed(lines: list[bytes]) -> tuple[sp.csr_matrix, Array, Array]:
    """Features, labels and query ids."""
    text = b"\n".join(lines)
    # Reading from 0 keeps a column's name equal to its index, whichever the file starts from.
    X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    if np.isinf(y).any() or np.isinf(X.data).any():
        raise ValueError("it has an infinite value")
    # scikit-learn would take quadratic time over the query ids.
    return X, y, np.array(re.findall(rb"(?m)^[ \t]*\S+[ \t]+qid:(\S+)", text), str)


def _explained(lines: list[bytes], error: Exception) -> ValueError:
    """Names the first bad line, found by halving, and what is wrong with it."""
    first, last = 0, len(lines)
    while last - first > 1:
        middle = (first + last) // 2
        try:
            _parsed(lines[first:middle])
            first = middle
        except (ValueError, OverflowError) as found:
            last, error = middle, found
    line = lines[first]
    if SEVERAL_LABELS.match(line):
        cause = "it has several labels, or one with a decimal comma; an SVM takes one number"
    elif PAIR_FIRST.match(line):
        cause = "it has no label, though other lines have"
    elif re.search(rb"\s0:\?", line):
        cause = "'0:?' marks a row of a precomputed kernel, which is no table of features"
    elif re.search(rb":[-+]?\d+,\d", line):
        cause = "it has a decimal comma"
    else:
        cause = str(error)
    shown = line[:60].decode(errors="replace")
    return ValueError(
        f"Line {first + 1} can't be read as LIBSVM ({cause}): '{shown}'. A line is a numeric "
        "label, then index:value pairs with rising indices."
    )


def _has_row_numbers(X: sp.csr_matrix) -> bool:
    """Whether column 0 counts the rows, as it does in the rows of a precomputed kernel."""
    numbers = X[:, 0].toarray().ravel()
    return len(numbers) > 2 and np.array_equal(numbers, np.arange(len(numbers)) + 1)


def _is_kernel(X: sp.csr_matrix) -> bool:
    """Whether column 0 numbers the rows, and the columns of those numbers are symmetric."""
    numbers = X[:, 0].toarray().ravel()
    if len(np.intersect1d(numbers, np.arange(1, X.shape[1]))) < max(len(numbers), 2):
        return False
    square = X[:, numbers.astype(int)]
    return square.nnz > 0 and abs(square - square.T).max() <= 1e-4 * abs(square).max()


def _are_classes(labels: Array, rows: int) -> bool:
    """Judged by the labels' size first, so that a small file agrees with a large one."""
    if (labels != np.round(labels)).any():
        return False
    if np.abs(labels).max() <= SMALL_LABEL:  # unless a learner would refuse them as an ID
        return len(labels) <= max(FEW_CLASSES, 0.8 * rows)
    counts_up = labels[0] in (0, 1) and labels[-1] - labels[0] == len(labels) - 1
    return len(labels) <= min(MOST_CLASSES if counts_up else FEW_CLASSES, rows / ROWS_A_CLASS)


def _target(y: Array, signed: bool) -> tuple[Variable | None, Array | None]:
    labels = np.unique(y[~np.isnan(y)])
    if not len(labels):
        return None, None
    if signed and np.isin(labels, (-1, 1)).all():  # a test file may hold only one of the two
        labels = np.array([-1.0, 1.0])
    if not _are_classes(labels, len(y)):
        return ContinuousVariable("label"), y
    variable = DiscreteVariable("label", [str(int(label)) for label in labels])
    return variable, np.where(np.isnan(y), np.nan, np.searchsorted(labels, y))


def _metas(X: sp.csr_matrix, queries: Array) -> dict[Variable, Array]:
    """Columns that name the rows, and so are no features."""
    metas = {}
    if _has_row_numbers(X):
        metas[ContinuousVariable("x0", number_of_decimals=0)] = np.arange(X.shape[0]) + 1.0
    if len(queries):
        if len(queries) != X.shape[0]:
            raise ValueError(f"Only {len(queries):,} of the {X.shape[0]:,} rows have a qid.")
        places, names = pd.factorize(queries)
        metas[DiscreteVariable(QUERY, names.tolist())] = places.astype(float)
    return metas


def _table(lines: list[bytes]) -> Table:
    lines = [line.partition(b"#")[0].strip() for line in lines]
    if all(PAIR_FIRST.match(line) for line in lines if line):  # rows that are still to predict
        lines = [line and b"nan " + line for line in lines]
    try:
        X, y, queries = _parsed(lines)
    except (ValueError, OverflowError) as error:
        raise _explained(lines, error) from None
    if not len(y):
        raise ValueError("The file has no rows.")
    limits.require_at_most(X.shape[1], limits.FILE_COLUMNS, "columns", "Check the indices.")
    if _is_kernel(X):
        raise ValueError(
            "This file holds a precomputed kernel, not features: '0:' numbers its rows. Save the "
            "matrix in the format of the Distance File widget, and give it to Kernel Builder as "
            "similarities."
        )
    first = 0 if (X.indices == 0).any() and not _has_row_numbers(X) else 1
    zero = AbsentIsZero()
    features = [
        ContinuousVariable(f"x{i}", compute_value=zero, sparse=True)
        for i in range(first, X.shape[1])
    ]
    target, labels = _target(y, any(line.startswith((b"+", b"-")) for line in lines))
    metas = _metas(X, queries)
    domain = Domain(features, target, list(metas))
    columns = np.column_stack(list(metas.values())) if metas else None
    return Table.from_numpy(domain, sp.csr_matrix(X[:, first:]), labels, columns)


def _labels(data: Table) -> Array:
    """Class names that are all numbers are written as they are; others as 0, 1, 2…"""
    target = data.domain.class_var
    y = np.asarray(data.get_column(target), float)
    if target.is_discrete and all(value.lstrip("+-").isdecimal() for value in target.values):
        numbers = np.array([float(value) for value in target.values])
        return numbers[y.astype(int)] if len(set(numbers)) == len(numbers) else y
    return y


def _at_own_indices(X: sp.csr_matrix, domain: Domain) -> sp.csr_matrix:
    """X with each feature in the column of its index: 7 for x7, or else its place from 1."""
    indices = [column_index(feature) for feature in domain.attributes]
    if None in indices or (0 in indices and not is_from_libsvm(domain)):
        indices = list(range(1, X.shape[1] + 1))
    columns = np.array(indices, np.int32)
    parts = X.data, columns[X.indices], X.indptr.astype(np.int32)
    return sp.csr_matrix(parts, (X.shape[0], columns.max(initial=0) + 1)).sorted_indices()


def _query_ids(data: Table) -> Array | None:
    """Those that a LIBSVM file had."""
    query = next((meta for meta in data.domain.metas if meta.name == QUERY), None)
    if query is None or not query.is_discrete or not all(map(str.isdecimal, query.values)):
        return None
    places = data.get_column(query).astype(float)
    return None if np.isnan(places).any() else np.array(query.values, int)[places.astype(int)]


class LibsvmFormat(FileFormat):
    """Lines of a label and index:value pairs, as LIBSVM and SVMlight read them."""

    EXTENSIONS = (".libsvm", ".svmlight", ".svm")
    DESCRIPTION = "LIBSVM"
    SUPPORT_COMPRESSED = True
    SUPPORT_SPARSE_DATA = True

    def read(self) -> Table:
        """A sparse table, whose features are named by their indices."""
        with self.open(self.filename, "rb") as file:
            content = file.read()
        # The format is ASCII, so JSON's rule tells UTF-8, UTF-16 and UTF-32 apart here too.
        table = _table(
            content.decode(json.detect_encoding(content), "replace").encode().splitlines()
        )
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
        X = _at_own_indices(X, data.domain)
        text = io.BytesIO()
        dump_svmlight_file(X, _labels(data), text, zero_based=True, query_id=_query_ids(data))
        with cls.open(filename, "wb") as file:
            file.write(text.getvalue())
