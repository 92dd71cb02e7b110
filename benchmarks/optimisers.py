"""Silva's tables 6.1 to 6.4 beside ours: 40 dimensions, 20 particles, 200,000 evaluations."""

import argparse
from collections.abc import Callable
from functools import cache

import numpy as np
from common import heading, row
from scipy.optimize import differential_evolution
from scipy.stats import mannwhitneyu

from orangecontrib.swarmsvm import minimize
from orangecontrib.swarmsvm.optimizers import FUNCTIONS
from orangecontrib.swarmsvm.optimizers.functions import Landscape

DIMENSIONS, BUDGET = 40, 200_000
FIVE = ("pso", "de", "hmrpso", "fsde", "sppo")
SCOUTED = {
    "ppo+opposition": ["opposition"],
    "ppo+local": ["local"],
    "sppo+boundary": ["local", "opposition", "boundary"],
}
# The thesis's mean best values, in the order of FUNCTIONS.
SHIFTED = {
    "pso": "1.65e-26 316 15.9 55.8 0.476 0.0134 0.640 -41.3 "
    "5.16 0.0181 56.5 -33.7 -6.51e44 3206 -326 358",
    "de": "6.25e-23 56.3 6.92e-4 149 5.48 0.0861 0.390 -76.2 "
    "16.0 0.0622 41.3 -16.5 -3.25e31 4524 -466 405",
    "hmrpso": "3.38e-23 2.26e-3 5.20e-9 17.8 1.28e-12 7.77e-3 0.554 -24.9 "
    "6.77 5.56e-22 37.2 -36.4 -5.45e45 579 -402 181",
    "fsde": "0.242 61.6 1.14 7.73 0.150 0.290 0.376 172 "
    "12.0 55.1 0.0592 -23.9 -3.48e45 2318 -417 3.35",
    "sppo": "7.57e-31 2.52e-9 6.73e-10 0.0199 3.96e-14 0.0525 1.19 -150 "
    "0.861 5.86e-28 4.32 -37.0 -7.44e45 71.1 -475 44.7",
    "ppo": "1.72e-28 1260 31.3 0.139 2.30 0.139 1.22 -153 "
    "0.855 5.41e-27 8.06 -37.6 -8.19e45 49.7 -462 56.6",
    "ppo+opposition": "1.64e-27 1712 24.5 0.0398 7.25e-14 0.0625 1.23 -153 "
    "0.921 2.08e-26 3.10 -37.4 -8.20e45 54.5 -467 60.2",
    "ppo+local": "0 3.99e-10 4.62e-10 0.239 2.02 0.0535 1.15 -151 "
    "0.798 4.47e-28 0.877 -37.5 -7.58e45 49.7 -467 49.4",
}
ON_BOUNDARY = {
    "pso": "4.72e-27 94.9 0.772 53.6 4.94e-13 0.0107 0.638 -44.3 6.79 3.70",
    "de": "100 1.05 4.82 46.8 1.42 0.0284 0.222 24.5 5.66 2000",
    "hmrpso": "7.39e-26 3372 31.9 0 2.25e-14 0.0323 0.406 -39.5 2.71 5.20e-6",
    "fsde": "1.04 13184 158 40.2 15.1 0.649 1.52 752 7.32 173886",
    "sppo": "0 6.96e-29 1.08e-28 0.0199 0 0.0451 0.336 -55.9 0.0223 3.78e-27",
    "sppo+boundary": "0 3.76e-29 4.06e-29 0 0 0.0471 0.294 -53.4 7.77e-4 3.87e-28",
}


def pycma(function: Landscape, seed: int) -> float:
    """With restarts that double the population, until the budget is spent."""
    import cma

    rng, best, spent, size = np.random.default_rng(seed), np.inf, 0, 15
    low, high = function.low, function.high
    while spent < BUDGET:
        options = {"popsize": size, "seed": int(rng.integers(1, 2**31)), "verbose": -9}
        search = cma.CMAEvolutionStrategy(
            rng.uniform(low, high, DIMENSIONS), (high - low) / 4, options
        )
        while spent < BUDGET and not search.stop():
            points = np.array(search.ask())
            folded = high - np.abs((points - low) % (2 * (high - low)) - (high - low))
            values = function(folded)
            search.tell(list(points), values.tolist())
            best, spent = min(best, values[: BUDGET - spent].min()), spent + size
        size *= 2
    return float(best)


def scipy_de(function: Landscape, seed: int) -> float:
    return differential_evolution(
        lambda x: function(x.T),
        function.bounds(DIMENSIONS),
        maxiter=BUDGET // (15 * DIMENSIONS) - 1,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        seed=seed,
    ).fun


PEERS: dict[str, Callable[[Landscape, int], float]] = {"pycma": pycma, "SciPy DE": scipy_de}


@cache
def best_values(name: str, method: str, runs: int, boundary: bool) -> np.ndarray:
    values = []
    for seed in range(runs):
        function = FUNCTIONS[name].on_boundary(DIMENSIONS, seed) if boundary else FUNCTIONS[name]
        if method in PEERS:
            values.append(PEERS[method](function, seed))
        else:
            box, scouts = function.bounds(DIMENSIONS), SCOUTED.get(method)
            kind = method.partition("+")[0]
            values.append(
                minimize(function, box, kind, BUDGET, seed, scouts=scouts, vectorized=True).fun
            )
    return np.array(values)


def table(
    title: str, methods: tuple[str, ...], boundary: bool, runs: int, peer_runs: int = 0
) -> None:
    thesis, peers = ON_BOUNDARY if boundary else SHIFTED, list(PEERS) if peer_runs else []
    heading(f"{title}: ours (the thesis's)", ["Function", *methods, *peers])
    best = tied = 0
    for number, name in enumerate(list(FUNCTIONS)[: 10 if boundary else 16]):
        found = {method: best_values(name, method, runs, boundary) for method in methods}
        cells = [f"{found[m].mean():.3g} ({thesis[m].split()[number]})" for m in methods]
        row(name, *cells, *(float(best_values(name, p, peer_runs, False).mean()) for p in peers))
        leader = min(found.values(), key=np.mean)
        best += found["sppo"] is leader
        tied += found["sppo"] is not leader and (
            found["sppo"].mean() - leader.mean() < 1e-8
            or mannwhitneyu(found["sppo"], leader).pvalue > 0.05
        )
    if methods == FIVE:
        print(
            f"\nOf the five, sppo has the best mean on {best} and is tied with it on {tied} more."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--peer-runs", type=int, default=2)
    given = parser.parse_args()
    table("Table 6.1, shifted optima", FIVE, False, given.runs, given.peer_runs)
    table(
        "Table 6.2, the parts",
        ("pso", "ppo", "ppo+opposition", "ppo+local", "sppo"),
        False,
        given.runs,
    )
    table("Table 6.3, optima on the boundary", FIVE, True, given.runs)
    table("Table 6.4, a third scout", ("sppo", "sppo+boundary"), True, given.runs)
