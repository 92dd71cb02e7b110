"""What every optimiser shares: it asks an objective for a batch of values and keeps the best."""

from collections.abc import Callable

import numpy as np

from .. import loops
from ..base.arrays import Array


class Objective:
    """A function to minimise over the box from `low` to `high`."""

    def __init__(self, function: Callable[[Array], Array], low: Array, high: Array) -> None:
        self._function, self.low, self.high = function, low, high
        self.evaluations = 0

    def values(self, points: Array) -> Array:
        """One value for each row. An objective with constraints may move the points in place."""
        self.evaluations += len(points)
        return self._function(points)

    def value(self, point: Array) -> float:
        """As `values`, for one point."""
        return float(self.values(point[None])[0])

    def nudge(self, point: Array, value: float, coordinate: int, to: float) -> float:
        """Set one coordinate of `point`, whose value was `value`, and return its new value."""
        point[coordinate] = to
        return self.value(point)


class Population:
    """Each member has a position and remembers its best one.

    The first members begin at the rows of `start`, if it is given, and the rest anywhere.
    """

    def __init__(
        self, objective: Objective, size: int, rng: np.random.Generator, start: Array | None = None
    ) -> None:
        self.objective, self.rng = objective, rng
        self.low, self.high = objective.low, objective.high
        self.positions = self.anywhere(size)
        if start is not None:
            self.positions[: len(start)] = start[:size]
        self.best_values = objective.values(self.positions).copy()
        self.bests = self.positions.copy()
        self.iteration = 0
        self.marks: dict[str, Array] = {}  # the predator, and each scout's last try

    def anywhere(self, count: int) -> Array:
        """`count` points drawn uniformly from the box."""
        return self.low + self.rng.random((count, len(self.low))) * (self.high - self.low)

    @property
    def leader(self) -> int:
        """The member with the best remembered position."""
        return int(self.best_values.argmin())

    def step(self, progress: float) -> None:
        """One iteration, when the share `progress` of the budget is spent."""
        self._move(min(progress, 1.0))
        self.iteration += 1

    def _move(self, progress: float) -> None:
        raise NotImplementedError

    def visit(self, positions: Array) -> Array:
        """Move the members there, value them, and keep each one's best."""
        self.positions = positions
        return self._value_batch(slice(None))

    def evaluate(self, first: int, last: int) -> None:
        """Value the members from `first` up to `last` where they are, and keep each one's best."""
        if last == first + 1:  # a batch of one would cost more than many a function
            position = self.positions[first]
            self.offer(first, position, self.objective.value(position))
        else:
            self._value_batch(slice(first, last))

    def _value_batch(self, members: slice) -> Array:
        positions = self.positions[members]
        values = self.objective.values(positions)
        loops.particles.remember(positions, values, self.bests[members], self.best_values[members])
        return values

    def offer(self, member: int, point: Array, value: float) -> bool:
        """Keep `point` as the member's best, if it is better."""
        better = bool(value < self.best_values[member])
        if better:
            self.bests[member], self.best_values[member] = point, value
        return better

    def clip(self, points: Array) -> Array:
        """The nearest points in the box."""
        return np.minimum(np.maximum(points, self.low), self.high)
