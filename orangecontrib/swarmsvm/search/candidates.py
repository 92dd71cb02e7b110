"""A candidate model, and what cross-validation said about it."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..estimators.classes import balanced_weights
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel


def class_count(data: TrainingSet) -> int:
    """0 for a numeric target."""
    return getattr(data.task, "classes", 0)


def class_weights(data: TrainingSet, balance: float) -> Array | None:
    """From equal (0) to balanced (1)."""
    if not (class_count(data) and balance):
        return None
    return balanced_weights(np.bincount(data.y, data.weights, class_count(data))) ** balance


@dataclass(frozen=True, eq=False)
class Candidate:
    family: str
    kernel: Kernel
    C: float
    epsilon: float = 0.1
    balance: float = 0.0
    features: int = 0  # keep this many of each fold's best; 0 keeps all
    repair: str = "as-is"  # if the kernel is indefinite


@dataclass(frozen=True, eq=False)
class Trial:
    candidate: Candidate
    fitness: float
    score: float  # NaN if it was dropped as hopeless
    rows: int
    seconds: float  # of one fold
    decisions: Array | None = None
    losses: Array | None = None

    @property
    def complete(self) -> bool:
        return self.decisions is not None
