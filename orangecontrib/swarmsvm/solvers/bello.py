"""What the published forms of Bello's solvers share (his section 4.1 and annex A)."""

from dataclasses import replace

import numpy as np

from ..base import limits
from ..base.linalg import Cholesky, plus_diagonal
from ..gram.matrix import StoredGram
from .problem import DualProblem
from .solver import USE_FAST_SVM

TOLERANCE = 1e-5  # of his stopping rules, on steps and on yᵀα


def regularised(problem: DualProblem) -> tuple[DualProblem, float]:
    """The problem that he solves in place of this one, and what was added to its diagonal.

    If the matrix has no Cholesky factor he adds 1·I, or more until it has. That is so for a linear
    kernel with more rows than features, and wherever rows repeat.
    """
    limits.require_memory(2.0 * problem.size**2, "Bello's regularisation", USE_FAST_SVM)
    matrix, ridge = problem.gram.dense(), 0.0
    while True:
        try:
            Cholesky(matrix, ridge)
            break
        except np.linalg.LinAlgError:
            if ridge > problem.size * problem.gram.magnitude:  # past every eigenvalue: an overflow
                raise
            ridge = 10 * ridge or 1.0
    if ridge:
        matrix = plus_diagonal(matrix, ridge)
    return replace(problem, gram=StoredGram(matrix, problem.gram.magnitude + ridge)), ridge
