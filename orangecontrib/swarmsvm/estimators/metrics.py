"""Scores from tallies. scikit-learn's take longer than a small fit, and one weighting at a time.

`hits`, `actual` and `called` hold, along their last axis, each class's weight of rows that were
predicted rightly, that belong to it, and that were predicted as it.
"""

import numpy as np

from ..base.arrays import Array


def tallies(y: Array, predicted: Array, weights: Array, classes: int) -> tuple[Array, Array, Array]:
    """`hits`, `actual` and `called`, as shares, for each row of `weights`."""
    unit, weights = np.eye(classes), weights / weights.sum(axis=-1, keepdims=True)
    return weights @ (unit[y] * unit[predicted]), weights @ unit[y], weights @ unit[predicted]


def f1_by_class(hits: Array, actual: Array, called: Array) -> Array:
    """0 for a class that is neither present nor predicted."""
    return 2 * hits / np.maximum(actual + called, 1e-300)


def mcc(hits: Array, actual: Array, called: Array) -> Array:
    """Matthews's correlation; 0 where either side is constant."""
    spread = (1 - (actual**2).sum(axis=-1)) * (1 - (called**2).sum(axis=-1))
    covariance = hits.sum(axis=-1) - (actual * called).sum(axis=-1)
    return covariance / np.sqrt(np.where(spread > 1e-12, spread, np.inf))


def auc(scores: Array, positive: Array, weights: Array) -> Array:
    """For each row of `weights`; 0.5 where a class is absent."""
    order = np.argsort(scores)
    starts = np.flatnonzero(np.diff(scores[order], prepend=-np.inf))
    ups = np.add.reduceat((weights * positive)[:, order], starts, axis=1)
    downs = np.add.reduceat((weights * ~positive)[:, order], starts, axis=1)
    pairs = ups.sum(axis=1) * downs.sum(axis=1)
    won = (ups * (downs.cumsum(axis=1) - downs / 2)).sum(axis=1)
    return np.divide(won, pairs, out=np.full(len(won), 0.5), where=pairs > 0)


def r2(y: Array, predicted: Array, weights: Array) -> Array:
    """0 where the target is constant."""
    weights, centred = weights / weights.sum(axis=-1, keepdims=True), y - y.mean()
    variance = weights @ centred**2 - (weights @ centred) ** 2
    varies = variance > 1e-12 * (centred**2).max()
    return np.where(
        varies, 1 - weights @ (predicted - y) ** 2 / np.where(varies, variance, 1.0), 0.0
    )
