"""Silva's chapter 8 beside our published and default forms: C = 1, stratified 20-fold."""

from pathlib import Path
from typing import Any

import numpy as np
from common import THESIS_SETS, arguments, find, heading, load, row
from sklearn import svm
from sklearn.model_selection import StratifiedKFold, cross_val_score

from orangecontrib.swarmsvm import SVC, kernels, solvers
from orangecontrib.swarmsvm.evaluation import Contender, Dataset, Protocol, compare

# Each list follows THESIS_SETS.
RBF_GAMMA = [0.001, 0.1, 0.1, 1, 0.1, 0.1, 0.1]
RBF_ERROR = [14.4, 23.4, 6.8, 27.8, 24.0, 8.6, 14.3]
RBF_DUAL = [369.5, 369.0, 76.0, 228.3, 51.4, 129.9, 71.1]
EPANECHNIKOV = [
    (564.62, 0.65),
    (220.51, 4.87),
    (2.44, 7.48),
    (61.59, 6.9),
    (241.63, 7.42),
    (63.12, 6.93),
    (61.63, 6.9),
]
SIGMOID = [
    (0.378, -1.894),
    (0.616, -0.065),
    (0.132, -0.318),
    (0.116, 0.77),
    (0.12, 0.786),
    (0.006, 0.197),
    (0.025, 0.752),
]
MANHATTAN = [0.002, 0.001, 0.247, 0.052, 0.002, 0.187, 0.063]
# title -> kernels, scaling, the swarm's iterations, and the thesis's errors for mySVM and its swarm
INDEFINITE = {
    "Table 8.8, Epanechnikov": (
        [kernels.Epanechnikov(*values) for values in EPANECHNIKOV], "range", 100,
        [14.2, 24.2, 26.3, 42.1, 28.2, 7.8, 12.4], [13.8, 25.3, 15.7, 35.4, 19.5, 8.7, 12.5],
    ),
    "Table 8.13, sigmoid": (
        [kernels.Sigmoid(*values) for values in SIGMOID], "range", 30,
        [22.2, 38.7, 19.9, 42.1, 26.7, 24.5, 33.0], [14.1, 27.2, 12.8, 40.9, 21.8, 25.6, 26.4],
    ),
    "Table 8.19, Manhattan distance in an RBF": (
        [kernels.DistanceSubstitution("manhattan", gamma) for gamma in MANHATTAN], None, 200,
        [30.3, 29.3, 32.8, 40.6, 30.2, 45.6, 12.0], [29.5, 27.6, 12.4, 36.3, 28.5, 43.5, 11.5],
    ),
}  # fmt: skip


def summaries(name: str, X: np.ndarray, y: np.ndarray, models: list[Any]) -> list[dict[str, Any]]:
    data, rivals = (
        Dataset.of(name, X, y),
        [Contender(str(i), model) for i, model in enumerate(models)],
    )
    found = compare([data], rivals, Protocol(folds=20))
    return [found.summary(data, rival) for rival in rivals]


def libsvm_error(K: np.ndarray, y: np.ndarray, folds: int) -> float:
    splits = StratifiedKFold(folds, shuffle=True, random_state=0)
    return 100 - 100 * cross_val_score(svm.SVC(kernel="precomputed"), K, y, cv=splits).mean()


def with_mean(rows: list[list[Any]]) -> None:
    row("**Mean**", *np.mean([cells[1:] for cells in rows], axis=0))


def rbf(folder: Path) -> None:
    titles = [
        "Set",
        "Thesis's error %",
        "Published",
        "Default",
        "Thesis's f",
        "Published f",
        "Off by %",
        "Default, % of optimum",
    ]
    heading("Tables 8.2 and 8.6, RBF: the predator-prey trainer", titles)
    rows = []
    for name, gamma, error, dual in zip(THESIS_SETS, RBF_GAMMA, RBF_ERROR, RBF_DUAL, strict=True):
        trainers = solvers.named("sppo", published=True), "sppo", "decomposition"
        models = [SVC(gamma=gamma, solver=solver) for solver in trainers]
        published, default, exact = summaries(name, *load(folder, name, "range"), models)
        f, share = (
            published["Dual value"][0],
            100 * default["Dual value"][0] / exact["Dual value"][0],
        )
        rows.append(
            [
                name,
                error,
                100 * published["Error"][0],
                100 * default["Error"][0],
                dual,
                f,
                100 * (f / dual - 1),
                share,
            ]
        )
        row(*rows[-1][:4], f"{dual:.1f}", f"{f:.1f}", rows[-1][6], f"{share:.3f}")
    row("**Mean**", *np.mean([cells[1:4] for cells in rows], axis=0), "", "", "", "")


def populations(folder: Path) -> None:
    """10,000 evaluations each: 18 particles and 2 scouts, or 20 members, for 500 iterations."""
    names = ("es", "pso", "sppo")
    titles = [f"{name} {what}" for what in ("published f", "default error %") for name in names]
    heading("Table 8.6: the three population trainers", ["Set", *titles])
    for name, gamma in zip(THESIS_SETS, RBF_GAMMA, strict=True):
        models = [
            SVC(gamma=gamma, solver=solvers.named(n, published=p))
            for p in (True, False)
            for n in names
        ]
        found = summaries(name, *load(folder, name, "range"), models)
        row(
            name,
            *(f"{s['Dual value'][0]:.1f}" for s in found[:3]),
            *(100 * s["Error"][0] for s in found[3:]),
        )


def indefinite(folder: Path) -> None:
    for title, (chosen, scaling, iterations, classical, swarm) in INDEFINITE.items():
        heading(
            f"{title}: error %",
            ["Set", "Thesis's mySVM", "Thesis's swarm", "LIBSVM", "Published swarm", "Default"],
        )
        rows = []
        for place, (name, kernel) in enumerate(zip(THESIS_SETS, chosen, strict=True)):
            X, y = load(folder, name, scaling)
            published = solvers.named("sppo", published=True, iterations=iterations)
            found = summaries(
                name, X, y, [SVC(kernel=kernel, solver=published), SVC(kernel=kernel)]
            )
            ours = [100 * summary["Error"][0] for summary in found]
            rows.append(
                [name, classical[place], swarm[place], libsvm_error(kernel(X), y, 20), *ours]
            )
            row(*rows[-1])
        with_mean(rows)


def proximity(folder: Path) -> None:
    heading("Similarity matrices: 10-fold error %", ["Set", "LIBSVM", "Default"])
    rows = []
    for name in ("aural_sonar", "protein", "voting", "yeast200"):
        K = np.loadtxt(find(folder, f"{name}.matrix"), delimiter=",")
        y = np.loadtxt(find(folder, f"{name}.labels"), str, skiprows=1)
        splits = StratifiedKFold(10, shuffle=True, random_state=0)
        rows.append(
            [
                name,
                libsvm_error(K, y, 10),
                100 - 100 * cross_val_score(SVC(kernel="precomputed"), K, y, cv=splits).mean(),
            ]
        )
        row(*rows[-1])
    with_mean(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rbf, populations, indefinite, proximity)}
    given = arguments(__doc__, parts)
    for part in given.only:
        parts[part](given.data)
