"""The result of training."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, Matrix, rows_at
from ..kernels.fitted import FittedKernel
from .parts import Models, Parts, joined
from .predictor import Expansion, Predictor
from .subproblem import Point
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
    """From each subproblem's rows and model."""
    models = [Models.of(*own) for own in zip(range(len(rows)), rows, points, strict=True)]
    weights = {n: point.weights for n, point in enumerate(points) if point.weights is not None}
    return assemble_models(kernel, data, Models(*joined(models)), weights)


def assemble_models(
    kernel: FittedKernel | None, data: TrainingSet, models: Models, weights: dict[int, Array]
) -> Assembled:
    """`weights` are those of the linear subproblems that keep them.

    Without a kernel, `data.X` holds the column in which each row appears at prediction.
    """
    task, count = data.task, len(models.numbers)
    numbers = models.numbers.repeat(models.sizes)
    table = task.coefficient_table(data.y, numbers, models.rows, models.coefficients)
    support, counts = task.arranged(data.y, np.flatnonzero(table.any(axis=0)))
    alpha = np.zeros(len(data))
    np.maximum.at(alpha, models.rows, models.alpha)
    intercepts = np.empty(count)
    intercepts[models.numbers] = models.biases
    columns = None
    if weights:
        absent = np.zeros_like(next(iter(weights.values())))
        columns = np.column_stack([weights.get(number, absent) for number in range(count)])
    vectors: Matrix = rows_at(data.X, support) if kernel else data.X[support, 0].astype(np.int64)
    expansion = Expansion(kernel, vectors, counts, table.take(support, 1), intercepts, columns)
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
    parts: Parts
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
        parts = list(self.parts)
        points = [part.frames[: frame + 1][-1] if part.frames else part.final for part in parts]
        rows = [part.subproblem.rows for part in parts]
        traces = [part.solution.trace for part in parts if part.solution.trace]
        iterations = max((trace[: frame + 1][-1].iterations for trace in traces), default=0)
        return assemble(self.expansion.kernel, self.data, rows, points), iterations
