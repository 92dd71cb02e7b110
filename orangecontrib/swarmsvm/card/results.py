"""A model's held-out predictions and its score, under any way of deciding."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import rankdata

from ..base.arrays import Array
from ..base.storage import stored
from ..base.tails import weighted_quantiles
from ..estimators.scores import SCORES, Predictions

CALIBRATION_BINS = 10
PERIODS = 6  # into which dated held-out rows are cut
# Chosen on generated tables that drift, for intervals that hold 95% of the next periods' scores.
PERIOD_DEVIATIONS = 2.2  # of the periods' scores, by which the next period may differ
STALENESS = 1.3  # how much further it may lie on the worse side, as a model ages
TINY = 1e-12  # in place of a probability of 0, in a ratio


def predictions_of(actual: Array, outputs: Array, costs: Array | None = None) -> Predictions:
    """`outputs` are values, or a column of probabilities for each class."""
    if outputs.ndim == 1:
        return Predictions(actual, outputs)
    chosen = (outputs if costs is None else outputs * costs).argmax(axis=1)
    return Predictions(actual, chosen, outputs)


class Catch(NamedTuple):
    """What deciding for one class comes to, in held-out rows."""

    rows: float
    wanted: float  # rows of that class
    flagged: float
    caught: float


@stored("card/results")
@dataclass(frozen=True, eq=False)
class Results:
    """It holds targets and predictions, and no features."""

    actual: Array
    outputs: Array  # values, or a column of probabilities for each class
    weights: Array  # in rows
    scoring: str
    score: float  # corrected for the luck of the search's choice
    interval: tuple[float, float]
    costs: Array | None = None  # of missing each class
    tuned_costs: Array | None = None  # those that gave the search its best score

    @property
    def has_classes(self) -> bool:
        """Whether the target is a class, and not a number."""
        return self.outputs.ndim == 2

    @cached_property
    def predictions(self) -> Predictions:
        """As the model decides."""
        return predictions_of(self.actual, self.outputs, self.costs)

    @cached_property
    def class_sizes(self) -> Array:
        """The weight of each class's rows."""
        return np.bincount(self.actual, self.weights, self.outputs.shape[1])

    @property
    def rarest(self) -> int:
        """The smallest class, which is usually the one worth finding. Of equals, the last."""
        sizes = np.where(self.class_sizes > 0, self.class_sizes, np.inf)
        return len(sizes) - 1 - int(sizes[::-1].argmin())

    def measured(self, scoring: str) -> float:
        """Any score, on the held-out rows as they are."""
        return SCORES[scoring].of(self.predictions, self.weights)

    def under(self, costs: Array | None) -> Self:
        """With other costs. A score that depends on the decisions moves with them."""
        changed = replace(self, costs=costs)
        shift = changed.measured(self.scoring) - self.measured(self.scoring)
        score, low, high = SCORES[self.scoring].bounded(
            *np.add([self.score, *self.interval], shift)
        )
        return replace(changed, score=score, interval=(low, high))

    def over_periods(self, times: Array) -> Self:
        """With an interval that also allows for how the score differs from period to period."""
        periods = (rankdata(times, "min") - 1) * PERIODS // len(times)
        by_period = self.weights * (periods == np.unique(periods)[:, None])
        scores = SCORES[self.scoring](self.predictions, by_period + 1e-9 * self.weights)
        score, (low, high) = SCORES[self.scoring], self.interval
        better = PERIOD_DEVIATIONS * float(np.std(scores))
        worse = STALENESS * (better + (high - low) / 2) - (high - low) / 2
        below, above = (better, worse) if score.is_error else (worse, better)
        low, high = score.bounded(low - below, high + above)
        return replace(self, interval=(low, high))

    def costs_to_flag(self, share: float, wanted: int) -> Array:
        """Costs under which the likeliest `share` of rows, and no more, get the class `wanted`."""
        rival = np.delete(self.outputs, wanted, axis=1).max(axis=1)
        odds = (self.outputs[:, wanted] + TINY) / (rival + TINY)
        last_unflagged = weighted_quantiles(odds, self.weights, [1 - share])[0]
        first_flagged = odds[odds > last_unflagged].min(initial=4 * last_unflagged)
        costs = np.ones(self.outputs.shape[1])
        costs[wanted] = 1 / np.sqrt(last_unflagged * first_flagged)
        return costs

    def catch(self, wanted: int) -> Catch:
        """How many rows of the class `wanted` the model finds, as it decides now."""
        is_wanted, is_flagged = self.actual == wanted, self.predictions.predicted == wanted
        masks = np.ones_like(is_wanted), is_wanted, is_flagged, is_wanted & is_flagged
        return Catch(*(float(self.weights @ mask) for mask in masks))

    def gains(self, wanted: int) -> tuple[Array, Array]:
        """From the likeliest row down: the share of all rows, and of the class's, so far."""
        values, places = np.unique(-self.outputs[:, wanted], return_inverse=True)
        rows, found = (
            np.append(0, np.bincount(places, weights, len(values)).cumsum())
            for weights in (self.weights, self.weights * (self.actual == wanted))
        )
        return rows / rows[-1], found / (found[-1] or 1.0)

    def confusion(self) -> Array:
        """The weight of rows, indexed [actual, predicted]."""
        table = np.zeros((self.outputs.shape[1],) * 2)
        np.add.at(table, (self.actual, self.predictions.predicted), self.weights)
        return table

    def calibration(self, wanted: int) -> tuple[Array, Array]:
        """For bins of rows: the mean probability of a class, and the share that have it."""
        stated = self.outputs[:, wanted]
        # Bins that hold equal parts of the probability, and of the rows, suit any class's size.
        mass = self.weights * (stated / (stated.mean() + TINY) + 1)
        shares = [step / CALIBRATION_BINS for step in range(1, CALIBRATION_BINS)]
        edges = weighted_quantiles(stated, mass, shares)
        bins = np.unique(np.searchsorted(edges, stated), return_inverse=True)[1]
        sizes = np.bincount(bins, self.weights)
        return (
            np.bincount(bins, self.weights * stated) / sizes,
            np.bincount(bins, self.weights * (self.actual == wanted)) / sizes,
        )
