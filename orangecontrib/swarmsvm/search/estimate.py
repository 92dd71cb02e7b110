"""From a committee's held-out outputs to its probabilities, its decisions and its score."""

import numpy as np

from ..base.arrays import Array, spaced
from ..estimators import metrics
from ..estimators.calibration import Calibration, calibrate
from ..estimators.scores import SCORES, Predictions
from .scores import Scorer
from .skill import LUCK, Doubt

RESAMPLES = 200
RESAMPLED_NUMBERS = 2**21  # at a time
HALF_WIDTH = 1.96 * LUCK  # of a 95% interval, in standard errors of the bootstrap


def calibration_for(outputs: Array, scorer: Scorer) -> Calibration:
    """The outputs are log-odds already, so several pairs need no sigmoids of their own."""
    if scorer.classes == 2:
        return calibrate(outputs, scorer.y, scorer.weights)
    unchanged = Calibration(np.tile([1.0, 0.0], (outputs.shape[1], 1)))
    return unchanged.sharpened(outputs, scorer.y, scorer.weights)


def costs_for(probabilities: Array, scorer: Scorer) -> Array | None:
    """The cost of missing each class, with which the decisions suit the score.

    For F1 and MCC it is the one of the best score that the probabilities expect. No label is read,
    so the choice has no luck in it.
    """
    if scorer.scoring == "balanced_accuracy":
        return scorer.balanced_costs
    if scorer.scoring not in ("f1", "mcc"):
        return None
    rows = spaced(len(scorer.y), 5000)
    probabilities, weights = probabilities[rows], scorer.weights[rows] / scorer.weights[rows].sum()
    actual = weights @ probabilities

    def expected(costs: Array) -> float:
        chosen = np.eye(len(costs))[(probabilities * costs).argmax(axis=1)]
        tallies = weights @ (chosen * probabilities), actual, weights @ chosen
        if scorer.scoring == "mcc":
            return float(metrics.mcc(*tallies))
        by_class = metrics.f1_by_class(*tallies)
        return float(by_class[actual.argmin()] if len(costs) == 2 else by_class.mean())

    tries = [scorer.balanced_costs**power for power in np.linspace(0, 1, 21)]
    if scorer.classes == 2:  # with classes of one size, F1 still gains from a lower threshold
        tries += [np.where(actual == actual.min(), odds, 1.0) for odds in (1.25, 1.5, 2, 3)]
    return max(tries, key=expected)


def score_and_interval(
    scoring: str, found: Predictions, weights: Array, units: Array, draws: Array, doubt: Doubt,
    seed: int,
) -> tuple[float, tuple[float, float]]:  # fmt: skip
    """The score with its 95% interval. Rows of equal `units` are resampled together.

    `draws` says how many independent observations each row stands for. `doubt` takes from any
    lead over a constant model.
    """
    score, rng = SCORES[scoring], np.random.default_rng(seed)
    _, leader, unit = np.unique(units, return_index=True, return_inverse=True)
    draws, resampled = draws[leader], list[float]()
    count = int(np.clip(RESAMPLED_NUMBERS // len(unit), 1, RESAMPLES))
    while len(resampled) < RESAMPLES:
        # The Bayesian bootstrap, which never loses a whole class.
        shares = rng.standard_gamma(draws, (count, len(draws))) / draws
        resampled.extend(score(found, (shares[:, unit] + 1e-12) * weights))
    error, better = float(np.std(resampled)), -1 if score.is_error else 1
    measured = score.of(found, weights)
    lead = max(better * (measured - score.of(found.constant(weights), weights)), 0.0)
    value = measured - better * (lead - doubt.belief * max(lead - doubt.usual_luck * error, 0.0))

    best = worst = HALF_WIDTH * error
    if found.probabilities is not None:
        # Without a single error, a bootstrap would claim certainty: the rule of three.
        mass = np.bincount(found.actual, weights)
        share = 1.0 if scoring == "accuracy" else 2 * mass[mass > 0].min() / mass.sum()
        worst = max(worst, 0.5 * worst + 3 / (share * draws.sum() + 3))
    worst += max(abs(measured - value), doubt.most_luck * error)
    low, high = score.bounded(*sorted((measured - better * worst, measured + better * best)))
    return value, (low, high)
