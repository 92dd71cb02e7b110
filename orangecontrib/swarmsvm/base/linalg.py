"""Factorisations that release the GIL and don't delay a request to stop."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import blas

from .arrays import Array
from .threads import abandonable


def _run(routine: Callable[[Array], Any], matrix: Array) -> Any:
    return abandonable(routine, matrix) if len(matrix) > 800 else routine(matrix)


def eigh(matrix: Array) -> tuple[Array, Array]:
    return _run(np.linalg.eigh, matrix)


def plus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    result = np.array(matrix, np.float64, order="C")
    result.flat[:: len(matrix) + 1] += diagonal
    return result


@cache
def _potrf() -> Any:
    """LAPACK's own routine: SciPy's wrapper holds the GIL, and NumPy's is three times as slow."""
    from numba.extending import get_cython_function_address

    address = get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf")
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(address)


def _factorise(matrix: Array) -> Array:
    """In place. LAPACK reads the transpose, which is the same matrix."""
    size, problem = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    _potrf()(b"L", size, matrix.ctypes.data, size, ctypes.byref(problem))
    if problem.value:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return matrix.T


class Cholesky:
    """The factor of `matrix` + `diagonal`; raises LinAlgError unless that is positive definite."""

    def __init__(self, matrix: Array, diagonal: Array | float) -> None:
        self._lower = _run(_factorise, plus_diagonal(matrix, diagonal))

    def solve(self, right: Array) -> Array:
        return blas.dtrsv(self._lower, blas.dtrsv(self._lower, right, lower=1), lower=1, trans=1)


def inverse(matrix: Array, diagonal: float) -> Array:
    return _run(np.linalg.inv, plus_diagonal(matrix, diagonal))


class ThinCholesky:
    """Solves with FᵀF + diagonal, by Woodbury's identity."""

    def __init__(self, rows: Array, diagonal: Array | float) -> None:
        self._scale = 1 / np.sqrt(diagonal)
        self._rows = rows * self._scale
        self._inner = np.linalg.cholesky(plus_diagonal(self._rows @ self._rows.T, 1.0)).T

    def solve(self, right: Array) -> Array:
        scaled, inner = right * self._scale, self._inner
        weights = blas.dtrsv(inner, blas.dtrsv(inner, self._rows @ scaled, trans=1))
        return (scaled - weights @ self._rows) * self._scale


def _thin_factor(matrix: Array) -> Array | None:
    """Rows F with FᵀF = matrix, by pivoting, if its rank is low, as a linear kernel's is."""
    left, most = matrix.diagonal().copy(), min(len(matrix) // 5, 400)
    with suppress(np.linalg.LinAlgError):  # a corner of full rank settles it at once
        Cholesky(matrix[: most + 1, : most + 1], -1e-9 * left.max())
        return None
    rows, negligible = np.zeros((most, len(matrix))), 1e-13 * left.max()
    for rank in range(most):
        pivot = left.argmax()
        if left[pivot] <= negligible:
            return rows[: max(rank, 1)]
        known = np.einsum("k,kj->j", rows[:rank, pivot], rows[:rank])
        rows[rank] = (matrix[pivot] - known) / np.sqrt(left[pivot])
        left -= rows[rank] ** 2
    return None


class Semidefinite:
    """A matrix to multiply by, and to factorise with one diagonal after another."""

    def __init__(self, matrix: Array) -> None:
        self.matrix, self._thin = matrix, _thin_factor(matrix)

    def __matmul__(self, vector: Array) -> Array:
        if self._thin is not None:
            return (self._thin @ vector) @ self._thin
        # By SciPy's BLAS, as the factor is. NumPy's has other threads, which would spin against
        # them.
        return blas.dsymv(1.0, self.matrix.T, vector)

    def plus(self, diagonal: Array | float) -> Cholesky | ThinCholesky:
        if self._thin is None:
            return Cholesky(self.matrix, diagonal)
        return ThinCholesky(self._thin, diagonal + 1e-10 * self.matrix.diagonal().mean())
