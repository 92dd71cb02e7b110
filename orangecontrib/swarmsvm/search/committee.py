"""Choosing the final members, and estimating their score without the luck of that choice.

The best of many cross-validated scores is optimistic. So the choice is repeated on bootstrap
samples of the held-out decisions, and each is scored on the rows that it left out (the bootstrap
bias correction of Tsamardinos and others). That takes no further fits.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.monitor import checkpoint
from .candidates import Trial
from .scores import Scorer

MEMBERS = 5
FROM_ONE_FAMILY = 2
BEHIND = 1.6  # a member's fitness is at most this many times the leader's
RESAMPLES = 100


def choose(trials: Sequence[Trial], fitness: Array, count: int) -> list[Trial]:
    order, taken, members = np.argsort(fitness, kind="stable"), Counter[str](), list[Trial]()
    for place in order:
        if len(members) == count or fitness[place] > BEHIND * fitness[order[0]] + 1e-12:
            break
        taken[family := trials[place].candidate.family] += 1
        if taken[family] <= FROM_ONE_FAMILY:
            members.append(trials[place])
    return members


def mean_decisions(members: Sequence[Trial]) -> Array:
    return np.add.reduce(np.array([trial.decisions for trial in members], float)) / len(members)


def estimate(
    trials: Sequence[Trial], scorer: Scorer, count: int, seed: int
) -> tuple[float, float, float]:
    """The corrected score, and the ends of its 95% interval."""
    rng, rows = np.random.default_rng(seed), len(scorer.y)
    # A row that stands for many observations is resampled as many.
    units = (
        np.maximum(np.round(scorer.weights), 1)
        if scorer.weights.sum() > 4 * rows
        else np.ones(rows)
    )
    left_out: Array = rng.binomial(units.astype(int), np.exp(-1), (RESAMPLES, rows))
    drawn = (units - left_out) * (1 + rng.poisson(0.58, (RESAMPLES, rows)))
    usable = left_out.any(axis=1) & drawn.any(axis=1)
    drawn, left_out = (counts[usable] * scorer.weights / units for counts in (drawn, left_out))
    if not usable.any():
        drawn = left_out = scorer.weights[None]
    fitness = []
    for trial in trials:
        checkpoint()
        assert trial.decisions is not None and trial.losses is not None
        fitness.append(scorer.fitness(trial.decisions, trial.losses, drawn))
    scores = [
        scorer.score(mean_decisions(choose(trials, own, count)), weights[None])[0]
        for own, weights in zip(np.transpose(fitness), left_out, strict=True)
    ]
    low, high = np.percentile(scores, [2.5, 97.5])
    mean = float(np.mean(scores))
    if scorer.classes:  # without a single error, the bootstrap alone would claim certainty
        low = min(low, max(mean - 3 / units.sum(), 0))
    return mean, min(float(low), mean), max(float(high), mean)
