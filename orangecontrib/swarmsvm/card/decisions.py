"""From what a user says about mistakes to a cost for missing each class."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base.arrays import Array
from ..base.settings import Spec
from .results import Results

Costs: TypeAlias = float | Mapping[object, float] | None

MISS_COST = Spec(
    20.0, "False alarms per miss", "How many false alarms are as bad as one missed row.", 1e-6, 1e9
)
FOLLOW_UP = Spec(None, "Share to follow up", "", 1e-9, 1 - 1e-9, blank="none")


class Wishes(NamedTuple):
    """How a user wants a model to decide. With nothing given, it decides as it was tuned to."""

    costs: Costs = None  # of missing each class; one number is for the class `wanted`
    follow_up: float | None = None  # the share of rows to give the class `wanted`
    wanted: object = None  # by default, the rarest class

    @property
    def are_given(self) -> bool:
        """Whether they change anything."""
        return self.costs is not None or self.follow_up is not None

    def check(self, labels: Sequence[object]) -> None:
        """Raise a ValueError for wishes that can't be met, before any search is spent on them."""
        if self.are_given and not labels:
            raise ValueError("Costs and a share to follow up need a class as the target.")
        if self.costs is not None and self.follow_up is not None:
            raise ValueError("Give either costs or a share to follow up; one sets the other.")
        FOLLOW_UP.check("follow_up", self.follow_up)
        by_class = self.costs if isinstance(self.costs, Mapping) else {self.wanted: self.costs}
        for label, cost in by_class.items():
            if label is not None and label not in labels:
                raise ValueError(f"{label!r} is not among the classes.")
            if self.costs is not None:
                MISS_COST.check("costs", cost)

    def class_costs(self, results: Results, labels: Sequence[object]) -> Array | None:
        """`labels` name the classes of `results`. Any other class has no rows, and is passed by."""
        if isinstance(self.costs, Mapping):
            return np.array([self.costs.get(label, 1.0) for label in labels], float)
        wanted = labels.index(self.wanted) if self.wanted in labels else results.rarest
        if isinstance(self.costs, Real):
            return np.where(np.arange(len(labels)) == wanted, float(self.costs), 1.0)
        if self.follow_up is not None:
            return results.costs_to_flag(self.follow_up, wanted)
        return results.tuned_costs
