"""When Fast SVM's steps may read the matrix in float32, and in which form that is quickest."""

import numpy as np

from ..base import limits
from ..gram.matrix import KernelOperator, StoredGram
from ..gram.rounded import RoundedGram
from .primal import suits_primal
from .problem import DualProblem

FLOAT32_WORK = 5e6  # multiply-adds in the whole matrix, from which float32 pays
FLOAT32_RANGE = 1e-9, 1e9  # of gradients, costs and entries whose squares float32 still holds
FLOAT32_NOISE = 0.01  # of the usual gradient; with more rounding, float32 gets nowhere
# A problem is crowded once this many variables are free, and this share of its rows. Working sets
# then read each entry about 15 times, so it pays to store the matrix.
FEWEST_CROWDED, CROWDED_SHARE = 700, 0.2
STORING_COST = 22  # of an entry, in float32's multiply-adds, which the free rows must repay
FLOAT64_COST = 1.5  # of a multiply-add, in the same unit


def scale_and_cost(problem: DualProblem) -> tuple[float, float]:
    """The size of the differences between gradients, and the largest cost."""
    cost = float((problem.upper - problem.lower).max())
    return float(np.abs(problem.linear).max()) or cost, cost


def float32_noise(scale: float, cost: float) -> float:
    """About the least violation that float32 can tell; infinite if it gets nowhere."""
    noise, (least, most) = 1e-5 * scale + 1.5e-6 * cost, FLOAT32_RANGE
    is_usable = least < scale < most and cost > least and noise < FLOAT32_NOISE * scale
    return noise if is_usable else np.inf


def float32_reaches(tol: float, scale: float, cost: float) -> bool:
    """Whether float32 alone can reach `tol`, for gradients of this `scale` and largest `cost`."""
    return 2 * float32_noise(scale, cost) < tol


def float32_form(problem: DualProblem) -> KernelOperator | None:
    """The matrix as it is computed in float32, if it can be, and that pays and has the digits."""
    if problem.size**2 * problem.gram.cost < FLOAT32_WORK:
        return None
    return problem.gram.float32() if float32_noise(*scale_and_cost(problem)) < np.inf else None


def most_free(problem: DualProblem, float32: KernelOperator | None) -> float:
    """The free variables past which steps are quickest on `rounded_form`, given `float32_form`."""
    gram = problem.distinct_gram
    entry_cost = float32.cost if float32 else FLOAT64_COST * gram.cost
    is_stored = not float32 and isinstance(gram, StoredGram)
    share = CROWDED_SHARE if is_stored else max(CROWDED_SHARE, STORING_COST / entry_cost)
    most = max(FEWEST_CROWDED, share * gram.size)
    if most >= gram.size or not problem.convex or suits_primal(problem):
        return np.inf
    scale, cost = scale_and_cost(problem)
    is_in_range = FLOAT32_RANGE[0] < gram.magnitude < FLOAT32_RANGE[1]
    has_digits = is_in_range and float32_noise(scale, cost * gram.magnitude) < np.inf
    return most if has_digits and 4 * gram.size**2 <= limits.cache_bytes() else np.inf


def rounded_form(problem: DualProblem) -> RoundedGram:
    """The whole matrix, stored in float32."""
    return RoundedGram.of(problem.distinct_gram, problem.size)
