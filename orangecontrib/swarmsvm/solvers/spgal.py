"""Spectral projected gradient on the augmented Lagrangian (Birgin, Martínez and Raydan, 2000).

    minimise  f(β) + λ·Σβ + ρ/2·(Σβ)²  over the box,   λ ← λ + ρ·Σβ

As published (Bello, annex A), ρ = 1, λ moves at every step, every step is exact, and the stop at
1e-2 is loose. The default form scales ρ to the kernel, moves λ once the box problem has settled,
takes the full spectral step when that is safe, shrinks, and stops on the certificate.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base.arrays import Array
from . import bello
from .gradient import Gradient
from .problem import DualProblem
from .shrinking import Shrinking
from .solver import PUBLISHED, SolveContext, Solver, Step

PUBLISHED_STOP = 1e-2  # on the length of the projected step


class Lagrangian:
    """Hands back feasible points, but carries on from its own, which are a little off the plane."""

    def __init__(self, scale: float) -> None:
        self._scale, self._block = scale or 1.0, np.zeros(0)
        self._state = np.array([1 / self._scale, 0.0, 0.0])
        self._handed_back = np.zeros(0)

    def __call__(
        self, K: Array, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int
    ) -> int:
        state, total = self._state, beta.sum()
        if K is not self._block or not np.array_equal(beta, self._handed_back):
            self._block, self._g, self._beta = K, g, beta.copy()
            free = np.count_nonzero((beta > lower) & (beta < upper))
            state[2] = 2 * (K.diagonal().mean() or self._scale) / min(len(g), 10 + int(free))
        taken = loops.gradients.lagrangian_steps(
            K, self._g, self._beta, lower, upper, tol, steps, total, state
        )
        beta[:] = self._beta
        loops.certificate.rebalance(beta, lower, upper, total)
        self._handed_back = beta.copy()
        return taken


@dataclass(frozen=True, kw_only=True)
class SPGAL(Solver):
    """Gradient steps within the box, with a penalty in place of Σβ = 0."""

    published: bool = PUBLISHED.field()

    name, title = "spgal", "Spectral gradient"
    needs_convexity = True

    def default_budget(self, variables: int) -> int:
        return 100_000 if self.published else 500_000

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        if self.published:
            return self._as_published(problem, run)
        return iter(Shrinking(problem, run, Lagrangian(problem.gram.magnitude), quadratic=True))

    def _as_published(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        solved, ridge = bello.regularised(problem)
        beta, multiplier, spectral = run.gradient.beta.copy(), 1.0, 1.0
        g = Gradient.of(solved)(beta).copy()
        for step in range(1, run.budget + 1):
            slope = g + multiplier + beta.sum()
            target = np.clip(beta - spectral * slope, problem.lower, problem.upper)
            direction = target - beta
            if abs(beta.sum()) <= bello.TOLERANCE and np.linalg.norm(direction) <= PUBLISHED_STOP:
                yield Step(beta, step, own_stop=True, ridge=ridge)
                return
            moved = np.flatnonzero(direction)
            image = solved.gram.product(moved, direction[moved])
            curvature = max(direction @ image + direction.sum() ** 2, 1e-100)
            length = min(-(slope @ direction) / curvature, 1.0)
            beta = target if length == 1 else beta + length * direction
            g += length * image
            spectral = min(max(direction @ direction / curvature, 1e-30), 1e30) if len(moved) else 1
            multiplier += beta.sum()
            yield Step(beta, step, worth_checking=step % 200 == 0, ridge=ridge)
