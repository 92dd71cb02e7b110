"""The parts of an experiment, and one run: one learner on one fold of one data set."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn import model_selection
from sklearn.base import clone

from ..base import monitor
from ..base.arrays import Array
from ..base.settings import SEED, Settings, setting
from ..base.threads import clock
from ..estimators import metrics
from ..estimators.base import Estimator
from ..estimators.summary import IN_PRIMAL, FitSummary
from ..estimators.warm_up import warm_up_everything
from ..solvers import Status

FINISHED = "finished"  # the status of a learner that has no solver of ours to grade
TRACED_FOLDS = 5  # enough for a mean curve, and tracing a small fit costs as much as the fit
CLASS_MEASURES = ("Error", "Accuracy", "F1", "MCC", "AUC")
REGRESSION_MEASURES = ("RMSE", "MAE", "R²")


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` is anything that an index array selects rows from. Classes in `y` count from 0."""

    name: str
    X: Any
    y: Array
    classes: int  # 0 for regression
    test: "Dataset | None" = None

    @classmethod
    def of(cls, name: str, X: Any, y: Any) -> "Dataset":
        """Whole numbers or strings in `y` are classes; floats are a numeric target."""
        if np.asarray(y).dtype.kind == "f":
            return cls(name, X, np.asarray(y), 0)
        labels, codes = np.unique(y, return_inverse=True)
        return cls(name, X, codes, len(labels))


@dataclass(frozen=True, kw_only=True)
class Protocol(Settings):
    sampling: str = setting(
        "folds",
        "Sampling",
        "Every learner gets the same rows. Cross-validation uses Test and Score's folds.",
        choices={"folds": "Cross-validation", "split": "Percentage split", "test": "Test data"},
    )
    folds: int = setting(10, "Folds", "Silva's thesis uses 20.", low=2, high=100, whole=True)
    train_percent: int = setting(
        80, "Training %", "Bello's thesis uses 80.", low=5, high=95, whole=True
    )
    repeats: int = setting(1, "Repeats", "Each with other folds.", low=1, high=100, whole=True)
    seed: int = SEED.field()

    def tested_on(self, data: Dataset) -> Dataset:
        """The data set that the test rows of `splits` belong to."""
        return data.test if self.sampling == "test" and data.test else data

    def splits(self, data: Dataset) -> list[tuple[Array, Array]]:
        """Training and test rows; with test data, the latter are rows of `data.test`."""
        if self.sampling == "test":
            if data.test is None:
                raise ValueError(f"There is no test data with the same target as '{data.name}'.")
            return [(np.arange(len(data.y)), np.arange(len(data.test.y)))]
        if len(data.y) < (self.folds if self.sampling == "folds" else 4):
            raise ValueError(
                f"'{data.name}' has only {len(data.y)} labelled rows. Use fewer folds."
            )
        sizes = np.bincount(data.y) if data.classes else np.zeros(1, int)
        if self.sampling == "folds":
            stratified = sizes.max() >= self.folds
            kind = (
                model_selection.RepeatedStratifiedKFold
                if stratified
                else model_selection.RepeatedKFold
            )
            splitter = kind(n_splits=self.folds, n_repeats=self.repeats, random_state=self.seed)
        else:
            trained = int(np.clip(len(data.y) * self.train_percent // 100, 1, len(data.y) - 1))
            stratified = 1 not in sizes and 0 < data.classes <= min(trained, len(data.y) - trained)
            kind = (
                model_selection.StratifiedShuffleSplit
                if stratified
                else model_selection.ShuffleSplit
            )
            splitter = kind(self.repeats, train_size=trained, random_state=self.seed)
        return list(splitter.split(data.y, data.y))


class Fitted(NamedTuple):
    predict: Callable[[Any], tuple[Array, Array | None]]  # values, and a score for each class
    estimator: Any = None  # if it is one of ours


@dataclass(frozen=True, eq=False)
class Contender:
    """A scikit-learn estimator under a name."""

    name: str
    learner: Any

    def fit(self, X: Any, y: Array, classes: int, time_limit: float | None) -> Fitted:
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
    return min(filter(None, (first, second)), default=None)


@dataclass(frozen=True, eq=False)
class Run:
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
        return self.status == FINISHED or Status(self.status).solved

    @property
    def failed(self) -> bool:
        return self.status == Status.FAILED


def scores(
    actual: Array, predicted: Array, probabilities: Array | None, classes: int
) -> dict[str, float]:
    """As Test and Score defines them, averaged over the classes."""
    ones = np.ones((1, len(actual)))
    if not classes:
        errors = np.abs(predicted - actual)
        values = np.sqrt(np.mean(errors**2)), errors.mean(), metrics.r2(actual, predicted, ones[0])
        return dict(zip(REGRESSION_MEASURES, map(float, values), strict=True))
    _, shares, _ = tallied = metrics.tallies(actual, predicted, ones[0], classes)
    accuracy = float(np.mean(actual == predicted))
    found = {"Error": 1 - accuracy, "Accuracy": accuracy}
    found |= {
        "F1": float(metrics.f1_by_class(*tallied) @ shares),
        "MCC": float(metrics.mcc(*tallied)),
    }
    if probabilities is not None and np.count_nonzero(shares) > 1:
        judged = [1] if classes == 2 else np.flatnonzero(shares).tolist()
        areas = [metrics.auc(probabilities[:, c], actual == c, ones)[0] for c in judged]
        found["AUC"] = float(np.average(areas, weights=(shares * (1 - shares))[judged]))
    return found


class Job(NamedTuple):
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
        X, y = data.X[job.train], data.y[job.train]
        with monitor.watching(monitor.Monitor(monitor.current().should_stop, trace=traced)):
            began = clock()
            fitted = contenders[job.contender].fit(X, y, data.classes, time_limit)
            seconds = clock() - began
            predicted, probabilities = fitted.predict(held.X[job.test])
        if not np.isfinite(predicted).all():
            raise ValueError("The model gave no prediction for some rows.")
        actual, predicted = held.y[job.test], np.asarray(predicted, int if data.classes else float)
        found: dict[str, Any] = {
            "status": FINISHED, "seconds": seconds, "rows": job.test, "actual": actual,
            "predicted": predicted, "probabilities": probabilities,
            "scores": scores(actual, predicted, probabilities, data.classes),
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
            found["solver_seconds"] = sum(trace[-1, 2] for trace in traces if len(trace))
            found |= {
                "trace": traces[0] if traced else None,
                "alpha": ours.alpha_ if job.fold == 0 else None,
            }
    return job, found
