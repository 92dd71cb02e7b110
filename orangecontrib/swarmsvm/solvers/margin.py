"""From a solution of ν classification to the C-SVM that it is equivalent to."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from .batch import Batch
from .certificate import THIN_MARGIN, margin_scale
from .gradient import Gradient
from .problem import DualProblem, classification
from .solution import Iterate, Solution

THINNEST = 1e-3  # of the usual margin; at the usual tolerance, a thinner one is mostly its error


def thinnest_margin(problem: DualProblem) -> float:
    """The margin to settle for when ν leaves none, as it does if the classes overlap by more."""
    return THINNEST * margin_scale(problem)


def has_margin(problem: DualProblem, solution: Solution, tol: float) -> bool:
    """Whether the margin that was found stands clear of the tolerance."""
    return solution.certificate.margin > min(tol, THINNEST) * margin_scale(problem)


def with_margin(problem: DualProblem, margin: float) -> DualProblem:
    """The C-SVM whose solution is ν classification's divided by its margin."""
    costs = (problem.upper - problem.lower) / margin
    return classification(problem.gram, problem.upper > 0, costs, problem.convex)


def divided(solution: Solution, margin: float, equivalent: DualProblem) -> Solution:
    """`solution` as one of `equivalent`. Its dual value and gap remain those of the ν problem."""
    beta = np.clip(solution.beta / margin, equivalent.lower, equivalent.upper)
    slopes = solution.gradient(solution.beta) / margin + equivalent.linear
    gradient = Gradient(solution.gradient.gram, beta, slopes)
    gradient.float32 = solution.gradient.float32
    last = Iterate(solution.beta, solution.certificate.bias, solution.weights)
    *iterates, last = (
        Iterate(
            it.beta / margin, it.bias / margin, None if it.weights is None else it.weights / margin
        )
        for it in (*solution.iterates, last)
    )
    return replace(
        solution,
        beta=beta,
        weights=last.weights,
        certificate=replace(solution.certificate, bias=last.bias),
        gradient=gradient,
        iterates=iterates,
    )


class Margins(NamedTuple):
    """ν classifications as a batch of the C-SVMs that they are equivalent to."""

    batch: Batch
    start: Array  # which all but solves them
    margins: Array  # what each problem's bounds were divided by
    iterations: Array  # that each took to find
    any_missing: bool  # whether ν left some problem no margin


def batch_margins(hinge: Batch, nu: float, tol: float, deadline: float) -> Margins:
    """`hinge` has the rows' weights as its bounds, and each problem's positive variables first."""
    weights, is_positive = hinge.upper - hinge.lower, hinge.upper > 0
    starts = hinge.ends - hinge.sizes
    sides = np.add.reduceat([hinge.upper, -hinge.lower], starts, axis=1)
    halves = np.minimum(nu * sides.sum(axis=0) / 2, sides.min(axis=0))
    filling = (halves / sides).repeat(hinge.sizes, axis=1)
    spread = np.where(is_positive, filling[0], -filling[1]) * weights
    scales = sides.sum(axis=0) / hinge.sizes * min(hinge.gram.magnitude or 1.0, 1.0)
    goal = tol * THIN_MARGIN * scales.min()

    free = hinge._replace(linear=np.zeros(len(weights)), totals=np.column_stack([halves, -halves]))
    points = free.advance(goal, hinge.budgets, spread)
    beta, _, figures = points
    for number in (figures.violation >= goal).nonzero()[0].tolist():
        free.finish(number, points, tol, deadline)

    is_missing = figures.margin <= min(tol, THINNEST) * scales
    margins = np.where(is_missing, THINNEST * scales, figures.margin)
    divisors = margins.repeat(hinge.sizes)
    scaled = hinge._replace(lower=hinge.lower / divisors, upper=hinge.upper / divisors)
    return Margins(scaled, beta / divisors, margins, figures.iterations, bool(is_missing.any()))
