"""All of one fold's problems in one call, for searches that make many thousands of small fits."""

import numpy as np

from ..base.arrays import Array
from .certificate import measure
from .pairs import smo
from .rows import add_rows, gather
from .simd import compiled
from .tiles import dot


@compiled
def held_out(
    K: Array, ends: Array, rows: Array, linear: Array, lower: Array, upper: Array, slots: Array,
    memory: Array, tol: float, effort: int, out: Array,
) -> None:  # fmt: skip
    """Solve each problem, and write its decisions on the held-out rows to a column of `out`.

    K has a column for each training row, and a row for each training row, then each held-out row.
    Problem p has the variables up to ends[p], on the training rows `rows`. They start from, and
    are left in, `memory[slots]`.
    """
    trained = K.shape[1]
    for p in range(len(ends)):
        first, size = (ends[p - 1], ends[p] - ends[p - 1]) if p else (0, ends[0])
        own, q = rows[first : ends[p]], linear[first : ends[p]]
        low, high = lower[first : ends[p]], upper[first : ends[p]]
        order = np.arange(size)
        block = K[:trained]
        if len(ends) > 1 or size != trained:
            block = np.empty((size, size))
            gather(K, own, own, block, order)
        beta, g = np.empty(size), q.copy()
        rising = falling = 0.0
        for k in range(size):
            beta[k] = min(max(memory[slots[first + k]], low[k]), high[k])
            rising, falling = rising + max(beta[k], 0.0), falling - min(beta[k], 0.0)
        for k in range(size):  # the heavier side gives way, which keeps the zeros
            if beta[k]:
                beta[k] *= min(rising, falling) / (rising if beta[k] > 0 else falling)
                add_rows(block, order[k : k + 1], beta[k : k + 1], g, 0, size)
        smo(block, None, g, beta, low, high, tol, effort * size + 500, True, 1)
        bias = measure(g, beta, q, low, high)[2] if size else 0.0
        weights = np.zeros(trained)
        for k in range(size):
            memory[slots[first + k]] = beta[k]
            weights[own[k]] += beta[k]
        for i in range(len(out)):
            out[i, p] = bias + dot(K[trained + i], weights)
