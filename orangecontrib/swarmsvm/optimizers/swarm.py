"""Particle swarms, with or without a predator and scouts (Silva, chapter 5).

    v ← w·v + u(0,φ)(p − x) + u(0,φ)(p_g − x),   x ← x + v

With probability r·exp(−|x_d − predator_d|), a coordinate's velocity also gains u(−1,1) of the
box's width. The predator chases the leader and is never valued.

The thesis values each particle before the next one moves, so that the next follows the newest
leader. Where a batch is cheaper to value, they move in waves instead.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import loops
from ..base.arrays import Array
from .population import Objective, Population
from .scouts import Scout


class Flight(NamedTuple):
    """The constants of the velocity's update."""

    first_inertia: float  # w, which changes linearly over a run
    last_inertia: float
    pull: float  # φ
    fear: float = 0.0  # r; 0 for no predator
    bounce: bool = False  # off the walls, at half speed


# With its high inertia and no predator, this swarm would stick to the walls.
PSO = Flight(0.9, 0.4, 2.0, bounce=True)
CONSTRICTED = Flight(0.7298, 0.7298, 0.7298 * 2.05)
PREDATOR_PREY = Flight(0.4, 0.2, 1.6, 0.0008)


class Swarm(Population):
    """Particles move `wave` at a time, or all at once if that is 0.

    `gains` holds how much each part has lowered the best value: each scout under its name, and the
    particles' moves under "predator" if it had just scared the particle, else under "flight".
    """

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
        self._predator = np.stack([self.anywhere(1)[0], speeds[0]])  # its position and velocity
        self._scared = np.zeros(size, bool)
        self._random_counter = int(rng.integers(2**62))
        self._record = float(self.best_values.min())
        self.gains = {"flight": 0.0}
        if flight.fear:
            self.marks["predator"] = self._predator[0]
            self.gains["predator"] = 0.0
        self.gains |= {scout.name: 0.0 for scout in scouts}

    def _move(self, progress: float) -> None:
        for scout in self.scouts:
            self.marks[scout.name] = scout.explore(self)
            self._credit(scout.name)
        for first, last in self._waves:
            self.fly(first, last, progress)

    def fly(self, first: int, last: int, progress: float) -> None:
        """Move and value the particles from `first` up to `last`."""
        first_inertia, last_inertia, pull, fear, bounce = self.flight
        self._random_counter = loops.particles.fly(
            self.positions,
            self.velocities,
            self.bests,
            self.best_values,
            first,
            last,
            self._predator,
            self.low,
            self.high,
            first_inertia + (last_inertia - first_inertia) * progress,
            pull,
            fear,
            bounce,
            self._random_counter,
            self._scared,
        )
        self.evaluate(first, last)
        self._credit()

    def _credit(self, scout: str = "") -> None:
        """Put the best value's gain since the last credit down to `scout`, or else to a move."""
        leader = self.best_values.argmin()
        if (best := self.best_values.item(leader)) < self._record:
            part = scout or ("predator" if self._scared[leader] else "flight")
            if math.isfinite(self._record):
                self.gains[part] += self._record - best
            self._record = best
