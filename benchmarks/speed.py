"""Speed and peak memory beside scikit-learn, scikit-learn-intelex and Orange, in one run."""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import arguments, geometric_mean, heading, load, peak_megabytes, row, timed
from plain_swarm import plain_predator_prey
from sklearn import datasets, svm
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything

CACHE_MB = 4000
Case = tuple[str, Any, np.ndarray, dict[str, Any]]
summary: list[tuple[str, str, float, float, float, float]] = []


def generated(rows: int, features: int, classes: int = 2) -> tuple[np.ndarray, np.ndarray]:
    X, y = datasets.make_classification(
        rows,
        features,
        n_informative=min(max(features // 2, 2), 30),
        n_redundant=0,
        n_classes=classes,
        flip_y=0.05,
        random_state=rows * features % 1009,
    )
    return StandardScaler().fit_transform(X), y


def rbf_cases(folder: Path) -> Iterator[Case]:
    for rows, features, C in (
        (100, 8, 1),
        (300, 20, 10),
        (800, 2, 1000),
        (1500, 30, 0.1),
        (2000, 5000, 1),
        (4000, 12, 10),
        (5000, 400, 10),
        (7000, 8, 1000),
        (12_000, 50, 1),
        (15_000, 16, 100),
        (25_000, 100, 0.1),
        (40_000, 10, 10),
        (60_000, 20, 1),
        (100_000, 6, 1),
    ):
        yield f"{rows:,} × {features}", *generated(rows, features), {"C": C}
    for name, C in (
        ("diabetes", 1),
        ("splice.t", 10),
        ("svmguide1", 1),
        ("spambase", 10),
        ("magic", 1),
        ("magic", 10),
    ):
        yield name, *load(folder, name, "standard"), {"C": C}


def other_cases(folder: Path) -> dict[str, list[Case]]:
    def friedman(rows: int) -> tuple[np.ndarray, np.ndarray]:
        X, y = datasets.make_friedman1(rows, noise=1, random_state=rows)
        return StandardScaler().fit_transform(X), (y - y.mean()) / y.std()

    X, y = load(folder, "concrete", "standard")
    return {
        "Other kernels": [
            ("linear 4,000 × 30", *generated(4000, 30), {"kernel": "linear", "C": 1}),
            (
                "linear spambase",
                *load(folder, "spambase", "standard"),
                {"kernel": "linear", "C": 1},
            ),
            ("cubic 8,000 × 20", *generated(8000, 20), {"kernel": "poly", "coef0": 1, "C": 1}),
            (
                "cubic magic",
                *load(folder, "magic", "standard"),
                {"kernel": "poly", "coef0": 1, "C": 1},
            ),
        ],
        "Regression": [
            ("concrete", X, (y - y.mean()) / y.std(), {"C": 10, "epsilon": 0.1}),
            ("friedman 5,000", *friedman(5000), {"C": 1, "epsilon": 0.1}),
            ("friedman 20,000", *friedman(20_000), {"C": 3, "epsilon": 0.2}),
        ],
        "Many classes": [
            ("letter (26)", *load(folder, "letter", "standard"), {"C": 10}),
            ("page-blocks (5)", *load(folder, "page-blocks", "standard"), {"C": 1}),
            ("digits (10)", *datasets.load_digits(return_X_y=True), {"C": 1}),
            ("20,000 × 20 (4)", *generated(20_000, 20, 4), {"C": 1}),
        ],
        "Sparse": [(name, *load(folder, name), {"C": 1}) for name in ("a9a", "w7a", "mushrooms")],
    }


def fit(module: Any, X: Any, y: np.ndarray, settings: dict[str, Any]) -> Any:
    return (module.SVR if "epsilon" in settings else module.SVC)(
        cache_size=CACHE_MB, **settings
    ).fit(X, y)


def dual_value(model: Any, y: np.ndarray, settings: dict[str, Any]) -> float:
    """Of a scikit-learn model, summed over its pairs of classes."""
    coefficients = (
        model.dual_coef_.toarray() if hasattr(model.dual_coef_, "toarray") else model.dual_coef_
    )
    if "epsilon" in settings:
        parts = [(np.arange(len(model.support_)), coefficients[0])]
        total = (
            coefficients[0] @ y[model.support_] - settings["epsilon"] * np.abs(coefficients).sum()
        )
    else:
        own, total = (
            np.split(np.arange(len(model.support_)), model.n_support_.cumsum()[:-1]),
            np.abs(coefficients).sum(),
        )
        parts = [
            (np.r_[own[a], own[b]], np.r_[coefficients[b - 1, own[a]], coefficients[a, own[b]]])
            for a, b in zip(*np.triu_indices(len(own), 1), strict=True)
        ]
    kernel = partial(
        pairwise_kernels,
        metric=model.kernel,
        filter_params=True,
        gamma=model._gamma,
        degree=3,
        coef0=model.coef0,
    )
    for rows, beta in parts:
        vectors = model.support_vectors_[rows]
        for start in range(0, len(rows), 2000):
            total -= (
                beta[start : start + 2000]
                @ kernel(vectors[start : start + 2000], vectors)
                @ beta
                / 2
            )
    return float(total)


def record(work: str, peer: str, ratios: list[float], goal: float, memory: float) -> None:
    summary.append((work, peer, geometric_mean(ratios), min(ratios), goal, memory))


def fits(title: str, cases: Any) -> np.ndarray:
    """Rows of: both ratios for fitting, both for predicting, and peak memory."""
    import sklearnex.svm as intelex

    titles = [
        "Case",
        "C",
        "Our s",
        "× SVC",
        "× intelex",
        "Objective off by",
        "Predict × SVC",
        "× intelex",
        "Peak MB",
    ]
    heading(title, titles)
    found = []
    for name, X, y, settings in cases:
        (own, model), *peers = (
            timed(partial(fit, module, X, y, settings)) for module in (ours, svm, intelex)
        )
        memory = peak_megabytes(partial(fit, ours, X, y, settings))
        off = model.outcome_.dual / dual_value(peers[0][1], y, settings) - 1
        rows = X[np.arange(5000) % len(y)]
        predicting = [
            timed(partial(m.predict, rows), 0.2)[0] for m in (model, peers[0][1], peers[1][1])
        ]
        found.append(
            [
                *(seconds / own for seconds, _ in peers),
                *(t / predicting[0] for t in predicting[1:]),
                memory,
            ]
        )
        row(name, settings["C"], own, *found[-1][:2], f"{off:.0e}", *found[-1][2:4], round(memory))
    return np.array(found)


def rbf(folder: Path) -> None:
    cases = list(rbf_cases(folder))
    found = fits("RBF", cases)
    everyday = [300 <= len(y) <= 60_000 and settings["C"] in (1, 10) for _, _, y, settings in cases]
    for work, rows, column, goals in (
        ("RBF fit", slice(None), 0, (12, 6)),
        ("RBF fit, 300 to 60,000 rows, C of 1 or 10", everyday, 0, (6, 3)),
        ("Prediction", slice(None), 2, (30, 2.5)),
    ):
        for place, peer in enumerate(("SVC", "intelex")):
            record(
                work, peer, list(found[rows, column + place]), goals[place], found[rows, 4].max()
            )


def others(folder: Path) -> None:
    for title, cases in other_cases(folder).items():
        found = fits(title, cases)
        record(title, "the faster of the two", list(found[:, :2].min(axis=1)), 4, found[:, 4].max())


def learner(_: Path) -> None:
    from Orange.classification import SVMLearner as Stock
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    from Orange.evaluation import CrossValidation

    from orangecontrib.swarmsvm.learners import SVMLearner

    heading(
        "Learner with probabilities",
        ["Case", "Our s", "× Orange's SVM", "10-fold s", "× Orange's SVM"],
    )
    ratios, rivals = [], (SVMLearner(), Stock(probability=True, max_iter=-1, cache_size=CACHE_MB))
    for rows, features in ((1000, 10), (2500, 30), (6000, 15), (12_000, 8)):
        domain = Domain(
            [ContinuousVariable(f"x{i}") for i in range(features)],
            DiscreteVariable("y", ("a", "b")),
        )
        table = Table.from_numpy(domain, *generated(rows, features))
        once = [timed(partial(rival, table))[0] for rival in rivals]
        folded = [timed(partial(CrossValidation(k=10), table, [rival]))[0] for rival in rivals]
        ratios.append((once[1] / once[0], folded[1] / folded[0]))
        row(f"{rows:,} × {features}", once[0], ratios[-1][0], folded[0], ratios[-1][1])
    memory = peak_megabytes(partial(rivals[0], table))
    for work, found in zip(
        ("Learner", "10-fold Test and Score"), zip(*ratios, strict=True), strict=True
    ):
        record(work, "Orange's SVM, uncapped", list(found), 15, memory)


def against(
    title: str, peer: str, goal: float, cases: list[tuple[str, Callable[[], Any], Any, Any]]
) -> None:
    """Each case is a name, its data, our model and the peer's. The last 20,000 rows are held
    out.
    """
    heading(title, ["Case", "Our s", f"× {peer}", "Our accuracy %", "Theirs", "Peak MB"])
    ratios, most = [], 0.0
    for name, make, *models in cases:
        X, y = make()
        training = X[:-20_000], y[:-20_000]
        memory = peak_megabytes(partial(models[0].fit, *training))
        own, theirs = (timed(partial(model.fit, *training))[0] for model in models)
        ratios.append(theirs / own)
        row(
            name,
            own,
            ratios[-1],
            *(f"{100 * model.score(X[-20_000:], y[-20_000:]):.2f}" for model in models),
            round(memory),
        )
        most = max(most, memory)
    record(title, peer, ratios, goal, most)


def words(rows: int) -> tuple[Any, np.ndarray]:
    """Like a bag of words: 20,000 columns with Zipf's frequencies, 40 to a row."""
    from scipy.sparse import csr_matrix
    from sklearn.preprocessing import normalize

    rng = np.random.default_rng(0)
    columns = (20_000 ** rng.random(rows * 40)).astype(np.int32) - 1
    X = normalize(
        csr_matrix(
            (np.ones(len(columns)), (np.repeat(np.arange(rows, dtype=np.int32), 40), columns))
        )
    )
    scores = X @ rng.normal(size=X.shape[1]) + rng.normal(0, 0.2, rows)
    return X, scores > np.median(scores)


def linear(_: Path) -> None:
    data = {
        f"{n:,} × {d}": partial(generated, n + 20_000, d)
        for n, d in ((100_000, 20), (200_000, 100), (1_000_000, 10))
    }
    data["100,000 × 20,000, sparse"] = partial(words, 120_000)
    against(
        "Linear kernel",
        "LinearSVC",
        1.5,
        [
            (name, make, ours.SVC(kernel="linear"), svm.LinearSVC(loss="hinge"))
            for name, make in data.items()
        ],
    )


def large(_: Path) -> None:
    peer = make_pipeline(Nystroem(gamma=1 / 20, n_components=256, random_state=0), svm.LinearSVC())
    against(
        "Low rank",
        "Nystroem + LinearSVC",
        2,
        [("1,000,000 × 20", partial(generated, 1_020_000, 20), ours.SVC(), peer)],
    )
    heading("Large fits", ["Case", "s", "Status", "Peak MB"])
    published = ours.solvers.named("sppo", published=True)
    for name, rows, solver in (
        ("exact", 10_000, "decomposition"),
        ("exact", 100_000, "decomposition"),
        ("sppo", 20_000, "sppo"),
        ("published sppo", 20_000, published),
        ("pso", 20_000, "pso"),
    ):
        model, data, began = ours.SVC(solver=solver), generated(rows, 20), time.perf_counter()
        memory = peak_megabytes(partial(model.fit, *data))
        row(f"{name}, {rows:,} × 20", time.perf_counter() - began, model.status_, round(memory))


def swarm(folder: Path) -> None:
    heading("Published predator-prey trainer", ["Set", "Our s", "× plain NumPy", "Our f", "Its f"])
    ratios, model = [], ours.SVC(gamma=0.1, solver=ours.solvers.named("sppo", published=True))
    for name in ("sonar", "ionosphere", "musk", "diabetes", "svmguide3", "splice.t"):
        X, y = load(folder, name, "range")
        own, (theirs, value) = (
            timed(partial(model.fit, X, y))[0],
            timed(partial(plain_predator_prey, X, y, 0.1)),
        )
        ratios.append(theirs / own)
        row(name, own, ratios[-1], model.outcome_.dual, value)
    record(
        "Published predator-prey trainer",
        "plain NumPy",
        ratios,
        10,
        peak_megabytes(partial(model.fit, X, y)),
    )


def alone(folder: Path) -> None:
    """Our side of the tables above, to compare one release with another in a minute."""
    from Orange.data import Table

    from orangecontrib.swarmsvm.learners import SVMLearner

    heading("Our times alone", ["Work", "Case", "Fit s", "Predict s", "Dual value"])
    linear_cases = [
        ("100,000 × 20", *generated(100_000, 20), {"kernel": "linear"}),
        ("1,000,000 × 10", *generated(1_000_000, 10), {"kernel": "linear"}),
        ("100,000 × 20,000, sparse", *words(100_000), {"kernel": "linear"}),
    ]
    published = {"gamma": 0.1, "solver": ours.solvers.named("sppo", published=True)}
    tables = {"RBF": list(rbf_cases(folder)), **other_cases(folder), "Linear": linear_cases}
    tables["Swarm"] = [(n, *load(folder, n, "range"), published) for n in ("sonar", "diabetes")]
    for work, cases in tables.items():
        for name, X, y, settings in cases:
            seconds, model = timed(partial(fit, ours, X, y, settings), 0.3, rest=0, longest=1)
            predict = partial(model.predict, X[np.arange(5000) % len(y)])
            row(work, name, seconds, timed(predict, 0.05, rest=0)[0], f"{model.outcome_.dual:.8g}")
    for rows, features in ((1000, 10), (2500, 30), (6000, 15), (12_000, 8)):
        table = Table.from_numpy(None, *generated(rows, features))
        row("Learner", f"{rows:,} × {features}", timed(partial(SVMLearner(), table), rest=0)[0])


FIRST_FIT = """
import time, numpy, Orange
from orangecontrib.swarmsvm.learners import SVMLearner
X = numpy.random.default_rng(0).normal(size=(8000, 5))  # enough rows to need every loop
data = Orange.data.Table.from_numpy(None, X, (X[:, 0] > X[:, 1] ** 2 - 1) * 1.0)
began = time.perf_counter()
SVMLearner()(data)
print(time.perf_counter() - began)
"""


def start_up(_: Path) -> None:
    import os

    heading("The first fit in a process", ["When", "s"])
    with tempfile.TemporaryDirectory() as cache:
        for when in ("after an install", "later"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            row(
                when,
                float(subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment)),
            )


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (rbf, others, learner, linear, large, swarm, alone, start_up)
    }
    given = arguments(__doc__, parts)
    warnings.simplefilter("ignore")
    warm_up_everything()
    for part in given.only:
        parts[part](given.data)
    heading("Summary", ["Work", "Peer", "Times as fast", "Lowest", "Goal", "Our peak MB"])
    for work, peer, ratio, lowest, goal, memory in summary:
        row(work, peer, ratio, lowest, f"{goal:g}{', not met' * (ratio < goal)}", round(memory))
