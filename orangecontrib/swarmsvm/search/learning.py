"""Which kernels a search learns, and from which rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, spaced
from ..base.threads import each, serial_blas
from ..estimators.folds import Fold
from ..estimators.training_set import TrainingSet
from ..kernels.learning import Schedule, Signal, learn_widths
from ..kernels.learnt import MOST_FEATURES, MOST_ROWS
from ..kernels.segments import Segments
from .machines import has_classes
from .plan import Plan
from .sampling import thinned
from .target import Target
from .widths import RESOLUTION, LearntKernels

FEWEST_ROWS = 30  # fewer say nothing about widths
MOST_COLUMNS = 20_000  # a wider table is text, whatever its columns look like
SMALLEST_BATCH = 160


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
    batch = int(np.clip(8 * len(data) ** 0.5, SMALLEST_BATCH, largest))
    return replace(kind.schedule, steps=int(plan.effort.steps / (1 + 0.7 * folds)), batch=batch)


def learn_kernels(
    data: TrainingSet, folds: list[Fold], segments: Segments, target: Target, plan: Plan
) -> list[tuple[LearntKernels, float]]:
    """Each kind that the effort allows, with the power of the target that it was learnt on."""
    kinds = KINDS[: plan.effort.learnt]
    exponents = [target.exponent if kind.is_powered else 1.0 for kind in kinds]

    def learn(job: tuple[int, int]) -> Array:
        kind, fold = job
        rows, part = data.share(thinned(data, folds[fold].trained, MOST_ROWS))
        if has_classes(data):
            signal = Signal.of_classes(part.y, part.weights)
        else:
            signal = Signal.of_numbers(target.powered(exponents[kind])[rows], part.weights)
        schedule = _schedule(kinds[kind], plan, part, len(folds))
        seed = plan.seed, kind, fold
        widths = learn_widths(segments, segments.positions(part.X), signal, schedule, seed)
        return np.rint(RESOLUTION * np.concatenate(widths)).astype(np.int64)

    with serial_blas:
        found = each(learn, list(np.ndindex(len(kinds), len(folds))))
    logs = np.reshape(found, (len(kinds), len(folds), -1))
    return [
        (LearntKernels(kind.name, kind.schedule.form, segments, own), exponent)
        for kind, own, exponent in zip(kinds, logs, exponents, strict=True)
    ]
