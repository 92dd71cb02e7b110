"""From decision values to probabilities: a sigmoid for each pair of classes, then coupling."""

import numpy as np
from scipy.special import expit

from ..base.arrays import Array
from ..base.monitor import quietly
from ..solvers import Decomposition, DualProblem, Solution, Solver, solve
from ..solvers.population import PopulationSolver
from .classes import class_pairs
from .training_set import TrainingSet

LEAST_SLOPE = 1e-3  # probabilities always rise with the decision value
PRIOR = np.array([1.5, 0.0])  # slope in standard deviations, and intercept


def fit_sigmoid(
    decisions: Array, positive: Array, weights: Array, emphasis: Array
) -> tuple[float, float]:
    """Platt's A and B in P = expit(A·f + B). `emphasis` holds the rows' class weights.

    A weak prior keeps the boundary near the SVM's own while rows are few. Class weights are a
    request for that very boundary, so with them it stays there.
    """
    counts = weights @ positive, weights @ ~positive
    targets = np.where(positive, (counts[0] + 1) / (counts[0] + 2), 1 / (counts[1] + 2))
    weights = weights * emphasis * (weights.sum() / (weights @ emphasis))
    is_pinned = emphasis.max() > 1.001 * emphasis.min()
    pivot = 0.0 if is_pinned else min(max(decisions.min(), 0.0), decisions.max())
    precision = np.array([1 / 9, 1e9 * weights.sum() if is_pinned else 1 / 2])
    spread = np.sqrt(weights @ (decisions - pivot) ** 2 / weights.sum())
    spread = spread if spread > 1e-9 * max(abs(pivot), 1e-100) else 1.0
    design = np.stack([(decisions - pivot) / spread, np.ones(len(decisions))])

    def loss(theta: Array) -> float:
        z = theta @ design
        return weights @ (np.logaddexp(0, z) - targets * z) + precision @ (theta - PRIOR) ** 2 / 2

    theta, value = PRIOR, loss(PRIOR)
    for _ in range(50):
        p = expit(theta @ design)
        gradient = design @ (weights * (p - targets)) + precision * (theta - PRIOR)
        hessian = (design * (weights * p * (1 - p))) @ design.T + np.diag(precision)
        step = np.linalg.solve(hessian, gradient)
        if theta[0] - step[0] < LEAST_SLOPE:
            step[0] = theta[0] - LEAST_SLOPE
            step[1] = (gradient[1] - hessian[0, 1] * step[0]) / hessian[1, 1]
        while (lower := loss(theta - step)) > value and np.abs(step).max() > 1e-6:
            step = step / 2
        theta, value = theta - step, lower
        if np.abs(step).max() < 1e-3:
            break
    return theta[0] / spread, theta[1] - theta[0] * pivot / spread


def held_out_decisions(
    problem: DualProblem, solution: Solution, solver: Solver, rows: TrainingSet, seed: int,
    deadline: float,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Decision values from models that didn't see the row; those rows; and the share held out.

    A fold is the same problem with its rows' bounds at 0, started from the full solution.
    """
    size, minority = len(rows), min((problem.upper > 0).sum(), (problem.upper == 0).sum())
    needed = max(1000 / size, 100 / minority)  # the share of rows that is enough to fit a sigmoid
    count = int(np.clip(1 / needed, 5, 20))
    found = []
    for held in rows.folds(count, seed)[: min(int(np.ceil(needed * count - 0.2)), 5) or 1]:
        fold, out = problem.reweighted(1 - held), held.nonzero()[0]
        start, result = solution.gradient.copy(), solution
        if not len(out):
            continue
        if fold.upper.any() and fold.lower.any():  # else a class has no other row to learn from
            with quietly():
                is_rough = isinstance(solver, PopulationSolver) and not solution.status.solved
                if is_rough or solution.weights is not None:
                    result = solve(fold, solver, seed=seed, deadline=deadline)
                else:
                    start(fold.nearest_feasible(solution.beta * (1 - held)))
                    exact = Decomposition(iterations=min(10 * size, 2 * solution.iterations) + 5000)
                    result = solve(fold, exact, 0.03, deadline=deadline, start=start)
        decisions = (result.gradient(result.beta) - problem.linear)[out] + result.certificate.bias
        found.append((decisions, out, held[out]))
    decisions, out, shares = map(np.concatenate, zip(*found, strict=True))
    return decisions, out, shares


def couple(pairwise: Array, classes: int) -> Array:
    """Class probabilities from P(first | first or second) (Wu, Lin and Weng's second method)."""
    if classes == 2:
        return np.column_stack([pairwise[:, 0], 1 - pairwise[:, 0]])
    first, second = class_pairs(classes)
    diagonal = np.arange(classes)
    wins = np.zeros((len(pairwise), classes, classes))
    wins[:, first, second] = np.clip(pairwise, 1e-7, 1 - 1e-7)
    wins[:, second, first] = 1 - wins[:, first, second]
    # Adding 1 everywhere makes the system regular and leaves its normalised solution alone.
    system = 1 - wins * wins.transpose(0, 2, 1)
    system[:, diagonal, diagonal] = 1 + np.einsum("nji,nji->ni", wins, wins)
    shares = np.maximum(np.linalg.solve(system, np.ones((len(wins), classes, 1)))[..., 0], 0)
    return shares / shares.sum(axis=1, keepdims=True)
