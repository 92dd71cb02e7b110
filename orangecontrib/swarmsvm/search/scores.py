"""Judging held-out decisions by a smooth loss, which has far less luck in it than an error count.

Decisions are first reduced to *terms*, in which they are linear, so that a committee's terms are
the mean of its members'. For numbers a term is a row's error. For classes it is a row's log-odds
for its own class against one other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from ..base.arrays import Array, spaced
from ..estimators.calibration import fit_sigmoid
from ..estimators.classes import balanced_weights, class_pairs, class_support
from ..estimators.scores import BALANCED_SCORES, SCORES, Predictions
from .candidates import Candidate, Trial

MOST_TERMS = 20_000


def order_of_appearance(y: Array, classes: int) -> Array:
    """The classes, in an order that doesn't depend on their names."""
    first = np.full(classes, len(y))
    np.minimum.at(first, y, np.arange(len(y)))
    return first.argsort(kind="stable")


@dataclass(frozen=True, eq=False)
class Scorer:
    """Judges decisions on the held-out rows, whose targets are `y`."""

    scoring: str
    y: Array
    weights: Array
    classes: int | None  # None for a numeric target
    counts_errors: bool = False  # as the thesis does

    @cached_property
    def _layout(self) -> tuple[Array, Array, Array]:
        """Each term's row, column of the decisions, and sign."""
        if self.classes is None:
            rows = spaced(len(self.y), MOST_TERMS)
            return rows, np.zeros(len(rows), int), np.ones(len(rows))
        others = order_of_appearance(self.y, self.classes)
        rows, places = np.nonzero(self.y[:, None] != others)
        if len(rows) > MOST_TERMS:
            kept = np.random.default_rng(0).permutation(len(rows))[:MOST_TERMS]
            rows, places = rows[kept], places[kept]
        columns = np.zeros((self.classes, self.classes), int)
        columns[class_pairs(self.classes)] = np.arange(len(class_pairs(self.classes)[0]))
        own, other = self.y[rows], others[places]
        return rows, (columns + columns.T)[own, other], np.where(own < other, 1.0, -1.0)

    @property
    def term_rows(self) -> Array:
        """The held-out row of each term."""
        return self._layout[0]

    @cached_property
    def term_weights(self) -> Array:
        """They sum to 1."""
        weights = self.weights[self.term_rows]
        return weights / weights.sum()

    def terms(self, trial: Trial) -> Array:
        """Of a complete trial."""
        assert trial.decisions is not None
        rows, columns, signs = self._layout
        outputs = trial.slope * trial.decisions[rows, columns].astype(float) + trial.offset
        return outputs - self.y[rows] if self.classes is None else signs * outputs

    def losses(self, terms: Array) -> Array:
        """Each term's loss, along the last axis."""
        if self.classes is None:
            return np.abs(terms) if self.scoring == "mae" else terms**2
        logistic = np.log1p(np.exp(-np.abs(terms))) - np.minimum(terms, 0)
        return (terms <= 0) + 1e-3 * logistic if self.counts_errors else logistic

    def _line(self, candidate: Candidate, decisions: Array, zero: float) -> tuple[float, float]:
        """The slope and offset that bring decisions to the common scale."""
        rows, columns, signs = self._layout
        values, weights = decisions[rows, columns], self.weights[rows]
        if self.classes == 2:
            return fit_sigmoid(values, signs > 0, weights)
        if self.classes is not None:  # mirrored, the margins have no offset
            margins, is_right = np.r_[signs * values, -signs * values], np.r_[signs, 0 * signs] != 0
            return fit_sigmoid(margins, is_right, np.r_[weights, weights] / 2)[0], 0.0
        if candidate.power is None or self.scoring == "mae":
            return 1.0, 0.0
        # A power's inverse gives nearer the median than the mean, which is higher.
        ratio = float(weights @ (self.y[rows] - zero)) / max(float(weights @ (values - zero)), 1e-9)
        return ratio, zero * (1 - ratio)

    def trial(self, candidate: Candidate, rows: int, decisions: Array) -> Trial:
        """Judge a candidate's held-out decisions."""
        if not (np.abs(decisions) < 1e30).all():
            return Trial(candidate, rows)
        zero = candidate.power.origin if candidate.power else 0.0
        line = self._line(candidate, decisions, zero)
        kept = decisions.astype(np.float32)
        unjudged = Trial(candidate, rows, 0.0, 0.0, kept, *line)
        fitness = self.term_weights @ self.losses(self.terms(unjudged))
        # Of two equally good candidates, the one with fewer features wins.
        fitness *= candidate.handicap * (1 + 1e-4 * candidate.features)
        score = SCORES[self.scoring].of(self._rough_predictions(unjudged.outputs()), self.weights)
        return Trial(candidate, rows, float(fitness), score, kept, *line)

    def _rough_predictions(self, outputs: Array) -> Predictions:
        """Without coupling or tuned costs, which would take longer than a small fit."""
        if self.classes is None:
            return Predictions(self.y, outputs[:, 0])
        if self.scoring in BALANCED_SCORES:
            logs = np.log(np.maximum(self.balanced_costs, 1e-9))
            first, second = class_pairs(self.classes)
            strength = 1.0 if self.scoring == "balanced_accuracy" else 0.5
            outputs = outputs + strength * (logs[first] - logs[second])
        support = class_support(outputs, self.classes)
        return Predictions(self.y, support.argmax(axis=1), softmax(support / 2, axis=1))

    @cached_property
    def balanced_costs(self) -> Array:
        """The cost of missing each class that makes them all count alike."""
        assert self.classes is not None
        costs = balanced_weights(np.bincount(self.y, self.weights, self.classes))
        return np.where(costs > 0, costs, costs.max())
