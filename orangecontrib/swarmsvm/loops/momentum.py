"""Carrying a point on in the direction that it has been moving, within the bounds and totals."""

from typing import Any

import numpy as np

from ..base.arrays import Array
from .float32 import fetch
from .pairs import smo, smo_room
from .rows import add_fours
from .simd import compiled, summing

MOST_MOMENTUM = 0.9  # more carries the zigzag on too
PUSHES = 16  # for each step that a variable gets
FEWEST_UNPUSHED = 60  # steps between two pushes, which then cost little beside them


@summing
def _has_risen(beta: Array, g: Array, last_beta: Array, last_g: Array) -> bool:
    """Whether the objective is higher than at the last point."""
    total = 0.0
    for k in range(len(g)):
        total += (beta[k] - last_beta[k]) * (g[k] + last_g[k])
    return total > 0


@compiled
def push(
    beta: Array, g: Array, last_beta: Array, last_g: Array, lower: Array, upper: Array, groups: int,
    rounds: int,
) -> tuple[int, Array, Array]:  # fmt: skip
    """Add a share of the move since the last point, which then becomes this one; in place.

    The share grows with the `rounds` since the objective last rose, whose new count is returned.
    The gradient is linear in β, so it follows at no cost. But some variables are held back by a
    bound, and others make up for that. Also returns both kinds, and by how much each differs from
    the point that `g` now belongs to.
    """
    rounds = 0 if _has_risen(beta, g, last_beta, last_g) else rounds + 1
    momentum = min(rounds / (rounds + 3), MOST_MOMENTUM)
    changed, corrections = np.empty(2 * len(g), np.int64), np.empty(2 * len(g))
    owed, count, held_back = np.zeros(2), 0, corrections[len(g) :]
    for k in range(len(g)):
        slope = g[k]
        g[k] += momentum * (slope - last_g[k])
        last_g[k] = slope
    for k in range(len(g)):
        here, low, high = beta[k], lower[k], upper[k]
        wanted = here + momentum * (here - last_beta[k])
        allowed = low if wanted < low else high if wanted > high else wanted
        allowed = allowed if (low < here) & (here < high) else here
        last_beta[k], beta[k], held_back[k] = here, allowed, allowed - wanted
    for k in range(len(g)):
        if held_back[k]:
            changed[count], corrections[count] = k, held_back[k]
            owed[1 if groups == 2 and upper[k] <= 0 else 0] -= held_back[k]
            count += 1
    for k in range(len(g)):  # going back towards the last point always leaves room enough
        if not (owed[0] or owed[1]):
            break
        group = 1 if groups == 2 and upper[k] <= 0 else 0
        back = last_beta[k] - beta[k]
        if back * owed[group] > 0:
            move = back if abs(back) < abs(owed[group]) else owed[group]
            beta[k] = last_beta[k] if move == back else beta[k] + move
            owed[group] -= move
            changed[count], corrections[count] = k, move
            count += 1
    return rounds, changed[:count], corrections[:count]


@compiled
def pushed_smo(
    K: Array, source: Any, g: Array, beta: Array, lower: Array, upper: Array, tol: float,
    steps: int, second_order: bool, groups: int, unpushed: int,
) -> int:  # fmt: skip
    """`smo`, with a push after each round of steps, once `unpushed` steps have been taken."""
    wanted, memory = min(unpushed, steps), np.empty(smo_room(K.shape[1], groups), K.dtype)
    taken = own = smo(K, source, g, beta, lower, upper, tol, wanted, second_order, groups, memory)
    last_beta, last_g = beta.copy(), g.copy()
    rounds = np.int64(0)  # for a plain 0, numba would compile `push` once more
    while own == wanted and taken < steps:
        if taken > unpushed:
            rounds, variables, corrections = push(
                beta, g, last_beta, last_g, lower, upper, groups, rounds
            )
            for place in range(len(variables)):
                row = variables[place] % len(K)
                variables[place] = row if source is None else fetch(K, source, row)
            for first in range(0, len(g), len(K)):
                add_fours(K, variables, corrections, g[first : first + len(K)])
        wanted = min(max(len(K) // PUSHES, FEWEST_UNPUSHED), steps - taken)
        own = smo(K, source, g, beta, lower, upper, tol, wanted, second_order, groups, memory)
        taken += own
    return taken
