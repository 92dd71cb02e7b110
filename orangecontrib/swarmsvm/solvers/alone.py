"""A ν or one-class problem as a batch of one, where that is quicker than the driver."""

from dataclasses import replace

import numpy as np

from ..base import monitor
from .batch import WORST_ROUNDING, Batch, solve_batch
from .batch_method import FLOAT32_ROWS, pair_method, primal_method
from .certificate import decision_unit
from .gradient import Gradient
from .precision import scale_and_cost
from .problem import DualProblem
from .solution import Solution


def solve_alone(
    problem: DualProblem, tol: float, deadline: float, can_finish: bool
) -> Solution | None:
    """None if the problem is too large or too ill-conditioned for a batch."""
    gram = problem.distinct_gram
    scale, cost = scale_and_cost(problem)
    thin = decision_unit(problem, 0.0) if problem.has_free_margin else 0.0
    finest = tol * (thin or 1.0)
    if WORST_ROUNDING * gram.magnitude * cost > finest:
        return None
    # A linear one-class problem takes only a few pair steps.
    method = primal_method(gram, gram.size, cost / scale) if len(problem.totals) == 2 else None
    if method is None and gram.size <= FLOAT32_ROWS:
        method = pair_method(gram, gram.size, finest, scale, cost)
    if method is None or gram.size > method.most_rows:
        return None

    order = np.arange(problem.size)
    if problem.has_free_margin:
        order = np.argsort(problem.upper <= 0, kind="stable")
    size = np.array([problem.size])
    batch = Batch(
        gram.held() if method.is_stored else gram, method, problem.rows[order], size, size,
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
