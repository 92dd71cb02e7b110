"""The scores that users choose from, for Auto-SVM, its card and SVM Evaluation alike.

A score is worked out under many weightings of the rows at once, as a bootstrap needs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import wording
from ..base.arrays import Array
from . import metrics

DOMINANT_SHARE = 0.85  # of the commonest class, past which accuracy mostly rewards naming it
BALANCED_SCORES = "balanced_accuracy", "f1", "mcc"  # which a model only meets with its costs set


class Predictions(NamedTuple):
    """What a model said about rows whose targets are known. Classes are numbers from 0."""

    actual: Array
    predicted: Array
    probabilities: Array | None = None  # a column for each class; None for a numeric target

    def part(self, rows: Array) -> "Predictions":
        """The same, for those rows alone."""
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.actual[rows], self.predicted[rows], probabilities)

    def constant(self, weights: Array) -> "Predictions":
        """What a model with no features would say: the mean, or the commonest class."""
        if self.probabilities is None:
            mean = np.average(self.actual, weights=weights)
            return Predictions(self.actual, np.full(len(weights), mean))
        commonest = np.bincount(self.actual, weights).argmax()
        return Predictions(self.actual, np.full(len(weights), commonest), 0 * self.probabilities)


@dataclass(frozen=True)
class Score:
    """`measure` takes predictions and rows of weights that each sum to 1."""

    title: str
    measure: Callable[[Predictions, Array], Array]
    is_error: bool = False  # lower is better, and it is in the target's units
    is_share: bool = False
    least: float = 0.0

    def __call__(self, predictions: Predictions, weights: Array) -> Array:
        """The score for each row of `weights`."""
        return self.measure(predictions, weights / weights.sum(axis=1, keepdims=True))

    def of(self, predictions: Predictions, weights: Array | None = None) -> float:
        """The score under one weighting; by default, an equal one."""
        weights = np.ones(len(predictions.actual)) if weights is None else weights
        return float(self(predictions, weights[None])[0])

    def bounded(self, *values: float) -> list[float]:
        """The values, within the range that the score can take."""
        return [float(np.clip(x, self.least, np.inf if self.is_error else 1)) for x in values]

    def text(self, value: float) -> str:
        """A value as people write it."""
        if self.is_share:
            return wording.percent(value)
        return wording.number(value) if self.is_error else f"{value:.3f}"


def _tallies(found: Predictions, weights: Array) -> tuple[Array, Array, Array]:
    classes = int(max(found.actual.max(), found.predicted.max())) + 1
    return metrics.tallies(found.actual, found.predicted, weights, max(classes, 2))


def _accuracy(found: Predictions, weights: Array) -> Array:
    return weights @ (found.actual == found.predicted)


def _balanced_accuracy(found: Predictions, weights: Array) -> Array:
    hits, actual, _ = _tallies(found, weights)
    return (hits / np.maximum(actual, 1e-300)).sum(axis=1) / (actual > 0).sum(axis=1)


def _auc(found: Predictions, weights: Array) -> Array:
    """For several classes, the mean of each one's against the rest."""
    assert found.probabilities is not None
    judged = np.unique(found.actual) if found.probabilities.shape[1] > 2 else [1]
    areas = [metrics.auc(found.probabilities[:, c], found.actual == c, weights) for c in judged]
    return np.mean(areas, axis=0)


def _f1(found: Predictions, weights: Array) -> Array:
    """Of the rarer of two classes, or the mean over more."""
    hits, actual, called = _tallies(found, weights)
    by_class = metrics.f1_by_class(hits, actual, called)
    shares = actual.mean(axis=0)
    present = np.flatnonzero(shares)
    if len(present) > 2:
        return by_class[:, present].mean(axis=1)
    return by_class[:, present[shares[present].argmin()]]


def _mcc(found: Predictions, weights: Array) -> Array:
    return metrics.mcc(*_tallies(found, weights))


def _rmse(found: Predictions, weights: Array) -> Array:
    return np.sqrt(weights @ (found.predicted - found.actual) ** 2)


def _mae(found: Predictions, weights: Array) -> Array:
    return weights @ np.abs(found.predicted - found.actual)


def _r2(found: Predictions, weights: Array) -> Array:
    return metrics.r2(found.actual, found.predicted, weights)


CLASS_SCORES = {
    "accuracy": Score("Accuracy", _accuracy, is_share=True),
    "balanced_accuracy": Score("Balanced accuracy", _balanced_accuracy, is_share=True),
    "auc": Score("AUC", _auc),
    "f1": Score("F1", _f1),
    "mcc": Score("MCC", _mcc, least=-1),
}
NUMBER_SCORES = {
    "rmse": Score("RMSE", _rmse, is_error=True),
    "mae": Score("MAE", _mae, is_error=True),
    "r2": Score("R²", _r2, least=-np.inf),
}
SCORES = CLASS_SCORES | NUMBER_SCORES


def default_class_score(class_sizes: Array) -> str:
    """Accuracy, unless always naming the commonest class would look like skill."""
    return "auc" if class_sizes.max() > DOMINANT_SHARE * class_sizes.sum() else "accuracy"
