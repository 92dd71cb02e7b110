"""Our default on kernels that defeat the plain SVM. A part of `thesis.py`."""

from pathlib import Path

import numpy as np
from common import find, heading, load, row
from pages import Size, cached
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from orangecontrib.swarmsvm import SVC

PROXIMITY_SETS = ("aural_sonar", "protein", "voting", "yeast200")
NARROW_SETS = (
    *("wdbc", "haberman", "heart", "german.numer", "splice", "svmguide3", "breast-cancer"),
    *("a1a", "spambase", "magic", "svmguide1"),
)
NARROW_ROWS = 400
SIMILARITIES = (0.6, 0.3, 0.1, 1e-2, 1e-4)


def errors(K: np.ndarray, y: np.ndarray, folds: int) -> tuple[float, float]:
    """LIBSVM's error %, and that of our most probable class. The classes count from 0."""
    splits = StratifiedKFold(folds, shuffle=True, random_state=0)
    theirs = cross_val_predict(svm.SVC(kernel="precomputed"), K, y, cv=splits)
    model = SVC(kernel="precomputed", probability=True)
    ours = cross_val_predict(model, K, y, cv=splits, method="predict_proba").argmax(axis=1)
    return 100 * np.mean(theirs != y), 100 * np.mean(ours != y)


@cached
def proximity(folder: Path, name: str) -> tuple[float, float]:
    K = np.loadtxt(find(folder, f"{name}.matrix"), delimiter=",")
    labels = np.loadtxt(find(folder, f"{name}.labels"), str, skiprows=1)
    return errors(K, np.unique(labels, return_inverse=True)[1], 10)


@cached
def narrow(folder: Path, name: str, similarity: float) -> tuple[float, float]:
    X, y = load(folder, name, "standard")
    rows = np.random.default_rng(1).permutation(len(y))[:NARROW_ROWS]
    squares = cdist(X[rows], X[rows], "sqeuclidean")
    nearest = np.median(np.where(squares > 0, squares, np.inf).min(axis=1))
    return errors(similarity ** (squares / nearest), 1 * (y[rows] == y.max()), 5)


def table(title: str, columns: list[str], names: tuple[str, ...], found: np.ndarray) -> None:
    heading(title, ["Set", *columns])
    for name, pairs in zip((*names, "**Mean**"), (*found, found.mean(axis=0)), strict=True):
        row(name, *(f"{ours:.1f} ({theirs:.1f})" for theirs, ours in pairs))


def report(size: Size) -> None:
    print(
        "# Nearly diagonal and indefinite kernels\n\n"
        "The error % of our most probable class, which is what the widgets predict, and in "
        f"brackets LIBSVM's. C = 1. The first table has 5 folds on at most {NARROW_ROWS} rows of "
        "sets that are not the thesis's, with an RBF kernel so narrow that the median row has the "
        "given similarity to its nearest neighbour. The second has 10 folds."
    )
    found = np.array([[narrow(size.data, name, s) for s in SIMILARITIES] for name in NARROW_SETS])
    table("Nearly diagonal kernels", [f"{s:g}" for s in SIMILARITIES], NARROW_SETS, found)
    found = np.array([[proximity(size.data, name)] for name in PROXIMITY_SETS])
    table("Similarity matrices of Chen and others (2009)", ["Error %"], PROXIMITY_SETS, found)
