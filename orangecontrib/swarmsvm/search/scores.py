"""Scoring held-out decisions under many weightings of the rows at once, as a bootstrap needs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..base.arrays import Array
from ..estimators import metrics
from ..estimators.classes import balanced_weights, class_pairs, class_support, least_margins

_SHARPNESS = np.array([0.5, 1, 1.5, 2, 3, 4.5, 7])[:, None]


@dataclass(frozen=True, eq=False)
class Scorer:
    """Judges decisions on the held-out rows, whose targets are `y`."""

    scoring: str
    y: Array
    weights: Array
    classes: int
    smooth: bool = True

    def row_losses(self, decisions: Array, rows: slice = slice(None)) -> Array:
        """Brier's loss of each row's margin, at the sharpness that suits best.

        It ranks candidates much as the error does, but with far less luck in it.
        """
        y = self.y[rows]
        if not self.classes:
            return np.abs(decisions[:, 0] - y) ** (1 if self.scoring == "mae" else 2)
        margins = least_margins(decisions, y, self.classes)
        emphasis = self._emphasis()[rows]
        spread = np.sqrt(margins @ margins / len(margins)) + 1e-100
        losses = expit(margins * (-_SHARPNESS / spread)) ** 2 * emphasis
        best = losses[(losses @ self.weights[rows]).argmin()]
        return best if self.smooth else (margins <= 0) * emphasis + 1e-3 * best

    def _emphasis(self) -> Array:
        if self.scoring == "accuracy":
            return np.ones(len(self.y))
        return balanced_weights(np.bincount(self.y, self.weights))[self.y]

    def fitness(self, decisions: Array, losses: Array, weights: Array) -> Array:
        """What the search minimises, for each row of `weights`."""
        loss = weights @ losses / weights.sum(axis=1)
        if self.scoring in ("auc", "f1", "mcc"):
            return 1 - self.score(decisions, weights) + 0.25 * loss
        return loss

    def score(self, decisions: Array, weights: Array) -> Array:
        """The user's score, for each row of `weights`."""
        weights = weights / weights.sum(axis=1, keepdims=True)
        if not self.classes:
            errors = decisions[:, 0] - self.y
            if self.scoring == "r2":
                return metrics.r2(self.y, decisions[:, 0], weights)
            return (
                weights @ np.abs(errors) if self.scoring == "mae" else np.sqrt(weights @ errors**2)
            )
        if self.scoring == "auc":  # for many classes, Hand and Till's mean over the pairs
            areas = []
            for p, (a, b) in enumerate(zip(*class_pairs(self.classes), strict=True)):
                if len(rows := np.flatnonzero((self.y == a) | (self.y == b))):
                    areas.append(
                        metrics.auc(decisions[rows, p], self.y[rows] == a, weights[:, rows])
                    )
            return np.mean(areas, axis=0)
        predicted = class_support(decisions, self.classes).argmax(axis=1)
        if self.scoring == "accuracy":
            return weights @ (predicted == self.y)
        hits, actual, _ = tallies = metrics.tallies(self.y, predicted, weights, self.classes)
        if self.scoring == "balanced_accuracy":
            return (hits / np.maximum(actual, 1e-300)).sum(axis=1) / (actual > 0).sum(axis=1)
        if self.scoring == "mcc":
            return metrics.mcc(*tallies)
        f1 = metrics.f1_by_class(*tallies)
        rarer = np.bincount(self.y, self.weights, self.classes).argmin()
        return f1[:, rarer] if self.classes == 2 else f1.mean(axis=1)
