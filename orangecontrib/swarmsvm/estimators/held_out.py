"""Held-out decisions of a fit, for its probabilities and its score, from as few refits as do."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from .calibration import Calibration, PairEvidence, calibrate_pairs
from .fit import HeldOut
from .folds import Fold
from .parts import HeldDecisions, Parts, joined
from .training_set import TrainingSet

# Enough held-out rows to fit a sigmoid: in all, and of the rarer side.
ENOUGH_ROWS, ENOUGH_RARE_ROWS = 1000, 100
FEWEST_FOLDS, MOST_FOLDS = 5, 20  # more folds hold out less, so their refits are quicker
MOST_JOINT_DECISIONS = 2**21  # of all the pairs on the held-out rows, with many classes
FEWEST_JOINT_ROWS = 200


def needed_share(data: TrainingSet, rows: Array, fewest: int) -> float:
    """Of `rows`, to hold out for subproblems on them, of which the smallest has `fewest`."""
    if fewest <= ENOUGH_ROWS:
        return 1.0
    sizes = np.bincount(data.strata[rows])
    return max(ENOUGH_ROWS / fewest, ENOUGH_RARE_ROWS / sizes[sizes > 0].min())


class FoldPlan:
    """One common list of folds, of which each subproblem takes enough for its `needed_share`."""

    def __init__(self, data: TrainingSet, shares: list[float], seed: int) -> None:
        self._count = min(max(int(1 / max(shares)), FEWEST_FOLDS), MOST_FOLDS)
        # If nothing can be held out, the fit's own decisions stand in.
        self.folds = data.folds(self._count, seed) or [
            Fold(np.zeros(len(data)), np.ones(len(data)))
        ]
        self.common = self.first(min(shares))

    def first(self, share: float) -> list[Fold]:
        """The folds that hold out about this share of the rows."""
        return self.folds[: max(math.ceil(share * self._count - 0.2), 1)]


def held_decisions(parts: Parts) -> HeldDecisions:
    """Of all the subproblems, in the order of `parts.models.numbers`."""
    return HeldDecisions(*joined([group.held for group in parts.solved if group.held]))


def joint_decisions(
    held: HeldDecisions, numbers: Array, folds: list[Fold], decide: Callable[[Array], Array]
) -> HeldOut:
    """Every subproblem's decision on the rows of `folds`, which all of them have held out.

    `decide` gives the full model's decisions on training rows. A pair of classes never saw a
    third class's rows, so its full model is a fair judge of those.
    """
    room = max(MOST_JOINT_DECISIONS // len(numbers), FEWEST_JOINT_ROWS) // len(folds)
    shares = np.array([fold.held for fold in folds])
    is_taken = (shares > 0) & ((shares > 0).cumsum(axis=1) <= room)
    turns, rows = is_taken.nonzero()
    # The last row serves the folds that only some subproblems have.
    place = np.full((len(folds) + 1, shares.shape[1]), -1)
    place[turns, rows] = np.arange(len(rows))
    places = place[np.minimum(held.folds, len(folds)), held.rows]
    is_kept = places >= 0
    decisions = decide(rows) if len(numbers) > 1 else np.empty((len(rows), 1))
    decisions[places[is_kept], numbers.repeat(held.counts)[is_kept]] = held.decisions[is_kept]
    return HeldOut(rows, shares[turns, rows], decisions)


def calibration_of(
    data: TrainingSet,
    parts: Parts,
    held: HeldDecisions,
    joint: HeldOut,
    class_weights: Array | None,
) -> Calibration:
    """Each pair's sigmoid uses all that pair's held-out rows, which may be more than `joint`."""
    numbers, thresholds, decisions = parts.models.numbers, parts.thresholds, held.decisions.copy()
    ends = held.counts.cumsum()
    for number, threshold in thresholds.items():
        place = np.argmax(numbers == number)
        own = slice(ends[place] - held.counts[place], ends[place])
        decisions[own] = threshold(decisions[own])
    evidence = data.evidence[held.rows] * held.shares
    pairs = PairEvidence(numbers, ends, decisions, held.targets > 0, evidence)
    calibration = replace(calibrate_pairs(pairs, class_weights), thresholds=thresholds or None)
    evidence = data.evidence[joint.rows] * joint.shares
    return calibration.sharpened(joint.decisions, data.y[joint.rows], evidence)
