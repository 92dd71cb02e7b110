"""The folds of a batch of subproblems: their held-out decisions, and thresholds where needed."""

import math
from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..solvers import Status
from ..solvers.batch import Batch, BatchSolution
from .folds import Fold
from .parts import HeldDecisions
from .recipe import Recipe
from .subproblem import FOLD_TOLERANCE, SPOILT, levelled, with_refit
from .tasks import Bundle, Task
from .threshold import SMALL_SUM, STANDARD_ERRORS, Threshold, choose_threshold


class Refits(NamedTuple):
    """A row for each fold, and a column for each row of each subproblem."""

    decisions: Array
    shares: Array  # that are held out
    betas: list[Array]
    status: Status  # of the whole fit, with these


def batch_refits(
    task: Task, batch: Batch, solved: BatchSolution, bundle: Bundle, costs: Array,
    folds: list[Fold], recipe: Recipe,
) -> Refits:  # fmt: skip
    """Each fold is the same batch with narrower bounds, started from the full solution."""
    rows, sizes, count = bundle.rows[bundle.places], bundle.sizes, len(bundle.places)
    starts, tol = sizes.cumsum() - sizes, task.tolerance(FOLD_TOLERANCE, bundle.targets)
    full, status = solved.points, Status.worst(solved.statuses.values())
    own = (full.gradient - batch.linear)[:count] + full.figures.bias.repeat(sizes)
    found = Refits(np.empty((len(folds), count)), np.empty((len(folds), count)), [], status)
    for number, fold in enumerate(folds):
        monitor.checkpoint()
        trained = fold.trained[rows]
        kept = trained if batch.copies == 1 else np.tile(trained, batch.copies)
        narrowed = batch._replace(lower=batch.lower * kept, upper=batch.upper * kept)
        refit = narrowed.advance(tol, batch.budgets, full.beta * kept, near=full)
        for spoilt in (refit.figures.violation > SPOILT * tol).nonzero()[0].tolist():
            deadline = recipe.deadline if status.solved else -math.inf
            with monitor.quietly(can_finish=recipe.can_finish):
                finished = narrowed.finish(spoilt, refit, tol, deadline, recipe.can_finish)
            status = with_refit(status, finished, tol)
        decisions = (refit.gradient - batch.linear)[:count]
        decisions = levelled(task, decisions, own, trained * costs, sizes)
        # If a class has no other row to learn from, the full model's decisions stand in.
        is_lopsided = np.add.reduceat(narrowed.upper, starts) == 0
        is_lopsided |= np.add.reduceat(narrowed.lower, starts) == 0
        if is_lopsided.any():
            decisions = np.where(is_lopsided.repeat(sizes), own, decisions)
        found.decisions[number] = decisions
        found.shares[number] = fold.held[rows]
        found.betas.append(refit.beta)
    return found._replace(status=status)


def batch_thresholds(
    refits: Refits, batch: Batch, biases: Array, bundle: Bundle, evidence: Array
) -> dict[int, Threshold]:
    """For the pairs that need one. Their decisions in `refits` become those to calibrate on."""
    starts, positive = batch.ends - batch.sizes, bundle.targets > 0
    is_small = np.abs(refits.decisions - biases.repeat(batch.sizes)) < SMALL_SUM
    is_wrong = (refits.decisions > 0) != positive
    small, judged, wrong = (
        np.add.reduceat((refits.shares * counted).sum(axis=0), starts)
        for counted in (is_small, 1.0, is_wrong * evidence)
    )
    # With fewer errors than this, no threshold could gain enough to be significant.
    candidates = ((2 * small >= judged) & (wrong > STANDARD_ERRORS**2)).nonzero()[0]
    if not len(candidates):
        return {}
    # Summed afresh, as in `with_threshold`.
    sums = np.array([batch.products(beta) for beta in refits.betas]) + biases.repeat(batch.sizes)
    found = {}
    for place in candidates.tolist():
        span = batch.span(place)
        turns, rows = refits.shares[:, span].nonzero()
        held = turns, rows + span.start
        weights = refits.shares[held] * evidence[held[1]]
        threshold = choose_threshold(sums[held], refits.decisions[held], positive[held[1]], weights)
        if threshold:
            found[int(bundle.numbers[place])] = threshold
            refits.decisions[held] = sums[held]
    return found


def batch_decisions(refits: Refits, bundle: Bundle) -> HeldDecisions:
    """Those of the held-out rows alone."""
    places, turns = (refits.shares > 0).T.nonzero()
    ends = places.searchsorted(bundle.sizes.cumsum())
    return HeldDecisions(
        counts=np.diff(ends, prepend=0),
        folds=turns,
        rows=bundle.rows[bundle.places[places]],
        shares=refits.shares[turns, places],
        targets=bundle.targets[places],
        decisions=refits.decisions[turns, places],
    )
