"""The kernel evaluator: any sum of products of kernels, on dense and sparse columns, by tiles.

A set of rows is (dense columns, indptr, indices, values, number of sparse columns), read through
an index array. The second set is transposed into panels, a tile's width at a time; the first
streams past them.
"""

import math
from typing import Any

import numpy as np

from ..base import codes as c
from ..base.arrays import Array
from ..base.codes import STRIP, TILE_COLUMNS, TILE_ROWS
from .exponential import EXP_LANES, exp, exp_lanes
from .simd import (
    GROUP,
    add_absolutes,
    add_mismatches,
    add_products,
    add_squares,
    helper,
    lean,
    line_start,
    summing,
)

STEP = TILE_COLUMNS
DEPTH = 128  # features summed at a time, so that a strip of the panel stays in cache
WIDE = 300  # features; past this the whole panel doesn't, and taller tiles read it less often


@lean
def shape(kind: int, a: float, b: float, p: float, source: Array, out: Array) -> None:
    """out = the function `kind` of source; see `codes`. They must be different arrays."""
    count = len(source)
    if kind == c.EXP:
        for i in range(0, count - EXP_LANES + 1, EXP_LANES):
            exp_lanes(source, out, i, a, b)
        for i in range(count - count % EXP_LANES, count):
            out[i] = exp(a * source[i] + b)
    elif kind == c.MATERN:
        for i in range(count):
            out[i] = math.sqrt(abs(a * source[i] + b))
        for i in range(count):
            out[i] = (1.0 + out[i]) * exp(-out[i])
    elif kind == c.TANH:
        for i in range(count):
            out[i] = 1.0 - 2.0 / (exp(2.0 * (a * source[i] + b)) + 1.0)
    elif kind == c.GAUSS_OF_LOG:
        for i in range(count):
            out[i] = math.exp(-p * math.log(max(source[i], 1e-300)) ** 2)
    elif kind == c.GAUSS or kind == c.GAUSS_OF_ABS:
        for i in range(count):
            u = a * (abs(source[i]) if kind == c.GAUSS_OF_ABS else source[i]) + b
            out[i] = exp(-p * u * u)
    elif kind == c.ROOT or kind == c.INVERSE_ROOT:
        for i in range(count):
            root = math.sqrt(abs(a * source[i] + b))
            out[i] = root if kind == c.ROOT else 1.0 / root
    elif p != math.floor(p) or p > 16:
        for i in range(count):
            u = a * source[i] + b
            out[i] = u**p if u > 0 or kind == c.POWER else 0.0
    else:
        floor = 0.0 if kind == c.CLIPPED_POWER else -np.inf
        for i in range(count):
            out[i] = max(a * source[i] + b, floor) if p else 1.0
        for _ in range(int(p) - 1):
            for i in range(count):
                out[i] *= a * source[i] + b


@helper
def _add_column(measure: int, gamma: float, x: float, z: Array, out: Array, back: float) -> None:
    """Add one column's part of the measure, and take `back` times what x = 0 would have added."""
    if measure == c.MANHATTAN:
        for j in range(len(out)):
            out[j] += abs(x - z[j]) - back * abs(z[j])
    elif measure == c.MISMATCH:
        for j in range(len(out)):
            out[j] += (x != z[j]) - back * (z[j] != 0)
    else:
        for j in range(len(out)):
            out[j] += exp(-gamma * (x - z[j]) ** 2) - back * exp(-gamma * z[j] * z[j])


@helper
def _add_multiples(starts: Array, scales: Array, panel: Array, out: Array) -> None:
    """Add four rows of the panel, scaled, in one pass."""
    z0, z1, z2, z3 = panel[starts[0] :], panel[starts[1] :], panel[starts[2] :], panel[starts[3] :]
    x0, x1, x2, x3 = scales[0], scales[1], scales[2], scales[3]
    for j in range(len(out)):
        out[j] += x0 * z0[j] + x1 * z1[j] + x2 * z2[j] + x3 * z3[j]


@helper
def _at_origin(measure: int, gamma: float, z: float) -> float:
    """One column's part of the measure between z and 0."""
    if measure == c.SQUARED:
        return z * z
    if measure == c.MANHATTAN:
        return abs(z)
    if measure == c.MISMATCH:
        return 1.0 if z else 0.0
    return math.exp(-gamma * z * z) if measure == c.GAUSSIANS else 0.0


@helper
def _measure(
    measure: int, code: Array, gamma: float, rows: Any, index: Array, starts: Array,
    scales: Array, panel: Array, slots: Array, origin: Array, width: int, out: Array,
) -> None:  # fmt: skip
    """The measure between the rows `index` and the panel's."""
    columns, indptr, indices, values, _ = rows
    for r in range(len(starts)):
        line = out[r * width : (r + 1) * width]
        for j in range(width):
            line[j] = origin[j] if measure != c.DOT else 0.0
    first, last, count = code[c.DENSE_FROM], code[c.DENSE_TO], columns.shape[1]
    if measure == c.GAUSSIANS:
        for r in range(len(index)):
            for k in range(first, last):
                for j in range(0, width, STRIP):
                    z, line = panel[j * count + k * STRIP :], out[r * width + j :][:STRIP]
                    _add_column(measure, gamma, columns[index[r], k], z, line, 1.0 * (r < 0))
    else:
        for k in range(first, last, DEPTH):
            depth = min(DEPTH, last - k)
            for r in range(len(starts)):
                starts[r] = index[min(r, len(index) - 1)] * count + k
            for j in range(0, width, STRIP):
                for r in range(0, len(index), GROUP):
                    at, to = r * width + j, j * count + k * STRIP
                    if measure == c.SQUARED:
                        add_squares(out, at, width, columns, starts, r, panel, to, STRIP, depth)
                    elif measure == c.DOT:
                        add_products(out, at, width, columns, starts, r, panel, to, STRIP, depth)
                    elif measure == c.MANHATTAN:
                        add_absolutes(out, at, width, columns, starts, r, panel, to, STRIP, depth)
                    else:
                        add_mismatches(out, at, width, columns, starts, r, panel, to, STRIP, depth)
    first, last = code[c.SPARSE_FROM], code[c.SPARSE_TO]
    for r in range(len(index) if last > first else 0):
        line = out[r * width : (r + 1) * width]
        constant, waiting = 0.0, 0
        for entry in range(indptr[index[r]], indptr[index[r] + 1]):
            k, x = indices[entry], values[entry]
            if k < first or k >= last:
                continue
            if measure == c.DOT or measure == c.SQUARED:  # (x − z)² − z² = x² − 2xz
                constant += x * x if measure == c.SQUARED else 0.0
                starts[waiting] = (slots[k] - 1) * STEP
                scales[waiting] = -2 * x if measure == c.SQUARED else x
                waiting += slots[k] > 0
                if waiting == 4:
                    _add_multiples(starts, scales, panel, line)
                    waiting = 0
            elif slots[k]:
                _add_column(measure, gamma, x, panel[(slots[k] - 1) * STEP :], line, 1.0 * (r >= 0))
            else:
                constant += _at_origin(measure, gamma, x) - _at_origin(measure, gamma, 0.0)
        if waiting:
            for place in range(waiting, 4):
                starts[place], scales[place] = 0, 0.0
            _add_multiples(starts, scales, panel, line)
        for j in range(width if constant else 0):
            line[j] += constant


@helper
def _place(j: int, k: int, count: int) -> int:
    """Where the panel holds dense column k, of `count`, of its row j."""
    return j // STRIP * STRIP * count + k * STRIP + j % STRIP


@helper
def _pack(
    codes: Array, numbers: Array, rows: Any, index: Array, panel: Array, slots: Array,
    origins: Array,
) -> None:  # fmt: skip
    """Transpose rows into the panel: dense columns in strips, then the sparse ones they use."""
    columns, indptr, indices, values, sparse_columns = rows
    used = columns.shape[1]
    for first in range(0, used, 128):
        for j in range(len(index)):
            source, target = columns[index[j], first:], panel[_place(j, first, used) :]
            for k in range(min(128, used - first)):
                target[k * STRIP] = source[k]
    for j in range(len(index) if sparse_columns else 0):
        entries = range(indptr[index[j]], indptr[index[j] + 1])
        for entry in entries:
            k = indices[entry]
            if not slots[k]:
                for place in range(used * STEP, (used + 1) * STEP):
                    panel[place] = 0.0
                used += 1
                slots[k] = used
            panel[(slots[k] - 1) * STEP + j] = values[entry]
        for f in range(len(codes)):
            measure = c.MANHATTAN if codes[f, c.MEASURE] == c.JACCARD else codes[f, c.MEASURE]
            gamma = numbers[f, c.INNER_GAMMA]
            first, last = codes[f, c.SPARSE_FROM], codes[f, c.SPARSE_TO]
            zero = _at_origin(measure, gamma, 0.0)
            total = zero * (last - first)
            for entry in entries:
                if first <= indices[entry] < last:
                    total += _at_origin(measure, gamma, values[entry]) - zero
            origins[f * STEP + j] = total


@summing
def dot(x: Array, z: Array) -> float:
    """The inner product, without waking BLAS's threads."""
    total = 0.0
    for i in range(len(x)):
        total += x[i] * z[i]
    return total


@helper
def fold_in(code: Array, weight: float, factor: Array, term: Array, total: Array) -> None:
    """Multiply a factor into its term, and add a finished term to the total."""
    opens, closes = code[c.OPENS], code[c.CLOSES]
    for i in range(len(factor)):
        value = factor[i] * (weight if opens else term[i])
        term[i] = value
        total[i] += value if closes else 0.0


def scratch(program: Any, b: Any, b_index: Array, outputs: int) -> tuple[Array, ...]:
    """The working memory of one call of `evaluate`."""
    height = TILE_ROWS * (4 if b[0].shape[1] > WIDE else 1)
    panel_rows = b[0].shape[1] + 1
    if b[4] and len(b_index):  # only the sparse columns that one tile's rows use
        lengths = b[1][b_index + 1] - b[1][b_index]
        panel_rows += min(
            np.add.reduceat(lengths, range(0, len(lengths), TILE_COLUMNS)).max(), b[4]
        )
    return (
        np.zeros((4 * TILE_COLUMNS + outputs + 1) * height + 8),
        np.zeros((len(program[0]) + panel_rows) * STEP + 8),
        np.zeros(height, np.int64),
        np.zeros(b[4], np.int64),
    )


@lean
def evaluate(
    program: Any, a: Any, a_index: Array, b: Any, b_index: Array, mode: int, flat_weights: Array,
    outputs: int, out: Array, start: int, stop: int, memory: Any,
) -> None:  # fmt: skip
    """K = kernel(a[a_index], b[b_index]). By `mode`: out += K @ weights for rows `start` to
    `stop`, or out = K for those columns. Several `outputs` come padded to a multiple of STRIP.
    """
    codes, numbers, table = program
    product = mode == c.PRODUCT
    top, bottom = (start, stop) if product else (0, len(a_index))
    left, right = (0, len(b_index)) if product else (start, stop)
    tiles, origins = memory[0][line_start(memory[0]) :], memory[1][line_start(memory[1]) :]
    starts, slots, height = memory[2], memory[3], len(memory[2])
    panel, size = origins[len(codes) * STEP :], height * TILE_COLUMNS
    measured, factor, term, total = tiles, tiles[size:], tiles[2 * size :], tiles[3 * size :]
    scales, sums = tiles[4 * size :], tiles[4 * size + height :]
    single = len(codes) == 1 and numbers[0, c.WEIGHT] == 1.0
    tile = factor if single else total

    for j0 in range(left, right, TILE_COLUMNS):
        columns = b_index[j0 : min(j0 + TILE_COLUMNS, right)]
        count = len(columns)
        width = -(-count // STRIP) * STRIP
        size = height * width
        _pack(codes, numbers, b, columns, panel, slots, origins)

        for i0 in range(top, j0 + count if mode == c.SYMMETRIC_BLOCK else bottom, height):
            rows = a_index[i0 : min(i0 + height, bottom)]
            for i in range(0 if single else size):
                total[i] = 0.0
            for f in range(len(codes)):
                code, number, origin = codes[f], numbers[f], origins[f * STEP :]
                measure, gamma = code[c.MEASURE], number[c.INNER_GAMMA]
                if code[c.REUSES]:
                    pass
                elif measure == c.LOOKUP:
                    k = code[c.DENSE_FROM]
                    for r in range(len(rows)):
                        line = table[int(a[0][rows[r], k])]
                        for j in range(count):
                            measured[r * width + j] = line[int(panel[_place(j, k, b[0].shape[1])])]
                else:  # on 0/1 rows, Jaccard's distance is differing / (differing + shared)
                    for again in range(2 if measure == c.JACCARD else 1):
                        kind = (
                            (c.DOT if again else c.MANHATTAN) if measure == c.JACCARD else measure
                        )
                        to = factor if again else measured
                        _measure(
                            kind,
                            code,
                            gamma,
                            a,
                            rows,
                            starts,
                            scales,
                            panel,
                            slots,
                            origin,
                            width,
                            to,
                        )
                    for i in range(size if measure == c.JACCARD else 0):
                        measured[i] /= max(measured[i] + factor[i], 1.0)
                shape(code[c.SHAPE], number[c.A], number[c.B], number[c.P], measured[:size], factor)
                if not single:
                    fold_in(code, number[c.WEIGHT], factor[:size], term, total)

            if product and outputs == 1:
                for r in range(len(rows)):
                    out[i0 + r, 0] += dot(tile[r * width : r * width + count], flat_weights[j0:])
            elif product:
                for r in range(height):
                    starts[r] = r * width
                for r in range(0, len(rows), GROUP):
                    for k in range(0, outputs, STRIP):
                        at, offset = r * outputs + k, j0 * outputs + k
                        add_products(
                            sums, at, outputs, tile, starts, r, flat_weights, offset, outputs, count
                        )
                for r in range(height):
                    for k in range(out.shape[1]):
                        if r < len(rows):
                            out[i0 + r, k] += sums[r * outputs + k]
                        sums[r * outputs + k] = 0.0
            else:
                for r in range(len(rows)):
                    line, values = out[i0 + r, j0:], tile[r * width :]
                    for j in range(count):
                        line[j] = values[j]
                for j in range(count if mode == c.SYMMETRIC_BLOCK and i0 < j0 else 0):
                    line = out[j0 + j, i0:]
                    for r in range(len(rows)):
                        line[r] = tile[r * width + j]

        for j in range(count if b[4] else 0):
            for entry in range(b[1][columns[j]], b[1][columns[j] + 1]):
                slots[b[2][entry]] = 0
