"""Solving a large problem through smaller ones, with the other variables held still.

Variables that sit on a bound and show no sign of leaving it are set aside (shrinking). What is
left is improved by a method that works on a dense block, or, if it is still too large for that,
one working set at a time. A level rejoins its parent well before it is solved, so a wrong guess
costs little.
"""

from collections.abc import Callable, Iterator

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..kernels.gram import StoredGram
from .problem import DualProblem, Gradient
from .solver import Run, Step

# (K, gradient, β, lower, upper, tol, steps) -> the steps taken, in place; fewer means it is done
Improve = Callable[[Array, Array, Array, Array, Array, float, int], int]

WORKING_SET = 384
REACH = 0.25  # a variable stays if its gradient is within this many violations of the middle
KEPT_SHARE = 0.5  # shrink only when at most this share of the variables stays
REJOIN = 0.02  # a shrunk level ends when it has cut the violation to this share
ROUND = 0.1  # and a working set, to this share
CHUNK_WORK = 4e7  # matrix entries read between two signs of life


def working_set(g: Array, beta: Array, lower: Array, upper: Array, kept: Array, size: int) -> Array:
    """`kept`, and the worst violators on each side to make up `size` variables."""
    fresh = loops.pairs.worst_violators(g, beta, lower, upper, kept, (size - len(kept)) // 2)
    return np.concatenate([kept, fresh])


class Shrinking:
    """`dense` is the most variables for which the block is formed: of the whole problem, and of a
    shrunk one. `quadratic` says that a step of `improve` reads the whole block, not two rows.
    """

    def __init__(
        self, problem: DualProblem, run: Run, improve: Improve, dense: tuple[int, int] | None = None,
        quadratic: bool = False,
    ) -> None:  # fmt: skip
        self.problem, self.run, self.improve, self.quadratic = problem, run, improve, quadratic
        self.dense = dense or (problem.size, problem.size)
        self.beta, self.steps = run.gradient.beta.copy(), 0

    def __iter__(self) -> Iterator[Step]:
        everything, idle = np.arange(self.problem.size), 0
        while idle < 3:
            before = self.steps
            # A little inside the tolerance, so that rounding can't fail the certificate.
            for _ in self._level(everything, self.run.gradient, 0.98 * self.run.tol, self.dense[0]):
                yield Step(self.beta, self.steps, worth_checking=False)
            yield Step(self.beta, self.steps)
            idle += 1 if self.steps > before else 3

    def _level(self, index: Array, gradient: Gradient, tol: float, dense: int) -> Iterator[None]:
        gram, size = gradient.gram, len(index)
        lower, upper = self.problem.lower[index], self.problem.upper[index]
        block, kept, before = None, index[:0], -1
        while self.steps > before:
            beta = self.beta[index]
            g = gradient(beta)
            violation, active = loops.pairs.survey(g, beta, lower, upper, REACH)
            if not violation >= tol:
                return
            before = self.steps
            if size > 48 and len(active) <= KEPT_SHARE * size:
                part = Gradient(gram.subset(active), beta[active], g[active])
                yield from self._level(index[active], part, max(tol, REJOIN * violation), self.dense[1])
            elif size <= dense:
                if block is None:
                    block = gram.dense()
                    gradient.gram = gram = StoredGram(block, gram.magnitude)
                wanted = 40 + 2000 // size if self.quadratic else max(size, 200)
                wanted = min(wanted, int(CHUNK_WORK / size ** (1 + self.quadratic)) + 2)
                steps = self.run.stride(self.steps, wanted)
                self.steps += self.improve(block, g.copy(), beta, lower, upper, tol, steps)
                self.beta[index] = beta
            else:
                chosen = working_set(g, beta, lower, upper, kept, WORKING_SET)
                part_beta, low, high = beta[chosen], lower[chosen], upper[chosen]
                self.steps += self.improve(
                    gram.block(chosen, chosen), g[chosen], part_beta, low, high,
                    max(0.5 * tol, ROUND * violation), self.run.stride(self.steps, 4 * WORKING_SET),
                )  # fmt: skip
                self.beta[index[chosen]] = part_beta
                kept = chosen[(part_beta > low) & (part_beta < high)][-WORKING_SET // 2 :]
            yield None
