"""Choosing members for how they complement each other, without flattering their score.

Members are added greedily, with replacement, each time the one that most lowers the committee's
held-out loss (Caruana and others, 2004). That loss is optimistic, so the choice is repeated without
each of several parts of the held-out rows, and a part is judged by the committee that never saw it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, in_order_of_appearance
from ..base.monitor import checkpoint
from .candidates import Trial
from .validation import Validation

PARTS = 6
SEATS = 10  # a member's weight is its share of these
FOUNDERS = 3  # seats that go to the best families outright, which curbs overfitting…
FOUNDER_ERRORS = 1.0  # …if they are within this many standard errors of the best
FROM_ONE_FAMILY = 3  # trials that are considered


class Committee(NamedTuple):
    """Trials, with a line of weights for the model and then one for each part."""

    trials: list[Trial]
    weights: Array

    @property
    def members(self) -> list[tuple[Trial, float]]:
        """The model's, weightiest first."""
        order = np.lexsort(([trial.fitness for trial in self.trials], -self.weights[0]))
        return [(self.trials[i], float(self.weights[0, i])) for i in order if self.weights[0, i]]

    def held_out(self, validation: Validation) -> Array:
        """Each held-out row's outputs from the committee that was chosen without it."""
        by_row = self.weights[1 + parts_of(validation)]
        total = np.zeros(self.trials[0].outputs(slice(1)).shape[1:]) * by_row[:, :1]
        for trial, weights in zip(self.trials, by_row.T, strict=True):
            rows = weights.nonzero()[0]
            total[rows] += weights[rows, None] * trial.outputs(rows)
        return total


def parts_of(validation: Validation) -> Array:
    """The part of each held-out row. Rows that are not independent share one."""
    units, _ = validation.units_and_draws()
    return in_order_of_appearance(units) % PARTS


def _shortlist(trials: Sequence[Trial], losses: Array) -> list[int]:
    """The best few of each family, best first."""
    taken, kept = Counter[str](), []
    for place in np.argsort(losses, kind="stable").tolist():
        family = trials[place].candidate.family
        taken[family] += 1
        if taken[family] <= FROM_ONE_FAMILY:
            kept.append(place)
    return kept


def choose(trials: Sequence[Trial], validation: Validation, size: int) -> Committee:
    """At most `size` members."""
    scorer = validation.scorer
    terms = np.array([scorer.terms(trial) for trial in trials], np.float32)
    losses = scorer.losses(terms)
    handicaps = np.array([trial.fitness for trial in trials]) / np.maximum(
        losses @ scorer.term_weights, 1e-300
    )

    def seats(weights: Array) -> Array:
        checkpoint()
        weights = (weights / weights.sum()).astype(np.float32)
        listed = _shortlist(trials, losses @ weights * handicaps)
        behind = losses[listed] - losses[listed[0]]
        mean = behind @ weights
        error = np.sqrt((behind - mean[:, None]) ** 2 @ weights**2)
        founders: dict[str, int] = {}
        for place in np.flatnonzero(mean <= FOUNDER_ERRORS * error).tolist():
            founders.setdefault(trials[listed[place]].candidate.family, place)
        own, counts = terms[listed], np.zeros(len(listed), np.float32)
        counts[list(founders.values())[: min(FOUNDERS, size)]] = 1
        while size > 1 and counts.sum() < SEATS:
            joined = scorer.losses((counts @ own + own) / (counts.sum() + 1)) @ weights
            if np.count_nonzero(counts) == size:
                joined[counts == 0] = np.inf
            counts[joined.argmin()] += 1
        found = np.zeros(len(trials))
        found[listed] = counts / float(counts.sum())
        return found

    everything, part = scorer.term_weights, parts_of(validation)[scorer.term_rows]
    others = [everything * (part != own) for own in range(PARTS)]
    weights = np.array([seats(w if w.any() else everything) for w in (everything, *others)])
    used = np.flatnonzero(weights.any(axis=0)).tolist()
    return Committee([trials[place] for place in used], weights[:, used].round(6))
