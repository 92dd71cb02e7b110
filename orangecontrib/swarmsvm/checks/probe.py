"""A quick, fixed model with which two ways of validating are compared before any search.

It is kernel ridge regression on a few hundred rows. Its rough kernel remembers rows as well as a
tuned model can, and that is what is being tested.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..base.arrays import Array, Matrix
from ..base.linalg import Cholesky
from ..base.monitor import checkpoint
from ..estimators.folds import Fold, stratified_folds
from ..estimators.tasks import Classification, Task
from ..kernels import Laplacian

FOLDS = 3
SETTINGS = (1, 0.03), (1, 1.0), (4, 0.1)  # how narrow the kernel is, and the ridge
MOST_CLASSES = 8  # the commonest ones stand for the rest
PERMUTATIONS = 400  # a statistic beats them all by chance once in this many tries
SIGNIFICANT = 2.8  # standard errors


class Gap(NamedTuple):
    """How much worse one validation came out than another, on the same rows."""

    ratio: float  # of the losses
    lost_skill: float  # their difference, as a share of a constant model's loss
    is_significant: bool


def standardised(values: Array) -> Array:
    """Each column with a mean of 0 and, unless it is constant, a variance of 1."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-300)


def targets_of(y: Array, task: Task) -> Array:
    """Centred columns of numbers, whose variances sum to 1."""
    if isinstance(task, Classification):
        commonest = np.argsort(-np.bincount(y), kind="stable")[:MOST_CLASSES]
        targets = 1.0 * (y[:, None] == commonest)
    else:  # half ranks, so that a few wild targets don't decide a test
        clipped = np.clip(y, *np.quantile(y, [0.01, 0.99]))
        targets = (standardised(rankdata(y)) + standardised(clipped))[:, None]
    targets = targets - targets.mean(axis=0)
    return targets / (np.sqrt(targets.var(axis=0).sum()) or 1.0)


@dataclass(frozen=True, eq=False)
class Probe:
    """The kernel between some rows, and their targets."""

    kernel: Array
    targets: Array
    strata: Array
    extra: Array | float = 0.0  # a term of the kernel that is never narrowed

    @classmethod
    def of(cls, X: Matrix, y: Array, task: Task) -> "Probe":
        """X may have no columns."""
        kernel = Laplacian(scaling="standard")(X) if X.shape[1] else np.ones((len(y), len(y)))
        return cls(kernel, targets_of(y, task), task.strata(y))

    def knowing(self, term: Array) -> "Probe":
        """The same probe, with one more term in its kernel."""
        return replace(self, extra=term)

    def folds(self, units: Array | None = None) -> list[Fold]:
        """Folds that hold each unit out whole; by default, each row is one."""
        rows = len(self.targets)
        units = np.arange(rows) if units is None else units
        return stratified_folds(units, self.strata, np.ones(rows), FOLDS, seed=0)

    def residuals(self, folds: list[Fold]) -> Array:
        """Under the best of the settings. They are 0 for rows that no fold holds out."""
        found = np.zeros((len(SETTINGS), *self.targets.shape))
        for residuals, (narrowing, ridge) in zip(found, SETTINGS, strict=True):
            checkpoint()
            kernel = self.kernel if narrowing == 1 else np.square(np.square(self.kernel))
            kernel = kernel + self.extra
            for fold in folds:
                train, test = fold.trained.nonzero()[0], fold.held.nonzero()[0]
                mean, columns = self.targets[train].mean(axis=0), kernel[:, train]
                system = Cholesky(columns[train], ridge)
                alphas = np.array([system.solve(t) for t in (self.targets[train] - mean).T])
                residuals[test] = self.targets[test] - mean - columns[test] @ alphas.T
        return found[np.square(found).sum(axis=(1, 2)).argmin()]


def gap(worse: Array, better: Array, units: Array | None = None) -> Gap:
    """Compare two sets of residuals. Rows of one unit count as one observation."""
    losses = np.square(worse).sum(axis=1), np.square(better).sum(axis=1)
    judged = losses[0] + losses[1] > 0
    if judged.sum() < 2:
        return Gap(1.0, 0.0, False)
    excess = (losses[0] - losses[1])[judged]
    units = np.arange(len(judged)) if units is None else units
    error = np.linalg.norm(np.bincount(units[judged], excess - excess.mean()))
    ratio = losses[0].sum() / max(losses[1].sum(), 1e-12)
    return Gap(float(ratio), float(excess.mean()), bool(excess.sum() > SIGNIFICANT * error))


def _orders(rows: int) -> Array:
    """The rows in their own order, and then shuffled PERMUTATIONS times."""
    orders = np.tile(np.arange(rows), (PERMUTATIONS + 1, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders


def _beats_chance(statistics: Array) -> bool:
    return bool(statistics[0] > statistics[1:].max() + 1e-9 * abs(statistics[0]))


def go_together(residuals: Array, groups: Array) -> bool:
    """Whether rows of one group err the same way, by a permutation test."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    sums = np.add.reduceat(residuals[order][_orders(len(order))], starts, axis=1)
    return _beats_chance(np.square(sums).sum(axis=2) @ (1 / sizes))


def effects_change(probe: Probe, residuals: Array, times: Array) -> bool:
    """Whether like rows err alike when they are close in time, and unlike when far apart."""
    agreement = (residuals @ residuals.T) * (probe.kernel - probe.kernel.mean())
    np.fill_diagonal(agreement, 0)
    moments = standardised(rankdata(times))[_orders(len(times))]
    return _beats_chance(((moments @ agreement) * moments).sum(axis=1))
