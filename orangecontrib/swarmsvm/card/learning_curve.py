"""How much smaller the final model's errors are than those of its folds, which had fewer rows."""

import numpy as np

from ..base.arrays import Array, spaced
from ..estimators.training_set import TrainingSet
from .importance import Refit

FEWER_ROWS, FEWEST_ROWS = 400, 50  # of a refit that gives the curve its second point
COMPARED_ROWS = 600
LEAST_RATIO = 0.85  # no learning curve is steep enough to go below this


def error_ratio(
    data: TrainingSet, held: TrainingSet, errors: Array, fold_share: float, refit: Refit
) -> float:
    """The final model's errors over the held-out `errors`, which were made on the rows `held`.

    The folds had `fold_share` of the final model's rows. The squared error is taken to be a floor
    plus a part that falls as 1/rows.
    """
    fold_rows = fold_share * len(data)
    few = data.part(data.sample(int(min(FEWER_ROWS, fold_rows / 2))))
    unseen = np.flatnonzero(~np.isin(held.sites, few.sites))
    unseen = unseen[spaced(len(unseen), COMPARED_ROWS)]
    if min(len(few), len(unseen)) < FEWEST_ROWS or not errors[unseen].any() or fold_share >= 1:
        return 1.0
    worse = np.abs(refit(few)(held.X[unseen]) - held.y[unseen]).mean() / errors[unseen].mean()
    fall = (worse**2 - 1) * (1 - fold_share) / (fold_rows / len(few) - 1)
    return float(np.sqrt(np.clip(1 - fall, LEAST_RATIO**2, 1)))
