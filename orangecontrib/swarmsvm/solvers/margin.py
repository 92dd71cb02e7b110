"""From a solution of ν classification to the C-SVM that it is equivalent to."""

from dataclasses import replace

import numpy as np

from .certificate import margin_scale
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
        gradient=Gradient(solution.gradient.gram, beta, slopes),
        iterates=iterates,
    )
