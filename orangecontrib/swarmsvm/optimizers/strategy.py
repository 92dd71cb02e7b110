"""Mierswa's evolution strategy (Silva, algorithm 7.4): tournaments, crossover and a mutation."""

import numpy as np

from ..base.arrays import Array
from .population import Objective, Population

MUTATIONS = {"gaussian": "Gaussian", "switching": "Switching", "sparsity": "Sparsity"}
CROSSOVER = 0.9  # the chance that a pair of parents swaps genes
LARGEST_STEP = 0.1  # of a Gaussian mutation, as a share of the box; also the first
STEP_FACTOR = 0.85  # Schwefel's, for the one-fifth rule


class EvolutionStrategy(Population):
    """`mutation` is one of MUTATIONS. With `elitism`, the best individual always survives."""

    def __init__(
        self,
        objective: Objective,
        size: int,
        rng: np.random.Generator,
        mutation: str,
        elitism: bool,
    ) -> None:
        super().__init__(objective, size, rng)
        self.mutation, self.elitism = mutation, elitism
        self._values = self.best_values.copy()
        self._share = LARGEST_STEP
        self._successes = 0

    def _move(self, progress: float) -> None:
        record = self.best_values[self.leader]
        children = self._mutated(self._crossed(self._parents()))
        if self.elitism:
            children[0] = self.bests[self.leader]
        self._values = self.visit(children)
        self._successes += self.best_values[self.leader] < record
        if (self.iteration + 1) % 5 == 0:  # the one-fifth rule
            if self._successes != 1:
                factor = 1 / STEP_FACTOR if self._successes else STEP_FACTOR
                self._share = min(self._share * factor, LARGEST_STEP)
            self._successes = 0

    def _parents(self) -> Array:
        """The winners of tournaments, each among a quarter of the population."""
        size = len(self.positions)
        entrants = self.rng.integers(size, size=(size, max(size // 4, 2)))
        return self.positions[entrants[np.arange(size), self._values[entrants].argmin(axis=1)]]

    def _crossed(self, parents: Array) -> Array:
        """Uniform crossover between neighbours, in place."""
        left, right = parents[0 : len(parents) - 1 : 2], parents[1::2]
        swapped = self.rng.random(left.shape, np.float32) < 0.5
        swapped &= self.rng.random((len(left), 1)) < CROSSOVER
        left[:], right[:] = np.where(swapped, right, left), np.where(swapped, left, right)
        return parents

    def _mutated(self, children: Array) -> Array:
        rng, width = self.rng, self.high - self.low
        if self.mutation == "gaussian":
            noise = rng.standard_normal(children.shape, np.float32)
            return self.clip(children + self._share * width * noise)
        count = rng.binomial(children.size, 1 / len(width))
        members, genes = np.divmod(rng.integers(children.size, size=count), len(width))
        height = width[genes] * (1.0 if self.mutation == "switching" else rng.random(count))
        was_off = children[members, genes] == self.low[genes]
        children[members, genes] = self.low[genes] + height * was_off
        return children
