"""Reading a stored kernel matrix through index arrays, without copying it first.

An unsigned index spares numba's test for a negative one.
"""

import numpy as np

from ..base.arrays import Array
from .simd import compiled, helper, summing


@compiled
def gather(matrix: Array, rows: Array, columns: Array, out: Array, out_rows: Array) -> None:
    """out[out_rows] = matrix[rows][:, columns]"""
    for i in range(len(rows)):
        source, target = matrix[rows[i]], out[out_rows[i]]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]


@compiled
def add_rows(matrix: Array, rows: Array, weights: Array, out: Array, start: int, stop: int) -> None:
    """out[start:stop] += weights @ matrix[rows, start:stop]"""
    target = out[start:stop]
    for i in range(len(rows)):
        source, weight = matrix[rows[i], start:stop], weights[i]
        for j in range(len(target)):
            target[j] += weight * source[j]


@helper
def add_fours(matrix: Array, rows: Array, weights: Array, out: Array) -> None:
    """out += weights @ matrix[rows]. Each four rows are first summed in the matrix's precision."""
    real, last = matrix.dtype.type, len(rows) - 1
    for i in range(0, len(rows), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = matrix[rows[i]], matrix[rows[j]], matrix[rows[k]], matrix[rows[m]]
        w, x = real(weights[i]), real(weights[j] * (j > i))
        y, z = real(weights[k] * (k > j)), real(weights[m] * (m > k))
        for column in range(len(out)):
            out[column] += w * a[column] + x * b[column] + y * c[column] + z * d[column]


@compiled
def gather_rows(matrix: Array, rows: Array, weights: Array, columns: Array, out: Array) -> None:
    """out += weights @ matrix[rows][:, columns]"""
    for i in range(len(rows)):
        source, weight = matrix[rows[i]], weights[i]
        for j in range(len(columns)):
            out[j] += weight * source[np.uint64(columns[j])]


@summing
def add_mirrored(tile: Array, top: int, left: int, vector: Array, out: Array) -> None:
    """out += K @ vector, for the tile of K at (top, left) and its mirror image, in one reading."""
    across, mirrored = vector[left:], out[left:]
    mirrors = 0.0 if top == left else 1.0  # a tile on the diagonal is its own image
    for i in range(len(tile)):
        row, weight, total = tile[i], mirrors * vector[top + i], 0.0
        for j in range(len(row)):
            total += row[j] * across[j]
            mirrored[j] += row[j] * weight
        out[top + i] += total


@compiled
def fill_cache(
    cache: Array, slots: Array, new: Array, old: Array, rest: Array, computed: Array
) -> None:
    """Store rows `new`: `computed` at the columns `rest`, and by symmetry at the columns `old`."""
    for first in range(0, len(old), 64):
        for i in new:
            target = cache[slots[i]]
            for j in old[first : first + 64]:
                target[j] = cache[slots[j], i]
    for i in range(len(new)):
        target = cache[slots[new[i]]]
        for j in range(len(rest)):
            target[rest[j]] = computed[i, j]
