"""The classical solvers: do they all reach the optimum, and how fast are they beside PIQP?"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import arguments, geometric_mean, heading, load, row, timed
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from orangecontrib.swarmsvm import kernels, solvers
from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic, bello_problems
from orangecontrib.swarmsvm.gram.matrix import StoredGram

CLASSICAL = ("smo", "mvp", "interior-point", "pgc", "pgn", "spgal", "ksvm", "kpg", "fqp", "fal")
LIBSVM_SETS = (
    "heart",
    "heart_scale",
    "breast-cancer",
    "fourclass",
    "splice",
    "splice.t",
    "german.numer",
    "svmguide3",
    "svmguide1",
    "svmguide1.t",
    "a1a",
    "a2a",
    "a3a",
    "w1a",
)


def grams(X: np.ndarray, y: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    X = StandardScaler().fit_transform(X)
    for kernel in (kernels.Linear(), kernels.RBF(1 / X.shape[1])):
        yield kernel.kind, kernel(X), y == y.max()


def run(
    name: str, K: np.ndarray, positive: np.ndarray, magnitude: float, **stop: float
) -> solvers.Solution:
    problem = solvers.classification(StoredGram(K, magnitude), positive, np.ones(len(K)))
    return solvers.solve(problem, solvers.named(name), **stop)


def optimum(folder: Path, count: int) -> None:
    """With default settings. The reference is LIBSVM's dual value at a tenth of its usual
    tolerance.
    """
    sets = [p.generate() for p in bello_problems(count)] + [
        load(folder, n, "standard") for n in LIBSVM_SETS
    ]
    misses, seconds, statuses = defaultdict(list), defaultdict(list), defaultdict(Counter[str])
    for X, y in sets:
        for _, K, positive in grams(X, y):
            reference = SVC(kernel="precomputed", tol=1e-4).fit(K, positive)
            beta, support = reference.dual_coef_[0], reference.support_
            best = np.abs(beta).sum() - beta @ K[np.ix_(support, support)] @ beta / 2
            for name in CLASSICAL:
                began = time.perf_counter()
                found = run(name, K, positive, K.diagonal().max())
                seconds[name].append(time.perf_counter() - began)
                misses[name].append(
                    (best - found.certificate.dual) / best if found.certificate.feasible else np.inf
                )
                statuses[name][found.status] += 1
    heading(
        f"{2 * len(sets)} problems",
        ["Solver", "Within 1e-3", "Certified optimal", "Worst shortfall", "Median s", "Longest s"],
    )
    for name in CLASSICAL:
        within = int((np.array(misses[name]) <= 1e-3).sum())
        row(
            name,
            within,
            statuses[name]["optimal"],
            max(misses[name]),
            np.median(seconds[name]),
            max(seconds[name]),
        )


def piqp(K: np.ndarray, positive: np.ndarray) -> float:
    import piqp

    signs, solver = 2.0 * positive - 1, piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_rel = solver.settings.eps_duality_gap_rel = 1e-3
    solver.setup(
        K.T,
        -signs,
        np.ones((1, len(K)), order="F"),
        np.zeros(1),
        x_l=np.minimum(signs, 0),
        x_u=np.maximum(signs, 0),
    )
    solver.solve()
    return -solver.result.info.primal_obj


def against_piqp(folder: Path, _: int) -> None:
    """The Gram matrix is given, and everyone stops at a relative gap of 1e-3."""
    sets = [
        load(folder, name, "standard") for name in ("splice", "german.numer", "a1a", "svmguide3")
    ]
    sizes = ((500, 10, 1.0), (1000, 40, 0.25), (2000, 5, 2.0), (3000, 25, 0.5))
    sets += [
        Synthetic(shape="bello", rows=n, features=d, separation=s, seed=n).generate()
        for n, d, s in sizes
    ]
    ratios = defaultdict(list)
    for X, y in sets:
        for _, K, positive in grams(X, y):
            theirs, value = timed(lambda K=K, positive=positive: piqp(K, positive), 0.2)
            for name in CLASSICAL:
                size = K.diagonal().max()
                ours, found = timed(
                    lambda n=name, K=K, p=positive, s=size: run(n, K, p, s, gap=1e-3), 0.1
                )
                assert abs(found.certificate.dual - value) < 3e-3 * value, name
                ratios[name].append(theirs / ours)
    heading(
        f"Speed over PIQP's dense solver, {len(ratios['smo'])} problems",
        ["Solver", "Geometric mean", "Lowest"],
    )
    for name in CLASSICAL:
        row(name, geometric_mean(ratios[name]), min(ratios[name]))


if __name__ == "__main__":
    parts = {"optimum": optimum, "piqp": against_piqp}
    given = arguments(__doc__, parts, problems=50)
    warm_up_everything()
    for part in given.only:
        parts[part](given.data, given.problems)
