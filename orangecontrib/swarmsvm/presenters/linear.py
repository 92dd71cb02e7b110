"""A linear model's coefficients, and a way to rank them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from Orange.data import Table

from ..base.arrays import Array, column_moments
from ..learners.base import Trained
from .tables import pair_names, table_of


@dataclass(frozen=True, eq=False)
class LinearModel:
    """In the data's own units. Positive favours the first class of a pair."""

    features: list[str]
    problems: list[str]  # the pairs of classes, or the numeric target
    sides: tuple[str, str] | None  # what a positive and a negative coefficient do, if one thing
    coefficients: Array  # a row for each problem
    intercepts: Array
    deviations: Array  # each feature's standard deviation

    @classmethod
    def of(cls, trained: Trained) -> Self | None:
        """None unless the model is linear in the features."""
        model, expansion = trained.model, trained.model.predictor.members[0]
        if (
            expansion.kernel is None
            or not expansion.is_linear
            or not expansion.kernel.views[0].is_affine
        ):
            return None
        weights, intercepts = expansion.linear_form()
        shift, scale = model.target_units
        target, sides = model.domain.class_var, None
        if not target.is_discrete:
            sides = f"Raises {target.name}", f"Lowers {target.name}"
        elif len(model.classes) == 2:
            first, second = (target.values[c] for c in model.classes)
            sides = f"Favours “{first}”", f"Favours “{second}”"
        variances = column_moments(trained.prepared.X, trained.prepared.weights)[1]
        return cls(
            model.encoding.labels,
            pair_names(trained),
            sides,
            scale * weights,
            shift + scale * intercepts,
            np.sqrt(variances),
        )

    @property
    def importances(self) -> Array:
        """How far one standard deviation of each feature moves the decision.

        With several pairs of classes, it is the root mean square over them.
        """
        return np.sqrt(np.mean((self.coefficients * self.deviations) ** 2, axis=0))

    def table(self) -> Table:
        """A row for the intercept, and one for each feature."""
        values = np.column_stack([self.intercepts, self.coefficients])
        titles = [f"Coefficient ({problem})" for problem in self.problems]
        columns = {
            "Feature": ["(intercept)", *self.features],
            **dict(zip(titles, values, strict=True)),
            "Importance": np.r_[0.0, self.importances],
        }
        return table_of("Coefficients", columns, text=["Feature"])
