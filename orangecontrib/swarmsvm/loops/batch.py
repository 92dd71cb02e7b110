"""Many small problems in one call: for fits, folds and searches.

Each loop does the problems `first` to `last`. Problem p has the variables up to ends[p]. With two
`groups`, its positive variables come first.
"""

import numpy as np

from ..base.arrays import Array
from .certificate import duality_gap, measure, rebalance
from .momentum import pushed_smo
from .pairs import group_split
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


@helper
def _row_count(places: Array) -> int:
    """Of a problem whose variables are on these rows. Regression lists them twice."""
    half = len(places) // 2
    return half if half and places[half] == places[0] else len(places)


@helper
def _set_gradient(K: Array, beta: Array, linear: Array, g: Array) -> None:
    """g = Kβ + q, where K has a row for each variable, or for each two."""
    size, twin = len(K), len(beta) - len(K)
    for k in range(size):
        g[k] = 0.0
    for i in range(size):
        row, weight = K[i], beta[i] + (beta[twin + i] if twin else 0.0)
        for k in range(size if weight else 0):
            g[k] += weight * row[k]
    for k in range(twin):
        g[twin + k] = g[k]
    for k in range(len(g)):
        g[k] += linear[k]


@compiled
def solve_each(
    K: Array, ends: Array, places: Array, linear: Array, lower: Array, upper: Array, tol: float,
    groups: int, steps: Array, beta: Array, gradient: Array, taken: Array, first: int, last: int,
) -> None:  # fmt: skip
    """Take up to steps[p] pair steps from `beta`, on the rows `places` of a stored matrix.

    Sets the gradient, and the number of steps `taken`.
    """
    memory = np.empty(0)
    for p in range(first, last):
        start, end = ends[p - 1] if p else 0, ends[p]
        if start == end:
            continue
        q, low, high = linear[start:end], lower[start:end], upper[start:end]
        x, g, size = beta[start:end], gradient[start:end], _row_count(places[start:end])
        own, is_whole = places[start : start + size], size == K.shape[1]
        for k in range(size):
            is_whole &= own[k] == k
        block = K[:size]
        if not is_whole:
            width = size + -size % VECTOR
            if len(memory) < size * width + 8:
                memory = np.empty(size * width + 8)
            block = memory[line_start(memory) :][: size * width].reshape(size, width)
            _gather(K, own, block)
        _set_gradient(block, x, q, g)
        # An easy problem is solved in fewer steps than it has variables, and needs no momentum.
        rule = np.bool_(True), groups, size  # a plain True would be compiled apart
        taken[p] = pushed_smo(block, None, g, x, low, high, tol, steps[p], *rule)


@compiled
def balance_each(
    ends: Array, lower: Array, upper: Array, beta: Array, first: int, last: int
) -> None:
    """Restore Σβ = 0."""
    for p in range(first, last):
        start, end = ends[p - 1] if p else 0, ends[p]
        rebalance(beta[start:end], lower[start:end], upper[start:end], 0.0)


@compiled
def grade_each(
    ends: Array, linear: Array, lower: Array, upper: Array, totals: Array, thin: float,
    beta: Array, gradient: Array, figures: Array, first: int, last: int,
) -> None:  # fmt: skip
    """Set a column of `figures`, which are zeros, after the steps; see `solvers.batch.Figures`.

    totals[p] has an entry for each group. If `thin` isn't 0, the violation is in margins.
    """
    groups = totals.shape[1]
    for p in range(first, last):
        start, end = ends[p - 1] if p else 0, ends[p]
        split = start + group_split(upper[start:end], groups)
        for group in range(groups):
            a, b = (split, end) if group else (start, split)
            g, x, low, high = gradient[a:b], beta[a:b], lower[a:b], upper[a:b]
            objective, violation, multiplier, total, mass, _ = measure(g, x, linear[a:b], low, high)
            figures[1, p] -= objective
            figures[2, p] = max(figures[2, p], violation)
            figures[3, p] += duality_gap(g, x, low, high, multiplier)
            figures[4, p] += multiplier / groups
            figures[5, p] += abs(total - totals[p, group])
            figures[6, p] += mass
            figures[7, p] += (groups - 1) * multiplier * (group - 0.5)
        if thin:
            figures[2, p] /= max(figures[7, p], thin)
