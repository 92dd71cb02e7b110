"""Growing one oblivious tree: at each depth, all its nodes ask the same question.

`levels` has a line for each feature and a column for each row. Question q of a number asks whether
the row's level is above q, and of a category whether it is q.
"""

import numpy as np

from ..base.arrays import Array
from .simd import helper, summing


@helper
def _gain(sums: Array, totals: Array, ridge: float) -> float:
    """What splitting `sums` off `totals` explains. Each is the leaves' residuals, then weights."""
    count, gain = len(totals) // 2, 0.0
    for leaf in range(count):
        residual, weight = sums[leaf], sums[count + leaf]
        gain += residual**2 / (weight + ridge)
        gain += (totals[leaf] - residual) ** 2 / (totals[count + leaf] - weight + ridge)
    return gain


@summing
def grow(
    levels: Array, sizes: Array, numbers: int, tried: Array, rows: Array, residuals: Array,
    weights: Array, ridge: float, chosen: Array, leaves: Array,
) -> None:  # fmt: skip
    """Set chosen[depth] to the feature of tried[depth], and its question, that best explain the
    weighted `residuals` of `rows`. Feature j has sizes[j] questions, and the first `numbers`
    features are numbers. `leaves` start at 0, and end as each row's leaf.
    """
    for depth in range(len(tried)):
        count, best = 1 << depth, -1.0
        totals = np.zeros(2 * count)
        for i in rows:
            totals[leaves[i]] += residuals[i]
            totals[count + leaves[i]] += weights[i]
        for feature in tried[depth]:
            line, sums = levels[feature], np.zeros((sizes[feature] + 1, 2 * count))
            for i in rows:
                sums[line[i], leaves[i]] += residuals[i]
                sums[line[i], count + leaves[i]] += weights[i]
            for question in range(sizes[feature]):
                for k in range(2 * count if question and feature < numbers else 0):
                    sums[question, k] += sums[question - 1, k]
                gain = _gain(sums[question], totals, ridge)
                if gain > best * (1 + 1e-9):  # rounding must not decide between equals
                    best, chosen[depth, 0], chosen[depth, 1] = gain, feature, question
        feature, question = chosen[depth, 0], chosen[depth, 1]
        for i in range(len(leaves)):
            level = levels[feature, i]
            is_yes = level > question if feature < numbers else level == question
            leaves[i] += leaves[i] + is_yes
