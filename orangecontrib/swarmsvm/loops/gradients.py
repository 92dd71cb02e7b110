"""Projected gradient iterations with Barzilai and Borwein's step length."""

import numpy as np

from ..base.arrays import Array
from .certificate import project
from .faces import multiply
from .pairs import extremes
from .simd import compiled, helper
from .tiles import dot

MEMORY = 10  # a full step may raise the objective, up to its highest among this many


@helper
def _advance(
    g: Array, beta: Array, target: Array, direction: Array, image: Array, slope: float,
    curvature: float, recent: Array, step: int,
) -> None:  # fmt: skip
    """Step to `target` if that is safe, else to the minimum on the way. `recent` holds earlier
    objectives relative to the current one.
    """
    allowed = 0.0
    for value in recent:
        allowed = max(allowed, value)
    length = 1.0
    if slope + curvature / 2 > allowed + 1e-4 * slope:
        length = min(max(-slope / curvature, 0.0), 1.0)
    for k in range(len(g)):
        beta[k] = target[k] if length == 1.0 else beta[k] + length * direction[k]
        g[k] += length * image[k]
    recent[step % MEMORY] = 0.0
    for k in range(MEMORY):
        recent[k] -= length * (slope + length * curvature / 2)


@helper
def _spectral_length(direction: Array, image: Array, curvature: float, last: float) -> float:
    """The exact step along the last direction, or its shorter twin when the two disagree."""
    if not curvature > 0:
        return min(last * 10, 1e30)
    mean = norm = count = 0.0
    for k in range(len(direction)):
        if direction[k]:
            mean, norm, count = mean + image[k], norm + image[k] ** 2, count + 1
    long = dot(direction, direction) / curvature
    short = curvature / max(norm - mean * mean / count, 1e-300)
    return min(short if short < 0.3 * long else long, 1e30)


@compiled
def knapsack_steps(
    K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int,
    state: Array,
) -> int:  # fmt: skip
    """Gradient steps projected onto the box and the hyperplane. `state[0]` is the step length."""
    n = len(g)
    target, direction, image, recent = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(MEMORY)
    total = beta.sum()
    for step in range(steps):
        lowest, highest = extremes(g, beta, lower, upper)
        if highest - lowest < tol:
            return step
        middle, widest = (lowest + highest) / 2, 0.0
        for k in range(n):
            widest = max(widest, upper[k] - lower[k])
        # A longer step would only lose digits in the projection.
        length = min(state[0], 1e3 * widest / (highest - lowest))
        for k in range(n):
            target[k] = beta[k] - length * (g[k] - middle)
        project(target, lower, upper, total, 0.0)
        slope = 0.0
        for k in range(n):
            direction[k] = target[k] - beta[k]
            slope += (g[k] - middle) * direction[k]
        multiply(K, direction, image)
        curvature = dot(direction, image)
        _advance(g, beta, target, direction, image, slope, curvature, recent, step)
        state[0] = _spectral_length(direction, image, curvature, length)
    return steps


@compiled
def lagrangian_steps(
    K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int,
    total: float, state: Array,
) -> int:  # fmt: skip
    """Gradient steps on the augmented Lagrangian for Σβ = `total`, projected onto the box alone.

    `state` is the step length, λ and ρ.
    """
    n = len(g)
    target, direction, image, recent = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(MEMORY)
    excess, penalty = beta.sum() - total, state[2]
    for step in range(steps):
        pull, residual = state[1] + penalty * excess, 0.0
        for k in range(n):
            slope = g[k] + pull
            movable = beta[k] > lower[k] if slope > 0 else beta[k] < upper[k]
            residual = max(residual, abs(slope) if movable else 0.0)
        if step and 4 * residual < tol and 4 * penalty * abs(excess) < tol:
            return step
        if residual <= penalty * abs(excess):  # the box problem is solved well enough
            state[1] = pull
            pull += penalty * excess
            for k in range(MEMORY):
                recent[k] = 0.0
        slope = drift = 0.0
        for k in range(n):
            target[k] = min(max(beta[k] - state[0] * (g[k] + pull), lower[k]), upper[k])
            direction[k] = target[k] - beta[k]
            slope += (g[k] + pull) * direction[k]
            drift += direction[k]
        multiply(K, direction, image)
        curvature = dot(direction, image) + penalty * drift * drift
        _advance(g, beta, target, direction, image, slope, curvature, recent, step)
        excess = beta.sum() - total
        if curvature > 0:
            norm = 1e-300
            for k in range(n):
                norm += (image[k] + penalty * drift) ** 2 if direction[k] else 0.0
            long, short = dot(direction, direction) / curvature, curvature / norm
            state[0] = short if short < 0.3 * long else long
    return steps


@compiled
def multiplier_steps(
    goal: Array, ones: Array, beta: Array, lower: Array, upper: Array, total: float,
    multiplier: float, tol: float, steps: int,
) -> tuple[int, float, bool]:  # fmt: skip
    """Torrealba's iteration in place: β = clip(goal − λ·ones), λ ← λ + Σβ − `total`.

    Returns the steps taken, λ, and whether both the excess and the last move were within `tol`.
    """
    for step in range(1, steps + 1):
        excess, moved = -total, 0.0
        for k in range(len(beta)):
            value = min(max(goal[k] - multiplier * ones[k], lower[k]), upper[k])
            moved += (value - beta[k]) ** 2
            excess += value
            beta[k] = value
        multiplier += excess
        if abs(excess) <= tol and moved <= tol * tol:
            return step, multiplier, True
    return steps, multiplier, False
