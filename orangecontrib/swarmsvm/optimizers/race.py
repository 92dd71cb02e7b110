"""Recorded runs of the optimisers on the test functions, for Swarm Lab."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult
from scipy.stats import rankdata

from ..base import monitor
from ..base.arrays import Array
from .functions import Landscape
from .minimize import minimize

CHECKPOINTS = 100


def relief(function: Landscape, size: int = 200) -> Array:
    """The function of two variables as [x, y], in ranks from 0 to 1, so every valley shows."""
    ticks = function.low + (np.arange(size) + 0.5) / size * (function.high - function.low)
    values = function(np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1))
    return rankdata(values).reshape(size, size) / size**2


def flight(
    function: Landscape, iterations: int, method: str, particles: int, seed: int,
    scouts: Sequence[str], predator: bool,
) -> list[OptimizeResult]:  # fmt: skip
    """Each iteration of a run in two dimensions."""
    frames: list[OptimizeResult] = []
    minimize(
        function.at,
        function.bounds(2),
        method,
        (iterations + 1) * particles,
        seed,
        particles=particles,
        scouts=scouts,
        predator=predator,
        callback=frames.append,
    )
    return frames


@dataclass(frozen=True, eq=False)
class Race:
    """The best value that each run had found after each number of `evaluations`."""

    evaluations: Array
    best_values: dict[str, Array]  # for each method, runs × evaluations


def convergence(
    function: Landscape, dimensions: int, marks: Array, method: str, seed: int, particles: int = 20,
    scouts: Sequence[str] | None = None,
) -> Array:  # fmt: skip
    """The best value of one run after each of `marks` evaluations."""
    values: list[float] = []

    def recorded(point: Array) -> float:
        values.append(function.at(point))
        return values[-1]

    box = function.bounds(dimensions)
    minimize(recorded, box, method, int(marks[-1]), seed, particles=particles, scouts=scouts)
    return np.minimum.accumulate(values)[marks - 1]


def race(
    function: Landscape, methods: Sequence[str], dimensions: int, evaluations: int, runs: int,
    particles: int, seed: int,
) -> Race:  # fmt: skip
    """Run each method `runs` times, with the same seeds and the same budget."""
    first = min(particles, evaluations)
    marks = np.unique(np.linspace(first, evaluations, CHECKPOINTS).astype(int))
    curves: dict[str, list[Array]] = {method: [] for method in methods}
    watcher = monitor.current()
    for run in range(runs):
        for place, method in enumerate(methods, 1):
            curve = convergence(function, dimensions, marks, method, seed + run, particles)
            curves[method].append(curve)
            watcher.on_progress((run + place / len(methods)) / runs)
    return Race(marks, {method: np.array(found) for method, found in curves.items()})
