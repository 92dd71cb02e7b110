"""Silva's tables 6.1 to 6.4, a part of `thesis.py`. Run alone, it measures pycma and SciPy."""

from collections.abc import Callable

import numpy as np
from common import heading, row
from pages import Size, cached, figure
from scipy.optimize import differential_evolution

from orangecontrib.swarmsvm.optimizers import FUNCTIONS
from orangecontrib.swarmsvm.optimizers.functions import Landscape
from orangecontrib.swarmsvm.optimizers.race import convergence

DIMENSIONS, BUDGET = 40, 200_000
MARKS = np.linspace(0, BUDGET, 41).astype(int)[1:]
SOLVED = 1e-8  # differences below this are rounding, or the last digits of a solved problem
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


@cached
def curve(name: str, method: str, boundary: bool, seed: int) -> np.ndarray:
    function = FUNCTIONS[name].on_boundary(DIMENSIONS, seed) if boundary else FUNCTIONS[name]
    kind = method.partition("+")[0]
    return convergence(function, DIMENSIONS, MARKS, kind, seed, scouts=SCOUTED.get(method))


def curves(name: str, method: str, boundary: bool, runs: int) -> np.ndarray:
    return np.array([curve(name, method, boundary, seed) for seed in range(runs)])


def agree(ours: float, theirs: float) -> bool:
    """Both are as good as 0, or they are within a factor of 10; negative values, within 25%."""
    if theirs < 0:
        return abs(ours - theirs) <= 0.25 * -theirs
    return 0.1 <= max(ours, SOLVED) / max(theirs, SOLVED) <= 10


def table(title: str, methods: tuple[str, ...], boundary: bool, runs: int) -> None:
    thesis = ON_BOUNDARY if boundary else SHIFTED
    names = list(FUNCTIONS)[: 10 if boundary else 16]
    ours = np.array([[curves(n, m, boundary, runs)[:, -1].mean() for m in methods] for n in names])
    theirs = np.array([thesis[method].split() for method in methods], float).T
    heading(title, ["Function", *methods])
    for name, found, printed in zip(names, ours, theirs, strict=True):
        row(name, *(f"{a:.3g} ({b:.3g})" for a, b in zip(found, printed, strict=True)))
    row("**Agree**", *np.vectorize(agree)(ours, theirs).sum(axis=0))
    best = [(means <= means.min(axis=1, keepdims=True) + SOLVED).sum(0) for means in (ours, theirs)]
    row("**Best or tied**", *(f"{a} ({b})" for a, b in zip(*best, strict=True)))


def report(size: Size) -> None:
    print(
        "# Silva's optimisers\n\n"
        "Mean best values in 40 dimensions, with 20 particles and 200,000 evaluations: ours over "
        f"{size.runs} runs, and in brackets the thesis's over 50. One trapped run can set a mean. "
        "*Agree* counts the functions where the two are within a factor of 10 (25% if negative), "
        f"or both under {SOLVED:g}. Means closer than that are tied."
    )
    parts = ("pso", "ppo", "ppo+opposition", "ppo+local", "sppo")
    table("Table 6.1, shifted optima", FIVE, False, size.runs)
    table("Table 6.2, the predator and each scout", parts, False, size.runs)
    table("Table 6.3, optima on the boundary", FIVE, True, size.runs)
    table("Table 6.4, a third scout", ("sppo", "sppo+boundary"), True, size.runs)
    caption = "Figures 6.1 to 6.3: mean best value against thousands of evaluations"
    with figure("optimisers", caption, len(FUNCTIONS), 4) as panels:
        for panel, (name, function) in zip(panels, FUNCTIONS.items(), strict=True):
            means = np.array([curves(name, m, False, size.runs).mean(axis=0) for m in FIVE])
            if (means >= 0).all():
                means = np.maximum(means, 1e-32)
                panel.set_yscale("log")
            panel.plot(MARKS / 1000, means.T, label=FIVE)
            panel.set_title(function.title)


if __name__ == "__main__":
    heading("Other libraries at the same budget, mean of 2 runs", ["Function", *PEERS])
    for name, function in FUNCTIONS.items():
        row(name, *(np.mean([peer(function, seed) for seed in (0, 1)]) for peer in PEERS.values()))
