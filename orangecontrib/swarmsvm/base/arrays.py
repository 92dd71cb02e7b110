"""Array types, and the few operations that differ between dense and sparse rows."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a 2-D array or a CSR matrix


def plain(values: Any, dtype: type = np.float64) -> Array:
    """A contiguous, writable array: any other kind would make numba compile a loop again."""
    array: Array = np.ascontiguousarray(values, dtype=dtype)
    return array if array.flags.writeable else array.copy()


def dense(X: Matrix) -> Array:
    return X.toarray() if sp.issparse(X) else np.asarray(X)


def side_by_side(parts: list[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if any(sp.issparse(part) for part in parts):
        return sp.hstack([sp.csr_matrix(part) for part in parts], format="csr")
    return np.hstack(parts)


def column_moments(X: Matrix, weights: Array) -> tuple[Array, Array]:
    """Weighted mean and variance of each column, in two passes so that offsets don't cancel."""
    mean, variance = _moments(X, weights / weights.sum())
    if not (variance.max(initial=0) < 1e300 and np.abs(mean).max(initial=0) < 1e150):
        raise ValueError("A feature is so large that its square overflows. Scale it down first.")
    return mean, variance


def _moments(X: Matrix, share: Array) -> tuple[Array, Array]:
    if not sp.issparse(X):
        step = max(2**16 // max(X.shape[1], 1), 16)  # rows whose deviations stay in cache
        blocks = [(share[i : i + step], X[i : i + step]) for i in range(0, len(X), step)]
        # From the first row, so that it is exact for a constant column.
        mean = X[0] + sum(np.einsum("i,ij->j", w, rows - X[0]) for w, rows in blocks)
        squares = (np.einsum("i,ij->j", w, (rows - mean) ** 2) for w, rows in blocks)
        return mean, sum(squares, np.zeros_like(mean))

    def summed(entries: Array) -> Array:
        return share @ sp.csr_matrix((entries, X.indices, X.indptr), X.shape)

    mean = summed(X.data)
    has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
    zero_share = has_zeros * np.maximum(1 - summed(np.ones(X.nnz)), 0)
    return mean, summed((X.data - mean[X.indices]) ** 2) + zero_share * mean**2


def target_units(y: Array, weights: Array) -> tuple[float, float]:
    """The weighted mean and spread that bring a target to unit size; 1 for a constant's spread."""
    mean = np.average(y, weights=weights)
    return float(mean), float(np.sqrt(np.average((y - mean) ** 2, weights=weights))) or 1.0


def column_range(X: Matrix) -> tuple[Array, Array]:
    return dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel()


def column_share(mask: Matrix, weights: Array) -> Array:
    """The weighted share of rows in which each column of `mask` is true."""
    return np.asarray(mask.T @ weights).ravel() / weights.sum()


def spaced(count: int, most: int) -> Array:
    """At most `most` evenly spaced positions among `count`."""
    return np.arange(count) if count <= most else np.arange(most) * count // most
