"""How a batch's problems are solved: on a stored matrix, in float32, or from the primal side."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array, plain
from ..gram.float32 import Float32Gram
from ..gram.matrix import Gram
from .decomposition import STEP_OVERHEAD
from .precision import float32_reaches

STORED_BATCH_ROWS = 1000  # past this, shrinking gains more than the driver costs
FLOAT32_ROWS = 5600  # in float32; past this, the driver's threads gain more than it costs
# Multiply-adds in the whole matrix: from which float32 pays, and past which a call that can't be
# stopped would be too long.
FLOAT32_WORK, LONGEST_FLOAT32_WORK = 1e6, 1.2e9
FEWEST_FLOAT32_ROWS = 100  # of a typical problem; smaller ones gain more by sharing a matrix
REFINING_GAIN = 20  # refined gradients let float32 reach a tolerance this many times finer
PAIR_WORK = 3e6  # entries that pair steps may read before Newton steps are the better bet
FLOAT32_STEPS = 8  # for each variable, as working sets keep their steps cheap
ENTRY_WORK = 100  # the time to solve a stored problem, in multiply-adds for each entry

FEWEST_PRIMAL_ROWS, HIGH_COST = 200, 10  # under both, pair steps are as quick
WIDEST = 120  # columns of a factor; for more, BLAS makes the driver's Newton steps quicker
# From each stiffness, the rows for each column that make the primal the quicker side.
FEWEST_ROWS = (10, 2.5), (1, 4.5), (0, 9)
HESSIAN_WORK = 1.5e7  # rows × columns²; past this too, the driver is quicker, unless F is NARROW
NARROW, NARROW_ROWS = 30, 100_000  # with more rows, a call that can't be stopped would be too long
PRIMAL_STEPS = 300  # about ten times the usual
PRIMAL_WORK = 200  # the time to solve from the primal, in multiply-adds for each entry of a factor


def _most_primal_rows(width: int) -> int:
    return NARROW_ROWS if width <= NARROW else int(HESSIAN_WORK / width**2)


class Method(NamedTuple):
    """With neither a float32 matrix nor a factor, pair steps read the stored matrix."""

    float32: Float32Gram | None = None
    factor: Array | None = None  # F with K = F·Fᵀ, for Newton steps on the weights

    @property
    def is_stored(self) -> bool:
        """Whether it needs the whole matrix in memory."""
        return self.float32 is None and self.factor is None

    @property
    def most_rows(self) -> int:
        """Of a problem in a batch."""
        if self.float32:
            return min(FLOAT32_ROWS, int((LONGEST_FLOAT32_WORK / self.float32.cost) ** 0.5))
        if self.factor is not None:
            return _most_primal_rows(self.factor.shape[1])
        return STORED_BATCH_ROWS

    def subset(self, rows: Array) -> "Method":
        """The same on those rows."""
        factor = None if self.factor is None else self.factor[rows]
        return Method(self.float32 and self.float32.subset(rows), factor)

    def budgets(self, sizes: Array, copies: int) -> Array:
        """The steps for problems of so many variables, of which each row has `copies`."""
        if self.factor is not None:
            return np.full_like(sizes, PRIMAL_STEPS)
        steps = int(PAIR_WORK) // (sizes // copies + STEP_OVERHEAD)
        return steps + FLOAT32_STEPS * sizes if self.float32 else steps

    def work(self, variables: float) -> float:
        """About the multiply-adds that solve a problem."""
        if self.factor is not None:
            return PRIMAL_WORK * variables * (self.factor.shape[1] + 10)
        return (2 * self.float32.cost if self.float32 else ENTRY_WORK) * variables**2


def primal_method(gram: Gram, typical_rows: float, cost: float) -> Method | None:
    """For a narrow factor, if Newton steps beat pair steps on problems of so many rows.

    `cost` is the largest, for gradients of the size 1.
    """
    if gram.size < FEWEST_PRIMAL_ROWS and cost < HIGH_COST:
        return None
    factor = gram.factor()
    if factor is None or not 0 < factor.width <= WIDEST:
        return None
    # Pair steps multiply with the cost, while a Newton step's time goes with the width.
    stiffness = cost * gram.magnitude / factor.width
    fewest = next(rows for least, rows in FEWEST_ROWS if not stiffness < least)
    is_suited = fewest * factor.width <= typical_rows <= _most_primal_rows(factor.width)
    return Method(factor=plain(factor.dense())) if is_suited else None


def pair_method(gram: Gram, typical_rows: float, tol: float, scale: float, cost: float) -> Method:
    """In float32, if that pays and has the digits; see `float32_reaches`."""
    pays = typical_rows >= FEWEST_FLOAT32_ROWS and gram.size**2 * gram.cost >= FLOAT32_WORK
    float32 = gram.float32() if pays and float32_reaches(REFINING_GAIN * tol, scale, cost) else None
    return Method(float32 if isinstance(float32, Float32Gram) else None)
