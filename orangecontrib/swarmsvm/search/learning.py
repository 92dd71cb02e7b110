"""Which kernels a search learns, and from which rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, spaced
from ..base.threads import each, serial_blas
from ..estimators.folds import Fold
from ..estimators.training_set import TrainingSet
from ..gram.computed import gram_of
from ..kernels import Kernel
from ..kernels.fitted import FittedKernel
from ..kernels.learning import Schedule, Signal, kernel_of, learn_widths
from ..kernels.learnt import MOST_FEATURES, MOST_ROWS
from ..kernels.segments import Segments
from .landmarks import LandmarkRidge
from .machines import has_classes
from .plan import Plan
from .sampling import MANY_ROWS, telling_rows, thinned
from .target import Target
from .widths import RESOLUTION, LearntKernels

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


def learn_kernels(
    data: TrainingSet, folds: list[Fold], segments: Segments, target: Target, plan: Plan
) -> list[tuple[LearntKernels, float]]:
    """Each kind that the effort allows, with the power of the target that it was learnt on."""
    kinds = KINDS[: plan.effort.learnt]
    exponents = [target.exponent if kind.is_powered else 1.0 for kind in kinds]
    telling = telling_rows(data)
    has_second_round = len(kinds) > 1 and telling > SECOND_ROUND_ROWS

    def learn(job: tuple[int, int]) -> Array:
        kind, fold = job
        rows, part = data.share(thinned(data, folds[fold].trained, min(telling, MOST_ROWS)))
        if has_classes(data):
            signal = Signal.of_classes(part.y, part.weights)
        else:
            signal = Signal.of_numbers(target.powered(exponents[kind])[rows], part.weights)
        schedule = _schedule(kinds[kind], plan, part, len(folds))
        positions, seed = segments.positions(part.X), (plan.seed, kind, fold)
        rounds = [learn_widths(segments, positions, signal, schedule, seed)]
        if has_second_round and schedule.form == "matern":
            left = _residuals(kernel_of(rounds[0], segments, schedule.form), part, signal)
            rounds.append(learn_widths(segments, positions, left, schedule, (*seed, 1)))
        return np.rint(RESOLUTION * np.array(list(map(np.concatenate, rounds)))).astype(np.int64)

    with serial_blas:
        found = each(learn, list(np.ndindex(len(kinds), len(folds))))
    logs = [np.array(found[i : i + len(folds)]) for i in range(0, len(found), len(folds))]
    return [
        (LearntKernels(kind.name, kind.schedule.form, segments, own), exponent)
        for kind, own, exponent in zip(kinds, logs, exponents, strict=True)
    ]
