"""Particle swarms, with or without a predator and scouts (Silva, chapter 5).

    v ← w·v + u(0,φ)(p − x) + u(0,φ)(p_g − x),   x ← x + v

With probability r·exp(−|x_d − predator_d|), a coordinate's velocity also gains u(−1,1) of the
box's width. The predator chases the leader and is never valued.

The thesis values each particle before the next one moves. Here they move in waves, each valued in
one batch; by default, one wave holds the whole swarm.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import loops
from ..base.arrays import Array
from .population import Objective, Population
from .scouts import Scout


class Flight(NamedTuple):
    first_inertia: float
    last_inertia: float
    pull: float
    fear: float = 0.0
    bounce: bool = False  # off the walls, at half speed


# With its high inertia and no predator, this swarm would stick to the walls.
PSO = Flight(0.9, 0.4, 2.0, bounce=True)
CONSTRICTED = Flight(0.7298, 0.7298, 0.7298 * 2.05)
PREDATOR_PREY = Flight(0.4, 0.2, 1.6, 0.0008)


class Swarm(Population):
    def __init__(
        self,
        objective: Objective,
        size: int,
        rng: np.random.Generator,
        flight: Flight,
        scouts: Sequence[Scout] = (),
        start: Array | None = None,
        wave: int = 0,
    ) -> None:
        super().__init__(objective, size, rng, start)
        self.flight, self.scouts = flight, scouts
        wave = wave or size
        self._waves = [(first, min(first + wave, size)) for first in range(0, size, wave)]
        speeds = rng.uniform(-1, 1, (size + 1, len(self.low))) * (self.high - self.low)
        self.velocities = speeds[1:]
        self._predator = np.stack([self.anywhere(1)[0], speeds[0]])
        self._random_counter = int(rng.integers(2**62))
        if flight.fear:
            self.marks["predator"] = self._predator[0]

    def _move(self, progress: float) -> None:
        for scout in self.scouts:
            self.marks[scout.name] = scout.explore(self)
        start, end, pull, fear, bounce = self.flight
        inertia, fly = start + (end - start) * progress, loops.particles.fly
        for first, last in self._waves:
            self._random_counter = fly(
                self.positions,
                self.velocities,
                self.bests,
                self.best_values,
                first,
                last,
                self._predator,
                self.low,
                self.high,
                inertia,
                pull,
                fear,
                bounce,
                self._random_counter,
            )
            self.evaluate(slice(first, last))
