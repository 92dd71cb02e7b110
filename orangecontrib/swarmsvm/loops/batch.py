"""Many small problems on one stored matrix in one call: for fits, folds and searches."""

import numpy as np

from ..base.arrays import Array
from .certificate import duality_gap, measure, rebalance
from .momentum import pushed_smo
from .simd import compiled, helper, line_start

VECTOR = 16  # a block's rows are padded to whole vectors, so that no loop has a remainder


@helper
def _gather(K: Array, places: Array, block: Array) -> None:
    """block = K[places][:, places], with 0 in its spare columns."""
    size, split, breaks = len(places), 0, 0
    for k in range(1, size):
        if places[k] != places[k - 1] + 1:
            split, breaks = k, breaks + 1
    for i in range(size):
        source, target = K[places[i]], block[i]
        if breaks <= 1:  # as for two classes that each lie together, which vectors can copy
            first, second, rest = source[places[0] :], source[places[split] :], target[split:]
            for k in range(split):
                target[k] = first[k]
            for k in range(size - split):
                rest[k] = second[k]
        else:
            for k in range(size):
                target[k] = source[np.uint64(places[k])]
        for k in range(size, len(target)):
            target[k] = 0.0


@compiled
def solve_each(
    K: Array, ends: Array, places: Array, linear: Array, lower: Array, upper: Array, tol: float,
    groups: int, steps: Array, beta: Array, gradient: Array, figures: Array, first: int, last: int,
) -> None:  # fmt: skip
    """Take pair steps on the problems `first` to `last`, each with Σβ = 0, from `beta`.

    Problem p has the variables up to ends[p], on the rows `places` of K, and gets steps[p] steps.
    Its column of `figures` is set to the steps taken, the dual value, the violation, the gap, the
    bias, Σβ and Σ|β|.

    With two `groups`, whose totals `beta` must meet, a problem's positive variables come first. It
    then gets only its steps, its violation and, in place of the bias, its margin.
    """
    memory = np.empty(0)
    for p in range(first, last):
        start, end = ends[p - 1] if p else 0, ends[p]
        own, q, low, high = places[start:end], linear[start:end], lower[start:end], upper[start:end]
        x, g, size = beta[start:end], gradient[start:end], end - start
        is_whole, is_warm = size == K.shape[1], False
        for k in range(size):
            is_whole &= own[k] == k
            is_warm |= x[k] != 0
            g[k] = q[k]
        block = K
        if not is_whole:
            width = size + -size % VECTOR
            if len(memory) < size * width + 8:
                memory = np.empty(size * width + 8)
            block = memory[line_start(memory) :][: size * width].reshape(size, width)
            _gather(K, own, block)
        if is_warm:
            if groups == 1:
                rebalance(x, low, high, 0.0)
            for i in range(size):
                row, weight = block[i], x[i]
                for k in range(size if weight else 0):
                    g[k] += weight * row[k]
        if not size:
            continue
        # An easy problem is solved in fewer steps than it has variables, and needs no momentum.
        rule = np.bool_(True), groups, size  # a plain True would be compiled apart
        figures[0, p] = pushed_smo(block, None, g, x, low, high, tol, steps[p], *rule)
        split = size
        while groups == 2 and high[split - 1] <= 0:
            split -= 1
        first_group = measure(g[:split], x[:split], q[:split], low[:split], high[:split])
        objective, violation, bias, total, mass, _ = first_group
        if groups == 2:
            second_group = measure(g[split:], x[split:], q[split:], low[split:], high[split:])
            figures[2, p], figures[4, p] = (
                max(violation, second_group[1]),
                (second_group[2] - bias) / 2,
            )
        else:
            figures[1, p], figures[2, p] = -objective, violation
            figures[3, p], figures[4, p] = duality_gap(g, x, low, high, bias), bias
            figures[5, p], figures[6, p] = total, mass
