"""Silva's tables 8.24 and 8.25, a part of `thesis.py`: swarms at both levels."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import heading, row
from pages import Size, cached, spread
from silva import REAL, data_set
from silva_tables import SETS, TWO_LEVEL, numbers
from sklearn.model_selection import StratifiedKFold, cross_val_score

from orangecontrib.swarmsvm import SVC, AutoSVC, solvers
from orangecontrib.swarmsvm.search import space

SEARCH_FOLDS = 5


@cached
def searched(
    folder: Path, name: str, holds_cost: bool, candidates: int, folds: int
) -> tuple[float, list[float], list[float], np.ndarray, float]:
    """The winner's C, widths and weights, its accuracy in each fold, and the search's estimate."""
    X, y = data_set(folder, name)
    model = AutoSVC(
        space="thesis", inner="swarm", evaluations=candidates, folds=SEARCH_FOLDS,
        scoring="accuracy",
    )  # fmt: skip
    fixed = partial(space.thesis, cost=space.COST._replace(low=0, high=0))
    with patch.dict(space.SPACES, {"thesis": fixed} if holds_cost else {}):
        model.fit(X, y)
    kernel, swarm = model.best_kernel_, solvers.SPPO(published=True)
    splits = StratifiedKFold(folds, shuffle=True, random_state=0)
    winner = SVC(kernel=kernel, C=model.best_C_, solver=swarm, probability=True)
    final = cross_val_score(winner, X, y, cv=splits)
    widths, weights = [f.gamma for f in kernel.factors], [term.weight for term in kernel.terms]
    return model.best_C_, widths, weights, 100 * final, 100 * model.estimated_score_


def report(size: Size) -> None:
    print(
        "# Silva's two-level swarm\n\n"
        'A weighted sum of three RBFs, by `AutoSVC(space="thesis", inner="swarm")`: a swarm '
        "searches the numbers, and the published swarm trains every candidate. We try "
        f"{size.candidates} candidates on {SEARCH_FOLDS} folds, where she tries 20,000 on 20. As "
        f"hers is (in brackets), the accuracy is the winner's in a last {size.folds}-fold "
        "cross-validation on the rows that the search saw, which flatters it. It is calibrated, as "
        "every candidate is: a winner with a very wide RBF needs that to place its boundary. "
        "*Estimate* is Auto-SVM's own figure for new rows. The synthetic sets are not hers."
    )
    columns = ["Set", "log₁₀ C", "log₁₀ γ", "Weights", "Accuracy %", "Estimate %"]
    for table, title in (("8.24", "C = 1"), ("8.25", "C searched too")):
        heading(f"Table {table}, {title}", columns)
        scores = []
        for name, hers in zip(SETS, numbers(TWO_LEVEL[table]), strict=True):
            found = searched(size.data, name, table == "8.24", size.candidates, size.folds)
            C, widths, weights, accuracies, estimate = found
            lists = (", ".join(f"{x:.2f}" for x in own) for own in (np.log10(widths), weights))
            accuracy = f"{spread(accuracies)} ({hers:.1f})"
            row(name, f"{np.log10(C):.2f}", *lists, accuracy, f"{estimate:.1f}")
            scores.append((accuracies.mean(), hers, estimate))
        ours, hers, estimate = np.mean(scores[REAL], axis=0)
        row("**Mean of the seven real sets**", "", "", "", f"{ours:.1f} ({hers:.1f})", estimate)
