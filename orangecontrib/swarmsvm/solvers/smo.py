"""Sequential minimal optimisation on the whole matrix, with shrinking (Fan, Chen and Lin, 2005).

Each step moves two variables to their joint optimum. The first is the worst violator. Its partner
is the one that gains most (`smo`, which Bello calls LIBSVM) or violates most (`mvp`).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from .. import loops
from ..base.arrays import Array
from ..gram.matrix import LazyRows, Square
from .problem import DualProblem, Form
from .shrinking import Shrinking
from .solver import SolveContext, Solver, Step


@dataclass(frozen=True)
class PairSteps:
    """Pair steps on a block, as `Shrinking` calls them. A pair is always from one group."""

    groups: int = 1
    second_order: bool = True

    def __call__(
        self, K: Square, g: Array, beta: Array, lower: Array, upper: Array, tol: float, steps: int,
        unpushed: int | None = None,
    ) -> int:  # fmt: skip
        """After `unpushed` steps, momentum sets in."""
        matrix, source = K if isinstance(K, LazyRows) else (K, None)
        rule = self.second_order, self.groups, steps if unpushed is None else unpushed
        return loops.momentum.pushed_smo(matrix, source, g, beta, lower, upper, tol, steps, *rule)


@dataclass(frozen=True, kw_only=True)
class SMO(Solver):
    """SMO whose second variable is the one that gains most, as in LIBSVM."""

    name, title = "smo", "SMO (second order)"
    forms = frozenset({Form.ZERO_SUM, Form.TOTALS})
    second_order: ClassVar[bool] = True

    def default_budget(self, variables: int) -> int:
        return 4 * super().default_budget(variables)

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        return iter(Shrinking(problem, run, PairSteps(len(problem.totals), self.second_order)))


@dataclass(frozen=True, kw_only=True)
class MVP(SMO):
    """SMO on the pair that violates the optimality conditions most."""

    name, title = "mvp", "SMO (maximal violating pair)"
    second_order = False
