"""Factorisations that release the GIL and don't delay a request to stop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from .arrays import Array
from .threads import abandonable


def _run(routine: Callable[[Array], Any], matrix: Array) -> Any:
    return abandonable(routine, matrix) if len(matrix) > 800 else routine(matrix)


def eigh(matrix: Array) -> tuple[Array, Array]:
    return _run(np.linalg.eigh, matrix)


def plus_diagonal(matrix: Array, diagonal: Array | float) -> Array:
    result = matrix.copy()
    result.flat[:: len(matrix) + 1] += diagonal
    return result


def inverse(matrix: Array, diagonal: float) -> Array:
    return _run(np.linalg.inv, plus_diagonal(matrix, diagonal))


class Cholesky:
    """The factor of `matrix` + `diagonal`; raises LinAlgError unless that is positive definite."""

    def __init__(self, matrix: Array, diagonal: Array | float) -> None:
        # The transpose is the same matrix, laid out as LAPACK wants it.
        self._lower = _run(np.linalg.cholesky, plus_diagonal(matrix, diagonal).T)

    def solve(self, right: Array) -> Array:
        half = solve_triangular(self._lower, right, lower=True, check_finite=False)
        return solve_triangular(self._lower, half, lower=True, trans="T", check_finite=False)
