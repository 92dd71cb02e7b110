"""Sequential minimal optimisation on the whole matrix, with shrinking (Fan, Chen and Lin, 2005).

Each step moves two variables to their joint optimum. The first is the worst violator. Its partner
is the one that gains most (`smo`, which Bello calls LIBSVM) or violates most (`mvp`).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from .. import loops
from ..base.arrays import Array
from ..gram.float32 import LazyRows
from .problem import DualProblem
from .shrinking import Shrinking
from .solver import SolveContext, Solver, Step


@dataclass(frozen=True, kw_only=True)
class SMO(Solver):
    name, title = "smo", "SMO (second order)"
    second_order: ClassVar[bool] = True

    def default_budget(self, variables: int) -> int:
        return 4 * super().default_budget(variables)

    def pair_steps(self, K: Array | LazyRows, *block_problem: Any) -> int:
        matrix = K if isinstance(K, LazyRows) else (K, None)
        return loops.pairs.smo(*matrix, *block_problem, self.second_order)

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        return iter(Shrinking(problem, run, self.pair_steps))


@dataclass(frozen=True, kw_only=True)
class MVP(SMO):
    name, title = "mvp", "SMO (maximal violating pair)"
    second_order = False
