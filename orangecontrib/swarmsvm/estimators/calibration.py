"""From decision values to probabilities that are true frequencies.

Each pair of classes gets a sigmoid (Platt), and the pairs are coupled. With many classes, the small
doubts of all the pairs add up to far too much, so the result is sharpened on held-out rows. Class
weights never enter the probabilities: they move the decision, in `Predictor`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, log_softmax, softmax

from .. import loops
from ..base.arrays import Array, Matrix, plain
from ..base.storage import stored
from ..base.threads import in_ranges
from .classes import class_pairs
from .threshold import Threshold

LEAST_SLOPE = 1e-3  # probabilities always rise with the decision value
# Weak priors, which matter only while rows are few. They keep the boundary near the SVM's own.
USUAL_SLOPE = 1.5  # in standard deviations of the decisions
SIGMOID_PRECISION = np.array([1 / 9, 1 / 2])  # of the slope and the intercept
SHARPNESS_PRECISION, OFFSET_PRECISION = 1.0, 4.0
DENSE_CLASSES = 50  # past this, sums over the pairs of each class go through a sparse matrix
SIGMOID_WORK = 1000  # to fit one, in multiply-adds for each row
TINY = 1e-12  # in place of a probability of 0, under a logarithm


class PairEvidence(NamedTuple):
    """Each pair's held-out decisions on its own two classes, end to end."""

    numbers: Array  # of the pairs, in the order in which they come here
    ends: Array
    decisions: Array
    is_first: Array
    weights: Array  # in observations; see `TrainingSet.evidence`


@stored("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """Turns the pairs' decisions into a probability for each class."""

    sigmoids: Array  # A and B of P(first) = expit(A·f + B), for each pair
    sharpness: float = 1.0  # the coupled probabilities are raised to this power…
    offsets: Array | None = None  # …and multiplied by exp(offset), class by class
    thresholds: dict[int, Threshold] | None = None  # a pair that has one takes f through it first

    def __call__(self, decisions: Array) -> Array:
        """A column of probabilities for each class."""
        if self.thresholds:
            decisions = decisions.copy()
            for pair, threshold in self.thresholds.items():
                decisions[:, pair] = threshold(decisions[:, pair])
        slopes, intercepts = self.sigmoids.T
        coupled = couple(expit(decisions * slopes + intercepts), _classes_of(len(slopes)))
        if self.offsets is None:
            return coupled
        return softmax(self.sharpness * np.log(coupled + TINY) + self.offsets, axis=1)

    def sharpened(self, decisions: Array, y: Array, weights: Array) -> Self:
        """With the sharpness and offsets that suit held-out rows of the classes `y`."""
        if len(self.sigmoids) == 1:
            return self
        sharpness, offsets = fit_softmax(np.log(self(decisions) + TINY), y, weights)
        return replace(self, sharpness=sharpness, offsets=offsets)

    def doubted(self, belief: float, class_sizes: Array) -> Self:
        """With only the share `belief` of its log-odds' distance from the classes' own."""
        if belief == 1:
            return self
        offsets = (1 - belief) * np.log(class_sizes / class_sizes.sum() + TINY)
        if self.offsets is not None:
            offsets += belief * self.offsets
        return replace(self, sharpness=belief * self.sharpness, offsets=offsets)


def _classes_of(pairs: int) -> int:
    return int(np.sqrt(2 * pairs)) + 1


def _sigmoids(pairs: PairEvidence, boundary_log_odds: Array) -> Array:
    """Platt's A and B for each of `pairs`, in their order."""
    sigmoids = np.column_stack([np.full(len(pairs.ends), USUAL_SLOPE), boundary_log_odds])
    evidence = plain(pairs.decisions), plain(pairs.is_first, bool), plain(pairs.weights)
    prior = LEAST_SLOPE, SIGMOID_PRECISION
    fit = partial(loops.sigmoids.fit_each, pairs.ends, *evidence, *prior, sigmoids)
    in_ranges(fit, len(sigmoids), SIGMOID_WORK * len(pairs.decisions), 1)
    return sigmoids


def calibrate_pairs(pairs: PairEvidence, class_weights: Array | None) -> Calibration:
    """`class_weights` are those that the SVM was trained with."""
    first, second = class_pairs(_classes_of(len(pairs.numbers)))
    # On the boundary of a weighted SVM, the two classes' expected costs are equal.
    odds = np.ones(len(first))
    if class_weights is not None:
        odds = class_weights[second] / class_weights[first]
    return Calibration(_sigmoids(pairs, np.log(odds[pairs.numbers]))[pairs.numbers.argsort()])


def calibrate(
    decisions: Array, y: Array, weights: Array, class_weights: Array | None = None
) -> Calibration:
    """From every pair's held-out decisions on rows of the classes `y`."""
    first, second = class_pairs(_classes_of(decisions.shape[1]))
    numbers, rows = ((y == first[:, None]) | (y == second[:, None])).nonzero()
    pairs = PairEvidence(
        numbers=np.arange(len(first)),
        ends=np.bincount(numbers, minlength=len(first)).cumsum(),
        decisions=decisions[rows, numbers],
        is_first=y[rows] == first[numbers],
        weights=weights[rows],
    )
    return calibrate_pairs(pairs, class_weights).sharpened(decisions, y, weights)


def _newton(
    loss: Callable[[Array], float], slopes: Callable[[Array], tuple[Array, Array]], theta: Array
) -> Array:
    """Minimise a convex `loss`, given its gradient and Hessian, with theta[0] ≥ LEAST_SLOPE."""
    value = loss(theta)
    for _ in range(50):
        gradient, hessian = slopes(theta)
        step = np.linalg.solve(hessian, gradient)
        if theta[0] - step[0] < LEAST_SLOPE:
            step[0] = theta[0] - LEAST_SLOPE
            step[1:] = np.linalg.solve(hessian[1:, 1:], gradient[1:] - hessian[1:, 0] * step[0])
        while (lower := loss(theta - step)) > value and np.abs(step).max() > 1e-6:
            step = step / 2
        theta, value = theta - step, lower
        if np.abs(step).max() < 1e-3:
            break
    return theta


def fit_sigmoid(
    decisions: Array, positive: Array, weights: Array, boundary_log_odds: float = 0.0
) -> tuple[float, float]:
    """Platt's A and B in P = expit(A·f + B). `boundary_log_odds` is what f = 0 should mean."""
    pair = PairEvidence(
        np.zeros(1, np.int64), np.array([len(decisions)]), decisions, positive, weights
    )
    slope, intercept = _sigmoids(pair, np.array([boundary_log_odds]))[0].tolist()
    return slope, intercept


def fit_softmax(scores: Array, y: Array, weights: Array) -> tuple[float, Array]:
    """The a and b in P = softmax(a·scores + b), with a prior at a = 1 and b = 0."""
    classes = scores.shape[1]
    prior = np.r_[1.0, np.zeros(classes)]
    precision = np.r_[SHARPNESS_PRECISION, np.full(classes, OFFSET_PRECISION)]
    # As Platt does, allow for one error that the held-out rows were too few to show.
    doubt = 1 / (weights.sum() + 2)
    targets = (1 - doubt) * np.eye(classes)[y] + doubt * softmax(scores, axis=1)

    def loss(theta: Array) -> float:
        logs = log_softmax(theta[0] * scores + theta[1:], axis=1)
        return precision @ (theta - prior) ** 2 / 2 - weights @ (targets * logs).sum(axis=1)

    def slopes(theta: Array) -> tuple[Array, Array]:
        p = softmax(theta[0] * scores + theta[1:], axis=1)
        weighted, excess = weights[:, None] * p, weights[:, None] * (p - targets)
        apart = scores - (p * scores).sum(axis=1, keepdims=True)
        hessian = np.diag(precision + np.r_[(weighted * apart**2).sum(), weighted.sum(axis=0)])
        hessian[0, 1:] = hessian[1:, 0] = (weighted * apart).sum(axis=0)
        hessian[1:, 1:] -= weighted.T @ p
        gradient = np.r_[(excess * scores).sum(), excess.sum(axis=0)]
        return gradient + precision * (theta - prior), hessian

    theta = _newton(loss, slopes, prior)
    return float(theta[0]), theta[1:]


@cache
def _pair_layout(classes: int) -> tuple[Array, Matrix, Matrix]:
    """The pair of any two classes; and for each pair, a 1 at its first class, and at its second."""
    first, second = class_pairs(classes)
    pair_of = np.zeros((classes, classes), np.intp)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    unit = np.eye(classes) if classes <= DENSE_CLASSES else sp.identity(classes, format="csr")
    return pair_of, unit[first], unit[second]


def couple(pairwise: Array, classes: int) -> Array:
    """Class probabilities from P(first | first or second) (Wu, Lin and Weng's second method)."""
    if classes == 2:
        return np.column_stack([pairwise[:, 0], 1 - pairwise[:, 0]])
    pair_of, as_first, as_second = _pair_layout(classes)
    wins = np.clip(pairwise, 1e-7, 1 - 1e-7)
    losses = 1 - wins
    # Adding 1 everywhere makes the system regular and leaves its normalised solution alone.
    system = (1 - wins * losses).take(pair_of, axis=1)
    diagonal = np.arange(classes)
    system[:, diagonal, diagonal] = 1 + losses**2 @ as_first + wins**2 @ as_second
    shares = np.maximum(np.linalg.solve(system, np.ones((len(wins), classes, 1)))[..., 0], 0)
    return shares / shares.sum(axis=1, keepdims=True)
