"""Fitting more rows than an exact fit takes by default.

A low-rank kernel on all the rows suits a smooth boundary, and an exact kernel on a sample suits a
hard one. Both are tried, and held-out rows choose. The sample is as large as the largest exact
fit, so more rows never give a worse model.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..base import limits, monitor
from ..base.arrays import Array
from ..base.threads import clock
from .calibration import calibrate
from .fit import Fit, HeldOut
from .parts import Parts, Solved
from .recipe import Recipe
from .training_set import TrainingSet

AUTOMATIC_RANK = 256
# A low rank has few numbers to learn, so a smaller sample shows what it can do. It gets all the
# rows, which takes gigabytes, only if its loss there is under this many times the exact fit's.
TRIAL_SHRINKAGE, PROMISING = 5, 1.02
CHECK_FOLDS = 20  # one of them is held out


def _sampled_shares(data: TrainingSet, available: Array, most: int) -> Array:
    """What to multiply the weights by, for a sample in which no subproblem has over `most` rows.

    Small strata stay whole. The rest are cut to one size, and weighted up to their share.
    """
    members = [np.flatnonzero((data.strata == s) * available) for s in np.unique(data.strata)]
    size = max(map(len, members))
    while True:
        rows = np.concatenate([own[:size] for own in members])
        largest, _ = data.task.largest_subproblem(data.y[rows])
        if largest <= most:
            break
        size = size * most // largest
    shares = np.zeros(len(data))
    for own in members:
        shares[own[:size]] = available[own[:size]] * max(len(own) / size, 1)
    return shares


def _on_all_rows(fit: Fit, rows: Array, data: TrainingSet) -> Fit:
    """A fit of the rows `rows` of `data`, as one of `data` in which the others have α = 0."""
    alpha, costs = np.zeros((2, len(data)))
    alpha[rows], costs[rows] = fit.alpha, fit.costs
    moved = (
        part._replace(subproblem=part.subproblem._replace(rows=rows[part.subproblem.rows]))
        for part in fit.parts
    )
    parts = Parts([Solved.alone(number, part, []) for number, part in enumerate(moved)])
    return replace(fit, data=data, support=rows[fit.support], alpha=alpha, costs=costs, parts=parts)


def checked_approximation(
    train: Callable[[TrainingSet, Recipe], Fit], data: TrainingSet, recipe: Recipe
) -> Fit:
    """The better of the two fits, calibrated on the rows that chose it."""
    began = clock()
    fold = data.folds(CHECK_FOLDS, recipe.seed)[0]
    # A stratum with a single row needs it for training.
    is_lone = np.bincount(data.strata, fold.trained)[data.strata] == 0
    available = np.maximum(fold.trained, is_lone)
    tested, held = data.share(fold.held)

    def candidate(shares: Array, rank: int) -> Fit:
        rows, part = data.share(shares)
        fit = train(part, replace(recipe, rank=rank, probability=False, validate=False))
        held_out = HeldOut(tested, fold.held[tested], fit.predictor.decisions(held.X))
        summary = replace(fit.summary, sample=0 if rank else len(rows), is_checked=True)
        return replace(_on_all_rows(fit, rows, data), summary=summary, held_out=held_out)

    def decisions(fit: Fit) -> Array:
        assert fit.held_out is not None
        return fit.held_out.decisions

    def loss(fit: Fit) -> float:
        return float(data.task.losses(decisions(fit), held.y) @ recipe.importance(held))

    with monitor.stage(0, 0.8):
        best = candidate(_sampled_shares(data, available, limits.EXACT_ROWS), 0)
    with suppress(limits.TooLarge):
        trial_shares = _sampled_shares(data, available, limits.EXACT_ROWS // TRIAL_SHRINKAGE)
        with monitor.stage(0.8, 0.85):
            is_promising = loss(candidate(trial_shares, AUTOMATIC_RANK)) < PROMISING * loss(best)
        if is_promising:
            with monitor.stage(0.85, 1):
                best = min(best, candidate(available, AUTOMATIC_RANK), key=loss)

    predictor = best.predictor
    if recipe.probability:
        calibration = calibrate(decisions(best), held.y, held.evidence, recipe.class_weights)
        predictor = replace(predictor, calibration=calibration, costs=recipe.class_weights)
    summary = replace(best.summary, seconds=clock() - began)
    return replace(best, predictor=predictor, summary=summary)
