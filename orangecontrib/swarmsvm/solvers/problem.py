"""The one problem that every solver solves, and a builder for each formulation:

    minimise ½βᵀKβ + qᵀβ   with   lower ≤ β ≤ upper   and a fixed Σβ in each group of variables.

It is the usual dual with β = y∘α, which leaves no labels in it. The model is
f(x) = Σβᵢ·k(xᵢ, x) + b. Least squares has no bounds, and adds a ridge to K's diagonal.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from .. import loops
from ..base.arrays import Array, reciprocal
from ..gram.matrix import FeatureMatrix, Gram, RepeatedGram
from .box import Box


class Form(StrEnum):
    """The kinds of problem that a solver may support, named as a message names them."""

    ZERO_SUM = "the C-SVM"
    TOTALS = "the ν-SVM and the one-class SVM"
    LEAST_SQUARES = "the least-squares SVM"


@dataclass(frozen=True, eq=False)
class DualProblem:
    """K is `gram` and q is `linear`. Each variable keeps one sign, except in least squares."""

    gram: Gram
    linear: Array
    lower: Array
    upper: Array
    convex: bool = True
    # Σβ over all variables; or over the positive ones, then over the negative ones.
    totals: tuple[float, ...] = (0.0,)
    ridge: Array | None = None  # added to K's diagonal, in the objective but not in the model

    @property
    def form(self) -> Form:
        """Which kind of problem it is."""
        if self.ridge is not None:
            return Form.LEAST_SQUARES
        return Form.ZERO_SUM if self.totals == (0.0,) else Form.TOTALS

    @property
    def size(self) -> int:
        """The number of variables."""
        return len(self.linear)

    @cached_property
    def box(self) -> Box:
        """The bounds and the groups."""
        return Box(self.lower, self.upper, len(self.totals))

    @property
    def rows(self) -> Array:
        """The training row of each variable."""
        gram = self.gram
        return gram.index if isinstance(gram, RepeatedGram) else np.arange(self.size)

    @property
    def distinct_gram(self) -> Gram:
        """The matrix of the training rows, each once."""
        return self.gram.distinct if isinstance(self.gram, RepeatedGram) else self.gram

    @property
    def signs(self) -> Array:
        """y, such that α = y∘β."""
        return np.where(self.upper > 0, 1.0, -1.0)

    @property
    def has_free_margin(self) -> bool:
        """Whether the margin is found with β, as in ν classification, and sets the model's unit."""
        return len(self.totals) == 2 and not isinstance(self.gram, RepeatedGram)

    @property
    def least_squares_costs(self) -> Array:
        """The costs that the ridge stands for."""
        assert self.ridge is not None
        return reciprocal(self.ridge)

    @property
    def factor(self) -> FeatureMatrix:
        """F with K = F·Fᵀ, for a Gram matrix that is known to have one."""
        factor = self.gram.factor()
        assert factor is not None
        return factor

    def gradient_of(self, factor: FeatureMatrix, weights: Array) -> Array:
        """F·w + q"""
        return self.linear + factor.times(weights)[self.rows]

    def by_row(self, beta: Array) -> Array:
        """Each training row's coefficient: the sum of its variables."""
        return np.bincount(self.rows, beta) if isinstance(self.gram, RepeatedGram) else beta

    def reweighted(self, shares: Array) -> "DualProblem":
        """The same problem with each row's cost scaled; a share of 0 leaves the row out."""
        shares = shares[self.rows]
        if self.ridge is not None:
            costs = self.least_squares_costs * shares
            return least_squares(self.gram, -self.linear, costs, self.convex)
        scaled = replace(self, lower=self.lower * shares, upper=self.upper * shares)
        if self.form is Form.ZERO_SUM:
            return scaled
        return replace(scaled, totals=self.totals_within(scaled.box))

    def totals_within(self, smaller: Box) -> tuple[float, ...]:
        """The totals, shrunk in proportion to a smaller box, and further if it can't hold them."""
        room, totals = smaller.capacities(), np.array(self.totals)
        share = min(room.sum() / self.box.capacities().sum(), (room / np.abs(totals)).min())
        return tuple((share * totals).tolist())

    def nearest_feasible(self, point: Array) -> Array:
        """Variables that are on a bound stay there, if the free ones can restore the totals."""
        beta = point.copy()
        for group, total in zip(self.box.members(), self.totals, strict=True):
            part = beta[group]
            loops.certificate.rebalance(part, self.lower[group], self.upper[group], total)
            beta[group] = part
        return beta


def classification(gram: Gram, positive: Array, costs: Array, convex: bool = True) -> DualProblem:
    """The hinge loss. `costs` is C times each row's weight."""
    upper = costs * positive
    return DualProblem(gram, 1.0 - 2.0 * positive, upper - costs, upper, convex)


def regression(
    gram: Gram, targets: Array, costs: Array, epsilon: float, convex: bool = True
) -> DualProblem:
    """The ε-insensitive loss. Each row has a variable that pulls up and one that pulls down."""
    zeros = np.zeros(gram.size)
    return DualProblem(
        RepeatedGram(gram, np.tile(np.arange(gram.size), 2)),
        np.concatenate([epsilon - targets, -epsilon - targets]),
        np.concatenate([zeros, -costs]),
        np.concatenate([costs, zeros]),
        convex,
    )


def nu_classification(
    gram: Gram, positive: Array, weights: Array, nu: float, convex: bool = True
) -> DualProblem:
    """Each class carries ν/2 of the total weight, so it must have that much.

    The model is β and the bias divided by the certificate's `margin`.
    """
    half = nu * float(weights.sum()) / 2
    hinge = classification(gram, positive, weights, convex)
    return replace(hinge, linear=np.zeros(gram.size), totals=(half, -half))


def nu_regression(
    gram: Gram, targets: Array, costs: Array, nu: float, convex: bool = True
) -> DualProblem:
    """Regression whose ε is found with the model: it is minus the certificate's `margin`."""
    half = nu * float(costs.sum()) / 2
    return replace(regression(gram, targets, costs, 0.0, convex), totals=(half, -half))


def one_class(gram: Gram, weights: Array, nu: float, convex: bool = True) -> DualProblem:
    """Schölkopf's support estimate, in LIBSVM's scale. At most ν of the weight falls outside."""
    zeros = np.zeros(gram.size)
    return DualProblem(gram, zeros, zeros, weights, convex, (nu * float(weights.sum()),))


def least_squares(gram: Gram, targets: Array, costs: Array, convex: bool = True) -> DualProblem:
    """The loss ½·cost·error², whose solution is (K + diag(1/costs))·β + b = targets, Σβ = 0."""
    reach = np.where(costs > 0, np.inf, 0.0)
    return DualProblem(gram, -1.0 * targets, -reach, reach, convex, ridge=reciprocal(costs))
