"""Kernels whose widths are learnt from labels, once for each fold, so that scores stay honest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..kernels import Kernel, Mixture
from ..kernels.algebra import sum_of
from ..kernels.boosting import trees_of
from ..kernels.learning import Widths, kernel_of
from ..kernels.segments import Segments

RESOLUTION = 50  # steps to a unit of a width's logarithm; whole numbers keep a record short


class Tuning(NamedTuple):
    """What a swarm changes in a learnt kernel, as factors."""

    gamma: float = 1.0  # of the interaction term
    additive: float = 1.0  # the weight of the other terms

    def of(self, kernel: Kernel) -> Kernel:
        """The learnt kernel, so changed."""
        if self == Tuning():
            return kernel
        (weight, (interaction,)), *others = kernel.terms
        parts = [(self.additive * own, factors) for own, factors in others]
        return sum_of([(weight, [interaction.replace(gamma=self.gamma)]), *parts])


@dataclass(frozen=True, eq=False)
class LearntKernels:
    """One kind of learnt kernel. Each fold's has seen that fold's training rows alone."""

    name: str
    form: str
    segments: Segments
    # `Widths` for each fold and round, in steps of 1/RESOLUTION. A later round has learnt from the
    # first one's residuals, and adds an interaction term.
    logs: Array

    def _kernel(self, logs: Array) -> Kernel:
        first, *later = (
            kernel_of(Widths.from_flat(own / RESOLUTION, self.segments), self.segments, self.form)
            for own in logs
        )
        return Mixture((*first.terms, *(kernel.terms[0] for kernel in later)))

    @cached_property
    def by_fold(self) -> list[Kernel]:
        """For validation."""
        return [self._kernel(logs) for logs in self.logs]

    @cached_property
    def final(self) -> Kernel:
        """For the model: the folds' mean, in which the luck of their batches largely cancels."""
        return self._kernel(self.logs.mean(axis=0))


class LearntTrees(LearntKernels):
    """Kernels of boosted trees. In place of widths, `logs` has what `boost` gave in each fold."""

    FORM = "trees"

    def _kernel(self, logs: Array) -> Kernel:
        return trees_of(logs, self.segments)

    @cached_property
    def final(self) -> Kernel:
        """For the model: as many trees, which the folds take turns to give."""
        turns = np.arange(self.logs.shape[1])
        return self._kernel(self.logs[turns % len(self.logs), turns])
