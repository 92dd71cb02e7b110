"""Dual coordinate descent for K = F·Fᵀ with wide, sparse rows (Hsieh and others, 2008).

A step on one variable costs one row of F. It can't keep Σβ = 0, so that is left to a multiplier,
the bias, and a penalty: the bias follows Σβ within a pass, and takes one more step after it.
"""

from collections.abc import Iterator

import numpy as np

from .. import loops
from ..base.arrays import Array, plain
from ..base.monitor import checkpoint
from .problem import DualProblem
from .solver import SolveContext, Step

SWEEPS = 300  # its budget, in passes over every row


def _shuffled(order: Array, rng: np.random.Generator) -> Array:
    """In runs of eight, whose rows lie close in memory. Canonical rows are scattered already."""
    runs = order[len(order) % 8 :].reshape(-1, 8)
    return np.concatenate([runs[rng.permutation(len(runs))].ravel(), order[: len(order) % 8]])


def coordinate_steps(problem: DualProblem, run: SolveContext) -> Iterator[tuple[Step, bool]]:
    """Each step comes with whether it is close to the optimum."""
    factor, beta, rows = problem.factor, run.gradient.beta.copy(), problem.rows
    sparse, curvature = factor.sparse, factor.squared_norms()
    assert sparse is not None
    arrays = plain(factor.filled), sparse.indptr, sparse.indices, sparse.data
    fixed = problem.linear, problem.lower, problem.upper, curvature
    w, bias = factor.combination(problem.by_row(beta)), 0.0
    penalty, goal = 0.1 * curvature.mean() + 1e-100, 0.4 * run.tol
    rng, work, passes, violation = np.random.default_rng(run.seed), 0, 0, np.inf
    order = np.arange(problem.size)
    while work < SWEEPS * problem.size and passes < run.budget:
        checkpoint()
        is_whole, work, passes = len(order) == problem.size, work + len(order) + 500, passes + 1
        order = _shuffled(order, rng)
        kept, violation, bias = loops.primal.coordinate_pass(
            arrays, rows, order, *fixed, beta, w, bias, penalty, 0.3 * violation
        )
        order, bias = order[:kept], bias + penalty * beta.sum()
        if is_whole:
            overall = violation
        is_close = overall < goal
        rejoins = violation <= max(0.03 * overall, 0.8 * goal)
        if is_close or rejoins or passes % 32 == 0:
            yield Step(problem.nearest_feasible(beta), passes, worth_checking=False), is_close
        if is_close:
            return
        if rejoins:  # variables that dropped out come back long before the rest are solved
            order = np.arange(problem.size)
