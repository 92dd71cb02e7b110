"""Scoring held-out decisions under many weightings of the rows at once, as a bootstrap needs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..base.arrays import Array
from ..estimators.machine import class_pairs, class_scores

_SHARPNESS = np.array([0.5, 1, 1.5, 2, 3, 4.5, 7])[:, None]


def _auc(scores: Array, positive: Array, weights: Array) -> Array:
    order = np.argsort(scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf))
    ups = np.add.reduceat((weights * positive)[:, order], starts, axis=1)
    downs = np.add.reduceat((weights * ~positive)[:, order], starts, axis=1)
    pairs = ups.sum(axis=1) * downs.sum(axis=1)
    won = (ups * (downs.cumsum(axis=1) - downs / 2)).sum(axis=1)
    return np.divide(won, pairs, out=np.full(len(won), 0.5), where=pairs > 0)


@dataclass(frozen=True, eq=False)
class Judge:
    """Judges decisions on the held-out rows, whose targets are `y`."""

    scoring: str
    y: Array
    weights: Array
    classes: int
    smooth: bool = True

    @property
    def sign(self) -> int:
        return -1 if self.scoring in ("rmse", "mae") else 1

    def predicted(self, decisions: Array) -> Array:
        if self.classes == 2:
            return (decisions[:, 0] < 0).astype(int)
        return class_scores(decisions, self.classes).argmax(axis=1)

    def row_losses(self, decisions: Array, rows: slice = slice(None)) -> Array:
        """Brier's loss of each row's margin, at the sharpness that suits best.

        It ranks candidates much as the error does, but with far less luck in it.
        """
        y = self.y[rows]
        if not self.classes:
            return np.abs(decisions[:, 0] - y) ** (1 if self.scoring == "mae" else 2)
        if self.classes == 2:
            margins = decisions[:, 0] * (1 - 2 * y)
        else:
            first, second = class_pairs(self.classes)
            own = np.where(second == y[:, None], -decisions, np.inf)
            margins = np.where(first == y[:, None], decisions, own).min(axis=1)
        emphasis = self._emphasis()[rows]
        spread = np.sqrt(margins @ margins / len(margins)) + 1e-100
        losses = expit(margins * (-_SHARPNESS / spread)) ** 2 * emphasis
        best = losses[(losses @ self.weights[rows]).argmin()]
        return best if self.smooth else (margins <= 0) * emphasis + 1e-3 * best

    def _emphasis(self) -> Array:
        if self.scoring == "accuracy":
            return np.ones(len(self.y))
        mass = np.bincount(self.y, self.weights)
        return mass.sum() / np.count_nonzero(mass) / mass[self.y]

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
                variance = weights @ self.y**2 - (weights @ self.y) ** 2
                return 1 - weights @ errors**2 / np.where(variance > 1e-12, variance, 1.0)
            return weights @ np.abs(errors) if self.scoring == "mae" else np.sqrt(weights @ errors**2)
        if self.scoring == "auc":  # for many classes, Hand and Till's mean over the pairs
            areas = []
            for p, (a, b) in enumerate(zip(*class_pairs(self.classes), strict=True)):
                if len(rows := np.flatnonzero((self.y == a) | (self.y == b))):
                    areas.append(_auc(decisions[rows, p], self.y[rows] == a, weights[:, rows]))
            return np.mean(areas, axis=0)
        predicted = self.predicted(decisions)
        if self.scoring == "accuracy":
            return weights @ (predicted == self.y)
        unit = np.eye(self.classes)
        actual, called = weights @ unit[self.y], weights @ unit[predicted]
        hits = weights @ (unit[self.y] * unit[predicted])
        if self.scoring == "balanced_accuracy":
            return (hits / np.maximum(actual, 1e-300)).sum(axis=1) / (actual > 0).sum(axis=1)
        if self.scoring == "mcc":
            spread = (1 - (actual**2).sum(axis=1)) * (1 - (called**2).sum(axis=1))
            covariance = hits.sum(axis=1) - (actual * called).sum(axis=1)
            return covariance / np.sqrt(np.where(spread > 1e-12, spread, np.inf))
        f1 = 2 * hits / np.maximum(actual + called, 1e-300)
        rarer = np.bincount(self.y, self.weights, self.classes).argmin()
        return f1[:, rarer] if self.classes == 2 else f1.mean(axis=1)
