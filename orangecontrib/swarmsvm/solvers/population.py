"""Training by a population of candidate α (Silva, section 7.1): the shared part, PSO and ES.

As published, they maximise Σα − ½αᵀQα over the box without yᵀα = 0, and take the bias as an
afterthought. The default forms keep every member on that hyperplane, and the driver picks the bias
with the least training loss. Neither method uses gradients, so both end short of the optimum.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..base import limits
from ..base.settings import setting
from ..gram.matrix import Gram
from ..optimizers.minimize import PARTICLES
from ..optimizers.population import Population
from ..optimizers.strategy import MUTATIONS, EvolutionStrategy
from ..optimizers.swarm import CONSTRICTED, Swarm
from .dual_objective import STORED_VARIABLES, DualObjective
from .problem import DualProblem
from .solver import ITERATIONS, PUBLISHED, SolveContext, Solver, Step


@dataclass(frozen=True, kw_only=True)
class PopulationSolver(Solver):
    """Steps a population of α, and reports its best member after each iteration."""

    iterations: int = ITERATIONS.field(default=500, blank="", advanced=False)
    particles: int = PARTICLES.field()
    published: bool = PUBLISHED.field()

    row_limit, matrices = limits.SWARM_ROWS, 0.6

    @property
    def ends_early(self) -> bool:
        return True

    @property
    def drops_bias(self) -> bool:
        return self.published

    def storage(self, problem: DualProblem) -> Gram:
        return problem.gram.stored() if problem.size <= STORED_VARIABLES else problem.gram

    def _population(self, objective: DualObjective, run: SolveContext) -> Population:
        raise NotImplementedError

    def _worth_checking(self, iteration: int) -> bool:
        return not self.published and iteration % 50 == 0

    def _gains(self, population: Population) -> Callable[[], dict[str, float] | None]:
        """Reads the dual value that each part of the method has gained, if it has several."""
        if not isinstance(population, Swarm) or not population.scouts:
            return lambda: None
        scouts = {scout.name: f"{scout.name} scout" for scout in population.scouts}
        labels = [scouts.get(part, part).capitalize() for part in population.gains]
        return lambda: dict(zip(labels, population.gains.values(), strict=True))

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        objective = DualObjective(problem, balanced=not self.published)
        population = self._population(objective, run)
        gains = self._gains(population)
        for step in range(1, run.budget + 1):
            population.step(step / run.budget)
            beta = population.bests[population.leader] * objective.signs
            yield Step(beta, step, objective.evaluations, self._worth_checking(step), gains=gains())


@dataclass(frozen=True, kw_only=True)
class PSO(PopulationSolver):
    """A constricted particle swarm, which stagnates early."""

    name, title = "pso", "Particle swarm"

    def _population(self, objective: DualObjective, run: SolveContext) -> Population:
        return Swarm(objective, self.particles, np.random.default_rng(run.seed), CONSTRICTED)


@dataclass(frozen=True, kw_only=True)
class ES(PopulationSolver):
    """Mierswa's EvoSVM."""

    particles: int = PARTICLES.field(label="Individuals")
    mutation: str = setting(
        "gaussian",
        "Mutation",
        "Gaussian nudges every α. Switching flips a few between 0 and C; sparsity, between 0 and "
        "a random value.",
        choices=MUTATIONS,
    )
    elitism: bool = setting(
        True, "Keep the best", "The best individual always survives.", advanced=True
    )

    name, title = "es", "Evolution strategy"

    def _population(self, objective: DualObjective, run: SolveContext) -> Population:
        rng = np.random.default_rng(run.seed)
        return EvolutionStrategy(objective, self.particles, rng, self.mutation, self.elitism)
