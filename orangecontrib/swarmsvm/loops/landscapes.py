"""The formulas of Silva's sixteen test functions (tables 5.1 to 5.4), each of one point.

They are compiled because the optimisers value one point at a time, where NumPy's overhead would be
most of a run.
"""

import numpy as np
from numpy import cos, pi, sin, sqrt

from ..base.arrays import Array
from .simd import compiled


@compiled
def sphere(x: Array) -> float:
    """A round bowl."""
    return (x * x).sum()


@compiled
def ellipsoid(x: Array) -> float:
    """A long bowl that lies across the axes (Schwefel's problem 1.2)."""
    return sphere(x.cumsum())


@compiled
def zakharov(x: Array) -> float:
    """A bowl that is very steep in one direction."""
    weighted = (0.5 * np.arange(1, len(x) + 1) * x).sum()
    return sphere(x) + weighted**2 + weighted**4


@compiled
def rastrigin(x: Array) -> float:
    """A bowl with a pit at every whole point."""
    return (x * x + 10 - 10 * cos(2 * pi * x)).sum()


@compiled
def ackley(x: Array) -> float:
    """A narrow funnel in a pitted plain."""
    funnel = 20 - 20 * np.exp(-0.2 * sqrt(sphere(x) / len(x)))
    return funnel + (np.e - np.exp(cos(2 * pi * x).mean()))


@compiled
def griewank(x: Array) -> float:
    """A wide bowl with ripples that tie the coordinates together."""
    return 1 + sphere(x) / 4000 - cos(x / sqrt(np.arange(1, len(x) + 1))).prod()


@compiled
def salomon(x: Array) -> float:
    """Rings around the optimum."""
    radius = sqrt(sphere(x))
    return 1 - cos(2 * pi * radius) + 0.1 * radius


@compiled
def kursawe(x: Array) -> float:
    """Ripples that grow ever finer away from the centre."""
    return (np.abs(x) ** 0.8 + 5 * sin(x * x * x)).sum()


@compiled
def schaffer(x: Array) -> float:
    """Rings in each pair of neighbouring coordinates."""
    total = 0.0
    for d in range(len(x)):
        square = x[d - 1] ** 2 + x[d] ** 2
        total += 0.5 + (sin(sqrt(square)) ** 2 - 0.5) / (1 + 0.001 * square) ** 2
    return total


@compiled
def levy_montalvo(x: Array) -> float:
    """A terraced bowl around (1, …, 1)."""
    inner = ((x[:-1] - 1) ** 2 * (1 + sin(3 * pi * x[1:]) ** 2)).sum()
    last = (x[-1] - 1) ** 2 * (1 + sin(2 * pi * x[-1]) ** 2)
    return 0.1 * (sin(3 * pi * x[0]) ** 2 + inner + last)


@compiled
def rosenbrock(x: Array) -> float:
    """A narrow, curved valley."""
    return (100 * (x[:-1] ** 2 - x[1:]) ** 2 + (1 - x[:-1]) ** 2).sum()


@compiled
def michalewicz(x: Array) -> float:
    """Narrow trenches in a plain."""
    return -(sin(x) * sin(np.arange(1, len(x) + 1) * x * x / pi) ** 20).sum()


@compiled
def shubert(x: Array) -> float:
    """A product of waves, with many equal optima."""
    product = 1.0
    for coordinate in x:
        wave = 0.0
        for j in range(1, 6):
            wave += j * cos((j + 1) * coordinate + j)
        product *= wave
    return product


@compiled
def schwefel(x: Array) -> float:
    """The best pit is near a corner, far from the second best."""
    return (418.9828872724338 - x * sin(sqrt(np.abs(x)))).sum()


@compiled
def rana(x: Array) -> float:
    """Deep diagonal folds, the deepest near a corner."""
    total = 0.0
    for d in range(len(x)):
        a, b = x[d - 1], x[d] + 1
        minus, plus = sqrt(abs(b - a)), sqrt(abs(b + a))
        total += a * sin(minus) * cos(plus) + b * cos(minus) * sin(plus)
    return total / len(x)


@compiled
def whitley(x: Array) -> float:
    """Griewank's function of Rosenbrock's, over all pairs of coordinates."""
    total = 0.0
    for a in x:
        for b in x:
            valley = 100 * (a * a - b) ** 2 + (1 - b) ** 2
            total += valley * valley / 4000 - cos(valley) + 1
    return total
