"""What each part of a swarm does, found by taking it out. A part of `thesis.py`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from common import THESIS_SETS, heading, load, row
from pages import Size, cached
from silva_tables import RBF, SETS, SIGMOID
from sklearn.model_selection import StratifiedKFold, cross_val_score

from orangecontrib.swarmsvm import SVC, kernels, minimize, solvers
from orangecontrib.swarmsvm.gram.matrix import StoredGram
from orangecontrib.swarmsvm.optimizers import FUNCTIONS
from orangecontrib.swarmsvm.optimizers.swarm import Swarm
from orangecontrib.swarmsvm.solvers.dual_objective import DualObjective
from orangecontrib.swarmsvm.solvers.solver import SolveContext, Step
from orangecontrib.swarmsvm.solvers.sppo import BasinObjective

SEEDS = range(5)
# None of these sets was used to choose the search's constants.
RUGGED_SETS = ("wdbc", "heart", "german.numer", "splice", "svmguide3", "spambase")
RUGGED_ROWS = 600
DIGITS = {"dual": 2, "iterations": 1, "ms": 1}


@dataclass(frozen=True, kw_only=True)
class Without(solvers.SPPO):
    part: str = ""

    def _population(self, objective: DualObjective, run: SolveContext) -> Swarm:
        swarm = super()._population(objective, run)
        swarm.scouts = [scout for scout in swarm.scouts if scout.name != self.part]
        if self.part == "predator":
            swarm.flight = swarm.flight._replace(fear=0.0)
        if self.part == "flight":
            swarm.fly = lambda *_: None
        return swarm


class Calm(solvers.SPPO):
    basin_flight = solvers.SPPO.basin_flight._replace(fear=0.0)


class Restarts(solvers.SPPO):
    """As many descents as the swarm makes in `iterations`: one from 0, the rest from anywhere."""

    def iterate(self, problem: solvers.DualProblem, run: SolveContext) -> Iterator[Step]:
        objective, rng = BasinObjective(problem, run), np.random.default_rng(run.seed)
        points = rng.random((run.budget * self.particles, problem.size)) * objective.high
        points[0] = 0
        best = np.argmin([objective.value(point) for point in points])
        yield Step(points[best] * objective.signs, run.budget, objective.evaluations)


def rbf_problem(folder: Path, name: str) -> solvers.DualProblem:
    X, y = load(folder, name, "range")
    K = RBF.kernels[SETS.index(name)](X)
    return solvers.classification(StoredGram(K), y == 1, np.ones(len(y)))


@cached
def without(folder: Path, name: str, part: str, published: bool) -> dict[str, float]:
    """Means over the seeds, and each part's share of the gain."""
    problem, solver = rbf_problem(folder, name), Without(part=part, published=published)
    solvers.solve(problem, solver.replace(iterations=2))  # compiles
    began = time.process_time()
    found = [solvers.solve(problem, solver, seed=seed) for seed in SEEDS]
    seconds = (time.process_time() - began) / len(SEEDS)
    gains = {part: sum(s.gains[part] for s in found) for part in found[0].gains}
    return {
        "dual": np.mean([s.certificate.dual for s in found]),
        "iterations": np.mean([s.iterations for s in found]),
        "ms": 1000 * seconds,
    } | {part: 100 * gain / sum(gains.values()) for part, gain in gains.items()}


def convex(folder: Path) -> None:
    parts = ["Pair scout", "Flight", "Predator"]
    columns = ["Dual value", "Iterations", "Milliseconds", *(f"{p}, % of gain" for p in parts)]
    heading("The default form on RBF kernels (in brackets, without the flight)", ["Set", *columns])
    for name in THESIS_SETS:
        whole, alone = (without(folder, name, part, False) for part in ("", "flight"))
        cells = [f"{whole[k]:.{d}f} ({alone[k]:.{d}f})" for k, d in DIGITS.items()]
        row(name, *cells, *(f"{whole[part]:.1f}" for part in parts))


def published(folder: Path) -> None:
    parts = ["", "flight", "predator", "local", "boundary"]
    columns = ["Whole", "No flight", "No predator", "No local scout", "No boundary scout"]
    heading("The published form on RBF kernels: dual value after 500 iterations", ["Set", *columns])
    for name in THESIS_SETS:
        row(name, *(f"{without(folder, name, part, True)['dual']:.1f}" for part in parts))


@cached
def gradient_free(folder: Path, name: str, trainer: str) -> list[float]:
    """The dual value as % of the optimum after 500 and 5,000 iterations; the 5-fold error %."""
    problem, solver = rbf_problem(folder, name), solvers.named(trainer)
    best, *duals = (
        solvers.solve(problem, s).certificate.dual
        for s in (solvers.SMO(), solver, solver.replace(iterations=5000))
    )
    model = SVC(kernel=RBF.kernels[SETS.index(name)], solver=solver)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    accuracy = cross_val_score(model, *load(folder, name, "range"), cv=folds).mean()
    return [100 * duals[0] / best, 100 * duals[1] / best, 100 - 100 * accuracy]


def populations(folder: Path) -> None:
    names, measures = ("pso", "es"), ("% of optimum", "after 5,000", "error %")
    columns = [f"{name}: {measure}" for name in names for measure in measures]
    heading("The default forms of the other two populations", ["Set", *columns, "smo: error %"])
    for name in THESIS_SETS:
        cells = [cell for trainer in names for cell in gradient_free(folder, name, trainer)]
        row(name, *cells, gradient_free(folder, name, "smo")[-1])


def rugged_kernel(kind: str, columns: int) -> kernels.Kernel:
    """For standardised columns."""
    return {
        "sigmoid": kernels.Sigmoid(4 / columns, -1),
        "Epanechnikov": kernels.Epanechnikov(columns, 0.2),
        "difference of RBFs": kernels.RBF(0.2 / columns) - 1.5 * kernels.RBF(2 / columns),
    }[kind]


@cached
def basins(folder: Path, name: str, kind: str) -> np.ndarray:
    """For each seed and method: the dual value, the pair steps and the test error."""
    if name in THESIS_SETS:
        (X, y), kernel = load(folder, name, "range"), SIGMOID.kernels[SETS.index(name)]
    else:
        X, y = load(folder, name, "standard")
        kernel = rugged_kernel(kind, X.shape[1])
    found = []
    for seed in SEEDS:
        rows = np.random.default_rng(seed).permutation(len(y))[:RUGGED_ROWS]
        train, test = np.split(rows, [3 * len(rows) // 4])
        gram, positive = StoredGram(kernel(X[train])), y == y.max()
        problem = solvers.classification(gram, positive[train], np.ones(len(train)), convex=False)
        swarm = solvers.solve(problem, solvers.SPPO(), seed=seed)
        rivals = solvers.SMO(), Restarts(iterations=swarm.iterations), Calm()
        for s in (*(solvers.solve(problem, rival, seed=seed) for rival in rivals), swarm):
            wrong = (kernel(X[test], X[train]) @ s.beta + s.certificate.bias > 0) != positive[test]
            found.append((s.certificate.dual, s.evaluations, 100 * wrong.mean()))
    return np.reshape(found, (len(SEEDS), -1, 3))


def indefinite(folder: Path) -> None:
    methods = ["SMO", "Restarts", "No predator", "Swarm"]
    columns = ["Kernel", "Runs", *(f"Swarm against {m.lower()}" for m in methods[1:3])]
    columns += ["Swarm against SMO", "Pair steps over restarts'", "SMO's error %", "Swarm's"]
    heading("The default form on indefinite kernels: wins–ties–losses in dual value", columns)
    groups = {"thesis's sigmoid": THESIS_SETS}
    groups |= dict.fromkeys(("sigmoid", "Epanechnikov", "difference of RBFs"), RUGGED_SETS)
    for kind, names in groups.items():
        duals, steps, errors = np.concatenate([basins(folder, name, kind) for name in names]).T
        cells = []
        for rival in duals[[1, 2, 0]]:
            lead = (duals[3] - rival) / np.abs(rival)
            counts = (lead > 1e-5).sum(), (np.abs(lead) <= 1e-5).sum(), (lead < -1e-5).sum()
            cells.append(f"{'–'.join(map(str, counts))} ({100 * lead.mean():+.2f}%)")
        row(kind, len(duals[0]), *cells, steps[3].sum() / steps[1].sum(), *errors[[0, 3]].mean(1))


@cached
def rastrigin(dimensions: int, budget: int, part: str) -> float:
    function, scouts = FUNCTIONS["rastrigin"], [s for s in ("local", "opposition") if s != part]
    box, parts = function.bounds(dimensions), {"scouts": scouts, "predator": part != "predator"}
    return np.mean([minimize(function.at, box, "sppo", budget, s, **parts).fun for s in range(10)])


def swarm_lab(_: Path) -> None:
    columns = ["Dimensions", "Evaluations", "Whole", "No predator", "No local", "No opposition"]
    heading("Swarm Lab: sppo's mean best value on Rastrigin, 10 runs", columns)
    for size in ((2, 3020), (10, 10_000), (10, 50_000)):
        row(*size, *(rastrigin(*size, part) for part in ("", "predator", "local", "opposition")))


def report(size: Size) -> None:
    print(
        "# What the swarms do\n\n"
        f"Means over {len(SEEDS)} seeds, with C = 1. The first three tables use the thesis's RBF "
        "widths. In the fourth, the kernel is used as it is, on three quarters of at most "
        f"{RUGGED_ROWS} rows, and the error is on the rest. Restarts get as many descents as the "
        "swarm made. In brackets is the swarm's mean lead. Its first row is on the thesis's seven "
        f"sets, and the others on {', '.join(RUGGED_SETS)}, which played no part in choosing the "
        "swarm's constants."
    )
    for table in (convex, published, populations, indefinite, swarm_lab):
        table(size.data)
