"""All of one fold's problems in one call, for searches that make many thousands of small fits."""

import numpy as np

from ..base.arrays import Array
from .batch import solve_each
from .certificate import measure
from .simd import compiled
from .tiles import dot


@compiled
def held_out(
    K: Array, ends: Array, rows: Array, linear: Array, lower: Array, upper: Array, slots: Array,
    memory: Array, tol: float, effort: int, out: Array,
) -> float:  # fmt: skip
    """Solve each problem, and write its decisions on the held-out rows to a column of `out`.

    K has a column for each training row, and a row for each training row, then each held-out row.
    Problem p has the variables up to ends[p], on the training rows `rows`. They start from, and
    are left in, `memory[slots]`. Returns the largest violation.
    """
    trained, count = K.shape[1], len(ends)
    groups = np.int64(1)  # for a plain 1, numba would compile `solve_each` once more
    beta, gradient = np.empty(len(rows)), np.empty(len(rows))
    steps, taken, worst = np.empty(count, np.int64), np.empty(count), 0.0
    for p in range(count):
        a, b = ends[p - 1] if p else 0, ends[p]
        own = range(a, b)
        rising = falling = 0.0
        for k in own:
            beta[k] = min(max(memory[slots[k]], lower[k]), upper[k])
            rising, falling = rising + max(beta[k], 0.0), falling - min(beta[k], 0.0)
        for k in own:  # the heavier side gives way, which keeps the zeros
            if beta[k]:
                beta[k] *= min(rising, falling) / (rising if beta[k] > 0 else falling)
        steps[p] = effort * len(own) + 500
        solve_each(
            K, ends, rows, linear, lower, upper, tol, groups, steps, beta, gradient, taken, p, p + 1
        )
        figures = measure(gradient[a:b], beta[a:b], linear[a:b], lower[a:b], upper[a:b])
        violation, bias = figures[1:3] if b > a else (0.0, 0.0)
        worst = max(worst, violation)
        weights = np.zeros(trained)
        for k in own:
            memory[slots[k]] = beta[k]
            weights[rows[k]] += beta[k]
        for i in range(len(out)):
            out[i, p] = bias + dot(K[trained + i], weights)
    return worst
