"""The formulations beyond the C-SVM. Each is the nearest task with another dual."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .. import solvers
from ..base.arrays import Array
from ..base.storage import stored
from ..gram.matrix import Gram
from ..solvers import DualProblem, Form
from .tasks import Classification, Regression, Task


def largest_nu(class_totals: Array) -> float:
    """In every pair of classes, the smaller must hold ν/2 of the weight."""
    return float(2 * class_totals.min() / (class_totals.min() + class_totals.max()))


@stored("task/nu-classification")
@dataclass(frozen=True)
class NuClassification(Classification):
    """At most the share ν of the rows is inside the margin, and at least ν are support vectors."""

    nu: float
    form: ClassVar[Form] = Form.TOTALS

    def require_feasible(self, y: Array, weights: Array, importance: Array) -> None:
        # scikit-learn's ignores class weights, so they alone must not be what refuses a fit.
        most = max(largest_nu(np.bincount(y, mass)) for mass in (weights, importance))
        if self.nu > most * (1 + 1e-12):
            unit = 10.0 ** (math.floor(math.log10(most)) - 2)
            rounded_down = math.floor(most / unit + 1e-9) * unit
            raise ValueError(
                f"The specified nu is infeasible: the smallest class is too small for ν = "
                f"{self.nu:g}. The largest feasible ν is {rounded_down:g}. "
                "Lower ν, balance the class weights, or use C."
            )

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> DualProblem:
        # Class weights, a fold or a sample may leave less room than the rows have.
        nu = min(self.nu, largest_nu(np.bincount(targets > 0, costs)))
        return solvers.nu_classification(gram, targets > 0, costs, nu, convex)


@stored("task/nu-regression")
@dataclass(frozen=True)
class NuRegression(Regression):
    """ε is found with the model, so that at most the share ν of the rows is outside the tube."""

    nu: float = 0.5
    form: ClassVar[Form] = Form.TOTALS

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> DualProblem:
        return solvers.nu_regression(gram, targets, costs, self.nu, convex)


@stored("task/squared-classification")
@dataclass(frozen=True)
class SquaredClassification(Classification):
    """Least squares on the targets ±1, for each pair of classes."""

    form: ClassVar[Form] = Form.LEAST_SQUARES

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> DualProblem:
        return solvers.least_squares(gram, targets, costs, convex)


@stored("task/squared-regression")
@dataclass(frozen=True)
class SquaredRegression(Regression):
    """Kernel ridge regression with an intercept."""

    epsilon: float = 0.0
    form: ClassVar[Form] = Form.LEAST_SQUARES

    def largest_subproblem(self, y: Array) -> tuple[int, int]:
        return len(y), len(y)

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> DualProblem:
        return solvers.least_squares(gram, targets, costs, convex)


@stored("task/one-class")
@dataclass(frozen=True)
class OneClass(Task):
    """The region that holds all but the share ν of the rows. It outputs 1 outside, and 0 inside."""

    nu: float
    form: ClassVar[Form] = Form.TOTALS
    ignores_offsets: ClassVar[bool] = False

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> DualProblem:
        return solvers.one_class(gram, costs, self.nu, convex)

    def output(self, decisions: Array) -> Array:
        return (decisions[:, 0] <= 0).astype(np.intp)

    def margins(self, decisions: Array, y: Array) -> Array:
        """The decisions: under 0 is outside."""
        return decisions[:, 0]

    def losses(self, decisions: Array, y: Array) -> Array:
        """Without labels no fit is better than another, so a choice takes its first."""
        return np.zeros(len(y))
