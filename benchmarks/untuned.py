"""Speed on work that `speed.py` leaves out: small pairs, large C, real sets, ν, a million rows."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import Kept, arguments, geometric_mean, heading, load, peak_megabytes, row, timed
from sklearn import datasets, svm
from sklearn.preprocessing import scale
from speed import CACHE_MB, generated

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything

REAL_SETS = (
    "musk", "wdbc", "credit", "german.numer", "svmguide3", "a3a", "svmguide1.t", "page-blocks",
    "mushrooms", "letter",
)  # fmt: skip


def fitting(module: Any, kind: str, X: Any, y: np.ndarray, **settings: Any) -> Callable[[], Any]:
    return lambda: getattr(module, kind)(cache_size=CACHE_MB, **settings).fit(X, y)


def friedman(rows: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = datasets.make_friedman1(rows, noise=1, random_state=rows)
    return scale(X), scale(y)


def classes(count: int, rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping clouds of `rows` rows each."""
    rng, y = np.random.default_rng(0), np.arange(count).repeat(rows)
    return rng.normal(size=(count, features))[y] + rng.normal(size=(len(y), features)), y


def awkward(_: Path, __: Kept) -> None:
    import sklearnex.svm as intelex

    heading("Small or hard problems", ["Case", "Our s", "× SVC", "× intelex"])
    for name, kind, data, settings in (
        ("150 classes of 20 rows", "SVC", classes(150, 20, 20), {}),
        ("The same with probabilities", "SVC", classes(150, 20, 20), {"probability": True}),
        ("11 classes of 90 rows", "SVC", classes(11, 90, 10), {}),
        ("200 rows", "SVC", generated(200, 10), {}),
        ("Regression, 5,000 rows, C=300", "SVR", friedman(5000), {"C": 300, "epsilon": 0.01}),
    ):
        own, *peers = (
            timed(fitting(module, kind, *data, **settings), longest=1)[0]
            for module in (ours, svm, intelex)
        )
        row(name, own, *(seconds / own for seconds in peers))


def real(folder: Path, kept: Kept) -> None:
    heading("RBF on real sets, standardised", ["Set", "Rows", "C", "Our s", "× SVC"])
    ratios = []
    for name in REAL_SETS:
        X, y = load(folder, name, "standard")
        for C in (1, 30):
            own = timed(fitting(ours, "SVC", X, y, C=C))[0]
            ratios.append(kept.seconds(f"{name} {C}", fitting(svm, "SVC", X, y, C=C)) / own)
            row(name, len(y), C, own, ratios[-1])
    row("Geometric mean", "", "", "", geometric_mean(ratios))


def formulations(_: Path, kept: Kept) -> None:
    heading("ν and one-class", ["Estimator", "Rows", "ν", "Our s", "× scikit-learn"])
    for kind in ("NuSVC", "NuSVR", "OneClassSVM"):
        ratios = []
        for rows, nu in ((2000, 0.5), (2000, 0.2), (10_000, 0.5), (10_000, 0.2), (50_000, 0.3)):
            data = friedman(rows) if kind == "NuSVR" else generated(rows, 20)
            own = timed(fitting(ours, kind, *data, nu=nu))[0]
            theirs = kept.seconds(f"{kind} {rows} {nu}", fitting(svm, kind, *data, nu=nu))
            ratios.append(theirs / own)
            row(kind, rows, nu, own, ratios[-1])
        row(kind, "Geometric mean", "", "", geometric_mean(ratios))


def million(_: Path, __: Kept) -> None:
    """A boundary that no low rank can follow."""
    X = np.random.default_rng(0).normal(size=(1_020_000, 20))
    curved = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.7 * X[:, 7] * X[:, 8] * X[:, 9]
    y = curved + np.abs(X[:, 3:7]).sum(axis=1) > 3.2
    heading("A hard boundary in 20 columns", ["Rows", "s", "Accuracy %", "Peak MB"])
    for rows in (200_000, 1_000_000):
        model, began = ours.SVC(), time.perf_counter()
        memory = peak_megabytes(partial(model.fit, X[:rows], y[:rows]))
        seconds = time.perf_counter() - began
        row(rows, seconds, f"{100 * model.score(X[-20_000:], y[-20_000:]):.2f}", round(memory))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (awkward, real, formulations, million)}
    given = arguments(__doc__, parts, kept="")
    warnings.simplefilter("ignore")
    warm_up_everything()
    for part in given.only:
        parts[part](given.data, Kept(given.kept))
