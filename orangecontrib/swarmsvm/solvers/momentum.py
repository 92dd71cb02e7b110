"""Nesterov's momentum between rounds of steps, for problems on which the steps crawl.

At a large C, pair steps zigzag along a long, flat valley. A round of them adds up to a move along
it, which is then carried on. That takes five to ten times fewer steps.
"""

from .. import loops
from ..base.arrays import Array
from .box import Box


class Momentum:
    """Remembers the end of the last round. It starts again whenever a round ends higher."""

    def __init__(self, beta: Array, g: Array, box: Box) -> None:
        self._beta, self._g, self._box = beta.copy(), g.copy(), box
        self._rounds = 0

    def push(self, beta: Array, g: Array) -> tuple[Array, Array]:
        """Move β and its gradient on, in place.

        The caller must still add K[:, variables] @ corrections to `g`; those two are returned.
        """
        box = self._box
        self._rounds, variables, corrections = loops.momentum.push(
            beta, g, self._beta, self._g, box.lower, box.upper, box.groups, self._rounds
        )
        return variables, corrections
