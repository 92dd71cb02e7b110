"""The proximal Newton method of `solvers.primal` in one call, for K = F·Fᵀ with a small dense F.

There a step is a few microseconds of arithmetic. The unknowns are the weights and then a bias for
each group, and A is F beside the groups' 0/1 columns. A is kept transposed, so that every loop runs
along the variables.
"""

import math
from typing import TypeAlias

import numpy as np

from ..base.arrays import Array
from .certificate import rebalance
from .pairs import extremes, group_split
from .primal import NEWTON_STEPS, line_search
from .simd import compiled, helper, inlined, summing

Box: TypeAlias = tuple[Array, Array, Array]  # the bounds, and each group's total

FIRST_SIGMA = 0.3  # of a variable's usual range, for a gradient of the usual size
GROWTH = 3.0  # of σ, from one centre to the next
# Of that range: a step that moves no variable by more has settled, on the way and at the goal.
ROUGH, EXACT = 0.5, 1e-6
CHECKS = 4  # points near the goal that may miss it, before rounding is taken to be the cause


@summing
def _dot(x: Array, z: Array, count: int) -> float:
    total = 0.0
    for k in range(count):
        total += x[k] * z[k]
    return total


@helper
def _combine(A: Array, weights: Array, out: Array) -> None:
    """out += weights @ A"""
    for j in range(len(A)):
        column, weight = A[j], weights[j]
        for k in range(len(out)):
            out[k] += weight * column[k]


@helper
def _newton_direction(
    A: Array, free: Array, width: int, sigma: float, residual: Array, face: Array, L: Array,
    direction: Array,
) -> None:  # fmt: skip
    """Solve (E + σ·AᵀA)·d = residual on the `free` variables, by Cholesky's method.

    E is I, but small for the biases. `face` and `L` are room to work in.
    """
    for i in range(len(A)):
        column, own, row = A[i], face[i], L[i]
        for place in range(len(free)):
            own[place] = column[np.uint64(free[place])]
        for j in range(i):
            row[j] = (sigma * _dot(own, face[j], len(free)) - _dot(row, L[j], j)) * L[j, j]
        square = sigma * _dot(own, own, len(free))
        ridge = (1.0 if i < width else 0.0 if square else 1e-3 * sigma) + 1e-13 * square
        row[i] = 1 / math.sqrt(max(square - _dot(row, row, i), 0.0) + ridge)  # kept inverted
        direction[i] = (residual[i] - _dot(row, direction, i)) * row[i]
    for i in range(len(A) - 1, -1, -1):
        row = L[i]
        direction[i] *= row[i]
        for j in range(i):
            direction[j] -= direction[i] * row[j]


@inlined
def _settle(
    A: Array, box: Box, centre: Array, sigma: float, precision: float, unknowns: Array,
    slope: Array, beta: Array, face: Array, L: Array,
) -> int:  # fmt: skip
    """Take Newton steps until one moves no variable by `precision`, and set β. Returns how many."""
    (lower, upper, totals), (size, n) = box, A.shape
    width, free, change = size - len(totals), np.empty(n + 1, np.int64), np.empty(n)
    residual, direction = np.empty(size), np.empty(size)
    steps, largest = 0, np.inf
    while True:
        for k in range(n):
            beta[k], change[k] = min(max(centre[k] - sigma * slope[k], lower[k]), upper[k]), 0.0
        if steps == NEWTON_STEPS or not sigma * largest >= precision:
            return steps
        count = 0
        for k in range(n):
            free[np.uint64(count)] = k
            count += (lower[k] < beta[k]) & (beta[k] < upper[k])
        for j in range(size):
            residual[j] = _dot(A[j], beta, n) - (unknowns[j] if j < width else totals[j - width])
        _newton_direction(A, free[:count], width, sigma, residual, face, L, direction)
        _combine(A, direction, change)
        along = _dot(unknowns, direction, width) + _dot(totals, direction[width:], size - width)
        squared, descent = _dot(direction, direction, width), _dot(residual, direction, size)
        length = line_search(centre, slope, change, lower, upper, sigma, along, squared, descent)
        for j in range(size):
            unknowns[j] += length * direction[j]
        largest = 0.0
        for k in range(n):
            slope[k] += length * change[k]
            largest = max(largest, abs(change[k]))
        steps, largest = steps + 1, largest * max(length, 1.0)


@helper
def _violation(A: Array, linear: Array, box: Box, beta: Array, w: Array, g: Array) -> float:
    """Also sets w = Fᵀβ, and the gradient."""
    lower, upper, totals = box
    for j in range(len(w)):
        w[j] = _dot(A[j], beta, len(beta))
    for k in range(len(g)):
        g[k] = linear[k]
    _combine(A[: len(w)], w, g)
    violation, split = -np.inf, group_split(upper, len(totals))
    for a, b in ((0, split), (split, len(g))):
        lowest, highest = extremes(g[a:b], beta[a:b], lower[a:b], upper[a:b])
        violation = max(violation, highest - lowest)
    return violation


@inlined
def _solve(
    A: Array, linear: Array, box: Box, tol: float, thin: float, most: int, beta: Array, g: Array
) -> int:
    """See `solve_each`. Returns the steps taken."""
    (lower, upper, totals), (size, n) = box, A.shape
    width, split = size - len(totals), group_split(upper, len(totals))
    face, L, w = np.empty((size, n)), np.empty((size, size)), np.empty(width)
    centre, unknowns, slope = beta.copy(), np.zeros(size), linear.copy()
    violation, goal = _violation(A, linear, box, beta, w, g), tol * (thin or 1.0)
    cost = pull = start_pull = 0.0
    for k in range(n):
        cost += (upper[k] - lower[k]) / n
        pull, start_pull = pull + abs(linear[k]) / n, start_pull + abs(g[k]) / n
    sigma = FIRST_SIGMA * cost / max(pull or start_pull, goal)
    steps, checks, is_close = 0, 0, False
    while violation >= goal and steps < most and checks < CHECKS:
        precision = cost * (EXACT if is_close else ROUGH)
        steps += _settle(A, box, centre, sigma, precision, unknowns, slope, beta, face, L)
        if thin:
            goal = tol * max((unknowns[-1] - unknowns[width]) / 2, thin)
        moved, was_close = 0.0, is_close
        for k in range(n):
            moved, centre[k] = max(moved, abs(beta[k] - centre[k])), beta[k]
        is_close = moved / sigma < goal / 2  # the violation is at most twice this
        sigma *= 1.0 if is_close else GROWTH
        if (is_close and was_close) or steps >= most:
            for group in range(len(totals)):
                a, b = (split, n) if group else (0, split)
                rebalance(beta[a:b], lower[a:b], upper[a:b], totals[group])
            violation, checks = _violation(A, linear, box, beta, w, g), checks + 1
    return steps


@compiled
def solve_each(
    F: Array, totals: Array, thin: float, ends: Array, places: Array, linear: Array, lower: Array,
    upper: Array, tol: float, groups: int, steps: Array, beta: Array, gradient: Array, taken: Array,
    first: int, last: int,
) -> None:  # fmt: skip
    """As `batch.solve_each`, with Newton steps on the rows `places` of F.

    totals[p] has an entry for each group. If `thin` isn't 0, `tol` is in margins, down to one that
    thin. A problem goes on past steps[p] until its centre has settled.
    """
    width = F.shape[1]
    for p in range(first, last):
        a, b = ends[p - 1] if p else 0, ends[p]
        A, split = np.zeros((width + groups, b - a)), group_split(upper[a:b], groups)
        for k in range(b - a):
            row = F[places[a + k]]
            for j in range(width):
                A[j, k] = row[j]
            A[width + (k >= split), k] = 1.0
        box = lower[a:b], upper[a:b], totals[p]
        taken[p] = _solve(A, linear[a:b], box, tol, thin, steps[p], beta[a:b], gradient[a:b])
