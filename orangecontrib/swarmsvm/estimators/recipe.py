"""The settings of one fit."""

import math
from dataclasses import dataclass, field

from ..base import monitor
from ..base.arrays import Array
from ..solvers import Decomposition, Solver
from .training_set import TrainingSet


@dataclass(frozen=True)
class Recipe:
    """All that `train` needs besides the kernel and the rows. The formulation is their task's."""

    C: float = 1.0
    class_weights: Array | None = None
    solver: Solver = field(default_factory=Decomposition)
    tol: float = 1e-3
    indefinite: str = "auto"
    rank: int | None = None  # 0 for exact; None for exact up to limits.EXACT_ROWS
    probability: bool = False
    validate: bool = False  # find held-out decisions, even if no probabilities need them
    seed: int = 0
    deadline: float = math.inf  # on the clock `time.monotonic`
    can_finish: bool = False  # end early if the monitor asks; a search has its own way to

    def importance(self, data: TrainingSet) -> Array:
        """Each row's weight, times its class's."""
        if self.class_weights is None:
            return data.weights
        return data.weights * self.class_weights[data.y]

    @property
    def has_folds(self) -> bool:
        """Whether the fit needs held-out decisions."""
        return self.probability or self.validate

    @property
    def allows_batches(self) -> bool:
        """Whether Fast SVM is free to take its quickest way: no limit on steps, and no replay."""
        is_usual = type(self.solver) is Decomposition and self.solver.iterations is None
        return is_usual and not monitor.current().replay
