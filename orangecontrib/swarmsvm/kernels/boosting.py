"""Boosting the trees of a `Trees` kernel.

Each is an oblivious tree on what the earlier ones left unexplained, by least squares. The trees
only say which rows are alike: the kernel machine makes the prediction.
"""

from collections.abc import Sequence

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.monitor import checkpoint
from .learning import WEIGHT_RANGE, Signal
from .segments import Positions, Segments
from .trees import Tree, Trees

TREES, RATE = 100, 0.1
RIDGE = 3.0  # in rows; it keeps a nearly empty leaf from explaining anything
ROW_SHARE, MOST_ROWS = 0.5, 4000  # that one tree sees
FEATURE_SHARE, FEWEST_FEATURES = 0.5, 3  # that one question is chosen from
RESOLUTION = 2000  # steps to a unit of a leaf's value; whole numbers keep a record short


def boost(
    segments: Segments, at: Positions, signal: Signal, depth: int, seed: Sequence[int]
) -> Array:
    """A row of whole numbers for each tree: the segments that it asks about, then its values.

    The values are scaled so that two rows are about 1 apart.
    """
    rng, (features, rows) = np.random.default_rng(seed), at.segments.shape
    numbers, starts = len(segments.numbers), segments.starts[:-1]
    levels = (at.segments - starts[:, None]).astype(np.uint16)
    levels[:numbers] += at.fractions[:numbers] > 0
    sizes = np.diff(segments.starts)
    sizes[numbers:] -= 1  # "no level" has no column to ask about
    weights = np.clip(signal.weights / signal.weights.mean(), *WEIGHT_RANGE)
    residuals = (signal.targets - np.average(signal.targets, 0, weights)).T.copy()
    tries = max(int(FEATURE_SHARE * features), FEWEST_FEATURES)

    chosen, values = np.zeros((TREES, depth, 2), np.int64), np.zeros((TREES, 2**depth))
    mean_distance = 1e-12
    for number, questions in enumerate(chosen):
        checkpoint()
        tried = rng.random((depth, features)).argsort()[:, :tries].copy()
        seen = np.flatnonzero(rng.random(rows) < min(ROW_SHARE, MOST_ROWS / rows))
        # With many classes, each tree's questions serve one, and its leaves all of them.
        served, leaves = number % len(residuals), np.zeros(rows, np.uint16)
        aim = weights * residuals[served]
        loops.trees.grow(
            levels, sizes, numbers, tried, seen, aim, weights, RIDGE, questions, leaves
        )
        mass = np.bincount(leaves, weights, 2**depth)
        means = [np.bincount(leaves, weights * own, 2**depth) / (mass + RIDGE) for own in residuals]
        residuals -= RATE * np.take(means, leaves, axis=1)
        values[number] = own = means[served]
        mean_distance += float(mass @ np.abs(own[:, None] - own) @ mass) / mass.sum() ** 2
    steps = np.rint(RESOLUTION * values / mean_distance).astype(np.int64)
    return np.hstack([starts[chosen[..., 0]] + chosen[..., 1], steps])


def trees_of(boosted: Array, segments: Segments) -> Trees:
    """The kernel of the trees that `boost` gave."""
    depth, trees = int(np.log2(boosted.shape[1])), []
    for line in boosted:
        columns, thresholds = zip(*(segments.cuts[s] for s in line[:depth].tolist()), strict=True)
        trees.append(Tree(columns, thresholds, tuple((line[depth:] / RESOLUTION).tolist())))
    return Trees.of(trees)
