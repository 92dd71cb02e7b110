"""Mierswa's front: how training loss is traded against the margin, as C varies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...base import monitor
from ...base.arrays import Array
from ...learners.base import BaseLearner, Trained
from ..assessment import held_out_results
from .plane import Plane


def margin_and_loss(trained: Trained) -> tuple[float, float]:
    """The margin's width, 2/‖w‖, and the mean hinge or ε-insensitive loss.

    With several classes, ‖w‖² and the loss are means over the pairs. An indefinite kernel may
    leave no width, which is NaN.
    """
    fit = trained.fit
    assert fit is not None
    all_decisions = fit.expansion.decisions(fit.data.X)
    norms, losses = [], []
    for part, decisions in zip(fit.parts, all_decisions.T, strict=True):
        rows, targets = part.subproblem
        own = decisions[rows]
        norms.append(part.final.coefficients @ (own - part.final.bias))
        if trained.model.domain.has_discrete_class:
            excess = 1 - targets * own
        else:
            excess = np.abs(targets - own) - trained.estimator.epsilon
        losses.append(np.average(np.maximum(excess, 0), weights=fit.costs[rows]))
    norm = np.mean(norms)
    width = 2 / np.sqrt(norm) if norm > 0 else np.nan
    return float(width), float(np.mean(losses) * trained.model.target_units[1])


@dataclass(frozen=True, eq=False)
class Front:
    """An entry for each C, from the lowest."""

    costs: Array
    margins: Array
    losses: Array
    errors: Array  # on held-out rows: the share misclassified, or the RMSE; NaN with too few rows
    has_classes: bool

    @classmethod
    def of(cls, learner: BaseLearner, plane: Plane, factors: Sequence[float]) -> Self:
        """Train at each multiple of the learner's C, always to the optimum."""
        exact = learner.changed(solver="decomposition", max_iter=-1, time_limit=None)
        found = []
        for number, factor in enumerate(factors):
            cost = learner.params["C"] * factor
            with monitor.stage(number / len(factors), (number + 1) / len(factors)):
                trained = exact.changed(C=cost).train(plane.table, validate=True)
            found.append((cost, *margin_and_loss(trained), held_out_results(trained, None).error))
        costs, margins, losses, errors = np.array(found).T
        return cls(costs, margins, losses, errors, plane.table.domain.has_discrete_class)

    @property
    def best(self) -> int | None:
        """The entry with the least held-out error; of equals, the one with the widest margin."""
        return None if np.isnan(self.errors).all() else int(np.nanargmin(self.errors))
