"""The result of training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Matrix, rows_at
from ..kernels.fitted import FittedKernel
from .predictor import Expansion, Predictor
from .subproblem import Point, SubproblemFit
from .summary import FitSummary
from .training_set import TrainingSet


class HeldOut(NamedTuple):
    """Decisions on training rows, from models that didn't learn from them."""

    rows: Array  # of the training set; one that stands for many observations may repeat
    shares: Array  # of those rows' weights
    decisions: Array


class Assembled(NamedTuple):
    """The subproblems' models as one."""

    expansion: Expansion
    support: Array  # the expansion's vectors, as rows of the training set
    alpha: Array  # each row's largest α among the subproblems


def assemble(
    kernel: FittedKernel | None, data: TrainingSet, rows: list[Array], points: list[Point]
) -> Assembled:
    """Without a kernel, `data.X` holds the column in which each row appears at prediction."""
    table = data.task.coefficient_table(data.y, rows, [point.coefficients for point in points])
    support, counts = data.task.arranged(data.y, np.flatnonzero(table.any(axis=0)))
    alpha = np.zeros(len(data))
    for own, point in zip(rows, points, strict=True):
        alpha[own] = np.maximum(alpha[own], point.alpha)
    weights = None
    if kept := [point.weights for point in points if point.weights is not None]:
        weights = np.column_stack([0 * kept[0] if p.weights is None else p.weights for p in points])
    vectors: Matrix = rows_at(data.X, support) if kernel else data.X[support, 0].astype(np.int64)
    intercepts = np.array([point.bias for point in points])
    expansion = Expansion(kernel, vectors, counts, table[:, support], intercepts, weights)
    return Assembled(expansion, support, alpha)


@dataclass(frozen=True, eq=False)
class Fit:
    """A predictor, and everything about its training that a predictor doesn't keep."""

    predictor: Predictor
    summary: FitSummary
    data: TrainingSet
    support: Array  # the expansion's vectors, as rows of `data`
    alpha: Array  # each row's largest α among the subproblems
    costs: Array  # and the bound on it
    parts: list[SubproblemFit]
    held_out: HeldOut | None  # if the recipe asked for probabilities or validation

    @property
    def expansion(self) -> Expansion:
        """The kernel model, without its calibration."""
        return self.predictor.members[0]

    @property
    def frame_count(self) -> int:
        """How many moments of the training were kept for a replay; at least the last."""
        return max(max(len(part.frames) for part in self.parts), 1)

    def at(self, frame: int) -> tuple[Assembled, int]:
        """The model at a frame of a replay, and the iterations that it had taken."""
        points = [p.frames[: frame + 1][-1] if p.frames else p.final for p in self.parts]
        rows = [part.subproblem.rows for part in self.parts]
        traces = [part.solution.trace for part in self.parts if part.solution.trace]
        iterations = max((trace[: frame + 1][-1].iterations for trace in traces), default=0)
        return assemble(self.expansion.kernel, self.data, rows, points), iterations
