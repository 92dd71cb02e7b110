"""The rows as a search sees them, with the folds that every stage of it shares."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..base.arrays import Array
from ..estimators.folds import Fold
from ..estimators.scores import SCORES
from ..estimators.training_set import TrainingSet
from .machines import has_classes
from .plan import Plan
from .sampling import folds_for, most_held_rows
from .target import Target, unexplained_wild_rows
from .validation import Validation

SAMPLE_SLACK = 1.4  # rows that are within this of the sample's size are not worth a race
THREADED_WORK, ENTRY_OVERHEAD = 6e6, 50  # in multiply-adds for a kernel matrix: about 300 rows


def _unit_free(data: TrainingSet) -> Array:
    """Weights whose scale is gone, to the last digit."""
    return data.evidence.astype(np.float32).astype(float)


@dataclass(frozen=True, eq=False)
class Problem:
    """`data` has no wild targets, a standardised target, and weights that count observations."""

    given: TrainingSet
    plan: Plan
    kept: Array  # the rows of `given` that are in `data`
    data: TrainingSet
    target: Target
    folds: list[Fold]

    @classmethod
    def of(cls, given: TrainingSet, plan: Plan) -> Self:
        """From the rows as the estimator has them."""
        kept, data, target = np.arange(len(given)), given, Target(given.y)
        if not has_classes(given):
            if (is_wild := unexplained_wild_rows(given)).any():
                kept = np.flatnonzero(~is_wild)
                data = given.part(kept)
            target = Target.of_numbers(data.y, _unit_free(data))
        data = replace(data, y=target.y, weights=_unit_free(data))
        return cls(given, plan, kept, data, target, folds_for(data, plan.effort, plan.seed))

    def likewise(self, part: TrainingSet) -> TrainingSet:
        """Some of the given rows, as the search would see them."""
        if has_classes(part):
            return replace(part, weights=_unit_free(part))
        usual = self.given.y[self.kept]
        part = part.part(np.flatnonzero((usual.min() <= part.y) & (part.y <= usual.max())))
        y = (part.y - self.target.shift) / self.target.scale
        return replace(part, y=y, weights=_unit_free(part))

    @property
    def score_unit(self) -> float:
        """What brings the search's scores to the target's units."""
        return self.target.scale if SCORES[self.plan.scoring].is_error else 1.0

    @property
    def suits_threads(self) -> bool:
        """Whether its fits are long enough; shorter ones only queue for the interpreter."""
        rows, columns = self.data.X.shape
        return rows**2 * (columns + ENTRY_OVERHEAD) > THREADED_WORK

    @property
    def fold_rows(self) -> int:
        """The most training rows in a fold."""
        return max(int(np.count_nonzero(fold.trained)) for fold in self.folds)

    @property
    def sample_rows(self) -> int:
        """The training rows that the swarms work on."""
        sample = self.plan.effort.sample
        return self.fold_rows if self.fold_rows <= SAMPLE_SLACK * sample else sample

    def validation(self, rows: int) -> Validation:
        """On the folds, with at most that many training rows in each."""
        plan, held_rows = self.plan, most_held_rows(self.data)
        if rows < self.fold_rows:
            held_rows = min(held_rows, 3 * rows)
        return Validation(
            self.data,
            self.folds,
            rows,
            held_rows,
            plan.trainer,
            plan.scoring,
            counts_errors=plan.space == "thesis",
            is_race=rows > self.sample_rows,
        )
