"""The scouting predator-prey trainer (Silva, algorithms 7.1 and 7.2).

As published, it has a local and a boundary scout on random coordinates. The default form keeps
every particle on yᵀα = 0, where one coordinate can't move alone, so its local scout moves pairs:
exact steps from the leader's kept gradient. The swarm picks the basin, the scout reaches its
floor, and the certificate ends the run.
"""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.monitor import checkpoint
from ..optimizers.minimize import PARTICLES
from ..optimizers.population import Population
from ..optimizers.scouts import BoundaryScout, LocalScout, Scout
from ..optimizers.swarm import PREDATOR_PREY, Swarm
from .dual_objective import DualObjective
from .population import PopulationSolver
from .shrinking import working_set
from .smo import PairSteps
from .solver import SolveContext

WAVE = 6
REACH = 1500  # variables that the pair scout looks at together


class PairScout(Scout):
    """Its walks start short, which leaves the first iterations to the swarm, and then lengthen."""

    name = "pair"

    def __init__(self, objective: DualObjective, run: SolveContext) -> None:
        self._objective, self._run = objective, run
        self._matrix = objective.gram.dense() if objective.problem.size <= REACH else None

    def explore(self, swarm: Population) -> Array:
        objective, gradient, leader = self._objective, self._run.gradient, swarm.leader
        problem, beta = objective.problem, swarm.bests[leader] * objective.signs
        lower, upper, near = problem.lower, problem.upper, np.arange(problem.size)
        share = min(0.1 * 1.5 ** min(swarm.iteration, 50), 40)
        steps = max(int(share * min(problem.size, REACH)), 1)
        for _ in range(-(-problem.size // REACH)):
            checkpoint()
            g, block = gradient(beta), self._matrix
            if block is None:
                near = working_set(g, beta, lower, upper, near[:0], REACH)
                block = objective.gram.block(near, near)
            moved, tol = beta[near], self._run.tol / 2
            objective.evaluations += PairSteps()(
                block, g[near], moved, lower[near], upper[near], tol, steps
            )
            beta[near] = moved
        # An exact step never loses, so this is kept even when the gain is lost in rounding.
        swarm.bests[leader] = alpha = np.abs(beta)
        value = beta @ (gradient(beta) + problem.linear) / 2
        swarm.best_values[leader] = min(value, swarm.best_values[leader]) - 1e-12 * abs(value)
        return alpha


@dataclass(frozen=True, kw_only=True)
class SPPO(PopulationSolver):
    particles: int = PARTICLES.field(default=18)

    name, title = "sppo", "Predator-prey swarm"

    @property
    def ends_early(self) -> bool:
        return self.published

    def _worth_checking(self, iteration: int) -> bool:
        return not self.published

    def _population(self, objective: DualObjective, run: SolveContext) -> Population:
        scouts: list[Scout] = [LocalScout(in_turn=False), BoundaryScout(in_turn=False)]
        if not self.published:
            scouts = [PairScout(objective, run)]
        # A leader that is updated between waves gains several percent of dual value. On many rows,
        # or beside the pair scout, that is worth less than the extra passes over the matrix.
        wave = WAVE if self.published and objective.problem.size <= 3000 else 0
        rng = np.random.default_rng(run.seed)
        return Swarm(objective, self.particles, rng, PREDATOR_PREY, scouts, wave=wave)
