"""The scouting predator-prey trainer (Silva, algorithms 7.1 and 7.2).

As published, it has a local and a boundary scout on random coordinates. The default form keeps
every particle on yᵀα = 0, where one coordinate can't move alone, so its scout moves pairs, by SMO's
exact steps.

On a convex problem that scout finds the optimum by itself, and the flight only costs time. An
indefinite problem has many basins. There the scout takes every particle to the floor of its basin
after each move, and the flight and the predator choose the next basins to try.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.monitor import checkpoint
from ..optimizers.minimize import PARTICLES
from ..optimizers.population import Population
from ..optimizers.scouts import BoundaryScout, LocalScout, Scout
from ..optimizers.swarm import PREDATOR_PREY, Flight, Swarm
from .dual_objective import DualObjective
from .population import PopulationSolver
from .problem import DualProblem
from .smo import PairSteps
from .solver import SolveContext, Step

# A leader that is updated between waves gains several percent of dual value. On many rows, or
# beside the pair scout, that is worth less than the extra passes over the matrix.
WAVE = 6
WAVE_VARIABLES = 3000
REACH = 1500  # variables that the pair scout looks at together
LONGEST_WALK = 40  # pair steps for each variable in reach
WALKS_TO_FLOOR = 50  # a basin whose floor is farther than this is too ill-conditioned to finish
PATIENCE = 5  # iterations without a better basin, after which the search for one ends


class PairScout(Scout):
    """Exact steps on pairs of variables.

    From the leader, its walks start short and then lengthen, so that a replay shows them.
    """

    name = "pair"

    def __init__(self, objective: DualObjective, run: SolveContext) -> None:
        self._objective, self._run = objective, run
        self._matrix = objective.gram.dense() if objective.problem.size <= REACH else None

    def walk(self, alpha: Array, length: float) -> tuple[float, bool]:
        """Improve `alpha` in place by up to `length` steps for each variable.

        Returns its value, and whether it has reached the floor of its basin.
        """
        objective, gradient, tol = self._objective, self._run.gradient, self._run.tol / 2
        problem, beta = objective.problem, alpha * objective.signs
        lower, upper, near = problem.lower, problem.upper, np.arange(problem.size)
        steps = max(int(length * min(problem.size, REACH)), 1)
        for _ in range(-(-problem.size // REACH)):
            checkpoint()
            g, block = gradient(beta), self._matrix
            if block is None:
                near = problem.box.working_set(g, beta, near[:0], REACH)
                block = objective.gram.block(near, near)
            moved = beta[near]
            objective.evaluations += PairSteps()(
                block, g[near], moved, lower[near], upper[near], tol, steps
            )
            beta[near] = moved
        alpha[:], g = np.abs(beta), gradient(beta)
        lowest, highest = loops.pairs.extremes(g, beta, lower, upper)
        return float(beta @ (g + problem.linear)) / 2, highest - lowest < self._run.tol

    def explore(self, swarm: Population) -> Array:
        leader = swarm.leader
        length = min(0.1 * 1.5 ** min(swarm.iteration, 50), LONGEST_WALK)
        value, _ = self.walk(swarm.bests[leader], length)
        # An exact step never loses, so this is kept even when the gain is lost in rounding.
        swarm.best_values[leader] = min(value, swarm.best_values[leader]) - 1e-12 * abs(value)
        return swarm.bests[leader].copy()


class BasinObjective(DualObjective):
    """Moves a single point to the floor of its basin, and values it there. A batch, such as a
    swarm's first positions, is valued where it is.
    """

    def __init__(self, problem: DualProblem, run: SolveContext) -> None:
        super().__init__(problem, balanced=True)
        self._scout = PairScout(self, run)

    def value(self, point: Array) -> float:
        problem = self.problem
        loops.particles.project_each(point[None], self.signs, problem.lower, problem.upper)
        for _ in range(WALKS_TO_FLOOR):
            value, on_floor = self._scout.walk(point, LONGEST_WALK)
            if on_floor:
                break
        return value


@dataclass(frozen=True, kw_only=True)
class SPPO(PopulationSolver):
    """A predator-prey swarm with scouts."""

    particles: int = PARTICLES.field(default=18)

    name, title = "sppo", "Predator-prey swarm"
    # The scout undoes a small fright at once, so between basins the predator must be far fiercer.
    basin_flight: ClassVar[Flight] = PREDATOR_PREY._replace(fear=0.5)

    @property
    def ends_early(self) -> bool:
        return self.published

    def _worth_checking(self, iteration: int) -> bool:
        return not self.published

    def _population(self, objective: DualObjective, run: SolveContext) -> Swarm:
        scouts: list[Scout]
        if self.published:
            scouts = [LocalScout(in_turn=False), BoundaryScout(in_turn=False)]
        else:
            scouts = [PairScout(objective, run)]
        wave = WAVE if self.published and objective.problem.size <= WAVE_VARIABLES else 0
        rng = np.random.default_rng(run.seed)
        return Swarm(objective, self.particles, rng, PREDATOR_PREY, scouts, wave=wave)

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if self.published or problem.convex:
            return super().iterate(problem, run)
        return self._search_basins(problem, run)

    def _search_basins(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        """No step is worth checking: each is a local optimum, at which the driver would stop."""
        start = np.abs(run.gradient.beta)[None]  # so that one particle ends where SMO would
        objective, rng = BasinObjective(problem, run), np.random.default_rng(run.seed)
        swarm = Swarm(objective, self.particles, rng, self.basin_flight, start=start)
        first = from_starts = record = float(swarm.best_values.min())
        last_gain = 1
        for iteration in range(1, run.budget + 1):
            for member in range(self.particles):
                if iteration == 1:
                    swarm.evaluate(member, member + 1)
                    from_starts = float(swarm.best_values.min())
                else:
                    swarm.fly(member, member + 1, iteration / run.budget)
                best = float(swarm.best_values.min())
                gains = {
                    "Pair scout": first - from_starts,
                    "Flight and predator": from_starts - best,
                }
                done = iteration if member == self.particles - 1 else iteration - 1
                beta = swarm.bests[swarm.leader] * objective.signs
                yield Step(beta, done, objective.evaluations, worth_checking=False, gains=gains)
            if best < record - 1e-6 * abs(record):
                record, last_gain = best, iteration
            if iteration - last_gain >= PATIENCE:
                return
