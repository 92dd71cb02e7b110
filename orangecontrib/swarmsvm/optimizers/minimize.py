"""`minimize`: any of the optimisers on any function, within a budget of evaluations."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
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
_DIFFERENTIAL = {"de": DifferentialEvolution, "fsde": FreeSearch}

Box: TypeAlias = Bounds | ArrayLike


def _box(bounds: Box) -> tuple[Array, Array]:
    box = np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else plain(bounds)
    if box.ndim != 2 or box.shape[1] != 2 or not box.size:
        raise ValueError("'bounds' must be a (low, high) pair for each coordinate.")
    if not np.isfinite(box).all() or (box[:, 0] > box[:, 1]).any():
        raise ValueError("'bounds' must be finite, each low no higher than its high.")
    return plain(box[:, 0]), plain(box[:, 1])


def _numbers(found: ArrayLike, count: int) -> Array:
    values = np.asarray(found, float).ravel()
    if len(values) != count:
        raise ValueError("'fun' must return one number for each point.")
    return values


class _Budgeted(Objective):
    """The user's function, given copies of the points. NaN, and a point past the budget, is ∞."""

    def __init__(
        self, fun: Callable[[Array], ArrayLike], bounds: Box, budget: int, vectorized: bool
    ) -> None:
        super().__init__(lambda points: _numbers(fun(points), len(points)), *_box(bounds))
        self._fun, self._budget, self._vectorized = fun, budget, vectorized

    def values(self, points: Array) -> Array:
        if not self._vectorized:
            return np.array([self.value(point) for point in points])
        result = np.full(len(points), np.inf)
        paid = points[: self._budget - self.evaluations].copy()
        if len(paid):
            result[: len(paid)] = np.fmin(super().values(paid), np.inf)
        return result

    def value(self, point: Array) -> float:
        if self._vectorized:
            return super().value(point)
        if self.evaluations == self._budget:
            return math.inf
        self.evaluations += 1
        found = self._fun(point.copy())
        value = found if isinstance(found, float) else _numbers(found, 1)[0]
        return math.inf if math.isnan(value) else value


def _population(
    objective: Objective, method: str, size: int, seed: int | None, scouts: Sequence[str] | None,
    predator: bool, wave: int,
) -> Population:  # fmt: skip
    rng = np.random.default_rng(seed)
    if scouts and method not in ("sppo", "ppo", "pso"):
        raise ValueError(f"{method!r} has no scouts; 'sppo', 'ppo' and 'pso' take them.")
    if method in _DIFFERENTIAL:
        return _DIFFERENTIAL[method](objective, size, rng)
    if method == "hmrpso":
        return HybridSwarm(objective, size, rng, wave)
    if scouts is None:
        scouts = ("local", "opposition") if method == "sppo" else ()
    if unknown := set(scouts) - SCOUTS.keys():
        raise ValueError(f"There is no scout {min(unknown)!r}; there are: {', '.join(SCOUTS)}.")
    flight = PSO if method == "pso" else PREDATOR_PREY
    if not predator:
        flight = flight._replace(fear=0.0)
    return Swarm(objective, size, rng, flight, [SCOUTS[name]() for name in scouts], wave=wave)


def minimize(
    fun: Callable[[Array], ArrayLike],
    bounds: Box,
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
    """Minimise a function over a box with one of Silva's population methods.

    Parameters
    ----------
    fun : callable
        Takes a point and returns a number. NaN counts as the worst value.
    bounds : sequence of (low, high), or scipy.optimize.Bounds
        Finite limits for each coordinate.
    method : {"sppo", "ppo", "pso", "hmrpso", "de", "fsde"}
        Scouting predator-prey, predator-prey, particle swarm, hybrid swarm with mutations,
        differential evolution, or free-search differential evolution.
    max_evaluations : int
        How many points are valued.
    seed : int or None
        The same seed gives the same result.
    particles : int
        The size of the population.
    scouts : sequence of {"local", "opposition", "boundary"}, optional
        For "sppo", "ppo" and "pso". By default "sppo" has the first two, and the others none.
    predator : bool
        False takes the predator out of "sppo" and "ppo".
    vectorized : bool
        Whether `fun` takes one point a row. A swarm then moves all at once, and its particles
        follow the last iteration's leader instead of the newest, which can take more evaluations.
    callback : callable, optional
        Gets the result so far after each iteration, with `population` and `marks` (the predator
        and the scouts). It stops the run by returning True or raising StopIteration.

    Returns
    -------
    scipy.optimize.OptimizeResult
        With `x`, `fun`, `nfev`, `nit`, `success`, `status` and `message`.

    Examples
    --------
    >>> minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 2, max_evaluations=4000).x.round(3)
    array([1., 1.])
    """
    METHOD.check("method", method)
    PARTICLES.check("particles", particles)
    budget = EVALUATIONS.check("max_evaluations", max_evaluations)
    objective = _Budgeted(fun, bounds, budget, vectorized)
    wave = particles if vectorized else 1
    population = _population(objective, method, particles, seed, scouts, predator, wave)

    def so_far(**more: object) -> OptimizeResult:
        leader = population.leader
        return OptimizeResult(
            x=population.bests[leader].copy(),
            fun=float(population.best_values[leader]),
            nfev=objective.evaluations,
            nit=population.iteration,
            **more,
        )

    while objective.evaluations < budget:
        checkpoint()
        population.step(objective.evaluations / budget)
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
