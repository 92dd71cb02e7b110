"""Differential evolution, plain and with free search (Silva, algorithms 5.8 to 5.10)."""

import numpy as np

from ..base.arrays import Array
from .population import Population
from .scouts import oppose

WEIGHT = 0.5  # F, of the difference between two members
CROSSOVER = 0.9


def _others(population: Population, excluded: Array, count: int) -> Array:
    """For each excluded member, `count` different other members."""
    order = population.rng.random((len(excluded), len(population.bests)))
    order[np.arange(len(excluded)), excluded] = 2
    return order.argsort(axis=1)[:, :count].T


class DifferentialEvolution(Population):
    """DE/rand/1/bin, but the difference is between two members' last trials, as in algorithm 5.9.

    Algorithm 5.8 prints their bests. With those, 20 members lose their spread in 40 dimensions, and
    table 6.1 is missed by many orders of magnitude.
    """

    def _move(self, progress: float) -> None:
        size, dimensions = self.bests.shape
        base, first, second = _others(self, np.arange(size), 3)
        mutants = self.bests[base] + WEIGHT * (self.positions[first] - self.positions[second])
        crossed = self.rng.random((size, dimensions)) < CROSSOVER
        crossed[np.arange(size), self.rng.integers(dimensions, size=size)] = True
        self.visit(self.clip(np.where(crossed, mutants, self.bests)))


class FreeSearch(Population):
    """Each member searches near its best, ever more often, or near a member it senses as good."""

    def _move(self, progress: float) -> None:
        size, rng = len(self.bests), self.rng
        values = np.clip(self.best_values, -1e300, 1e300)
        spread = np.ptp(values)
        quality = (values.max() - values) / (spread or 1.0)
        # Each member senses those above its own random level of quality, and picks one of them.
        sensed = quality >= rng.random((size, 1))
        attractors = (sensed * rng.random((size, size))).argmax(axis=1)
        first, second = self.positions[_others(self, attractors, 2)]
        far = self.bests[attractors] + (first - second) * rng.standard_exponential((size, 1))
        near = self.bests + rng.standard_normal((size, 1))
        local = (rng.random((size, 1)) < progress) | (spread == 0)
        self.visit(self.clip(np.where(local, near, far)))
        self.marks["opposition"] = oppose(self, self.low + self.high)
