"""How many of the rows and folds a search looks at."""

import numpy as np

from ..base.arrays import Array
from ..estimators.folds import Fold
from ..estimators.tasks import Classification
from ..estimators.training_set import FEWEST_SAMPLED, TrainingSet
from .options import Effort

MANY_ROWS = 12_000  # past this, a search learns its widths for longer, and trains fewer finalists
ROWS_FOR_A_RARE_ROW, ALWAYS_TELLING = 40, 10_000
RARE_SHARE = 0.08  # of the held-out rows that an effort wants, how many it wants of a rare class
MOST_DECISIONS = 2**22  # of one candidate: held-out rows times pairs of classes
FEWEST_HELD = 300  # however many pairs there are


def thinned(data: TrainingSet, shares: Array, most: int, keep_total: bool = False) -> Array:
    """One side of a fold, cut to about `most` rows.

    Of two classes, the commoner gives way first, since the other's rows say more. With
    `keep_total`, the rows that stay are weighted up to stand for those that go.
    """
    rows = shares.nonzero()[0]
    if len(rows) <= most:
        return shares
    strata = data.strata[rows]
    sizes = np.bincount(strata)
    if data.task == Classification(2):
        wanted = np.full(2, max(most - sizes.min(), most // 2))
    else:
        wanted = np.maximum(sizes * most // len(rows), 1 if keep_total else FEWEST_SAMPLED)
    result = np.zeros(len(shares))
    for stratum in sizes.nonzero()[0]:
        own = rows[strata == stratum]
        kept = own[: wanted[stratum]]
        result[kept] = shares[kept] * (len(own) / len(kept) if keep_total else 1)
    return result


def telling_rows(data: TrainingSet) -> int:
    """How many rows are worth training on. Beside a very rare class, more add next to nothing."""
    if data.task != Classification(2):
        return len(data)
    rare = int(np.bincount(data.y, minlength=2).min())
    return min(max(ROWS_FOR_A_RARE_ROW * rare, ALWAYS_TELLING), len(data))


def most_held_rows(data: TrainingSet) -> int:
    """How many held-out rows' decisions there is room for."""
    classes = data.task.classes if isinstance(data.task, Classification) else 2
    return max(2 * MOST_DECISIONS // (classes * (classes - 1)), FEWEST_HELD)


def folds_for(data: TrainingSet, effort: Effort, seed: int) -> list[Fold]:
    """As many of the set's folds as it takes to hold out enough rows; all of the user's own."""
    everything = np.ones(len(data))
    folds = data.folds(effort.folds, seed) or [Fold(everything, everything)]
    # With one row for each of two classes, nothing can be held out.
    folds = [f if np.count_nonzero(f.trained) > 1 else Fold(everything, f.held) for f in folds]
    if data.design.given is not None or data.design.times is not None:
        return folds
    rarest = everything
    if isinstance(data.task, Classification) and data.task.classes == 2:
        rarest = 1.0 * (data.y == np.bincount(data.y).argmin())
    wanted, held = min(effort.held_rows, most_held_rows(data)), np.zeros(len(data), bool)
    for count, fold in enumerate(folds, 1):
        held |= fold.held > 0
        units = len(np.unique(data.units[held]))
        if units >= 0.75 * wanted and rarest @ held >= RARE_SHARE * wanted:
            return folds[:count]
    return folds
