"""Scouts: one particle's own move, kept only if it improves that particle's best position."""

import numpy as np

from ..base.arrays import Array
from .population import Population

# The one-fifth rule: a step doubles if more than a fifth of its tries succeed, and halves if fewer.
REVIEW_TRIES = 100
FIRST_STEP = 0.1  # of the box's reach
UPPER_BOUND_CHANCE = 0.2  # about the share of an SVM's variables that end on C


class Scout:
    """Holds the state of one run."""

    name: str

    def __init__(self, in_turn: bool = True) -> None:
        self.in_turn = in_turn  # else coordinates are drawn at random

    def explore(self, swarm: Population) -> Array:
        """Try a move, and return the point that was tried."""
        raise NotImplementedError

    def _coordinate(self, swarm: Population) -> int:
        size = len(swarm.low)
        return swarm.iteration % size if self.in_turn else int(swarm.rng.random() * size)

    @staticmethod
    def _nudge(swarm: Population, member: int, coordinate: int, to: float) -> tuple[Array, bool]:
        point = swarm.bests[member].copy()
        value = swarm.objective.nudge(point, swarm.best_values[member], coordinate, to)
        return point, swarm.offer(member, point, value)


class LocalScout(Scout):
    """The best particle takes a Gaussian step in one coordinate, sized by the one-fifth rule."""

    name = "local"
    _share = FIRST_STEP
    _successes = 0

    def explore(self, swarm: Population) -> Array:
        leader, d = swarm.leader, self._coordinate(swarm)
        low, high = swarm.low[d], swarm.high[d]
        reach = min(max(-low, high), high - low)
        to = swarm.bests[leader, d] + self._share * reach * swarm.rng.standard_normal()
        point, better = self._nudge(swarm, leader, d, min(max(to, low), high))
        self._successes += better
        if (swarm.iteration + 1) % REVIEW_TRIES == 0:
            self._share *= 2.0 ** np.sign(self._successes - REVIEW_TRIES // 5)
            self._successes = 0
        return point


class OppositionScout(Scout):
    """The worst particle tries the far side of the space that the swarm occupies."""

    name = "opposition"

    def explore(self, swarm: Population) -> Array:
        return oppose(swarm, swarm.positions.min(axis=0) + swarm.positions.max(axis=0))


def oppose(population: Population, mirror: Array) -> Array:
    """The worst member tries `mirror` less a random part of its best. Returns that point."""
    worst = int(np.argmax(population.best_values))
    point = population.clip(mirror - population.rng.random(len(mirror)) * population.bests[worst])
    population.offer(worst, point, population.objective.value(point))
    return point


class BoundaryScout(Scout):
    """The second-best particle puts one coordinate on a bound, where most of an SVM's are."""

    name = "boundary"

    def explore(self, swarm: Population) -> Array:
        second, d = swarm.best_values.argsort()[1], self._coordinate(swarm)
        bound = swarm.high if swarm.rng.random() < UPPER_BOUND_CHANCE else swarm.low
        return self._nudge(swarm, second, d, bound[d])[0]


SCOUTS = {scout.name: scout for scout in (LocalScout, OppositionScout, BoundaryScout)}
