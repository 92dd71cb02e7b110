"""Whether a search's held-out predictions show real skill, or only its luck.

A search on a few dozen rows can find two standard errors of skill in noise, and its held-out rows
share that luck. So the model is weighed against a constant one, by their likelihoods on those rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..base.arrays import Array
from ..estimators.calibration import TINY
from ..estimators.scores import Predictions

# Folds share training rows, so their errors vary more than independent ones would (Bates, Hastie
# and Tibshirani, 2023). This is the true standard error, in those of independent rows.
LUCK = 1.275
# A real skill is spread over about this many standard errors, or √observations if that is fewer.
SKILL_RANGE = 6.0
CERTAIN = 0.99  # past this, a score stays the one that a reader can count in the held-out rows
# The choice among candidates is cross-validated too, but a row's label also trained the models that
# judged the other rows. What luck that leaves was measured on generated tables: about one standard
# error up to the first number of observations, and none past the second.
LUCKY_OBSERVATIONS = 70, 200
LUCKY_CANDIDATES = 10, 120  # likewise: from none to all of it


class Doubt(NamedTuple):
    """What to take off a held-out score."""

    belief: float  # the chance that the model has any skill
    most_luck: float  # in standard errors, that the search's choice may have had
    usual_luck: float


def _residuals(found: Predictions, weights: Array) -> tuple[Array, Array]:
    """The targets and the predictions, each about its mean, with a column for each class."""
    if found.probabilities is None:
        actual, said = found.actual[:, None], found.predicted[:, None]
    else:
        said = found.probabilities
        actual = found.actual[:, None] == np.arange(said.shape[1])
    shares = weights / weights.sum()
    return actual - shares @ actual, said - shares @ said


def _design_effect(found: Predictions, weights: Array, units: Array) -> float:
    """How many times the rows overstate their evidence, as those of a unit err together."""
    actual, said = _residuals(found, weights)
    agreement = (actual * said).sum(axis=1)
    agreement = weights * (agreement - np.average(agreement, weights=weights))
    by_unit = np.bincount(units, agreement)
    return max(by_unit @ by_unit / (agreement @ agreement + 1e-300), 1.0)


def _mean_log_ratio(found: Predictions, weights: Array) -> float:
    """Of the model's likelihood to a constant model's. A number's errors are taken as normal."""
    if found.probabilities is None:
        errors = (said.predicted - found.actual for said in (found.constant(weights), found))
        constant, own = (weights @ error**2 + 1e-300 for error in errors)
        return float(np.log(constant) - np.log(own)) / 2
    shares = np.bincount(found.actual, weights) / weights.sum()
    stated = found.probabilities[np.arange(len(weights)), found.actual]
    return float(np.average(np.log((stated + TINY) / shares[found.actual]), weights=weights))


def doubt_about(
    found: Predictions, weights: Array, units: Array, draws: Array, candidates: int
) -> Doubt:
    """Of the best of so many `candidates`, if as many tables have a skill to find as have none.

    Rows of equal `units` are not independent. `draws` says how many observations each stands for.
    """
    observations = weights.sum() ** 2 / (weights**2 / draws).sum()
    observations /= _design_effect(found, weights, units)
    log_ratio = observations * _mean_log_ratio(found, weights) / LUCK**2
    belief = float(expit(log_ratio - np.log(min(SKILL_RANGE, observations**0.5))))
    luck = float(np.interp(observations, LUCKY_OBSERVATIONS, (1, 0)))
    breadth = float(np.interp(np.log(candidates), np.log(LUCKY_CANDIDATES), (0, 1)))
    return Doubt(1.0 if belief > CERTAIN else belief, luck, breadth * luck)
