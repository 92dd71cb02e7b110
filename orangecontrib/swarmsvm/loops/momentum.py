"""Carrying a point on in the direction that it has been moving, within the bounds and totals."""

import numpy as np

from ..base.arrays import Array
from .simd import compiled


@compiled
def extrapolate(
    beta: Array, g: Array, last_beta: Array, last_g: Array, lower: Array, upper: Array, groups: int,
    momentum: float,
) -> tuple[Array, Array]:  # fmt: skip
    """Add `momentum` times the move since the last point, which then becomes this one; in place.

    The gradient is linear in β, so it follows at no cost. But some variables are held back by a
    bound, and others make up for that. Returns both kinds, and by how much each differs from the
    point that `g` now belongs to.
    """
    changed, corrections = np.empty(2 * len(g), np.int64), np.empty(2 * len(g))
    owed, count = np.zeros(2), 0
    for k in range(len(g)):
        here, slope = beta[k], g[k]
        wanted = here + momentum * (here - last_beta[k])
        g[k] += momentum * (slope - last_g[k])
        last_beta[k], last_g[k] = here, slope
        if lower[k] < here < upper[k]:
            beta[k] = min(max(wanted, lower[k]), upper[k])
        if beta[k] != wanted:
            changed[count], corrections[count] = k, beta[k] - wanted
            owed[1 if groups == 2 and upper[k] <= 0 else 0] += wanted - beta[k]
            count += 1
    for k in range(len(g)):  # going back towards the last point always leaves room enough
        group = 1 if groups == 2 and upper[k] <= 0 else 0
        back = last_beta[k] - beta[k]
        if back * owed[group] > 0:
            move = back if abs(back) < abs(owed[group]) else owed[group]
            beta[k] = last_beta[k] if move == back else beta[k] + move
            owed[group] -= move
            changed[count], corrections[count] = k, move
            count += 1
    return changed[:count], corrections[:count]
