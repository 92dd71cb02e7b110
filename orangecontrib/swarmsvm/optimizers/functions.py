"""The sixteen test functions of Silva's tables 5.1 to 5.4. Each takes points along its last
axis.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy import cos, pi, sin, sqrt

from ..base.arrays import Array


@dataclass(frozen=True, eq=False)
class Landscape:
    title: str
    formula: Callable[[Array], Array]
    low: float
    high: float
    shift: float | Array = 0.0  # moves the optimum off the centre, as in table 6.1
    centre: float = 0.0  # each coordinate of the unshifted optimum, in the first ten

    def __call__(self, x: Array) -> Array:
        return self.formula(np.asarray(x, float) - self.shift)

    def bounds(self, dimensions: int) -> list[tuple[float, float]]:
        return [(self.low, self.high)] * dimensions

    def on_boundary(self, dimensions: int, seed: int) -> "Landscape":
        """Table 6.3's variant: like an SVM's, the optimum is mostly on the bounds of [0, high]."""
        draw, inside = np.random.default_rng(seed).random((2, dimensions))
        optimum = self.high * np.where(draw < 0.8, 0.0, np.where(draw < 0.96, 1.0, inside))
        return replace(self, low=0.0, shift=optimum - self.centre)


def _ranks(x: Array) -> Array:
    return np.arange(1, x.shape[-1] + 1)


def _sphere(x: Array) -> Array:
    return (x * x).sum(-1)


def _zakharov(x: Array) -> Array:
    weighted = (0.5 * _ranks(x) * x).sum(-1)
    return _sphere(x) + weighted**2 + weighted**4


def _rastrigin(x: Array) -> Array:
    return (x * x + 10 - 10 * cos(2 * pi * x)).sum(-1)


def _ackley(x: Array) -> Array:
    bowl = 20 - 20 * np.exp(-0.2 * sqrt((x * x).mean(-1)))
    return bowl + (np.e - np.exp(cos(2 * pi * x).mean(-1)))


def _griewank(x: Array) -> Array:
    return 1 + _sphere(x) / 4000 - cos(x / sqrt(_ranks(x))).prod(-1)


def _salomon(x: Array) -> Array:
    radius = sqrt(_sphere(x))
    return 1 - cos(2 * pi * radius) + 0.1 * radius


def _kursawe(x: Array) -> Array:
    return (np.abs(x) ** 0.8 + 5 * sin(x * x * x)).sum(-1)


def _schaffer(x: Array) -> Array:
    squares = x * x + np.roll(x, -1, -1) ** 2
    return (0.5 + (sin(sqrt(squares)) ** 2 - 0.5) / (1 + 0.001 * squares) ** 2).sum(-1)


def _levy_montalvo(x: Array) -> Array:
    inner = ((x[..., :-1] - 1) ** 2 * (1 + sin(3 * pi * x[..., 1:]) ** 2)).sum(-1)
    last = (x[..., -1] - 1) ** 2 * (1 + sin(2 * pi * x[..., -1]) ** 2)
    return 0.1 * (sin(3 * pi * x[..., 0]) ** 2 + inner + last)


def _rosenbrock(x: Array) -> Array:
    return (100 * (x[..., :-1] ** 2 - x[..., 1:]) ** 2 + (1 - x[..., :-1]) ** 2).sum(-1)


def _michalewicz(x: Array) -> Array:
    return -(sin(x) * (sin(_ranks(x) * x * x / pi) ** 2) ** 10).sum(-1)


def _shubert(x: Array) -> Array:
    j = np.arange(1, 6)
    return (j * cos((j + 1) * x[..., None] + j)).sum(-1).prod(-1)


def _schwefel(x: Array) -> Array:
    return (418.9828872724338 - x * sin(sqrt(np.abs(x)))).sum(-1)


def _rana(x: Array) -> Array:
    y = np.roll(x, -1, -1) + 1
    minus, plus = sqrt(np.abs(y - x)), sqrt(np.abs(y + x))
    return (x * sin(minus) * cos(plus) + y * cos(minus) * sin(plus)).mean(-1)


def _whitley(x: Array) -> Array:
    a, b = x[..., :, None], x[..., None, :]
    valley = 100 * (a * a - b) ** 2 + (1 - b) ** 2
    return (valley * valley / 4000 - cos(valley) + 1).sum((-1, -2))


FUNCTIONS = {
    landscape.title.lower(): landscape
    for landscape in (
        Landscape("Sphere", _sphere, -100, 100, 25),
        Landscape("Ellipsoid", lambda x: _sphere(x.cumsum(-1)), -100, 100, 25),
        Landscape("Zakharov", _zakharov, -5, 10, 1.25),
        Landscape("Rastrigin", _rastrigin, -5.12, 5.12, 1.28),
        Landscape("Ackley", _ackley, -32, 32, 8),
        Landscape("Griewank", _griewank, -600, 600, 150),
        Landscape("Salomon", _salomon, -100, 100, 25),
        Landscape("Kursawe", _kursawe, -1000, 1000, 250),
        Landscape("Schaffer", _schaffer, -100, 100, 25),
        Landscape("Levy-Montalvo", _levy_montalvo, -500, 500, 125, centre=1),
        Landscape("Rosenbrock", _rosenbrock, -5, 10),
        Landscape("Michalewicz", _michalewicz, 0, pi),
        Landscape("Shubert", _shubert, -10, 10),
        Landscape("Schwefel", _schwefel, -500, 500),
        Landscape("Rana", _rana, -520, 520),
        Landscape("Whitley", _whitley, -10, 10),
    )
}
