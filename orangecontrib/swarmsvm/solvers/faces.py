"""Improving the free variables together, with the others held on their bounds."""

import numpy as np

from .. import loops
from ..base.arrays import Array, plain
from ..base.linalg import inverse
from .box import Box

RIDGE = 1e-8  # of the mean diagonal; it turns a flat direction into a long step, which a bound cuts
_NO_INVERSE = np.zeros((0, 0))


def descend_face(
    block: Array, g: Array, beta: Array, box: Box, face: Array, tol: float, steps: int, newton: bool
) -> tuple[Array, int]:
    """The variables `face`, whose matrix is `block`, after up to `steps` steps; and the count."""
    block, own = plain(block), box.part(face)
    moving = np.ones(len(face))
    if box.groups == 2:
        moving[own.upper <= 0] = -1.0
    scaling = _NO_INVERSE
    if newton:
        scaling = plain(inverse(block, RIDGE * block.trace() / max(len(face), 1) + 1e-100))
        if moving.min(initial=1.0) < moving.max(initial=-1.0):
            summed = scaling.sum(axis=1)
            scaling -= np.outer(summed, summed / summed.sum())
    moved = beta[face]
    taken = loops.faces.descend(
        block, scaling, g[face], moved, own.lower, own.upper, moving, tol, steps
    )
    return moved, taken
