"""Rosen's gradient projection, along the gradient (`pgc`) or Newton's direction (`pgn`).

The direction is projected onto the free variables and the plane Σβ = 0; the step is exact, cut at
the nearest bound; a bound is released when its multiplier has the wrong sign.

As published (Bello, annex A), one bound is released, and only once the face is solved, so both
often stall; `pgn` heads for Q⁻¹1 whatever the face. The default forms release the worst bounds
in batches, make gradient directions conjugate, and take the true Newton step on the face.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .. import loops
from ..base import limits
from ..base.linalg import Cholesky
from . import bello
from .faces import descend_face
from .gradient import Gradient
from .problem import DualProblem
from .solver import PUBLISHED, SolveContext, Solver, Step


@dataclass(frozen=True, kw_only=True)
class PGC(Solver):
    """Descends along the gradient, among the variables that are off their bounds."""

    published: bool = PUBLISHED.field()

    name, title = "pgc", "Projected gradient"
    newton: ClassVar[bool] = False

    def default_budget(self, variables: int) -> int:
        return 20_000 if self.published else 200_000 + 100 * variables

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        return self._as_published(problem, run) if self.published else self._batched(problem, run)

    def _batched(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        beta, lower, upper = run.gradient.beta.copy(), problem.lower, problem.upper
        steps, batch = 0, 32
        while batch >= 0:
            g = run.gradient(beta)
            lowest, highest = loops.pairs.extremes(g, beta, lower, upper)
            free = np.flatnonzero(problem.box.is_free(beta))
            if batch:
                face = problem.box.working_set(g, beta, free, len(free) + batch + len(free) // 2)
                level = g[free].mean() if len(free) else (lowest + highest) / 2
                wanted = np.where(
                    g[face] < level, beta[face] < upper[face], beta[face] > lower[face]
                )
                face = face[wanted]
            else:  # a batch can block itself; the worst pair alone always moves
                face = problem.box.working_set(g, beta, free[:0], 2)
            tol, before = max(run.tol / 2, (highest - lowest) / 8), beta[face]
            budget = run.stride(steps, max(min(4 * len(face), 10**9 // (len(face) ** 2 + 1)), 20))
            block = problem.gram.block(face, face)
            beta[face], taken = descend_face(
                block, g, beta, problem.box, face, tol, max(budget, len(face) - len(free) + 1),
                self.newton,
            )  # fmt: skip
            steps += max(taken, 1)
            batch = 32 if (beta[face] != before).any() else 0 if batch else -1
            yield Step(beta, steps, worth_checking=highest - lowest < 100 * run.tol)

    def _as_published(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        beta, lower, upper = run.gradient.beta.copy(), problem.lower, problem.upper
        solved, ridge = bello.regularised(problem)
        gram, moving = solved.gram, np.ones(problem.size, bool)
        if self.newton:
            goal = Cholesky(gram.dense(), 0.0).solve(-problem.linear)
        g = Gradient.of(solved)(beta).copy()
        for step in range(1, run.budget + 1):
            face = np.flatnonzero(moving)
            multipliers = g - g[face].mean()
            direction = -multipliers[face]
            if np.abs(direction).max() < bello.TOLERANCE:
                wrong = np.where(beta == lower, -multipliers, multipliers) * ~moving
                if wrong.max() < bello.TOLERANCE:
                    yield Step(beta, step, own_stop=True, ridge=ridge)
                    return
                moving[wrong.argmax()] = True
            else:
                if self.newton:
                    towards = (goal - beta)[face] - (goal - beta)[face].mean()
                    direction = towards if g[face] @ towards < -1e-8 else direction
                image = gram.product(face, direction)
                bounds = np.where(direction > 0, upper[face], lower[face])
                with np.errstate(divide="ignore", invalid="ignore"):
                    rooms = np.where(direction != 0, (bounds - beta[face]) / direction, np.inf)
                exact = -(g[face] @ direction) / max(float(direction @ image[face]), 1e-100)
                length, nearest = min(exact, rooms.min()), rooms.argmin()
                beta[face] = np.clip(beta[face] + length * direction, lower[face], upper[face])
                g += length * image
                if rooms[nearest] <= exact:
                    beta[face[nearest]], moving[face[nearest]] = bounds[nearest], False
            yield Step(beta, step, worth_checking=step % 200 == 0, ridge=ridge)


@dataclass(frozen=True, kw_only=True)
class PGN(PGC):
    """Descends along Newton's direction, among the variables that are off their bounds."""

    name, title = "pgn", "Projected Newton"
    newton, needs_convexity = True, True
    variable_limit, matrices = limits.FACTOR_VARIABLES, 4.0
