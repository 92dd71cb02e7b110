"""How much categories count beside numbers, in the default kernel.

No one size suits every table: where the categories hold the signal, many noisy numbers drown it. So
if they seem to, held-out rows choose between two sizes.
"""

import numpy as np

from ..base import monitor
from ..base.arrays import Array, column_moments
from ..encoding import Kind
from ..estimators.recipe import Recipe
from ..estimators.tasks import Classification, Regression, Task
from ..estimators.training import train
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from ..kernels.scaling import correlation_ratios
from .prepared import Prepared
from .units import JUDGED_ROWS, ROUGH_TOLERANCE

DROWNING = 4.0  # numbers for each unit of the 0/1 columns' variance; a category has under 1
MOST_CLASSES = 30  # with more, the test costs too much
STANDARD_ERRORS = 1.5  # by which the other size must win
BALANCE_NOTE = (
    "The categories say more about the target than the numbers do. They were given more weight, "
    "which did better on held-out rows."
)


def _categories_lead(rows: TrainingSet, is_number: Array) -> bool:
    """Whether, column by column, they explain far more than the numbers, and than chance."""
    chance = rows.strata.max() / rows.evidence.sum()
    excess = np.maximum(correlation_ratios(rows.X, rows.weights, rows.strata) ** 2 - 2 * chance, 0)
    return bool(excess[~is_number].sum() > 2 * max(excess[is_number].sum(), chance))


def _held_out_losses(kernel: Kernel, rows: TrainingSet) -> tuple[Array, Array]:
    """Each held-out row's loss, and its weight in observations."""
    fit = train(kernel, rows, Recipe(tol=ROUGH_TOLERANCE, validate=True))
    assert fit.held_out is not None
    held, shares, decisions = fit.held_out
    return rows.task.losses(decisions, rows.y[held]), rows.evidence[held] * shares


def categories_need_weight(kernel: Kernel, prepared: Prepared, targets: Array) -> bool:
    """Whether `kernel` does clearly better with the scaling "categorical".

    `targets` are the classes, or numbers of about unit size.
    """
    is_number = prepared.encoding.kinds == Kind.NUMBER
    if is_number.all():
        return False
    variance = column_moments(prepared.X[:, ~is_number], prepared.weights)[1].sum()
    if is_number.sum() < DROWNING * max(variance, 1):
        return False
    task: Task = Regression()
    if prepared.domain.has_discrete_class:
        present = np.unique(targets[prepared.weights > 0])
        if not 2 <= len(present) <= MOST_CLASSES:
            return False
        task, targets = Classification(len(present)), np.searchsorted(present, targets)
    rows = TrainingSet.of(prepared.X, targets, prepared.weights, task)
    rows = rows.part(rows.sample(JUDGED_ROWS))
    if not _categories_lead(rows, is_number):
        return False
    with monitor.quietly():
        usual, weights = _held_out_losses(kernel, rows)
        gains = usual - _held_out_losses(kernel.replace(scaling="categorical"), rows)[0]
    return bool(weights @ gains > STANDARD_ERRORS * np.sqrt(weights @ gains**2))
