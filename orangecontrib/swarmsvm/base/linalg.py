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

SMALL_BLOCK = 128  # rows; on fewer, more calls cost more than they save
_LOWER = np.tri(SMALL_BLOCK, dtype=bool)


def _run(routine: Callable[[Array], Any], matrix: Array) -> Any:
    return abandonable(routine, matrix) if len(matrix) > 800 else routine(matrix)


def eigh(matrix: Array) -> tuple[Array, Array]:
    """The eigenvalues, lowest first, and eigenvectors of a symmetric matrix."""
    return _run(np.linalg.eigh, matrix)


def plus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    """A copy of a square matrix with this added to its diagonal; in float64 unless in float32."""
    kind = np.float32 if matrix.dtype == np.float32 else np.float64
    result: Array = np.array(matrix, kind, order="C")
    result.flat[:: len(matrix) + 1] += diagonal
    return result


@cache
def _routine(library: str, name: str, arguments: int) -> Callable[..., None]:
    """BLAS's or LAPACK's own: SciPy's wrapper holds the GIL, and NumPy's is three times as slow."""
    from numba.extending import get_cython_function_address

    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def _precision(matrix: Array) -> str:
    return "s" if matrix.dtype == np.float32 else "d"


def _integer(value: int) -> Any:
    return ctypes.byref(ctypes.c_int(value))


def _in_place(routine: str, matrix: Array, *flags: bytes) -> None:
    """Run a routine on the upper triangle of a C-ordered matrix, which to LAPACK is the lower.

    The matrix may be a corner of a larger one.
    """
    size, step, problem = len(matrix), matrix.strides[0] // matrix.itemsize, ctypes.c_int()
    function = _routine("lapack", _precision(matrix) + routine, 5 + len(flags))
    layout = _integer(size), matrix.ctypes.data, _integer(max(step, size))
    function(b"L", *flags, *layout, ctypes.byref(problem))
    if problem.value:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")


def _invert_triangle(upper: Array) -> None:
    """In place, by halves: OpenBLAS's own routine is a quarter as quick as its products."""
    if len(upper) <= SMALL_BLOCK:
        _in_place("trtri", upper, b"N")
        return
    half = len(upper) // 32 * 16
    first, second, corner = upper[:half, :half], upper[half:, half:], upper[:half, half:]
    multiply = _routine("blas", _precision(upper) + "trmm", 11)
    shape, step = map(_integer, corner.T.shape), _integer(upper.strides[0] // upper.itemsize)
    options = b"L", b"N", b"N", *shape
    for side, triangle, sign in ((b"R", first, 1), (b"L", second, -1)):
        _invert_triangle(triangle)
        factor = np.array(sign, upper.dtype)
        arrays = triangle.ctypes.data, step, corner.ctypes.data, step
        multiply(side, *options, factor.ctypes.data, *arrays)


def _factorise(matrix: Array) -> Array:
    _in_place("potrf", matrix)
    return matrix.T


def _invert_from_factor(upper: Array) -> Array:
    _invert_triangle(upper)
    _in_place("lauum", upper)
    for top in range(0, len(upper), SMALL_BLOCK):  # mirrored in strips, which stay in cache
        own, below = slice(top, top + SMALL_BLOCK), slice(top + SMALL_BLOCK, None)
        upper[below, own] = upper[own, below].T
        block = upper[own, own]
        block[:] = np.where(_LOWER[: len(block), : len(block)], block.T, block)
    return upper


class Cholesky:
    """The factor of `matrix` + `diagonal`; raises LinAlgError unless that is positive definite.

    A float32 matrix is factorised, solved with and inverted in float32.
    """

    def __init__(self, matrix: Array, diagonal: Array | float) -> None:
        self._lower = _run(_factorise, plus_diagonal(matrix, diagonal))
        self._substitute = blas.strsv if self._lower.dtype == np.float32 else blas.dtrsv

    def solve(self, right: Array) -> Array:
        """The inverse times a vector."""
        halfway = self._substitute(self._lower, right, lower=1)
        return self._substitute(self._lower, halfway, lower=1, trans=1)

    def inverse(self) -> Array:
        """The whole symmetric inverse."""
        return _run(_invert_from_factor, self._lower.T.copy())


def _invert_factor(matrix: Array) -> Array:
    _in_place("potrf", matrix)
    _invert_triangle(matrix)
    return np.triu(matrix).T


def inverse_root(matrix: Array, diagonal: Array | float) -> Array:
    """A lower triangular W with WᵀW = (`matrix` + `diagonal`)⁻¹, for a preconditioner.

    Where rounding has left the sum short of positive definite, it adds as much as that takes.
    """
    if not matrix.size:
        return matrix
    for share in (0.0, 1e-12, 1e-9, 1e-6, 1e-3):
        extra = share and share * len(matrix) * np.abs(matrix).max()
        with suppress(np.linalg.LinAlgError):
            return _run(_invert_factor, plus_diagonal(matrix, diagonal + extra))
    raise np.linalg.LinAlgError("The matrix is far from positive definite.")


def inverse(matrix: Array, diagonal: float) -> Array:
    """The inverse of `matrix` + `diagonal`."""
    return _run(np.linalg.inv, plus_diagonal(matrix, diagonal))


class ThinCholesky:
    """Solves with FᵀF + diagonal, by Woodbury's identity."""

    def __init__(self, rows: Array, diagonal: Array | float) -> None:
        self._scale = 1 / np.sqrt(diagonal)
        self._rows = rows * self._scale
        self._inner = np.linalg.cholesky(plus_diagonal(self._rows @ self._rows.T, 1.0)).T

    def solve(self, right: Array) -> Array:
        """The inverse times a vector."""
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
        """The factor of the matrix with this added to its diagonal."""
        if self._thin is None:
            return Cholesky(self.matrix, diagonal)
        return ThinCholesky(self._thin, diagonal + 1e-10 * self.matrix.diagonal().mean())
