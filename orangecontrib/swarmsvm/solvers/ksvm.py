"""The augmented Lagrangian method on one Cholesky factor (Torrealba et al., 2021).

As published (Bello, section 4.1):  β = clip((K + ρ·11ᵀ)⁻¹(−q − λ)),  λ ← λ + ρ·Σβ.  Clipping after
solving ignores the box's multipliers, so its fixed point is not the optimum unless K is diagonal.

The default form adds them, which makes it ADMM, still on one factor:

    x = (K + σI)⁻¹(σ·(2z − s) − q − λ) with Σx = 0,   s ← s + x − z,   z = clip(s)

Anderson's extrapolation speeds up that fixed-point iteration.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.linalg import Cholesky, Semidefinite
from . import bello
from .problem import DualProblem
from .solver import PUBLISHED, Factorising, SolveContext, Step


class Anderson:
    """Extrapolates s ← s + r(s) from its last steps, and backs off if the residual grows."""

    def __init__(self, size: int, memory: int = 20) -> None:
        self._moves, self._changes = np.zeros((2, memory, size))
        self._count = 0
        self._last: tuple[Array, Array] | None = None

    def next(self, point: Array, residual: Array) -> Array:
        """The point to try after `point`, whose residual is given."""
        plain_step = point + residual
        if self._last is not None:
            last_step, last_residual = self._last
            if self._count and residual @ residual > last_residual @ last_residual:
                self._count, self._last = 0, None
                return last_step
            slot, self._count = self._count % len(self._moves), self._count + 1
            self._moves[slot], self._changes[slot] = (
                plain_step - last_step,
                residual - last_residual,
            )
        self._last = plain_step, residual
        if not self._count:
            return plain_step
        moves, changes = self._moves[: self._count], self._changes[: self._count]
        normal = changes @ changes.T
        normal.flat[:: len(normal) + 1] += 1e-8 * (normal.trace() + residual @ residual) + 1e-300
        return plain_step - np.linalg.solve(normal, changes @ residual) @ moves


@dataclass(frozen=True, kw_only=True)
class KSVM(Factorising):
    """One factorisation, then two triangular solves an iteration; as published, none."""

    published: bool = PUBLISHED.field()

    name, title = "ksvm", "Augmented Lagrangian"

    def default_budget(self, variables: int) -> int:
        return 100_000

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        return self._as_published(problem, run) if self.published else self._admm(problem, run)

    def _admm(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        gram = problem.gram
        K = Semidefinite(gram.dense())
        lower, upper, linear = problem.lower, problem.upper, problem.linear
        # σ trades β's scale against the gradient's; the constants were measured.
        sigma = 0.7 * np.abs(linear).mean() / (upper - lower).mean()
        sigma = max(sigma * (abs(K.matrix.diagonal().mean()) or 1.0) ** 0.25, 1e-9 * gram.magnitude)
        factor = K.plus(sigma)
        ones = factor.solve(np.ones(problem.size))
        s, anderson = run.gradient.beta.copy(), Anderson(problem.size)
        for step in range(1, run.budget + 1):
            z = np.clip(s, lower, upper)
            x = factor.solve(sigma * (2 * z - s) - linear)
            s = anderson.next(s, x - ones * (x.sum() / ones.sum()) - z)
            if step % 10 == 0 or step == run.budget or (run.traced and step < 10):
                beta = problem.nearest_feasible(np.clip(s, lower, upper))
                yield Step(beta, step, worth_checking=step % (10 if step < 200 else 50) == 0)

    def _as_published(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        solved, ridge = bello.regularised(problem)
        # The tiny diagonal is for a matrix that had a factor only by luck of rounding.
        factor = Cholesky(solved.gram.dense() + 1.0, 1e-12 * (1 + problem.gram.magnitude))
        goal, ones = factor.solve(-problem.linear), factor.solve(np.ones(problem.size))
        beta, box = np.zeros(problem.size), (problem.lower, problem.upper)
        multiplier, steps = 1.0, 0
        while steps < run.budget:
            stride = run.stride(steps, min(steps // 4 + 1, 1000))
            taken, multiplier, done = loops.gradients.multiplier_steps(
                goal, ones, beta, *box, 0.0, multiplier, bello.TOLERANCE, stride
            )
            steps += taken
            yield Step(beta, steps, worth_checking=False, own_stop=done, ridge=ridge)
