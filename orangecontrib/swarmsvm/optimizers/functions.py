"""Silva's sixteen test functions with their boxes. The formulas are in `loops/landscapes.py`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import loops
from ..base.arrays import Array

# Of the coordinates of table 6.3's optima; the rest are anywhere between.
SHARE_AT_ZERO = 0.8
SHARE_AT_TOP = 0.16


@dataclass(frozen=True, eq=False)
class Landscape:
    """A test function, to minimise with every coordinate between `low` and `high`."""

    title: str
    low: float
    high: float
    shift: float | Array = 0.0  # moves the optimum off the centre, as in table 6.1
    centre: float = 0.0  # each coordinate of the unshifted optimum, in the first ten

    @cached_property
    def _formula(self) -> Callable[[Array], float]:
        return getattr(loops.landscapes, self.title.lower().replace("-", "_"))

    def at(self, point: Array) -> float:
        """The value at one point."""
        return self._formula(point - self.shift)

    def __call__(self, x: Array) -> Array:
        """The value at each point, for points along the last axis."""
        shifted = np.asarray(x, float) - self.shift
        values = map(self._formula, shifted.reshape(-1, shifted.shape[-1]))
        return np.fromiter(values, float).reshape(shifted.shape[:-1])[()]

    def bounds(self, dimensions: int) -> list[tuple[float, float]]:
        """The box, as `minimize` takes it."""
        return [(self.low, self.high)] * dimensions

    def on_boundary(self, dimensions: int, seed: int) -> "Landscape":
        """Table 6.3's variant: like an SVM's, the optimum is mostly on the bounds of [0, high]."""
        draw, inside = np.random.default_rng(seed).random((2, dimensions))
        places = [draw < SHARE_AT_ZERO, draw < SHARE_AT_ZERO + SHARE_AT_TOP]
        optimum = self.high * np.select(places, [0.0, 1.0], inside)
        return replace(self, low=0.0, shift=optimum - self.centre)


FUNCTIONS = {
    landscape.title.lower(): landscape
    for landscape in (
        Landscape("Sphere", -100, 100, 25),
        Landscape("Ellipsoid", -100, 100, 25),
        Landscape("Zakharov", -5, 10, 1.25),
        Landscape("Rastrigin", -5.12, 5.12, 1.28),
        Landscape("Ackley", -32, 32, 8),
        Landscape("Griewank", -600, 600, 150),
        Landscape("Salomon", -100, 100, 25),
        Landscape("Kursawe", -1000, 1000, 250),
        Landscape("Schaffer", -100, 100, 25),
        Landscape("Levy-Montalvo", -500, 500, 125, centre=1),
        Landscape("Rosenbrock", -5, 10),
        Landscape("Michalewicz", 0, np.pi),
        Landscape("Shubert", -10, 10),
        Landscape("Schwefel", -500, 500),
        Landscape("Rana", -520, 520),
        Landscape("Whitley", -10, 10),
    )
}
