"""One run: one learner on one fold of one data set."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ..base import monitor
from ..base.arrays import Array
from ..base.threads import clock
from ..estimators.base import Estimator
from ..estimators.metrics import f1_by_class, tallies
from ..estimators.scores import CLASS_SCORES, NUMBER_SCORES, Predictions
from ..estimators.summary import IN_PRIMAL, FitSummary
from ..estimators.warm_up import warm_up_everything
from ..solvers import Status, TraceColumns
from .protocol import Dataset, Protocol

FINISHED = "finished"  # the status of a learner that has no solver of ours to grade
TRACED_FOLDS = 5  # enough for a mean curve, and tracing a small fit costs as much as the fit
CLASS_MEASURES = (*(score.title for score in CLASS_SCORES.values()), "Error")
REGRESSION_MEASURES = tuple(score.title for score in NUMBER_SCORES.values())


class Fitted(NamedTuple):
    """A contender's model."""

    predict: Callable[[Any], tuple[Array, Array | None]]  # values, and a score for each class
    estimator: Any = None  # if it is one of ours


@dataclass(frozen=True, eq=False)
class Contender:
    """A scikit-learn estimator under a name."""

    name: str
    learner: Any

    def fit(self, X: Any, y: Array, classes: int, time_limit: float | None) -> Fitted:
        """Fit a fresh copy of the learner. The time limit holds for ours alone."""
        model = clone(self.learner)
        is_ours = isinstance(model, Estimator)
        if is_ours:
            model.set_params(time_limit=shorter(model.time_limit, time_limit)).fit_in_detail(X, y)
        else:
            model.fit(X, y)

        def predict(rows: Any) -> tuple[Array, Array | None]:
            method = getattr(model, "predict_proba", None) or getattr(
                model, "decision_function", None
            )
            if not classes or method is None:
                return model.predict(rows), None
            found = method(rows)
            scores = np.zeros((len(found), classes))
            scores[:, model.classes_] = (
                found if found.ndim == 2 else np.column_stack([-found, found])
            )
            return model.predict(rows), scores

        return Fitted(predict, model if is_ours else None)


def shorter(first: float | None, second: float | None) -> float | None:
    """The stricter of two time limits, either of which may be none."""
    return min(filter(None, (first, second)), default=None)


@dataclass(frozen=True, eq=False)
class Run:
    """One learner on one fold of one data set."""

    dataset: Dataset
    contender: Contender
    fold: int
    status: str
    reason: str = ""  # why it failed, or was not what its name says
    seconds: float = 0.0  # of the whole fit, with scaling and calibration
    solver_seconds: float | None = None
    outcome: FitSummary | None = None
    trace: Array | None = None  # of the first pair of classes
    alpha: Array | None = None  # kept for the first fold
    rows: Array | None = None
    actual: Array | None = None
    predicted: Array | None = None
    probabilities: Array | None = None
    scores: dict[str, float] = field(default_factory=dict)

    @property
    def solved(self) -> bool:
        """Whether it reached the optimum, or has no solver to grade."""
        return self.status == FINISHED or Status(self.status).solved

    @property
    def failed(self) -> bool:
        """Whether it gave no model."""
        return self.status == Status.FAILED


def scores(data: Dataset, found: Predictions) -> dict[str, float]:
    """Auto-SVM's scores, by their titles. AUC needs probabilities, and more than one class."""
    if not data.has_classes:
        return {score.title: score.of(found) for score in NUMBER_SCORES.values()}
    can_rank = found.probabilities is not None and np.ptp(found.actual) > 0
    measured = {
        score.title: score.of(found)
        for name, score in CLASS_SCORES.items()
        if name != "auc" or can_rank
    }
    # A fold must not take another class for the rarer one than the whole table does.
    if data.classes == 2:
        rarer = np.bincount(data.y, minlength=2).argmin()
        tallied = tallies(found.actual, found.predicted, np.ones(len(found.actual)), 2)
        measured["F1"] = float(f1_by_class(*tallied)[rarer])
    return measured | {"Error": 1 - measured["Accuracy"]}


class Job(NamedTuple):
    """A run that is still to do, by the places of its data set and contender."""

    dataset: int
    contender: int
    fold: int
    train: Array
    test: Array


def run_one(
    shared: tuple[list[Dataset], list[Contender], Protocol, float | None], job: Job
) -> tuple[Job, dict[str, Any]]:
    """The fields of a `Run`, without the data and the learner, which the caller has already."""
    datasets, contenders, protocol, time_limit = shared
    data = datasets[job.dataset]
    held = protocol.tested_on(data)
    traced = job.fold < TRACED_FOLDS
    warm_up_everything()
    try:
        X, y = data.rows(job.train), data.y[job.train]
        with monitor.watching(monitor.Monitor(monitor.current().should_stop, trace=traced)):
            began = clock()
            fitted = contenders[job.contender].fit(X, y, data.classes, time_limit)
            seconds = clock() - began
            predicted, probabilities = fitted.predict(held.rows(job.test))
        if not np.isfinite(predicted).all():
            raise ValueError("The model gave no prediction for some rows.")
        actual, predicted = held.y[job.test], np.asarray(predicted, data.y.dtype)
        found: dict[str, Any] = {
            "status": FINISHED, "seconds": seconds, "rows": job.test, "actual": actual,
            "predicted": predicted, "probabilities": probabilities,
            "scores": scores(data, Predictions(actual, predicted, probabilities)),
        }  # fmt: skip
    except monitor.Cancelled:
        raise
    except Exception as error:  # any learner may fail in any way, and the rest must go on
        return job, {"status": Status.FAILED.value, "reason": str(error) or type(error).__name__}
    if (ours := fitted.estimator) is not None:
        found |= {"status": ours.outcome_.status, "outcome": ours.outcome_}
        if ours.outcome_.in_primal:
            found["reason"] = IN_PRIMAL
        if getattr(ours, "cut_short_", False) or getattr(ours, "trained_share_", 1) < 1:
            found["status"] = Status.OUT_OF_TIME.value
        if traces := getattr(ours, "traces_", None):
            found["seconds"] -= ours.tracing_seconds_
            found["solver_seconds"] = sum(
                TraceColumns.of(trace).seconds[-1] for trace in traces if len(trace)
            )
            found |= {
                "trace": traces[0] if traced else None,
                "alpha": ours.alpha_ if job.fold == 0 else None,
            }
    return job, found
