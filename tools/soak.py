"""Many generated cases: problems for every solver, checked in plain NumPy, or messy tables.

python tools/soak.py 2000
python tools/soak.py 2000 --tables fast
"""

import argparse
import time
from collections import Counter

import numpy as np

from orangecontrib.swarmsvm import kernels, solvers
from orangecontrib.swarmsvm.gram.computed import gram_of
from orangecontrib.swarmsvm.gram.matrix import StoredGram

TOL = 1e-3
KERNELS = (
    kernels.Linear(),
    kernels.RBF(),
    kernels.RBF(1e-6),
    kernels.RBF(1e4),
    kernels.Polynomial(),
    kernels.Laplacian(),
    kernels.Sigmoid(coef0=-1),
    kernels.RBF() - kernels.Linear(),
)


def check_one(seed: int) -> tuple[str, str]:
    """The solver's name and its status. Raises if the result is infeasible or falsely optimal."""
    rng, solver = (
        np.random.default_rng(seed),
        solvers.named(list(solvers.SOLVERS)[seed % len(solvers.SOLVERS)]),
    )
    if hasattr(solver, "published") and rng.random() < 0.15:
        solver = solver.replace(published=True, iterations=300)
    rows = int(rng.integers(2, 900 if solver.name == "decomposition" else 120))  # 900 get float32
    X = rng.normal(size=(rows, rng.integers(1, 12))) * 10 ** rng.uniform(-1, 1)
    X = np.round(X) if rng.random() < 0.25 else X  # duplicates, and constant columns
    kernel = KERNELS[rng.integers(6 if solver.needs_convexity else 8)]
    K, costs = kernel(X), 10 ** rng.uniform(-4, 4) * rng.uniform(0.2, 3, rows) ** rng.integers(2)
    fitted = kernel.fit(X)
    gram = gram_of(fitted.program, fitted.prepare(X)) if rows > 120 else StoredGram(K)
    signal = X[:, 0] / (X.std() or 1) + rng.normal(size=rows) * rng.choice([0, 0.3, 5])
    if rng.random() < 0.3:
        problem = solvers.regression(gram, signal, costs, rng.choice([0, 0.1, 1]), kernel.is_psd)
    else:
        positive = np.argsort(np.argsort(signal)) >= rng.integers(1, rows)
        problem = solvers.classification(gram, positive, costs, kernel.is_psd)

    found = solvers.solve(problem, solver, TOL, seed=seed)
    beta, lower, upper = found.beta, problem.lower, problem.upper
    gradient = K[np.ix_(problem.rows, problem.rows)] @ beta + problem.linear
    violation = gradient[beta > lower].max(initial=-np.inf) - gradient[beta < upper].min(
        initial=np.inf
    )
    assert found.status is not solvers.Status.FAILED, seed
    assert np.isfinite(found.certificate.bias), seed
    if found.status.solved or not solver.is_published:
        assert (lower <= beta).all() and (beta <= upper).all(), seed
        assert abs(beta.sum()) <= 1e-6 * np.abs(beta).sum(), seed
    if found.status.solved:
        assert violation < TOL * 1.01, seed
        assert (found.status is solvers.Status.OPTIMAL) == kernel.is_psd, seed
    return solver.name + " (published)" * solver.is_published, found.status.value


def soak_solvers(seeds: range) -> None:
    results, longest = Counter[tuple[str, str]](), 0.0
    for seed in seeds:
        began = time.perf_counter()
        results[check_one(seed)] += 1
        longest = max(longest, time.perf_counter() - began)
    for (name, status), count in sorted(results.items()):
        print(f"{name:28}{status:20}{count}")
    print(f"The longest took {longest:.1f} s.")


def soak_tables(name: str, seeds: range) -> None:
    """Prints each table on which the learner is clearly worse than a rival.

    A few dozen rows can mislead any learner. A fault shows again on other rows of the same source.
    """
    from messy_tables import LEARNERS, messy_case, shortfalls  # solvers alone need no Orange

    judged = worse = recurring = 0
    for seed in seeds:
        case = messy_case(seed)
        found = shortfalls(LEARNERS[name], case)
        judged += bool(found)
        if clear := {how: round(float(size), 2) for how, size in found.items() if size > 1}:
            redrawn = (shortfalls(LEARNERS[name], messy_case(seed, draw)) for draw in (1, 2))
            recurs = any(size > 1 for found in redrawn for size in found.values())
            worse, recurring = worse + 1, recurring + recurs
            print(f"Seed {seed}, {case.train.X.shape}, {case.flaws}: {clear}", flush=True)
            print("  It recurs on other rows." if recurs else "  It doesn't recur on other rows.")
    print(f"{name} was clearly worse on {worse} of {judged} tables; {recurring} recurred.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="seed, to run it in pieces")
    parser.add_argument("--tables", choices=["fast", "auto"], help="the learner, for messy tables")
    arguments = parser.parse_args()
    chosen = range(arguments.first, arguments.first + arguments.count)
    if arguments.tables:
        soak_tables(arguments.tables, chosen)
    else:
        soak_solvers(chosen)
