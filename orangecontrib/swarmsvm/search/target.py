"""A numeric target: its wild values, and the powers that make a skewed one easier to learn."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import boxcox, inv_boxcox
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from ..base.arrays import Array, Matrix, spaced
from ..base.storage import stored
from ..base.tails import wild_targets
from ..estimators.predictor import Expansion
from ..estimators.training_set import TrainingSet

SKEWED = 0.5  # a skewness from which powers are tried
FEWEST_EXPLAINED = 4  # far targets; fewer can't show that the features explain them
DOMINANT = 2.0  # times the sum of all smaller squared deviations
FEWEST_DOMINATED = 100  # among fewer, the end of an honest long tail often dominates
COMPARED_ROWS = 3000


def _dominant(y: Array, weights: Array) -> Array:
    """The few rows that each outweigh all smaller squared deviations, and would decide a fit."""
    squares = (y - np.median(y)) ** 2
    order = np.argsort(squares)
    before = np.cumsum((weights * squares)[order])[:-1] / weights.mean()
    is_past = squares[order[1:]] > DOMINANT * before
    is_past &= np.cumsum(squares[order] > 0)[:-1] >= FEWEST_DOMINATED
    is_past[: -max(len(y) // 100, 2)] = False
    return squares >= squares[order[1:]][is_past].min(initial=np.inf)


def unexplained_wild_rows(data: TrainingSet) -> Array:
    """Which rows have a far target, such as a code of 9999, that their features don't foretell."""
    is_wild = wild_targets(data.y, data.weights) | _dominant(data.y, data.weights)
    if min(is_wild.sum(), (~is_wild).sum()) < FEWEST_EXPLAINED:
        return is_wild
    rows = np.concatenate(
        [
            side[spaced(len(side), COMPARED_ROWS)]
            for side in map(np.flatnonzero, (is_wild, ~is_wild))
        ]
    )
    tree = DecisionTreeClassifier(max_depth=6, random_state=0)
    actual = is_wild[rows]
    foretold = cross_val_predict(tree, data.X[rows], actual, cv=FEWEST_EXPLAINED)
    f1 = 2 * (foretold & actual).sum() / (foretold.sum() + actual.sum())
    return is_wild & (f1 < 0.4)


@stored("search/power")
@dataclass(frozen=True)
class Power:
    """Box and Cox's transform of a standardised target, standardised again."""

    exponent: float  # 0 is the logarithm; 1 changes nothing
    origin: float  # the target's zero, or somewhat below it
    low: float  # the ends of the training targets, beyond which the way back is straight
    high: float
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, y: Array, zero: float, exponent: float) -> Self:
        """`zero` is where the unstandardised target's 0 lies."""
        is_above = y > zero + 1e-9
        origin = zero if is_above.all() else 2 * zero - float(np.quantile(y[is_above], 0.1))
        raw = cls(exponent, origin, float(y.min()), float(y.max()))
        return replace(raw, mean=float(raw(y).mean()), spread=float(raw(y).std()))

    def __call__(self, y: Array) -> Array:
        return (boxcox(y - self.origin, self.exponent) - self.mean) / self.spread

    def inverse(self, values: Array) -> Array:
        """A trend goes on past the training targets, but doesn't explode."""
        inside = np.clip(values, *self(np.array([self.low, self.high])))
        size = inv_boxcox(self.mean + self.spread * inside, self.exponent)
        return self.origin + size + (values - inside) * self.spread * size ** (1 - self.exponent)


def _skewness(y: Array) -> float:
    return float(np.mean((y - y.mean()) ** 3) / (y.std() ** 3 or 1.0))


@dataclass(frozen=True, eq=False)
class Target:
    """A target is shift + scale·y, and the search sees y. For classes it changes nothing."""

    y: Array
    shift: float = 0.0
    scale: float = 1.0
    is_numeric: bool = False

    @classmethod
    def of_numbers(cls, values: Array, weights: Array) -> Self:
        """Standardised."""
        shift = float(np.average(values, weights=weights))
        scale = float(np.sqrt(np.average((values - shift) ** 2, weights=weights)))
        scale = scale if scale > 1e-14 * abs(shift) else 1.0
        return cls((values - shift) / scale, shift, scale, True)

    def power(self, exponent: float) -> Power | None:
        """None for an exponent of 1."""
        return None if exponent >= 1 else Power.of(self.y, -self.shift / self.scale, exponent)

    def powered(self, exponent: float) -> Array:
        """y after that power."""
        power = self.power(exponent)
        return self.y if power is None else power(self.y)

    @cached_property
    def exponent(self) -> float:
        """The one that leaves a long right tail least skewed; 1 for any other target."""
        is_negative = self.y.min() < -self.shift / self.scale - 1e-9
        if not self.is_numeric or is_negative or _skewness(self.y) < SKEWED:
            return 1.0
        return min((0.0, 0.25, 0.5), key=lambda exponent: abs(_skewness(self.powered(exponent))))


@stored("search/powered-expansion")
@dataclass(frozen=True, eq=False)
class PoweredExpansion(Expansion):
    """An expansion that was trained on a power of the target, and answers for the target."""

    power: Power
    shift: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, expansion: Expansion, power: Power) -> Self:
        """`expansion` predicts the transformed target."""
        return cls(**{f.name: getattr(expansion, f.name) for f in fields(Expansion)}, power=power)

    @property
    def is_linear(self) -> bool:
        return False

    def in_units(self, shift: float, scale: float) -> Self:
        return replace(self, shift=shift + scale * self.shift, scale=scale * self.scale)

    def decisions(self, X: Matrix) -> Array:
        return self.shift + self.scale * self.power.inverse(super().decisions(X))
