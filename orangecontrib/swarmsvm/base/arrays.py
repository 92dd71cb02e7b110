"""Array types, and the few operations that differ between dense and sparse rows."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from .tails import quantiles, wild_targets
from .threads import each

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a 2-D array or a CSR matrix
MatrixLike: TypeAlias = ArrayLike | sp.spmatrix | sp.sparray  # rows as a user gives them
Seed: TypeAlias = int | np.random.RandomState | None
LARGE = 2**20  # numbers, from which a pass over them is shared among the threads
# A target's spread is at most this times the distance from the median that holds 90% of the rows.
# The standard deviation is 0.6 times that for a normal target, and 0.8 for typical prices.
WIDEST_SPREAD = 1.5


def plain(values: Any, dtype: type = np.float64) -> Array:
    """A contiguous, writable array: any other kind would make numba compile a loop again."""
    array: Array = np.ascontiguousarray(values, dtype=dtype)
    return array if array.flags.writeable else array.copy()


def dense(X: Matrix) -> Array:
    """X as an array."""
    return X.toarray() if sp.issparse(X) else np.asarray(X)


def rows_at(X: Matrix, rows: Array) -> Matrix:
    """X[rows]. With thousands of features, such copies are a good part of a fit."""
    if sp.issparse(X) or not X.flags.c_contiguous:
        return X[rows]
    if len(rows) * X[:1].size <= LARGE:
        return X.take(rows, 0)
    out, step = np.empty((len(rows), *X.shape[1:]), X.dtype), -(-len(rows) // 8)
    each(
        lambda i: X.take(rows[i : i + step], 0, out[i : i + step], "clip"),
        range(0, len(rows), step),
    )
    return out


def without_columns(X: Matrix, columns: Array) -> Matrix:
    """X with zeros in those columns."""
    if not len(columns):
        return X
    is_kept = ~np.isin(np.arange(X.shape[1]), columns)
    if not sp.issparse(X):
        return np.where(is_kept, X, 0.0)
    X = X.copy()
    X.data *= is_kept[X.indices]
    X.eliminate_zeros()
    return X


def side_by_side(parts: list[Matrix]) -> Matrix:
    """The parts' columns in one matrix, which is sparse if any part is."""
    if len(parts) == 1:
        return parts[0]
    if any(sp.issparse(part) for part in parts):
        return sp.hstack([sp.csr_matrix(part) for part in parts], format="csr")
    return np.hstack(parts)


def column_moments(X: Matrix, weights: Array) -> tuple[Array, Array]:
    """Weighted mean and variance of each column; offsets cost no digits."""
    mean, variance = _moments(X, weights / weights.sum())
    if not (variance.max(initial=0) < 1e300 and np.abs(mean).max(initial=0) < 1e150):
        raise ValueError("A feature is so large that its square overflows. Scale it down first.")
    return mean, variance


def _dense_moments(X: Array, share: Array) -> tuple[Array, Array]:
    # Measured from the heaviest row, a constant column is exact and the squares keep their digits.
    origin, step = X[share.argmax()], max(2**16 // max(X.shape[1], 1), 32)

    def sums(start: int) -> Array:
        apart, weights = X[start : start + step] - origin, share[start : start + step]
        first = np.einsum("i,ij->j", weights, apart)
        return np.array([first, np.einsum("i,ij->j", weights, np.square(apart, out=apart))])

    with np.errstate(over="ignore", invalid="ignore"):
        shift, squares = np.add.reduce(each(sums, range(0, len(X), step), X.size > LARGE))
        return origin + shift, np.maximum(squares - shift**2, 0)


def _moments(X: Matrix, share: Array) -> tuple[Array, Array]:
    if not sp.issparse(X):
        return _dense_moments(X, share)

    def summed(entries: Array) -> Array:
        return share @ sp.csr_matrix((entries, X.indices, X.indptr), X.shape)

    mean = summed(X.data)
    has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
    zero_share = has_zeros * np.maximum(1 - summed(np.ones(X.nnz)), 0)
    return mean, summed((X.data - mean[X.indices]) ** 2) + zero_share * mean**2


def target_units(y: Array, weights: Array) -> tuple[float, float]:
    """The weighted mean and spread that bring a target to unit size; 1 for a constant's spread.

    Wild values don't count, and a long tail only so far, or a few rows would set C and ε for all.
    """
    ordinary = ~wild_targets(y, weights)
    y, weights = y[ordinary], weights[ordinary]
    mean = np.average(y, weights=weights)
    spread = np.sqrt(np.average((y - mean) ** 2, weights=weights))
    distances = np.abs(y - quantiles(y[:, None], weights, 0.5))
    usual = quantiles(distances[:, None], weights * (distances > 0), 0.9)[0]
    return float(mean), float(min(spread, WIDEST_SPREAD * usual)) or 1.0


def entries(X: Matrix) -> Array:
    """The values that are stored."""
    return X.data if sp.issparse(X) else X


def with_entries(X: Matrix, values: Array) -> Matrix:
    """X with other values in place of `entries(X)`."""
    return sp.csr_matrix((values, X.indices, X.indptr), X.shape) if sp.issparse(X) else values


def by_entry(X: Matrix, by_column: Array) -> Array:
    """A value for each column, in a shape that matches `entries(X)`."""
    return by_column[X.indices] if sp.issparse(X) else by_column


def shifted(X: Matrix, shift: Array) -> Matrix:
    """X − shift. Sparse rows stay sparse in the columns whose shift is 0."""
    if not shift.any():
        return X
    if sp.issparse(X):
        return X - sp.csr_matrix(np.ones((X.shape[0], 1))) @ sp.csr_matrix(shift)
    return X - shift


def column_range(X: Matrix) -> tuple[Array, Array]:
    """Each column's least and greatest value."""
    return dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()


def column_share(mask: Matrix, weights: Array) -> Array:
    """The weighted share of rows in which each column of `mask` is true."""
    return np.asarray(mask.T @ weights).ravel() / weights.sum()


def column_mean(
    function: Callable[[Array, Array], Array], X: Matrix, given: Array, weights: Array
) -> Array:
    """Each column's weighted mean of `function(value, what is given for that column)`."""
    of_zero = function(np.zeros(X.shape[1]), given) * float(sp.issparse(X))
    values = function(entries(X), by_entry(X, given)) - by_entry(X, of_zero)
    return column_share(with_entries(X, values), weights) + of_zero


def reciprocal(values: Array) -> Array:
    """1/x, and 0 where x is 0, so that a constant column or a row without weight drops out."""
    return np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values > 0)


def in_order_of_appearance(labels: Array) -> Array:
    """Numbers from 0 for the labels, which don't depend on what they are called."""
    _, first, places = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[places]


def spaced(count: int, most: int) -> Array:
    """At most `most` evenly spaced positions among `count`."""
    return np.arange(count) if count <= most else np.arange(most) * count // most
