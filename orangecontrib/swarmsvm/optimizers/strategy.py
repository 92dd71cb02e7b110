"""Mierswa's evolution strategy (Silva, algorithm 7.4): tournaments, crossover and a mutation."""

import numpy as np

from ..base.arrays import Array
from .population import Objective, Population

MUTATIONS = {"gaussian": "Gaussian", "switching": "Switching", "sparsity": "Sparsity"}


class EvolutionStrategy(Population):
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
        self._share = 0.1  # the Gaussian step, as a share of the box
        self._successes = 0

    def _move(self, progress: float) -> None:
        size, rng = len(self.positions), self.rng
        entrants = rng.integers(size, size=(size, max(size // 4, 2)))
        children = self.positions[entrants[np.arange(size), self._values[entrants].argmin(axis=1)]]
        left, right = children[0 : size - 1 : 2], children[1::2]
        swapped = (rng.random(left.shape, np.float32) < 0.5) & (rng.random((len(left), 1)) < 0.9)
        left[:], right[:] = np.where(swapped, right, left), np.where(swapped, left, right)
        children, record = self._mutated(children), self.best_values[self.leader]
        if self.elitism:
            children[0] = self.bests[self.leader]
        self._values = self.visit(children)
        self._successes += self.best_values[self.leader] < record
        if (self.iteration + 1) % 5 == 0:  # the one-fifth rule
            if self._successes != 1:
                self._share = min(self._share * (1 / 0.85 if self._successes else 0.85), 0.1)
            self._successes = 0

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
