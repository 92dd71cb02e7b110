"""How good a point is, worked out from the point alone, in float64."""

from dataclasses import dataclass, replace

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.storage import stored
from .gradient import Gradient
from .problem import DualProblem

IMBALANCE = 1e-6  # of Σ|β|: how far a feasible point's sums may be from their totals
WEIGHTS_APART = 1e-6  # of the objective: how far a linear model's weights may be from Fᵀβ
SORTED_VARIABLES = 5000  # past this, the best bias of an unfinished point isn't worth a sort
THIN_MARGIN = 0.1  # of the usual one; for a thinner margin, the tolerance shrinks no further


@stored("certificate")
@dataclass(frozen=True)
class Certificate:
    """What is known of a point, whatever found it."""

    dual: float  # the value to maximise, Σα − ½αᵀQα for classification
    violation: float  # of the KKT conditions, as LIBSVM measures it, in decision values
    gap: float  # no point has a dual value higher by more than this; NaN if not convex
    bias: float
    imbalance: float  # how far Σβ is from its total
    feasible: bool
    rounding: float  # how much of the violation may be rounding error
    margin: float = 0.0  # with two groups, the decision value of the positive free variables − q

    def holds(self, tol: float) -> bool:
        """Whether the point is optimal, to this tolerance."""
        return self.feasible and self.violation < tol and self.rounding < tol

    @property
    def relative_gap(self) -> float:
        """The gap as a share of the bound on the optimum."""
        return self.gap / (max(abs(self.dual), abs(self.dual + self.gap)) or 1.0)


def margin_scale(problem: DualProblem) -> float:
    """The margin at which ν classification is a C-SVM with about the usual C."""
    usual_bound = float((problem.upper - problem.lower).mean())
    return usual_bound * min(problem.gram.magnitude or 1.0, 1.0)


def decision_unit(problem: DualProblem, margin: float) -> float:
    """The change of a gradient that moves the model's decision value by 1."""
    return max(margin, THIN_MARGIN * margin_scale(problem)) if problem.has_free_margin else 1.0


def _best_multiplier(g: Array, lower: Array, upper: Array, total: float) -> float:
    """The one with the least gap, given β: a weighted quantile of −gradient."""
    order = np.argsort(g)
    passed = np.cumsum((upper - lower)[order])
    needed = total - lower.sum()
    places = np.searchsorted(passed, [needed * (1 - 1e-12), needed * (1 + 1e-12)])
    return -float(g[order[np.minimum(places, len(order) - 1)]].mean())


def _with_bounds(
    problem: DualProblem, beta: Array, g: Array, rough_from: float, without_bias: bool
) -> Certificate:
    """A group whose violation is `rough_from` or more takes the multiplier with the least loss."""
    objective = violation = gap = imbalance = mass = outside = 0.0
    multipliers = []
    for group, total in zip(problem.box.members(), problem.totals, strict=True):
        point, bounds = (g[group], beta[group]), (problem.lower[group], problem.upper[group])
        own = loops.certificate.measure(*point, problem.linear[group], *bounds)
        own_objective, own_violation, multiplier, own_sum, own_mass, own_outside = own
        if own_violation >= rough_from and not without_bias:
            multiplier = _best_multiplier(point[0], *bounds, total)
        gap += loops.certificate.duality_gap(*point, *bounds, 0.0 if without_bias else multiplier)
        objective += own_objective
        mass += own_mass
        violation = max(violation, own_violation)
        outside = max(outside, own_outside)
        imbalance = max(imbalance, own_sum - total, key=abs)
        multipliers.append(multiplier)
    return Certificate(
        dual=-objective,
        violation=violation,
        gap=gap if problem.convex else np.nan,
        bias=(multipliers[0] + multipliers[-1]) / 2,
        imbalance=imbalance,
        feasible=abs(imbalance) <= IMBALANCE * mass and outside <= 0,
        rounding=0.0,
        margin=(multipliers[-1] - multipliers[0]) / 2,
    )


def _with_ridge(problem: DualProblem, beta: Array, g: Array) -> Certificate:
    """Least squares: every variable is free, so at the optimum every slope is minus the bias."""
    assert problem.ridge is not None
    is_used = problem.ridge > 0
    slopes = (g + problem.ridge * beta)[is_used]
    costs = 1 / problem.ridge[is_used]
    bias = -float((costs * slopes).sum() / costs.sum())
    imbalance = float(beta.sum())
    return Certificate(
        dual=-float((beta[is_used] * (slopes + problem.linear[is_used])).sum()) / 2,
        violation=float(np.ptp(slopes)),
        gap=float((costs * (slopes + bias) ** 2).sum()) / 2,
        bias=bias,
        imbalance=imbalance,
        feasible=bool(abs(imbalance) <= IMBALANCE * np.abs(beta).sum())
        and not beta[~is_used].any(),
        rounding=0.0,
    )


def _with_weights(
    found: Certificate, problem: DualProblem, beta: Array, weights: Array
) -> Certificate:
    """Correct a certificate whose gradient came from weights that only approach Fᵀβ."""
    pulled = problem.factor.combination(problem.by_row(beta))
    apart = float((weights - pulled) @ (weights - pulled)) / 2
    dual = found.dual - float(pulled @ (pulled - weights)) / 2
    feasible = found.feasible and apart <= WEIGHTS_APART * abs(dual)
    return replace(found, dual=dual, gap=found.gap + apart, feasible=feasible)


def certify(
    problem: DualProblem,
    beta: Array,
    gradient: Gradient,
    tol: float,
    without_bias: bool = False,
    is_last: bool = False,
) -> Certificate:
    """The certificate of β.

    A point that misses `tol` gets the bias with the least training loss, if the problem is small
    or the point `is_last`. `without_bias` is for the published swarms, which drop Σβ = 0: their gap
    is to the optimum of that problem, and their bias is the mean over the free variables.
    """
    g = gradient(beta)
    if problem.ridge is None:
        rough_from = tol if is_last or problem.size <= SORTED_VARIABLES else np.inf
        found = _with_bounds(problem, beta, g, rough_from, without_bias)
    else:
        found = _with_ridge(problem, beta, g)
    if gradient.weights is not None:
        found = _with_weights(found, problem, beta, gradient.weights)
    unit = decision_unit(problem, found.margin)
    return replace(
        found, violation=found.violation / unit, rounding=gradient.rounding_error() / unit
    )
