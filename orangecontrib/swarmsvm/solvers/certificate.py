"""How good a point is, worked out from the point alone, in float64."""

from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.storage import stored
from .problem import DualProblem, Gradient


@stored("certificate")
@dataclass(frozen=True)
class Certificate:
    dual: float  # the value to maximise, Σα − ½αᵀQα for classification
    violation: float  # of the KKT conditions, as LIBSVM measures it
    gap: float  # no point has a dual value higher by more than this; NaN if not convex
    bias: float
    imbalance: float  # yᵀα
    feasible: bool
    rounding: float  # how much of the violation may be rounding error

    def holds(self, tol: float) -> bool:
        return self.feasible and self.violation < tol and self.rounding < tol

    @property
    def relative_gap(self) -> float:
        """The gap as a share of the bound on the optimum."""
        return self.gap / (max(abs(self.dual), abs(self.dual + self.gap)) or 1.0)


def best_bias(problem: DualProblem, gradient: Array) -> float:
    """The bias with the least training loss, given β: a weighted quantile of −gradient."""
    order = np.argsort(gradient)
    passed, needed = np.cumsum((problem.upper - problem.lower)[order]), problem.upper.sum()
    places = np.searchsorted(passed, [needed * (1 - 1e-12), needed * (1 + 1e-12)])
    return -float(gradient[order[np.minimum(places, len(order) - 1)]].mean())


def certify(
    problem: DualProblem, beta: Array, gradient: Gradient, tol: float, without_bias: bool = False
) -> Certificate:
    """`without_bias` is for the published swarms, which drop Σβ = 0: their gap is to the optimum
    of that problem, and their bias is the mean over the free variables.
    """
    g, lower, upper = gradient(beta), problem.lower, problem.upper
    objective, violation, bias, total, mass, outside = loops.certificate.measure(
        g, beta, problem.linear, lower, upper
    )
    if violation >= tol and not without_bias and problem.size <= 5000:
        bias = best_bias(problem, g)
    gap = np.nan
    if problem.convex:
        gap = loops.certificate.duality_gap(g, beta, lower, upper, 0.0 if without_bias else bias)
    feasible = abs(total) <= 1e-6 * mass and outside <= 0
    if (w := gradient.weights) is not None:
        pulled = problem.factor.combination(problem.by_row(beta))
        apart = float((w - pulled) @ (w - pulled)) / 2
        objective, gap = objective + float(pulled @ (pulled - w)) / 2, gap + apart
        feasible = feasible and apart <= 1e-6 * abs(objective)
    return Certificate(-objective, violation, gap, bias, total, feasible, gradient.rounding_error())
