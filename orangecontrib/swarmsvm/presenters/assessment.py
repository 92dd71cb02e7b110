"""Whether a single trained SVM is any good: its held-out results beside a baseline, in words."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix, root_mean_squared_error

from ..base import monitor
from ..base.arrays import Array
from ..base.tails import wild_targets
from ..base.wording import counted, number, percent
from ..learners.base import Trained
from ..solvers import Status
from .cautious import Predicted

FEWEST_ROWS = 10  # a score on fewer is noise
RARE = 0.7  # a class with less than this part of an even share can hide behind the accuracy
TOO_FEW = "There are too few rows to hold some out, so there is no score."
OUT_OF_TIME = "The time limit left no time to score the model on held-out rows."
STOPPED = "Training was stopped, so the model has not been scored on held-out rows."
LEARNT = (
    "The kernel was learnt from these rows' targets, so a score here would flatter it. Auto-SVM "
    "gives a fair one."
)
NO_SKILL = "The model does no better than guessing. Try other settings, or Auto-SVM."


@dataclass(frozen=True, eq=False)
class ClassResults:
    """`confusion` counts the held-out rows, as [actual, predicted]."""

    names: list[str]
    confusion: Array

    @property
    def _sizes(self) -> Array:
        return self.confusion.sum(axis=1)

    @property
    def _rare(self) -> int | None:
        """The rarest class among the held-out rows, if it is rare."""
        rarest = int(np.where(self._sizes > 0, self._sizes, np.inf).argmin())
        return rarest if self._sizes[rarest] < RARE * self._sizes.mean() else None

    @property
    def error(self) -> float:
        """The share that is misclassified."""
        return 1 - self.confusion.trace() / self.confusion.sum()

    @property
    def sentence(self) -> str:
        """The accuracy beside the commonest class's share, and how a rare class fares."""
        total, commonest = self._sizes.sum(), int(self._sizes.argmax())
        text = (
            f"Right on {percent(1 - self.error)} of held-out rows, against "
            f"{percent(self._sizes[commonest] / total)} for always guessing "
            f"“{self.names[commonest]}”."
        )
        if (rare := self._rare) is None:
            return text
        caught = self.confusion[rare, rare]
        false_alarms = counted(self.confusion[:, rare].sum() - caught, "false alarm")
        return (
            f"{text} Of {counted(self._sizes[rare], 'held-out row')} of “{self.names[rare]}”, "
            f"it catches {caught:,.0f}, with {false_alarms}."
        )

    @property
    def caution(self) -> str:
        """Empty unless the model is useless, on the whole or for the rare class."""
        if (rare := self._rare) is not None and not self.confusion[rare, rare]:
            return (
                f"The model catches no row of “{self.names[rare]}”. Give that class more weight "
                "under Class weights."
            )
        present = self._sizes > 0
        recalls = self.confusion.diagonal()[present] / self._sizes[present]
        # Class weights trade accuracy for recall on purpose, so either may show the skill.
        has_skill = self.confusion.trace() > self._sizes.max() or recalls.sum() > 1.1
        return "" if has_skill else NO_SKILL


@dataclass(frozen=True, eq=False)
class NumberResults:
    """The held-out rows' targets and predictions, in the target's own units."""

    target: str
    actual: Array
    predicted: Array
    weights: Array
    wild_rows: int  # left out, as one code of 9999 would swamp the error

    def _error(self, predicted: Array) -> float:
        return root_mean_squared_error(self.actual, predicted, sample_weight=self.weights)

    @property
    def error(self) -> float:
        """The root mean squared error."""
        return self._error(self.predicted)

    @property
    def _baseline(self) -> float:
        mean = np.average(self.actual, weights=self.weights)
        return self._error(np.full(len(self.actual), mean))

    @property
    def sentence(self) -> str:
        """The error beside that of the mean."""
        text = (
            f"Typically off by {number(self.error, 3)} on held-out rows (RMSE), "
            f"against {number(self._baseline, 3)} for always guessing the mean."
        )
        if self.wild_rows:
            text += f" That leaves out {counted(self.wild_rows, 'row')} far from all the others."
        return text

    @property
    def caution(self) -> str:
        """Empty unless the model is useless."""
        return NO_SKILL if 0 < self._baseline <= self.error else ""


@dataclass(frozen=True)
class NoResults:
    """`sentence` says why there is no score."""

    sentence: str
    caution: str = ""
    error: float = np.nan


Results = ClassResults | NumberResults | NoResults


def held_out_results(trained: Trained, time_limit: float | None) -> Results:
    """From the folds of a fit that was made with `validate=True`."""
    fit, model = trained.fit, trained.model
    assert fit is not None and fit.held_out is not None
    # A fold starts from the full model, so one that had no time has still seen its held-out rows.
    if model.outcome.status == Status.STOPPED or monitor.current().should_finish():
        return NoResults(STOPPED)
    if time_limit is not None and model.outcome.seconds >= time_limit:
        return NoResults(OUT_OF_TIME)
    kernel = fit.expansion.kernel
    if kernel and kernel.kernel.is_learnt:
        return NoResults(LEARNT)
    data, (rows, shares, decisions) = fit.data, fit.held_out
    if data.repeats.sum() < FEWEST_ROWS or not data.folds(2, 0):
        return NoResults(TOO_FEW)
    shift, scale = model.target_units
    actual, predicted = data.y[rows], fit.predictor.output(decisions)
    if not model.domain.has_discrete_class:
        actual, predicted = shift + scale * actual, shift + scale * predicted
    return results_of(trained, Predicted(actual, predicted, shares * data.weights[rows]))


def results_of(trained: Trained, held_out: Predicted | None) -> Results:
    """From predictions for some of the rows that `trained` learnt from."""
    assert trained.fit is not None
    if held_out is None:
        return NoResults(TOO_FEW)
    actual, predicted, weights = held_out
    data, model = trained.fit.data, trained.model
    weights = weights * (data.repeats.sum() / data.weights.sum())  # so that they count rows
    target = model.domain.class_var
    if not target.is_discrete:
        tame = ~wild_targets(actual, weights)
        kept = actual[tame], predicted[tame], weights[tame]
        return NumberResults(target.name, *kept, int(np.sum(~tame)))
    names = [target.values[c] for c in model.classes]
    labels = np.arange(len(names))
    confusion = confusion_matrix(actual, predicted, labels=labels, sample_weight=weights)
    return ClassResults(names, confusion)
