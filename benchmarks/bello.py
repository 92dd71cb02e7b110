"""Bello's tables 5, 6, 8 and 9, a part of `thesis.py`: his ten solvers, as published."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import heading, load, row
from pages import Size, cached, figure, spread
from scipy.sparse import issparse
from sklearn import metrics
from sklearn.model_selection import train_test_split

from orangecontrib.swarmsvm import kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.evaluation import statistics
from orangecontrib.swarmsvm.evaluation.datasets import bello_problems
from orangecontrib.swarmsvm.gram.matrix import StoredGram
from orangecontrib.swarmsvm.solvers import Status
from orangecontrib.swarmsvm.solvers.bello import regularised
from orangecontrib.swarmsvm.solvers.certificate import certify
from orangecontrib.swarmsvm.solvers.gradient import Gradient

METHODS = ("ksvm", "kpg", "pgc", "pgn", "spgal", "fqp", "fal", "interior-point", "mvp", "smo")
KERNELS = ("linear", "RBF")
# Those of his 32 sets that we have. He takes some both as they are and on [−1, 1].
BOTH_WAYS = ("heart", "breast-cancer", "credit", "diabetes", "fourclass", "german.numer")
AS_THEY_ARE = ("liver", "sonar", "splice", "svmguide1", "svmguide3", "mushrooms")
SETS = (
    *BOTH_WAYS,
    *(f"{name} scaled" for name in BOTH_WAYS),
    *AS_THEY_ARE,
    *("a1a", "a2a", "a3a", "w1a"),
)
# His tables, in the order of METHODS: solved, out of iterations, out of time, seconds, accuracy,
# scaled MCC and rank.
PRINTED = {
    ("generated", "linear"): """
        50 0 0 0.29 .82 .82 1, 37 7 6 22.26 .91 .91 8, 20 19 11 72.91 .64 .65 9,
        10 27 13 233.67 .94 .94 10, 50 0 0 8.68 .83 .83 3, 50 0 0 20.51 .83 .83 4,
        50 0 0 20.63 .83 .83 5, 50 0 0 2.88 .83 .83 2, 50 0 0 32.68 .83 .83 7,
        50 0 0 28.18 .83 .83 6""",
    ("generated", "RBF"): """
        47 3 0 0.32 .80 .81 8, 49 1 0 7.95 .84 .84 5, 48 1 1 105.89 .77 .78 9,
        21 19 10 78.17 .85 .85 10, 50 0 0 5.51 .84 .84 4, 50 0 0 17.74 .83 .84 7,
        50 0 0 17.41 .83 .84 6, 50 0 0 1.49 .84 .84 2, 50 0 0 1.34 .84 .84 1,
        50 0 0 1.69 .84 .84 3""",
    ("benchmark", "linear"): """
        14 18 0 0.47 .77 .76 7, 30 1 1 67.46 .74 .77 5, 9 17 6 92.04 .72 .75 10,
        7 16 9 6.97 .85 .84 9, 31 0 1 47.56 .74 .79 2, 31 0 1 106.99 .78 .80 6,
        31 0 1 142.62 .80 .80 8, 32 0 0 15.56 .74 .76 1, 25 6 1 18.53 .83 .81 4,
        26 5 1 15.23 .83 .81 3""",
    ("benchmark", "RBF"): """
        18 14 0 0.21 .68 .71 8, 28 4 0 53.79 .75 .78 7, 19 9 4 109.88 .70 .70 10,
        23 2 7 50.51 .68 .73 9, 32 0 0 51.35 .75 .74 5, 32 0 0 37.73 .76 .74 4,
        32 0 0 54.01 .76 .74 6, 32 0 0 4.27 .74 .73 3, 32 0 0 2.62 .77 .75 1,
        32 0 0 3.51 .77 .74 2""",
}
UNREACHABLE = 1e-12  # a tolerance that leaves a published method to its own stop


class Run(NamedTuple):
    status: Status
    seconds: float
    accuracy: float
    f1: float
    mcc: float  # scaled to [0, 1]
    gap: float  # to the optimum of the problem that was asked, without his regularisation

    @property
    def solved(self) -> bool:
        return self.status in (Status.OPTIMAL, Status.OWN_STOP)


def split(folder: Path, problem: int | str, rows: int) -> list[np.ndarray]:
    """80% to train and 20% to test, of a generated problem's number or a set's name."""
    if isinstance(problem, int):
        drawn = list(bello_problems(problem + 1))[problem]
        X, y = drawn.replace(rows=max(drawn.rows * rows // 5000, 100)).generate()
    else:
        name, _, scaled = problem.partition(" ")
        X, y = load(folder, name, "range" if scaled else None)
        X = X.toarray() if issparse(X) else X
    trained = int(0.8 * min(len(y), rows))
    return train_test_split(X, y == y.max(), train_size=trained, stratify=y, random_state=0)


def solution_of(problem: solvers.DualProblem, method: str) -> solvers.Solution:
    if hasattr(solvers.named(method), "published"):
        return solvers.solve(problem, solvers.named(method, published=True), UNREACHABLE)
    return solvers.solve(regularised(problem)[0], solvers.named(method))


@cached
def run(folder: Path, problem: int | str, kind: str, method: str, rows: int, limit: float) -> Run:
    X, new, positive, actual = split(folder, problem, rows)
    kernel = kernels.Linear() if kind == "linear" else kernels.RBF(1 / X.shape[1])
    dual = solvers.classification(StoredGram(kernel(X)), positive, np.ones(len(X)))
    began = time.process_time()
    with monitor.watching(monitor.Monitor(lambda: time.process_time() - began > limit)):
        found = solution_of(dual, method)
    seconds = time.process_time() - began
    truth = certify(dual, found.beta, Gradient.of(dual), 1e-3)
    predicted = kernel(new, X) @ found.beta + truth.bias > 0
    return Run(
        Status.OUT_OF_TIME if found.status is Status.CANCELLED else found.status,
        seconds,
        metrics.accuracy_score(actual, predicted),
        metrics.f1_score(actual, predicted, zero_division=0),
        (metrics.matthews_corrcoef(actual, predicted) + 1) / 2,
        truth.relative_gap,
    )


def tables(numbers: tuple[int, int], group: str, kind: str, runs: list[list[Run]]) -> None:
    printed = np.array([line.split() for line in PRINTED[group, kind].split(",")], float)
    solved = [[r for r in own if r.solved] for own in runs]
    columns = ["Solver", "Milliseconds (his seconds)", "Accuracy", "Scaled MCC", "F1"]
    heading(f"Table {numbers[0]}, {group} problems, {kind}: those solved", columns)
    for method, own, his in zip(METHODS, solved, printed, strict=True):
        row(
            method,
            f"{spread([1000 * r.seconds for r in own], 0)} ({his[3]})",
            f"{spread([r.accuracy for r in own], 2)} ({his[4]:.2f})",
            f"{spread([r.mcc for r in own], 2)} ({his[5]:.2f})",
            spread([r.f1 for r in own], 2),
        )
    scores = []
    for own in solved:
        means = np.mean([(r.accuracy, r.f1, r.mcc, r.seconds) for r in own] or [[0] * 4], axis=0)
        scores.append(statistics.ranking(len(own), *means))
    columns = ["Solver", "Solved %", "Out of iterations %", "Out of time %", "H", "Rank"]
    heading(f"Table {numbers[1]}, {group} problems, {kind}", [*columns, "Median true gap %"])
    for method, every, own, his, score in zip(METHODS, runs, solved, printed, scores, strict=True):
        statuses = [r.status for r in every]
        counts = len(own), *map(statuses.count, (Status.OUT_OF_ITERATIONS, Status.OUT_OF_TIME))
        shares = (
            f"{100 * count / len(every):.0f} ({100 * theirs / his[:3].sum():.0f})"
            for count, theirs in zip(counts, his[:3], strict=True)
        )
        rank = 1 + sum(other > score for other in scores)
        gap = f"{100 * np.median([r.gap for r in own]):.3g}" if own else "–"
        row(method, *shares, f"{score:.2f}", f"{rank} ({his[6]:.0f})", gap)


def figures(results: dict[tuple[str, str], list[list[Run]]]) -> None:
    caption = "Figures 12, 13, 20 and 21: performance profiles and Kaplan–Meier curves"
    with figure("bello", caption, 2 * len(results), len(results)) as panels:
        for place, ((group, kind), runs) in enumerate(results.items()):
            profile, survival = panels[place], panels[place + len(results)]
            seconds = np.array([[r.seconds for r in own] for own in runs])
            solved = np.array([[r.solved for r in own] for own in runs])
            curves = statistics.performance_profiles(np.where(solved, seconds, np.inf))
            for method, curve, *sample in zip(METHODS, curves, seconds, solved, strict=True):
                profile.step(*curve, where="post", label=method)
                survival.step(*statistics.kaplan_meier(sample), where="post")
            profile.set(title=f"{group}, {kind}", xlabel="log₂ of time over the best")
            survival.set(xscale="log", xlabel="Seconds")
        panels[0].set_ylabel("Share solved")
        panels[len(results)].set_ylabel("Share still running")


def report(size: Size) -> None:
    print(
        "# Bello's solvers\n\n"
        f"Ours, and his in brackets. We take {size.problems} generated problems (his 50) and "
        f"{len(SETS)} of his 32 benchmark sets, scaled down or sampled to at most {size.rows:,} "
        f"rows (his generated ones have up to 5,000), with a limit of {size.seconds:g} s of "
        "processor time (his 1,200 s). So compare the order of the times, not their size. As his "
        "are, the data are unscaled, C = 1, γ = 1/features, the matrix is regularised if it has no "
        "Cholesky factor, and *solved* means that a method met its own stop. The true gap bounds "
        "how far those solutions are from the optimum of the problem that was asked. His F1 rests "
        "on a wrong formula for precision, so it is left out. His QP is `interior-point`, and his "
        "LIBSVM is `smo`."
    )
    print("\nWhere a row's shares add up to under 100, the rest stalled or broke down.")
    for method in METHODS:  # compiles, so that no run is charged for it
        run.func(size.data, 0, "RBF", method, 100, 60)
    results = {}
    groups = {"generated": (range(size.problems), (5, 6)), "benchmark": (SETS, (8, 9))}
    for group, (problems, numbers) in groups.items():
        for kind in KERNELS:
            results[group, kind] = [
                [run(size.data, p, kind, method, size.rows, size.seconds) for p in problems]
                for method in METHODS
            ]
            tables(numbers, group, kind, results[group, kind])
    figures(results)
