"""Which kernels a search learns, and from which rows."""

from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, spaced
from ..base.threads import each, serial_blas
from ..estimators.training_set import TrainingSet
from ..gram.computed import gram_of
from ..kernels import Kernel
from ..kernels.boosting import boost
from ..kernels.fitted import FittedKernel
from ..kernels.learning import Schedule, Signal, kernel_of, learn_widths
from ..kernels.learnt import MOST_FEATURES, MOST_ROWS
from ..kernels.segments import Positions, Segments
from .landmarks import LandmarkRidge
from .machines import has_classes
from .plan import Plan
from .problem import Problem
from .sampling import MANY_ROWS, telling_rows, thinned
from .widths import RESOLUTION, LearntKernels, LearntTrees

FEWEST_ROWS = 30  # fewer say nothing about widths
MOST_COLUMNS = 20_000  # a wider table is text, whatever its columns look like
SECOND_ROUND_ROWS = 20_000
ROUGH_LANDMARKS = 1000
SMALLEST_BATCH, LARGEST_BATCH = 160, 1152


class Kind(NamedTuple):
    """A way to learn a kernel. They differ, so that a committee gains from holding several."""

    name: str
    schedule: Schedule
    is_powered: bool  # whether it learns from a skewed target's power


KINDS = [
    Kind("Learnt Matérn", Schedule("matern"), True),
    Kind("Learnt Laplacian", Schedule("laplacian"), False),
    Kind("Learnt Matérn, stiff", Schedule("matern", feature_spread=0.5, segment_rate=0), False),
    Kind(
        "Learnt Laplacian, supple",
        Schedule("laplacian", feature_spread=2, segment_spread=1, segment_rate=0.6),
        True,
    ),
]
TREE_DEPTHS = {"Learnt trees": 4, "Learnt trees, deep": 6}


def segments_of(data: TrainingSet) -> Segments | None:
    """None if widths can't be learnt on these rows."""
    if len(data) < FEWEST_ROWS or data.X.shape[1] > MOST_COLUMNS:
        return None
    return Segments.of(data.X[spaced(len(data), MOST_ROWS)], min(MOST_FEATURES, len(data)))


def _schedule(kind: Kind, plan: Plan, data: TrainingSet, folds: int) -> Schedule:
    """The folds' kernels are averaged, so each needs fewer steps where there are more of them."""
    # Labels are noisier than numbers, so a large batch has less fine detail to show.
    largest = plan.effort.batch * (0.75 if has_classes(data) else 1)
    batch = np.clip(8 * len(data) ** 0.5, SMALLEST_BATCH, largest)
    steps = plan.effort.steps / (1 + 0.7 * folds)
    if len(data) > MANY_ROWS:  # training now costs more, and can use interactions that are faint
        batch = min(plan.effort.batch * (len(data) / MANY_ROWS), LARGEST_BATCH)
        schedule = replace(kind.schedule, segment_rate=2 * kind.schedule.segment_rate)
        return replace(schedule, steps=int(1.5 * steps), batch=int(batch))
    return replace(kind.schedule, steps=int(steps), batch=int(batch))


def _residuals(kernel: Kernel, data: TrainingSet, signal: Signal) -> Signal:
    """What a rough fit leaves unexplained.

    A batch is too small to see a faint interaction beside the strong effects. Here, it can.
    """
    fitted, prepared = FittedKernel.fit(kernel, data.X, data.weights, None)
    ridge = LandmarkRidge(gram_of(fitted.program, prepared), spaced(len(data), ROUGH_LANDMARKS))
    costs = signal.emphasis / signal.emphasis.mean() * data.weights
    left = [own - ridge(own, costs, None).fitted for own in signal.targets.T.astype(float)]
    return signal._replace(targets=np.column_stack(left))


@dataclass(frozen=True, eq=False)
class Learning:
    """Learns kernels from each fold's training rows."""

    problem: Problem
    segments: Segments

    def _fold(self, number: int, exponent: float) -> tuple[TrainingSet, Positions, Signal]:
        data = self.problem.data
        most = min(telling_rows(data), MOST_ROWS)
        rows, part = data.share(thinned(data, self.problem.folds[number].trained, most))
        if has_classes(data):
            signal = Signal.of_classes(part.y, part.weights)
        else:
            signal = Signal.of_numbers(self.problem.target.powered(exponent)[rows], part.weights)
        return part, self.segments.positions(part.X), signal

    def _exponent(self, kind: Kind) -> float:
        return self.problem.target.exponent if kind.is_powered else 1.0

    def _widths(self, kind: Kind, fold: int) -> Array:
        plan, segments = self.problem.plan, self.segments
        part, positions, signal = self._fold(fold, self._exponent(kind))
        schedule = _schedule(kind, plan, part, len(self.problem.folds))
        seed = plan.seed, KINDS.index(kind), fold
        rounds = [learn_widths(segments, positions, signal, schedule, seed)]
        is_large = plan.effort.learnt > 1 and telling_rows(self.problem.data) > SECOND_ROUND_ROWS
        if is_large and schedule.form == "matern":
            left = _residuals(kernel_of(rounds[0], segments, schedule.form), part, signal)
            rounds.append(learn_widths(segments, positions, left, schedule, (*seed, 1)))
        return np.rint(RESOLUTION * np.array(list(map(np.concatenate, rounds)))).astype(np.int64)

    def _trees(self, depth: int, fold: int) -> Array:
        _, positions, signal = self._fold(fold, self.problem.target.exponent)
        return boost(self.segments, positions, signal, depth, (self.problem.plan.seed, depth, fold))

    def kernels(self) -> list[tuple[LearntKernels, float]]:
        """Each kind that the effort allows, with the power of the target that it was learnt on."""
        effort, folds = self.problem.plan.effort, range(len(self.problem.folds))
        kinds, depths = KINDS[: effort.learnt], list(TREE_DEPTHS.items())[: effort.trees]
        jobs = [partial(self._widths, kind, fold) for kind in kinds for fold in folds]
        jobs += [partial(self._trees, depth, fold) for _, depth in depths for fold in folds]
        with serial_blas:
            results = each(call, jobs, self.problem.suits_threads)
        logs = (np.array(results[i : i + len(folds)]) for i in range(0, len(jobs), len(folds)))

        found = []
        for kind in kinds:
            widths = LearntKernels(kind.name, kind.schedule.form, self.segments, next(logs))
            found.append((widths, self._exponent(kind)))
        for name, _ in depths:
            trees = LearntTrees(name, LearntTrees.FORM, self.segments, next(logs))
            found.append((trees, self.problem.target.exponent))
        return found
