"""`minimize`: any of the optimisers on any function, within a budget of evaluations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from ..base.arrays import Array, plain
from ..base.monitor import checkpoint
from ..base.settings import Spec
from .differential import DifferentialEvolution, FreeSearch
from .hmrpso import HybridSwarm
from .population import Objective, Population
from .scouts import SCOUTS
from .swarm import PREDATOR_PREY, PSO, Swarm

METHODS = {
    "sppo": "Scouting predator-prey",
    "ppo": "Predator-prey",
    "pso": "Particle swarm",
    "hmrpso": "Hybrid swarm with mutations",
    "de": "Differential evolution",
    "fsde": "Free-search differential evolution",
}
METHOD = Spec("sppo", "Optimiser", "The population method to run.", choices=METHODS)
PARTICLES = Spec(20, "Particles", "The size of the population.", 4, 1000, True)
EVALUATIONS = Spec(200_000, "Evaluations", "The budget of one run.", 1, 2**31 - 1, True)
_OTHERS = {"hmrpso": HybridSwarm, "de": DifferentialEvolution, "fsde": FreeSearch}


def _box(bounds: Any) -> tuple[Array, Array]:
    box = np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else plain(bounds)
    if box.ndim != 2 or box.shape[1] != 2 or not box.size:
        raise ValueError("'bounds' must be a (low, high) pair for each coordinate.")
    if not np.isfinite(box).all() or (box[:, 0] > box[:, 1]).any():
        raise ValueError("'bounds' must be finite, each low no higher than its high.")
    return plain(box[:, 0]), plain(box[:, 1])


def _population(
    objective: Objective, method: str, size: int, seed: int | None, scouts: Sequence[str] | None,
    predator: bool,
) -> Population:  # fmt: skip
    rng = np.random.default_rng(seed)
    if method in _OTHERS:
        if scouts:
            raise ValueError(f"{method!r} has no scouts; 'sppo', 'ppo' and 'pso' take them.")
        return _OTHERS[method](objective, size, rng)
    if scouts is None:
        scouts = ("local", "opposition") if method == "sppo" else ()
    if unknown := set(scouts) - SCOUTS.keys():
        raise ValueError(f"There is no scout {min(unknown)!r}; there are: {', '.join(SCOUTS)}.")
    flight = PSO if method == "pso" else PREDATOR_PREY
    flight = flight if predator else flight._replace(fear=0.0)
    return Swarm(objective, size, rng, flight, [SCOUTS[name]() for name in scouts])


def minimize(
    fun: Callable[[Array], Any],
    bounds: Any,
    method: str = "sppo",
    max_evaluations: int = 200_000,
    seed: int | None = 0,
    *,
    particles: int = 20,
    scouts: Sequence[str] | None = None,
    predator: bool = True,
    vectorized: bool = False,
    callback: Callable[[OptimizeResult], bool | None] | None = None,
) -> OptimizeResult:
    """Minimise `fun` over a box, calling it on at most `max_evaluations` points.

    `fun` takes one point or, if `vectorized`, one point a row; NaN counts as the worst value.
    `scouts` names any of "local", "opposition" and "boundary". After each iteration `callback`
    gets the result so far, with `population` and `marks` (the predator and the scouts); it stops
    the run by returning True or raising StopIteration.
    """
    METHOD.check("method", method)
    PARTICLES.check("particles", particles)
    remaining = EVALUATIONS.check("max_evaluations", max_evaluations)

    def values(points: Array) -> Array:
        nonlocal remaining
        result, paid = np.full(len(points), np.inf), points[:remaining].copy()
        remaining -= len(paid)
        if len(paid):
            found = np.asarray(fun(paid) if vectorized else [fun(x) for x in paid], float)
            if found.size != len(paid):
                raise ValueError("'fun' must return one number for each point.")
            result[: len(paid)] = found.ravel()
        return np.fmin(result, np.inf)

    population = _population(
        Objective(values, *_box(bounds)), method, particles, seed, scouts, predator
    )

    def so_far(**more: Any) -> OptimizeResult:
        leader = population.leader
        return OptimizeResult(
            x=population.bests[leader].copy(),
            fun=float(population.best_values[leader]),
            nfev=max_evaluations - remaining,
            nit=population.iteration,
            **more,
        )

    while remaining:
        checkpoint()
        population.step(1 - remaining / max_evaluations)
        if callback:
            marks = {name: point.copy() for name, point in population.marks.items()}
            try:
                stop = callback(so_far(population=population.positions.copy(), marks=marks))
            except StopIteration:
                stop = True
            if stop:
                return so_far(success=False, status=1, message="Stopped by the callback.")
    if population.best_values.min() == np.inf:
        return so_far(success=False, status=2, message="The function had no finite value.")
    return so_far(success=True, status=0, message="The budget of evaluations is spent.")
