"""The hybrid swarm with moderately random search and mutations (Silva, algorithms 5.2 and 5.3).

    x ← a + α·γ·(m − x),   a between p and p_g,   m the mean of all p

A coordinate that barely moved then mutates. Two readings differ from the printed text, and are the
ones that fit table 6.1: γ = (u(0,1) − u(0,1)) / u(−1,1), and every mutation starts from p.
"""

import numpy as np

from ..base.arrays import Array
from .population import Objective, Population

FIRST_ALPHA, LAST_ALPHA = 0.45, 0.35
CYCLE = 40  # mutations of a coordinate, after which its threshold falls tenfold


class HybridSwarm(Population):
    """Particles move `wave` at a time, or all at once if that is 0. Mutations go one by one."""

    def __init__(
        self, objective: Objective, size: int, rng: np.random.Generator, wave: int = 0
    ) -> None:
        super().__init__(objective, size, rng)
        self._wave = wave or size
        self._mutations = np.zeros(len(self.low), int)

    def _move(self, progress: float) -> None:
        before = self.positions.copy()
        blend, first, second, third = self.rng.random((4, *before.shape))
        gamma = (first - second) / (2 * third - 1 + 1e-300)
        alpha = FIRST_ALPHA + (LAST_ALPHA - FIRST_ALPHA) * progress
        # All of the move but the leader's part, which may change from one wave to the next.
        own_part = (1 - blend) * self.bests + alpha * gamma * (self.bests.mean(axis=0) - before)
        leader = None
        for start in range(0, len(before), self._wave):
            if leader != (now := (self.leader, self.best_values[self.leader])):
                leader = now
                self.positions[start:] = self.clip(own_part + blend * self.bests[now[0]])[start:]
            self.evaluate(start, start + self._wave)
        self._mutate(np.abs(self.positions - before))

    def _mutate(self, moved: Array) -> None:
        """In the first half of a cycle a coordinate is drawn anew; in the second it is scaled."""
        threshold = np.maximum(-self.low, self.high) * 0.1 ** (self._mutations // CYCLE)
        still = moved < threshold
        turn = self._mutations % CYCLE + np.cumsum(still, axis=0) - 1
        still &= turn < CYCLE
        self._mutations += still.sum(axis=0)
        for member, d in np.argwhere(still).tolist():
            point, low, high = self.bests[member].copy(), self.low[d], self.high[d]
            if turn[member, d] < CYCLE // 2:
                point[d] = low + (high - low) * self.rng.random()
            else:
                point[d] = min(max(point[d] * (1 + self.rng.standard_normal()), low), high)
            self.offer(member, point, self.objective.value(point))
