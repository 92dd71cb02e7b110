"""A candidate model, and what cross-validation said about it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ..base.arrays import Array
from ..estimators.classes import balanced_weights
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from .target import Power
from .widths import LearntKernels, Tuning


class Loss(StrEnum):
    """What a candidate's training minimises."""

    MARGIN = "margin"  # the SVM's own: the hinge for classes, the ε-insensitive loss for numbers
    SMOOTH = "smooth"  # the logistic loss for classes, the squared error for numbers


@dataclass(frozen=True, eq=False)
class Candidate:
    """All that is needed to train one kernel machine."""

    family: str
    kernel: Kernel
    C: float
    loss: Loss = Loss.MARGIN
    epsilon: float = 0.1
    balance: float = 0.0  # of the classes' costs, from equal (0) to balanced (1)
    power: Power | None = None  # a numeric target's transform
    features: int = 0  # keep this many of each fold's best; 0 keeps all
    repair: str = "as-is"  # if the kernel is indefinite
    handicap: float = 1.0  # multiplies its fitness, as a cost for a kernel's size
    # A learnt `kernel` has seen every label, so each fold is judged with one of its own.
    learnt: LearntKernels | None = None
    tuning: Tuning = Tuning()

    def kernel_in(self, fold: int) -> Kernel:
        """The kernel that owes nothing to this fold's held-out labels."""
        return self.kernel if self.learnt is None else self.tuning.of(self.learnt.by_fold[fold])

    def class_weights(self, data: TrainingSet) -> Array | None:
        """What `balance` means for these rows."""
        if not self.balance:
            return None
        return balanced_weights(np.bincount(data.y, data.weights)) ** self.balance

    def costs(self, data: TrainingSet) -> Array:
        """C for each row."""
        by_class = self.class_weights(data)
        return self.C * (data.weights if by_class is None else data.weights * by_class[data.y])


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate's held-out decisions. slope·decisions + offset are log-odds, or the target."""

    candidate: Candidate
    rows: int  # that the folds were made from
    fitness: float = np.inf  # lower is better; it stays infinite if the kernel overflowed
    score: float = np.nan
    decisions: Array | None = None
    slope: float = 1.0
    offset: float = 0.0

    @property
    def complete(self) -> bool:
        """Whether every fold gave a model."""
        return self.decisions is not None

    def outputs(self, rows: Array | slice = slice(None)) -> Array:
        """The decisions, on the scale that all trials share."""
        assert self.decisions is not None
        return self.slope * self.decisions[rows].astype(float) + self.offset
