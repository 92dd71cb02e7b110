"""Auto-SVM against a grid search and Optuna, on outer folds that no search sees."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from common import THESIS_SETS, arguments, geometric_mean, heading, load, row
from sklearn import datasets, svm
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
THESIS_ACCURACY = (86.39, 76.96, 96.00, 72.68, 80.75, 94.73, 90.36)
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


class Optuna:
    def fit(self, X: np.ndarray, y: np.ndarray) -> Any:
        import optuna

        def accuracy(trial: Any) -> float:
            values = {k: trial.suggest_float(k, v[0], v[-1], log=True) for k, v in GRID.items()}
            return cross_val_score(svm.SVC(**values), scaled, y, cv=5).mean()

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        scaled = StandardScaler().fit_transform(X)
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=0)
        )
        study.optimize(accuracy, n_trials=100, n_jobs=2)
        return make_pipeline(StandardScaler(), svm.SVC(**study.best_params)).fit(X, y)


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
    models = {"quick": AutoSVC(effort="quick"), "standard": AutoSVC(), "Optuna": Optuna()}
    heading(
        "Held-out error % and seconds",
        ["Set", "Grid", "s", *(t for m in models for t in (m, "s")), "Estimate − accuracy"],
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
        misses.append(100 * (found[1][2] - 1 + found[1][0]))
        row(
            name,
            *(x for error, seconds, _ in (base, *found) for x in (100 * error, seconds)),
            misses[-1],
        )
    for title, names in (("all", list(ratios)), ("kept out of tuning", KEPT_OUT)):
        means = [geometric_mean(column) for column in zip(*map(ratios.get, names), strict=True)]
        row(
            f"**Ratio to the grid, {title}**", "", "", *means, float(np.mean(misses[-len(names) :]))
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


def thesis(folder: Path, _: int) -> None:
    heading(
        "Swarms at both levels, 20-fold accuracy %",
        ["Set", "Thesis", "Best candidate", "Corrected estimate", "Held out", "s"],
    )
    model, found = AutoSVC(space="thesis", inner="swarm", folds=20, evaluations=300), []
    for name, published in zip(THESIS_SETS, THESIS_ACCURACY, strict=True):
        X, y = load(folder, name)
        began = time.perf_counter()
        best, estimate = model.fit(X, y).best_score_, model.estimated_score_
        seconds = time.perf_counter() - began
        found.append(
            (
                published,
                100 * best,
                100 * estimate,
                100 - 100 * held_out(model, X, y, 3)[0],
                seconds,
            )
        )
        row(name, *found[-1])
    row("**Mean**", *np.mean(found, axis=0))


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


def limited(_: Path, __: int) -> None:
    heading(
        "100,000 × 20 with a limit of 60 s",
        ["Noise", "s", "Estimate %", "Held out %", "Rows trained on %"],
    )
    for noise in (0.01, 0.3):
        X, y = datasets.make_classification(
            110_000, 20, n_informative=10, flip_y=noise, random_state=0
        )
        began = time.perf_counter()
        model = AutoSVC(time_limit=60).fit(X[:100_000], y[:100_000])
        seconds, accuracy = time.perf_counter() - began, model.score(X[100_000:], y[100_000:])
        row(
            noise, seconds, 100 * model.estimated_score_, 100 * accuracy, 100 * model.trained_share_
        )


if __name__ == "__main__":
    parts = {
        f.__name__: f for f in (classification, shuffled, regression, thesis, selection, limited)
    }
    given = arguments(__doc__, parts, folds=3)
    warnings.filterwarnings("ignore", "The least populated class")
    grid().fit(*datasets.load_iris(return_X_y=True))  # starts the workers
    AutoSVC(effort="quick").fit(*datasets.load_iris(return_X_y=True))
    for part in given.only:
        parts[part](given.data, given.folds)
