"""Held-out decisions of a fit, for its probabilities and its score, from as few refits as do."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..base.arrays import Array
from .calibration import Calibration, PairEvidence, calibrate_pairs
from .fit import HeldOut
from .folds import Fold
from .subproblem import SubproblemFit
from .tasks import Subproblem
from .training_set import TrainingSet

# Enough held-out rows to fit a sigmoid: in all, and of the rarer side.
ENOUGH_ROWS, ENOUGH_RARE_ROWS = 1000, 100
FEWEST_FOLDS, MOST_FOLDS = 5, 20  # more folds hold out less, so their refits are quicker
MOST_JOINT_DECISIONS = 2**21  # of all the pairs on the held-out rows, with many classes
FEWEST_JOINT_ROWS = 200


def _needed_share(data: TrainingSet, subproblem: Subproblem) -> float:
    sizes = np.bincount(data.strata[subproblem.rows])
    return max(ENOUGH_ROWS / len(subproblem.rows), ENOUGH_RARE_ROWS / sizes[sizes > 0].min())


def plan_folds(data: TrainingSet, subproblems: list[Subproblem], seed: int) -> list[list[Fold]]:
    """For each subproblem, as many of one common list of folds as it needs."""
    shares = [_needed_share(data, subproblem) for subproblem in subproblems]
    count = int(np.clip(1 / max(shares), FEWEST_FOLDS, MOST_FOLDS))
    folds = data.folds(count, seed)
    if not folds:  # nothing can be held out, so the fit's own decisions stand in
        folds = [Fold(np.zeros(len(data)), np.ones(len(data)))]
    return [folds[: max(math.ceil(share * count - 0.2), 1)] for share in shares]


def joint_decisions(
    parts: list[SubproblemFit], plan: list[list[Fold]], decide: Callable[[Array], Array]
) -> HeldOut:
    """Every subproblem's decision on the rows that all of them have held out.

    `decide` gives the full model's decisions on training rows. A pair of classes never saw a
    third class's rows, so its full model is a fair judge of those.
    """
    folds = min(plan, key=len)
    room = max(MOST_JOINT_DECISIONS // len(parts), FEWEST_JOINT_ROWS) // len(folds)
    found = []
    for number, fold in enumerate(folds):
        rows = fold.held.nonzero()[0][:room]
        decisions = decide(rows) if len(parts) > 1 else np.empty((len(rows), 1))
        for column, part in enumerate(parts):
            own = part.subproblem.rows
            places = np.searchsorted(rows, own[fold.held[own] > 0])
            is_kept = places < len(rows)
            decisions[places[is_kept], column] = part.held_out[number][is_kept]
        found.append((rows, fold.held[rows], decisions))
    return HeldOut(*map(np.concatenate, zip(*found, strict=True)))


def calibration_of(
    data: TrainingSet,
    parts: list[SubproblemFit],
    plan: list[list[Fold]],
    joint: HeldOut,
    class_weights: Array | None,
) -> Calibration:
    """Each pair's sigmoid uses all that pair's held-out rows, which may be more than `joint`."""
    pairs = []
    for part, folds in zip(parts, plan, strict=True):
        rows, targets = part.subproblem
        shares = np.array([fold.held[rows] for fold in folds])
        places = shares.nonzero()[1]
        evidence = data.evidence[rows[places]] * shares[shares > 0]
        decisions = np.concatenate(part.held_out)
        if part.threshold:
            decisions = part.threshold(decisions)
        pairs.append(PairEvidence(decisions, targets[places] > 0, evidence))
    thresholds = {pair: part.threshold for pair, part in enumerate(parts) if part.threshold}
    calibration = replace(calibrate_pairs(pairs, class_weights), thresholds=thresholds or None)
    evidence = data.evidence[joint.rows] * joint.shares
    return calibration.sharpened(joint.decisions, data.y[joint.rows], evidence)
