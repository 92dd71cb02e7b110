"""A threshold chosen by cross-validation, in place of the bias of a nearly diagonal kernel.

With such a kernel a new row is barely like any training row, so its sum Σβ·k is tiny beside the
bias, and the optimal SVM gives nearly every row the same class. The sum still ranks the rows well.
So the probabilities are calibrated on the sum's distance from a threshold that held-out rows chose.
The SVM itself, and so its decision function, stays the optimum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.storage import stored
from ..gram.matrix import Gram
from .folds import Fold

# A kernel is nearly diagonal if a typical row's nearest neighbour has less than this share of the
# row's similarity to itself. The threshold gains little at 0.3, and most under 0.1.
NEAREST_SIMILARITY = 0.35
SAMPLED_ROWS = 32
SMALL_SUM = 0.5  # of the margin
STANDARD_ERRORS = 2  # that the threshold must gain over the SVM's own bias


@stored("threshold")
@dataclass(frozen=True)
class Threshold:
    """The decision at which the class changes, and the least distance from it that matters."""

    centre: float
    scale: float

    def __call__(self, decisions: Array) -> Array:
        """The signed logarithm of the distance: the sums span many powers of ten."""
        return np.arcsinh((decisions - self.centre) / self.scale)


def is_nearly_diagonal(gram: Gram) -> bool:
    """Judged from a few evenly spaced rows."""
    rows = np.arange(0, gram.size, -(-gram.size // SAMPLED_ROWS))
    block, own = np.abs(gram.block(rows, np.arange(gram.size))), (np.arange(len(rows)), rows)
    diagonal, block[own] = block[own], 0.0
    return bool(np.mean(block.max(axis=1) < NEAREST_SIMILARITY * diagonal) > 0.5)


def choose_threshold(
    decisions: Array, own_decisions: Array, positive: Array, weights: Array
) -> Threshold | None:
    """The threshold with the fewest held-out errors, if that is clearly fewer than the SVM's own.

    `own_decisions` have each fold's own bias, and `decisions` the full model's. `weights` count
    observations.
    """
    levels, places = np.unique(decisions, return_inverse=True)
    if len(levels) < 2:
        return None
    added_errors = np.cumsum(np.bincount(places, np.where(positive, weights, -weights)))
    best = int(added_errors[:-1].argmin())
    # McNemar's test: only the rows on which the two disagree carry any variance.
    gains = 1.0 * ((own_decisions > 0) != positive) - ((places > best) != positive)
    if weights @ gains <= STANDARD_ERRORS * np.sqrt(weights @ gains**2):
        return None
    centre = float(levels[best : best + 2].mean())
    scale = max(float(np.quantile(np.abs(decisions - centre), 0.1)) / 10, 1e-16 * abs(centre))
    return Threshold(centre, scale or 1e-300)


def with_threshold(
    gram: Gram, folds: Sequence[Fold], betas: Sequence[Array], bias: float, held_out: list[Array],
    positive: Array, evidence: Array,
) -> tuple[Threshold | None, list[Array]]:  # fmt: skip
    """A pair of classes' threshold, if it needs one, and the held-out decisions to calibrate on.

    Each fold has its refit's β and its decisions in `held_out`. `bias` is the full model's.
    """
    own = np.concatenate(held_out)
    # Most fits are let off here, at no cost: their sums are not small beside the margin.
    is_small = len(own) > 0 and np.median(np.abs(own - bias)) < SMALL_SUM
    if not (is_small and is_nearly_diagonal(gram)):
        return None, held_out
    # Summed afresh, since the differences between the refits' biases, and even the rounding in a
    # gradient, would swamp these sums.
    rows, decisions = [fold.held.nonzero()[0] for fold in folds], []
    for held, beta in zip(rows, betas, strict=True):
        support = beta.nonzero()[0]
        decisions.append(bias + gram.product_at(held, support, beta[support]))
    weights = np.concatenate([(evidence * fold.held)[fold.held > 0] for fold in folds])
    is_first = positive[np.concatenate(rows)]
    threshold = choose_threshold(np.concatenate(decisions), own, is_first, weights)
    return threshold, held_out if threshold is None else decisions
