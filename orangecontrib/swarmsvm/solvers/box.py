"""The bounds on some variables, and which of those variables are worth working on."""

from typing import NamedTuple

import numpy as np

from .. import loops
from ..base.arrays import Array

_EVERYTHING = slice(None)


class Survey(NamedTuple):
    """How far a point is from the optimum, variable by variable."""

    violation: float
    hold: Array  # how firmly each gradient holds its variable on a bound; 0 if it doesn't
    loose: int  # the number of variables that are not held


class Box:
    """Bounds, and how many groups keep their own total: one of all, or one of each sign."""

    def __init__(self, lower: Array, upper: Array, groups: int = 1) -> None:
        self.lower, self.upper, self.groups = lower, upper, groups
        self._members: list[Array | slice] = [_EVERYTHING] if groups == 1 else []

    def part(self, index: Array) -> "Box":
        """The box of those variables."""
        return Box(self.lower[index], self.upper[index], self.groups)

    def members(self) -> list[Array | slice]:
        """The variables of each group."""
        if not self._members:
            is_positive = self.upper > 0
            count = np.count_nonzero(is_positive)
            if is_positive[:count].all():  # as in regression, where slices spare the copies
                self._members = [slice(count), slice(count, None)]
            else:
                self._members = [is_positive.nonzero()[0], (~is_positive).nonzero()[0]]
        return self._members

    def capacities(self) -> Array:
        """The largest Σ|β| that each group can hold."""
        ranges = self.upper - self.lower
        return np.array([ranges[group].sum() for group in self.members()])

    def is_free(self, beta: Array) -> Array:
        """Whether each variable is off both its bounds."""
        return (beta > self.lower) & (beta < self.upper)

    def spread(self, totals: tuple[float, ...]) -> Array:
        """The point with these totals at which a group's variables are all equally full."""
        beta = self.upper - self.lower
        for group, share in zip(self.members(), totals / self.capacities(), strict=True):
            beta[group] *= share
        return beta

    def filled(self, totals: tuple[float, ...], g: Array) -> Array:
        """The point with these totals that has the least gᵀβ. Ties go to the earlier variable."""
        beta, ranges = np.zeros(len(g)), self.upper - self.lower
        for group, total in zip(self.members(), totals, strict=True):
            sign = np.sign(total)
            order = np.arange(len(g))[group][np.argsort(sign * g[group], kind="stable")]
            before = np.cumsum(ranges[order]) - ranges[order]
            beta[order] = sign * np.clip(abs(total) - before, 0, ranges[order])
        return beta

    def survey(self, g: Array, beta: Array) -> Survey:
        """Of the point β, whose gradient is `g`."""
        violation, hold, loose = -np.inf, np.empty(len(g)), 0
        if self.groups == 1:
            violation, loose, _ = loops.pairs.survey(g, beta, self.lower, self.upper, hold)
            return Survey(violation, hold, loose)
        for group in self.members():
            part, bounds = hold[group], (self.lower[group], self.upper[group])
            own_violation, own_loose, _ = loops.pairs.survey(g[group], beta[group], *bounds, part)
            violation, hold[group], loose = max(violation, own_violation), part, loose + own_loose
        return Survey(violation, hold, loose)

    def working_set(self, g: Array, beta: Array, kept: Array, size: int) -> Array:
        """`kept`, and strong violators on each side of each group, to make up `size` variables."""
        count = (size - len(kept)) // (2 * self.groups)
        if self.groups == 1:
            fresh = [loops.pairs.keenest(g, beta, self.lower, self.upper, kept, count)]
        else:  # a variable whose bounds are both at its value is never chosen
            fresh = [
                loops.pairs.keenest(
                    g,
                    beta,
                    np.where(is_own, self.lower, beta),
                    np.where(is_own, self.upper, beta),
                    kept,
                    count,
                )
                for is_own in (self.upper > 0, self.upper <= 0)
            ]
        return np.concatenate([kept, *fresh])

    def centre(self, g: Array, beta: Array) -> None:
        """Shift each group's gradients so that those which matter are near 0, in place.

        That changes no step, and lets float32 keep their digits.
        """
        for group in self.members():
            lowest = loops.pairs.extremes(
                g[group], beta[group], self.lower[group], self.upper[group]
            )[0]
            if lowest < np.inf:
                g[group] -= lowest
