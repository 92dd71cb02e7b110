"""Recorded runs of the optimisers on the test functions, for Swarm Lab."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
    function: Landscape, iterations: int, particles: int, **options: Any
) -> list[OptimizeResult]:
    """Each iteration of a run in two dimensions."""
    frames: list[OptimizeResult] = []
    budget = (iterations + 1) * particles
    minimize(
        function,
        function.bounds(2),
        max_evaluations=budget,
        particles=particles,
        vectorized=True,
        callback=frames.append,
        **options,
    )
    return frames


@dataclass(frozen=True, eq=False)
class Race:
    evaluations: Array
    best_values: dict[str, Array]  # for each method, runs × evaluations


def _curve(function: Landscape, dimensions: int, marks: Array, **options: Any) -> Array:
    """The best value after each of `marks` evaluations."""
    values: list[Array] = []

    def recorded(points: Array) -> Array:
        values.append(function(points))
        return values[-1]

    minimize(
        recorded,
        function.bounds(dimensions),
        max_evaluations=int(marks[-1]),
        vectorized=True,
        **options,
    )
    return np.minimum.accumulate(np.concatenate(values))[marks - 1]


def race(
    function: Landscape, methods: Sequence[str], dimensions: int, evaluations: int, runs: int,
    particles: int, seed: int,
) -> Race:  # fmt: skip
    marks = np.unique(
        np.linspace(min(particles, evaluations), evaluations, CHECKPOINTS).astype(int)
    )
    curves: dict[str, list[Array]] = {method: [] for method in methods}
    watcher = monitor.current()
    for run in range(runs):
        for place, method in enumerate(methods, 1):
            curves[method].append(
                _curve(
                    function, dimensions, marks, method=method, particles=particles, seed=seed + run
                )
            )
            watcher.on_progress((run + place / len(methods)) / runs)
    return Race(marks, {method: np.array(found) for method, found in curves.items()})
