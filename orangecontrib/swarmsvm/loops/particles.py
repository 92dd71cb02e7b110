"""Moving a swarm, and valuing all of its particles in one pass over the kernel matrix."""

import math

import numpy as np

from ..base.arrays import Array
from ..base.codes import STRIP
from .certificate import project
from .simd import PARTICLE_GROUP, add_particle_products, compiled, helper, summing


@helper
def _uniform(counter: int) -> float:
    """The SplitMix64 number at `counter`, in [0, 1). Having no state, it vectorises."""
    z = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@compiled
def fly(
    positions: Array,
    velocities: Array,
    bests: Array,
    best_values: Array,
    first: int,
    last: int,
    predator: Array,
    low: Array,
    high: Array,
    inertia: float,
    pull: float,
    fear: float,
    bounce: bool,
    counter: int,
    scared: Array,
) -> int:
    """Move the particles `first` to `last`; after the swarm's last, also the predator (its position
    and velocity), if there is `fear`. Sets `scared` for each particle that it moves, and returns
    the counter for the next random number.
    """
    count, size = positions.shape
    leader = best_values.argmin()
    target = bests[leader]
    for i in range(first, last):
        x, v, own = positions[i], velocities[i], bests[i]
        for d in range(size):
            to_own = _uniform(counter + 2 * d) * (own[d] - x[d])
            to_leader = _uniform(counter + 2 * d + 1) * (target[d] - x[d])
            v[d] = inertia * v[d] + pull * (to_own + to_leader)
        counter += 2 * size
        scared[i] = False
    # Frights are rare, so jump straight to the next coordinate that may have one.
    place = first * size - 1.0
    while fear > 0:
        place += 1 + (math.log1p(-_uniform(counter)) // math.log1p(-fear) if fear < 1 else 0.0)
        counter += 3
        if place >= last * size:
            break
        i, d = divmod(int(place), size)
        if _uniform(counter - 2) < math.exp(-abs(positions[i, d] - predator[0, d])):
            velocities[i, d] += (2 * _uniform(counter - 1) - 1) * (high[d] - low[d])
            scared[i] = True
    for i in range(first, last):
        x, v = positions[i], velocities[i]
        for d in range(size):
            width = high[d] - low[d]
            speed = min(max(v[d], -width), width)
            speed = speed if abs(speed) > 1e-150 else 0.0  # denormal numbers are slow
            wanted = x[d] + speed
            inside = min(max(wanted, low[d]), high[d])
            bounces = bounce & (inside != wanted)
            x[d] = inside + (inside - wanted) / 2 if bounces else inside
            v[d] = -speed / 2 if bounces else speed
    x, v, prey = predator[0], predator[1], positions[leader]
    for d in range(size if fear > 0 and last == count else 0):
        to_prey = _uniform(counter + 2 * d) * (prey[d] - x[d])
        to_leader = _uniform(counter + 2 * d + 1) * (target[d] - x[d])
        speed = inertia * v[d] + pull * (to_prey + to_leader)
        v[d] = speed if abs(speed) > 1e-150 else 0.0
        x[d] = min(max(x[d] + v[d], low[d]), high[d])
    return counter + 2 * size


@compiled
def remember(positions: Array, values: Array, bests: Array, best_values: Array) -> None:
    """Keep each position that is better than its member's best."""
    for i in range(len(values)):
        if values[i] < best_values[i]:
            best_values[i] = values[i]
            best, position = bests[i], positions[i]
            for d in range(len(best)):
                best[d] = position[d]


@summing
def dual_parts(
    strips: Array, alphas: Array, signs: Array, linear: Array, size: int, out: Array, start: int,
    stop: int,
) -> None:  # fmt: skip
    """out[s, :, p] = strip s's part of ½βᵀKβ and of qᵀβ, which is all strip 0's, for the turns
    `start` to `stop`. β is signs∘alphas[p], and variable k is on row k mod `size`.

    Strip s holds STRIP columns of K down to the diagonal, doubled above the diagonal block.
    """
    count = len(alphas)
    points = np.zeros((count, size))
    for p in range(count):
        total = 0.0
        for first in range(0, len(signs), size):
            row, alpha, sign, q = points[p], alphas[p, first:], signs[first:], linear[first:]
            for k in range(size):
                row[k] += alpha[k] * sign[k]
                total += alpha[k] * sign[k] * q[k]
        if start == 0:
            out[0, 1, p] = total
    # About half the rows are 0 in every particle, and their part of the matrix need not be read.
    used, ends, found = np.empty(size, np.int64), np.empty(len(out), np.int64), 0
    sizes = np.zeros(size)
    for p in range(count):
        for k in range(size):
            sizes[k] += abs(points[p, k])
    for k in range(size):
        used[found] = k
        found += sizes[k] != 0
        ends[k // STRIP] = found
    groups = -(-count // PARTICLE_GROUP) * PARTICLE_GROUP
    starts, sums = np.empty(groups, np.int64), np.zeros(groups * STRIP)
    for p in range(groups):
        starts[p] = min(p, count - 1) * size
    for turn in range(start, stop):
        s = turn // 2 if turn % 2 else len(out) - 1 - turn // 2  # long and short in turn
        offset, first = STRIP * STRIP * (s * (s + 1) // 2), s * STRIP
        depth = min(first + STRIP, size)
        for k in range(0, ends[s], 512):
            some = used[k : min(k + 512, ends[s])]
            for p in range(0, count, PARTICLE_GROUP):
                add_particle_products(
                    sums, p * STRIP, STRIP, points, starts, p, strips, offset, STRIP, some
                )
        for p in range(count):
            total = 0.0
            for j in range(depth - first):
                total += sums[p * STRIP + j] * points[p, first + j]
            out[s, 0, p] = total / 2
        for j in range(len(sums)):
            sums[j] = 0.0


@compiled
def project_each(alphas: Array, signs: Array, lower: Array, upper: Array) -> None:
    """Move each row of `alphas` to the nearest point of the box with yᵀα = 0."""
    beta = np.empty(len(signs))
    for alpha in alphas:
        for k in range(len(signs)):
            beta[k] = alpha[k] * signs[k]
        project(beta, lower, upper, 0.0, 0.0)
        for k in range(len(signs)):
            alpha[k] = abs(beta[k])
