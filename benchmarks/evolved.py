"""Kernels evolved by genetic programming, against Auto-SVM's other spaces. Part of `thesis.py`."""

import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from common import THESIS_SETS, heading, load, row
from pages import Size, cached, spread
from sklearn.model_selection import StratifiedKFold

from orangecontrib.swarmsvm import AutoSVC, kernels
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic
from orangecontrib.swarmsvm.search.evolution import Evolution
from orangecontrib.swarmsvm.search.options import EFFORTS, EVOLVED_TIMES

SEEDS = range(5)  # other seeds were used to choose the search's constants
ROWS, FOLDS = 400, 2
BUDGET = EVOLVED_TIMES * EFFORTS["standard"].evaluations
SEARCHES = {
    "Evolved": {"space": "evolved"},
    "Evolved, without the swarm": {"space": "evolved"},
    "Three RBFs": {"space": "thesis"},
    "Three RBFs, as many candidates": {"space": "thesis", "evaluations": BUDGET},
    "Kernel families": {},
}


class Result(NamedTuple):
    error: float  # % of the test rows
    seconds: float
    has_structure: bool


def has_structure(kernel: kernels.Kernel) -> bool:
    """Whether a term is a kernel on exactly the circle's columns times one on the line's."""
    terms = ({factor.columns for factor in term.factors} for term in kernel.terms)
    return {(0, 1), (2, 3)} in terms


def tested(search: str, seed: int, train: list[np.ndarray], test: list[np.ndarray]) -> Result:
    model = AutoSVC(scoring="accuracy", random_state=seed, **SEARCHES[search])
    change: AbstractContextManager[object] = nullcontext()
    if search == "Evolved, without the swarm":
        change = patch.object(Evolution, "_tune", lambda *_: None)
    began = time.process_time()
    with change:
        model.fit(*train)
    seconds = time.process_time() - began
    return Result(100 - 100 * model.score(*test), seconds, has_structure(model.best_kernel_))


@cached
def generated(search: str, seed: int) -> Result:
    X, y = Synthetic(shape="product", rows=ROWS + 3000, seed=seed).generate()
    return tested(search, seed, [X[:ROWS], y[:ROWS]], [X[ROWS:], y[ROWS:]])


@cached
def real(folder: Path, name: str, search: str, fold: int) -> Result:
    X, y = load(folder, name)
    train, test = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))[fold]
    return tested(search, 0, [X[train], y[train]], [X[test], y[test]])


def report(size: Size) -> None:
    print(
        "# Evolved kernels\n\n"
        "Auto-SVM at standard effort, scored on rows that the search never saw. Seconds are "
        f"processor time. *Circle × line* of SVM Datasets has {ROWS} training rows here, and "
        f"{len(SEEDS)} seeds. The structure is found if a term of the winner is a kernel on "
        "exactly x1 and x2 times one on exactly x3 and x4. Without the swarm, C and the widths "
        "keep their first values, and its third of the candidates goes untried."
    )
    AutoSVC(effort="quick").fit(*Synthetic(rows=100).generate())  # compiles
    heading("A known structure", ["Search", "Error %", "Structure found", "Seconds"])
    for search in SEARCHES:
        errors, seconds, found = np.array([generated(search, seed) for seed in SEEDS]).T
        row(search, spread(errors), f"{found.sum():.0f} of {len(SEEDS)}", np.median(seconds))
    searches = ("Evolved", "Three RBFs", "Kernel families")
    heading(f"The thesis's real sets: {FOLDS}-fold error %", ["Set", *searches])
    table = []
    for name in THESIS_SETS:
        found = [[real(size.data, name, s, fold) for fold in range(FOLDS)] for s in searches]
        table.append(np.mean(found, axis=1))
        row(name, *table[-1][:, 0])
    errors, seconds, _ = np.mean(table, axis=0).T
    row("**Mean**", *errors)
    row("Mean seconds", *seconds)
