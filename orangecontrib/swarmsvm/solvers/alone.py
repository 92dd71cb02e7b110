"""A ν or one-class problem as a batch of one, where that is quicker than the driver."""

from dataclasses import replace

import numpy as np

from ..base import monitor
from ..gram.matrix import RepeatedGram
from .batch import (
    BATCH_VARIABLES,
    FLOAT32_ROWS,
    WORST_ROUNDING,
    Batch,
    batch_float32,
    most_float32_rows,
    solve_batch,
)
from .certificate import decision_unit
from .decomposition import scale_and_cost
from .gradient import Gradient
from .problem import DualProblem
from .solution import Solution


def solve_alone(
    problem: DualProblem, tol: float, deadline: float, can_finish: bool
) -> Solution | None:
    """None if the problem is too large or too ill-conditioned for a batch."""
    gram = problem.gram.distinct if isinstance(problem.gram, RepeatedGram) else problem.gram
    scale, cost = scale_and_cost(problem)
    thin = decision_unit(problem, 0.0) if problem.has_free_margin else 0.0
    finest = tol * (thin or 1.0)
    if gram.size > FLOAT32_ROWS or WORST_ROUNDING * gram.magnitude * cost > finest:
        return None
    float32 = batch_float32(gram, gram.size, finest, scale, cost)
    fits = gram.size <= most_float32_rows(float32) if float32 else problem.size <= BATCH_VARIABLES
    if not fits:
        return None

    order = np.arange(problem.size)
    if problem.has_free_margin:
        order = np.argsort(problem.upper <= 0, kind="stable")
    size = np.array([problem.size])
    batch = Batch(
        gram if float32 else gram.held(), float32, problem.rows[order], size, size,
        problem.linear[order], problem.lower[order], problem.upper[order],
        np.array([problem.totals]), problem.size // gram.size, thin,
    )  # fmt: skip
    start = problem.box.filled(problem.totals, problem.linear)[order]
    found = solve_batch(batch, tol, deadline, can_finish, monitor.current().trace, start)
    beta, gradient = np.empty((2, problem.size))
    beta[order], gradient[order] = found.points.beta, found.points.gradient
    return replace(
        found.solution(0),
        beta=beta,
        gradient=Gradient(problem.gram, beta, gradient),
        watching_seconds=found.watching_seconds,
    )
