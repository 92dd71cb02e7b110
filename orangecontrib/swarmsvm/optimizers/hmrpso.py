"""The hybrid swarm with multiple mutations (Silva, algorithms 5.2 and 5.3).

    x ← a + α·γ·(m − x),  a between p and p_g,  m the mean of all p

A coordinate that barely moved mutates. All of an iteration's mutations are valued in one batch.
"""

from functools import cached_property

import numpy as np

from ..base.arrays import Array
from .population import Population

CYCLE = 40  # mutations of a coordinate, after which its threshold falls tenfold


class HybridSwarm(Population):
    @cached_property
    def _mutations(self) -> Array:
        return np.zeros(len(self.low), int)

    def _move(self, progress: float) -> None:
        shape, before = self.positions.shape, self.positions
        blend, first, second, third = self.rng.random((4, *shape))
        anchor = blend * self.bests + (1 - blend) * self.bests[self.leader]
        gamma = first * second / (2 * third - 1 + 1e-300)
        step = (0.45 - 0.1 * progress) * gamma * (self.bests.mean(axis=0) - before)
        self.visit(self.clip(anchor + step))
        self._mutate(np.abs(self.positions - before))

    def _mutate(self, moved: Array) -> None:
        reach = np.maximum(-self.low, self.high)
        still = moved < reach * 0.1 ** (self._mutations // CYCLE)
        turn = self._mutations % CYCLE + np.cumsum(still, axis=0) - 1
        still &= turn < CYCLE
        self._mutations[:] += still.sum(axis=0)
        members, columns = np.nonzero(still)
        if not len(members):
            return
        wide, tried = turn[still] < CYCLE // 2, np.arange(len(members))
        points = np.where(wide[:, None], self.positions[members], self.bests[members])
        anywhere = self.rng.uniform(self.low[columns], self.high[columns])
        nearby = points[tried, columns] * (1 + self.rng.standard_normal(len(members)))
        points[tried, columns] = np.where(wide, anywhere, nearby)
        points = self.clip(points)
        self.positions[members[wide], columns[wide]] = anywhere[wide]
        values = self.objective.values(points)
        for k in np.flatnonzero(values < self.best_values[members]):
            self.offer(members[k], points[k], values[k])
