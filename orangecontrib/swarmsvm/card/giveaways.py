"""Columns that give the answer away, such as a refund that is paid once a customer has left."""

import numpy as np

from ..checks.columns import feature_column
from ..checks.probe import targets_of
from ..encoding import Encoding
from ..estimators.scores import SCORES
from ..estimators.training_set import TrainingSet

TESTED_COLUMNS, TESTED_ROWS = 3, 3000
LEAST_IMPORTANCE = 0.05
UNEXPLAINED = 0.05  # the most of the target's variance that such a column leaves, alone
NUMBER_UNEXPLAINED = 0.02  # an honest measurement often comes closer to a number than to a class
FEWEST_ROWS = 30


def suspects(
    data: TrainingSet, encoding: Encoding, importances: dict[str, float], has_classes: bool
) -> list[str]:
    """Of the most important columns, those that nearly fix the target by themselves."""
    sample = data.share(data.thinning(TESTED_ROWS))[1]
    if len(sample) < FEWEST_ROWS:
        return []
    targets, found = targets_of(sample.y, data.task), []
    for name, importance in list(importances.items())[:TESTED_COLUMNS]:
        column = feature_column(sample.X, encoding, encoding.schema.names.index(name))
        # Neighbours in the column's order differ by twice the variance that it leaves.
        steps = np.diff(targets[np.argsort(column.values, kind="stable")], axis=0)
        unexplained = np.square(steps).sum(axis=1).mean() / 2
        is_alone = unexplained < (UNEXPLAINED if has_classes else NUMBER_UNEXPLAINED)
        if is_alone and importance > LEAST_IMPORTANCE:
            found.append(name)
    return found


def is_far_worse(scoring: str, without: float, score: float) -> bool:
    """Whether the other columns can't stand in for the suspects."""
    if SCORES[scoring].is_error:
        return without > 2 * score
    return 1 - without > 2 * (1 - score) + 0.01
