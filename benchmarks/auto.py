"""Auto-SVM against a grid search, on outer folds that no search sees."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from common import THESIS_SETS, arguments, geometric_mean, heading, load, row
from sklearn import datasets, svm
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from orangecontrib.swarmsvm import AutoSVC, AutoSVR
from orangecontrib.swarmsvm.base.arrays import dense

TUNED_ON = (
    "credit",
    "diabetes",
    "ionosphere",
    "liver",
    "sonar",
    "musk",
    "wdbc",
    "haberman",
    "german.numer",
    "splice",
    "wine",
    "page-blocks",
)
KEPT_OUT = (
    "lupus",
    "heart",
    "breast-cancer",
    "svmguide1",
    "svmguide3",
    "spambase",
    "digits",
    "iris",
)
GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
REGRESSION_GRID = {
    "C": 2.0 ** np.arange(-3, 10, 2),
    "gamma": 2.0 ** np.arange(-11, 2, 2),
    "epsilon": [0.01, 0.1, 0.3],
}
MOST_ROWS = 1000  # the grid's time sets this


def rows_of(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    if name in ("wine", "digits", "iris"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    else:
        X, y = load(folder, name)
    kept = np.random.default_rng(0).permutation(len(y))[:MOST_ROWS]
    return dense(X)[kept], y[kept]


def grid(model: Any = None, values: dict[str, Any] = GRID) -> Any:
    return make_pipeline(StandardScaler(), GridSearchCV(model or svm.SVC(), values, cv=5, n_jobs=2))


def held_out(model: Any, X: np.ndarray, y: np.ndarray, folds: int) -> tuple[float, float, float]:
    """Error (or RMSE), seconds a fit, and the model's own estimate of its score."""
    numeric, results = y.dtype.kind == "f", []
    for train, test in (KFold if numeric else StratifiedKFold)(
        folds, shuffle=True, random_state=7
    ).split(X, y):
        began = time.perf_counter()
        fitted = model.fit(X[train], y[train])
        seconds, predicted = time.perf_counter() - began, fitted.predict(X[test])
        error = np.mean((predicted - y[test]) ** 2 if numeric else predicted != y[test])
        results.append((error, seconds, getattr(fitted, "estimated_score_", np.nan)))
    error, seconds, estimate = np.mean(results, axis=0)
    return error**0.5 if numeric else error, seconds, estimate


def classification(folder: Path, folds: int) -> None:
    models = {
        effort: AutoSVC(effort=effort, scoring="accuracy") for effort in ("quick", "standard")
    }
    heading(
        "Held-out error % and seconds",
        [
            "Set",
            "Grid",
            "s",
            *(t for m in models for t in (m, "s")),
            *(f"{m}: estimate − accuracy" for m in models),
        ],
    )
    ratios, misses = {}, []
    for name in TUNED_ON + KEPT_OUT:
        X, y = rows_of(folder, name)
        base, found = (
            held_out(grid(), X, y, folds),
            [held_out(m, X, y, folds) for m in models.values()],
        )
        extra = (
            1 / len(y),
            0,
        )  # one more error on each side, so that none at all isn't a ratio of 0
        ratios[name] = [(own[k] + extra[k]) / (base[k] + extra[k]) for own in found for k in (0, 1)]
        misses.append([100 * (estimate - 1 + error) for error, _, estimate in found])
        row(
            name,
            *(x for error, seconds, _ in (base, *found) for x in (100 * error, seconds)),
            *misses[-1],
        )
    for title, names in (("all", list(ratios)), ("kept out of tuning", KEPT_OUT)):
        means = [geometric_mean(column) for column in zip(*map(ratios.get, names), strict=True)]
        row(
            f"**Ratio to the grid, {title}**",
            "",
            "",
            *means,
            *np.mean(misses[-len(names) :], axis=0),
        )


def shuffled(folder: Path, _: int) -> None:
    heading("Shuffled labels", ["Set", "Estimate %", "Best candidate %", "Commonest class %"])
    found = []
    for name in THESIS_SETS:
        X, y = rows_of(folder, name)
        fits = [AutoSVC().fit(X, np.random.default_rng(seed).permutation(y)) for seed in range(5)]
        best = [np.nanmax([entry["score"] for entry in fit.history_]) for fit in fits]
        found.append(
            100
            * np.array(
                [
                    np.mean([f.estimated_score_ for f in fits]),
                    np.mean(best),
                    np.bincount(y).max() / len(y),
                ]
            )
        )
        row(name, *found[-1])
    row("**Mean**", *np.mean(found, axis=0))


def regression(folder: Path, folds: int) -> None:
    heading("Regression: held-out RMSE and seconds", ["Set", "Grid", "s", "AutoSVR", "s"])
    sets = {
        "concrete": load(folder, "concrete"),
        "diabetes (scikit-learn)": datasets.load_diabetes(return_X_y=True),
        "friedman1": datasets.make_friedman1(500, noise=1, random_state=0),
        "friedman3": datasets.make_friedman3(400, noise=0.1, random_state=0),
    }
    ratios = []
    for name, (X, y) in sets.items():
        order = np.random.default_rng(0).permutation(len(y))  # the grid's folds don't shuffle
        X, y = X[order], ((y - y.mean()) / y.std())[order]
        base, ours = (
            held_out(grid(svm.SVR(), REGRESSION_GRID), X, y, folds),
            held_out(AutoSVR(), X, y, folds),
        )
        ratios.append((ours[0] / base[0], ours[1] / base[1]))
        row(name, *base[:2], *ours[:2])
    row("**Ratio to the grid**", "", "", *map(geometric_mean, zip(*ratios, strict=True)))


def selection(_: Path, folds: int) -> None:
    heading(
        "5 useful features among 100, 600 rows",
        ["Seed", "Useful kept", "Kept", "Error %", "Grid's error %"],
    )
    for seed in range(4):
        X, y = datasets.make_classification(
            600, 100, n_informative=5, n_redundant=0, shuffle=False, random_state=seed
        )
        model = AutoSVC(select_features=True)
        kept = model.fit(X, y).selected_features_
        row(
            seed,
            int((kept < 5).sum()),
            len(kept),
            *(100 * held_out(m, X, y, folds)[0] for m in (model, grid())),
        )


def text(rows: int, seed: int = 0) -> tuple[Any, np.ndarray]:
    """tf-idf of 120 words from 30,000, on one of four topics."""
    rng = np.random.default_rng(seed)
    topics = np.exp(0.8 * rng.normal(size=(4, 30_000)) * (rng.random((4, 30_000)) < 0.15))
    shares = normalize(topics / np.arange(5, 30_005), "l1").cumsum(axis=1)
    y = rng.integers(4, size=rows)
    words = np.ravel([np.searchsorted(shares[topic, :-1], rng.random(120)) for topic in y])
    counts = sp.csr_matrix((np.ones(len(words)), (np.arange(rows).repeat(120), words)))
    return TfidfTransformer().fit_transform(counts), y


def awkward(_: Path, __: int) -> None:
    heading("Text, and a time limit", ["Work", "Peer's s", "Peer's %", "s", "%"])
    (X, y), rng = text(8000), np.random.default_rng(0)

    def timed(model: Any, X: Any, y: np.ndarray, rows: int) -> tuple[float, float]:
        began = time.perf_counter()
        model.fit(X[:rows], y[:rows])
        return time.perf_counter() - began, 100 * model.score(X[rows:], y[rows:])

    peer = GridSearchCV(svm.LinearSVC(), {"C": np.logspace(-2, 2, 9)}, n_jobs=2)
    row("tf-idf, 6,000 × 30,000", *timed(peer, X, y, 6000), *timed(AutoSVC(), X, y, 6000))
    y = np.arange(4500) % 150
    X = 1.5 * rng.normal(size=(150, 16))[y] + rng.normal(size=(4500, 16))
    row("150 classes, a limit of 3 s", "", "", *timed(AutoSVC(time_limit=3), X, y, 3000))


if __name__ == "__main__":
    parts = {f.__name__: f for f in (classification, shuffled, regression, selection, awkward)}
    given = arguments(__doc__, parts, folds=3)
    warnings.filterwarnings("ignore", "The least populated class")
    grid().fit(*datasets.load_iris(return_X_y=True))  # starts the workers
    AutoSVC(effort="quick").fit(*datasets.load_iris(return_X_y=True))
    for part in given.only:
        parts[part](given.data, given.folds)
