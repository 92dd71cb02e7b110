"""Solving a large problem through smaller ones, with the other variables held still.

Variables that sit on a bound and show no sign of leaving it are set aside (shrinking). What is
left is improved by a method that works on a dense block, or, if it is still too large for that,
one working set at a time. A level rejoins its parent well before it is solved, so a wrong guess
costs little.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..gram.float32 import LazyRows
from .problem import DualProblem, Gradient
from .solver import SolveContext, Step

# (K, gradient, β, lower, upper, tol, steps) -> the steps taken, in place; fewer means it is done
Improve = Callable[[Any, Array, Array, Array, Array, float, int], int]

WORKING_SET = 384, 1024  # the fewest and the most variables; it grows while it needs many steps
SPARE = 0.3  # held variables kept for each loose one: those closest to leaving their bound
REACH = 0.3  # but none that is held by more than this many violations
HEAD_START = 250  # the fewest rows worth a rough first solution
ROUGH = 0.4  # its tolerance
KEPT_SHARE = 0.55  # shrink only when at most this share of the variables stays
REJOIN = 0.1  # a shrunk level ends when it has cut the violation to this share
ROUND = 0.1  # and a working set, to this share
CHUNK_WORK = 4e7  # matrix entries read between two signs of life


def working_set(g: Array, beta: Array, lower: Array, upper: Array, kept: Array, size: int) -> Array:
    """`kept`, and strong violators on each side to make up `size` variables."""
    fresh = loops.pairs.keenest(g, beta, lower, upper, kept, (size - len(kept)) // 2)
    return np.concatenate([kept, fresh])


class Shrinking:
    """`dense` is the most variables for which the block is formed: of the whole problem, and of a
    shrunk one. `quadratic` says that a step of `improve` reads the whole block, not two rows.
    `polish` follows steps that left the block unsolved, and takes its variables in place of K.
    """

    def __init__(
        self,
        problem: DualProblem,
        run: SolveContext,
        improve: Improve,
        dense: tuple[int, int] | None = None,
        quadratic: bool = False,
        polish: Callable[..., None] | None = None,
    ) -> None:
        self.problem, self.run, self.improve, self.quadratic = problem, run, improve, quadratic
        self.polish = polish
        self.dense = dense or (problem.size, problem.size)
        self.beta, self.steps = run.gradient.beta.copy(), 0
        self._most_steps = np.inf

    def towards(self, tol: float, most_steps: float = np.inf) -> Iterator[Step]:
        self._most_steps = most_steps
        for _ in self._level(np.arange(self.problem.size), self.run.gradient, tol, self.dense[0]):
            yield Step(self.beta, self.steps, worth_checking=False)
        yield Step(self.beta, self.steps)

    def __iter__(self) -> Iterator[Step]:
        idle = 0
        while idle < 3:
            before = self.steps
            # A little inside the tolerance, so that rounding can't fail the certificate.
            yield from self.towards(0.98 * self.run.tol)
            idle += 1 if self.steps > before else 3

    def head_start(self) -> Iterator[Step]:
        """Roughly solve for the first quarter of the rows, itself after a head start. Shrinking
        then knows from the outset which variables matter.
        """
        problem, rows = self.problem, self.problem.rows
        counts = [count := int(rows[-1]) + 1]
        while (count := count // 4) > HEAD_START:
            counts.append(count)
        for count in counts[:0:-1] if problem.size > 1.5 * self.dense[0] else []:
            index = np.flatnonzero(rows < count)
            gradient = Gradient(
                self.run.gradient.gram.subset(index), np.zeros(len(index)), problem.linear[index]
            )
            for _ in self._level(
                index, gradient, ROUGH * np.abs(problem.linear).mean(), self.dense[0]
            ):
                yield Step(self.beta, self.steps, worth_checking=False)

    def _improve(
        self, index: Array, K: Any, g: Array, beta: Array, lower: Array, upper: Array, tol: float,
        wanted: int,
    ) -> Iterator[None]:  # fmt: skip
        if isinstance(K, LazyRows):  # from here, the gradients that matter keep all their digits
            g -= loops.pairs.extremes(g, beta, lower, upper)[0]
        began, goal = self.steps, self.steps + self.run.stride(self.steps, wanted)
        sliced = self.run.traced and not self.quadratic  # pair steps have no memory to disturb
        while True:
            steps = min(goal - self.steps, self.steps // 3 + 1) if sliced else goal - self.steps
            taken = self.improve(K, g, beta, lower, upper, tol, steps)
            self.steps += taken
            if self.steps == goal and self.polish:
                self.polish(index, g, beta, lower, upper, tol, goal - began)
            self.beta[index] = beta
            if taken < steps or self.steps == goal:
                return
            yield None

    def _level(self, index: Array, gradient: Gradient, tol: float, dense: int) -> Iterator[None]:
        gram, size = gradient.gram, len(index)
        lower, upper = self.problem.lower[index], self.problem.upper[index]
        block, kept, before, room = None, index[:0], -1, WORKING_SET[0]
        while before < self.steps < self._most_steps:
            beta = self.beta[index]
            g = gradient(beta)
            violation, hold, loose = loops.pairs.survey(g, beta, lower, upper)
            if not violation >= tol:
                return
            before, active = self.steps, index
            if size > 48 and loose <= KEPT_SHARE * size:
                most = min(int(loose * (1 + SPARE)) + 30, size - 1)
                active = (hold <= min(np.partition(hold, most)[most], REACH * violation)).nonzero()[
                    0
                ]
            if len(active) <= KEPT_SHARE * size:
                part = gradient.part(active)
                yield from self._level(
                    index[active], part, max(tol, REJOIN * violation), self.dense[1]
                )
                part(self.beta[index[active]])
                gradient.rejoin(active, part)
            elif size <= dense or gram.is_held:
                if block is None:
                    block = gram.square()
                    gradient.gram = gram = gram.holding(block)
                wanted = 25 + 10_000 // size if self.quadratic else max(size, 80_000 // size)
                wanted = min(wanted, int(CHUNK_WORK / size ** (1 + self.quadratic)) + 2)
                yield from self._improve(index, block, g.copy(), beta, lower, upper, tol, wanted)
            else:
                chosen = working_set(g, beta, lower, upper, kept, room)
                part_beta, low, high = beta[chosen], lower[chosen], upper[chosen]
                yield from self._improve(
                    index[chosen], gram.square(chosen), g[chosen], part_beta, low, high,
                    max(0.5 * tol, ROUND * violation), 4 * room,
                )  # fmt: skip
                room = (room + 3 * (self.steps - before)) // 128 * 64
                room = min(max(room, WORKING_SET[0]), WORKING_SET[1])
                kept = chosen[(part_beta > low) & (part_beta < high)][-2 * room // 3 :]
            yield None
