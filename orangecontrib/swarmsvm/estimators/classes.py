"""Several classes: their pairs, the vote among the pairs, and their weights."""

from functools import cache

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array, Matrix


@cache
def class_pairs(classes: int) -> tuple[Array, Array]:
    """Each pair's first and second class, in the order of the decisions' columns."""
    first, second = np.triu_indices(classes, 1)
    return first, second


@cache
def _incidence(classes: int) -> Matrix:
    """For each pair, +1 at its first class and −1 at its second."""
    unit = sp.identity(classes, format="csr")
    first, second = class_pairs(classes)
    signs = unit[first] - unit[second]
    return signs.toarray() if classes <= 50 else signs


def class_scores(decisions: Array, classes: int) -> Array:
    """Votes, with ties broken by the sum of the decisions, which ignores the classes' names."""
    signs = _incidence(classes)
    votes = (decisions > 0).astype(float) @ signs + np.arange(classes)
    confidence = decisions @ signs
    return votes + confidence / (3 * (np.abs(confidence) + 1))


def least_margins(decisions: Array, y: Array, classes: int) -> Array:
    """Each row's least decision in favour of its class y."""
    if classes == 2:
        return decisions[:, 0] * (1 - 2 * y)
    first, second = class_pairs(classes)
    against = np.where(second == y[:, None], -decisions, np.inf)
    return np.where(first == y[:, None], decisions, against).min(axis=1)


def class_support(decisions: Array, classes: int) -> Array:
    """A column for each class, highest for the predicted one."""
    return decisions * (1, -1) if classes == 2 else class_scores(decisions, classes)


def balanced_weights(mass: Array) -> Array:
    """From each class's total weight; 0 for a class that has none."""
    return mass.sum() / np.count_nonzero(mass) / np.where(mass > 0, mass, np.inf)
