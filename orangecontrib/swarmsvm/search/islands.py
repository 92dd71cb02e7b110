"""Explorers: what proposes candidates. Usually, a predator-prey swarm for each family."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..base.arrays import Array
from ..optimizers.population import Objective
from ..optimizers.scouts import LocalScout
from ..optimizers.swarm import PREDATOR_PREY, Swarm
from .candidates import Candidate

# A candidate, and the numbers that the history shows for it.
Proposal = tuple[Candidate, dict[str, float]]
# Cross-validates proposals, and gives their fitness; infinite once the turn's allowance is spent.
Evaluate = Callable[[Sequence[Proposal]], Array]


class Explorer(Protocol):
    """Takes turns at proposing candidates. A space is a list of these."""

    fitness: float  # its best so far
    is_young: bool  # whether it should go on however far behind it is

    @property
    def batch(self) -> int:
        """How many candidates its next turn wants."""

    def advance(self, evaluate: Evaluate, progress: float) -> None:
        """One turn, when the share `progress` of the budget is spent."""


class Axis(NamedTuple):
    """One number that a swarm searches."""

    label: str
    low: float
    high: float
    start: float


@dataclass(frozen=True, eq=False)
class Family:
    """Candidates that differ only in a few numbers."""

    axes: list[Axis]
    candidate: Callable[[dict[str, float]], Candidate]  # from each axis's value, by its label
    starts: list[dict[str, float]]  # the first points, where they differ from the axes' starts
    share: float = 1.0  # the most of the budget that it may take, if its candidates are slow


class Island:
    """One family's swarm. A `gentle` one starts slowly, as a small swarm can't afford the walls."""

    def __init__(
        self, family: Family, particles: int, budget: int, seed: Sequence[int], gentle: bool = True
    ) -> None:
        self._family, self._particles, self._gentle = family, particles, gentle
        self._rng = np.random.default_rng(seed)
        self._most = math.ceil(family.share * budget)
        self._swarm: Swarm | None = None
        self._known: dict[bytes, float] = {}
        self.fitness, self.is_young, self.allowed = np.inf, True, self._most

    @property
    def batch(self) -> int:
        """The particles, and later their scout."""
        return min(self._particles + (self._swarm is not None), self.allowed)

    def renew(self) -> None:
        """Allow as many candidates again."""
        self.allowed = self._most

    def advance(self, evaluate: Evaluate, progress: float) -> None:
        """One iteration of the swarm."""
        self._evaluate, self.allowed = evaluate, self.allowed - self.batch
        if self._swarm is not None:
            self._swarm.step(progress)
            self.is_young = False
            return
        axes = self._family.axes
        low, high = np.array([(axis.low, axis.high) for axis in axes], float).T.copy()
        starts = [[own.get(a.label, a.start) for a in axes] for own in self._family.starts]
        objective, first = Objective(self._values, low, high), np.array(starts, float)
        self._swarm = Swarm(
            objective, self._particles, self._rng, PREDATOR_PREY, [LocalScout()], first
        )
        if self._gentle:
            self._swarm.velocities *= 0.3

    def _values(self, points: Array) -> Array:
        labels = [axis.label for axis in self._family.axes]
        keys = [np.round(point, 2).tobytes() for point in points]
        new = {
            key: dict(zip(labels, point.tolist(), strict=True))
            for key, point in zip(keys, points, strict=True)
            if self._known.get(key, np.inf) == np.inf
        }
        found = self._evaluate([(self._family.candidate(at), at) for at in new.values()])
        self._known.update(zip(new, found, strict=True))
        self.fitness = float(found.min(initial=self.fitness))
        return np.array([self._known[key] for key in keys])
