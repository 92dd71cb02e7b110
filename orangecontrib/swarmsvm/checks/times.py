"""Whether later rows differ from earlier ones, and whether a running number foretells anything."""

import numpy as np
from scipy.stats import rankdata

from ..base.arrays import Array
from ..estimators.folds import Fold, forward_folds
from .columns import Column
from .probe import effects_change, gap, go_together
from .rows import Rows

PROBE_ROWS = 800
FEWEST_ROWS = 30
PERIODS = 3, 10, 40  # into which the rows are cut, to see a trend, a drift or a season
MATERIAL = 1.08  # the ratio of two losses, from which their difference matters
SORTED = 0.05  # neighbours' targets differ by this share of what chance gives, in a sorted file


def _first_rows(rows: Rows) -> Array:
    return np.arange(min(len(rows), PROBE_ROWS))


def _shuffled(fold: Fold, rng: np.random.Generator) -> Fold:
    """The same held-out rows and as many training rows, but from all times, and so from theirs."""
    halves = rng.random(len(fold.held)) < 0.5
    held = fold.held * halves
    trained = np.zeros(len(held))
    trained[rng.permutation(np.flatnonzero(held == 0))[: int(fold.trained.sum())]] = 1
    return Fold(trained, held)


def drifts(column: Column, rows: Rows) -> bool:
    """Whether the target's level or the features' effects move, or later rows are just harder."""
    sample = _first_rows(rows)
    times = column.as_times()[sample]
    if len(sample) < FEWEST_ROWS or np.ptp(times) == 0:
        return False
    probe = rows.without(column).probe(sample)
    residuals = probe.residuals(probe.folds())
    ranks = rankdata(times, "min") - 1
    if any(go_together(residuals, ranks * count // len(ranks)) for count in PERIODS):
        return True
    if effects_change(probe, residuals, times):
        return True
    forward = forward_folds(times, None, seed=0)
    mixed = [_shuffled(fold, np.random.default_rng(0)) for fold in forward]
    forward = [Fold(fold.trained, like.held) for fold, like in zip(forward, mixed, strict=True)]
    found = gap(probe.residuals(forward), probe.residuals(mixed))
    return found.is_significant and found.ratio > MATERIAL


def is_sorted_by_target(column: Column, rows: Rows) -> bool:
    """Whether the rows were sorted by their target before they were numbered."""
    y = rows.y[np.argsort(column.as_times(), kind="stable")]
    if rows.class_count == 1:
        steps = np.sign(np.diff(y))
        return bool(min(np.mean(steps > 0), np.mean(steps < 0)) < SORTED / 2)
    changes = np.count_nonzero(np.diff(y))
    by_chance = len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())
    return bool(changes < max(SORTED * by_chance, rows.class_count))


def helps_later(column: Column, rows: Rows) -> bool:
    """Whether knowing a running number lowers the loss on rows with higher numbers."""
    sample = _first_rows(rows)
    times = column.as_times()[sample]
    if len(sample) < FEWEST_ROWS or is_sorted_by_target(column, rows):
        return False
    probe = rows.without(column).probe(sample)
    forward = forward_folds(times, None, seed=0)
    elapsed = (times - times.min()) / np.ptp(times)
    trend_and_level = 4 * np.outer(elapsed, elapsed) + np.minimum.outer(elapsed, elapsed)
    found = gap(probe.residuals(forward), probe.knowing(trend_and_level).residuals(forward))
    return found.is_significant and found.ratio > MATERIAL
