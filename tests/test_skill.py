"""The belief that a search's held-out skill is real."""

import numpy as np
import pytest
from scipy.special import expit

from orangecontrib.swarmsvm import AutoSVC
from orangecontrib.swarmsvm.estimators.calibration import Calibration
from orangecontrib.swarmsvm.estimators.scores import Predictions
from orangecontrib.swarmsvm.search.estimate import score_and_interval
from orangecontrib.swarmsvm.search.skill import LUCK, doubt_about


def said(rows, hits, copies=1):
    """Two equal classes, with the probabilities that this share of hits warrants."""
    actual = np.arange(rows) % 2
    predicted = np.where(np.arange(rows) < hits * rows, actual, 1 - actual)
    probabilities = np.where(predicted[:, None] == [0, 1], hits, 1 - hits)
    return Predictions(actual, predicted, probabilities).part(np.arange(rows).repeat(copies))


def belief(found, units=None, weight=1.0):
    ones = np.ones(len(found.actual))
    units = np.arange(len(ones)) if units is None else units
    return doubt_about(found, weight * ones, units, ones, 120).belief


def test_it_is_a_likelihood_ratio_against_the_prior_odds():
    log_ratio = 40 * (0.7 * np.log(1.4) + 0.3 * np.log(0.6))
    assert belief(said(40, 0.7)) == pytest.approx(expit(log_ratio / LUCK**2 - np.log(6)))
    assert belief(said(40, 0.5)) == pytest.approx(1 / 7) and belief(said(400, 0.7)) == 1


def test_copies_and_the_scale_of_the_weights_prove_nothing():
    once = belief(said(40, 0.7))
    assert belief(said(40, 0.7, copies=8), np.arange(40).repeat(8)) == pytest.approx(once)
    assert belief(said(40, 0.7), weight=300) == pytest.approx(once)


@pytest.mark.parametrize(
    ("rows", "candidates", "errors"), [(60, 120, 1), (60, 10, 0), (400, 120, 0)]
)
def test_a_wide_search_on_few_rows_gives_back_a_standard_error(rows, candidates, errors):
    found, ones = said(rows, 0.85), np.ones(rows)
    evidence = ones, np.arange(rows), ones
    doubt = doubt_about(found, *evidence, candidates)
    score, (low, high) = score_and_interval("accuracy", found, *evidence, doubt, 0)
    assert score == pytest.approx(0.85 - errors * np.sqrt(0.85 * 0.15 / rows), abs=0.005)
    assert low < score <= 0.85 + 1e-9 < high


def test_without_belief_the_probabilities_are_the_class_shares():
    calibration, decisions = Calibration(np.tile([2.0, 0.5], (3, 1))), np.eye(3)
    doubted = calibration.doubted(0.0, np.array([10, 30, 60]))
    np.testing.assert_allclose(doubted(decisions), [[0.1, 0.3, 0.6]] * 3)


def test_on_few_rows_of_noise_the_probabilities_stay_near_the_class_shares():
    errors = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(540, 8)), np.arange(40) < 12
        model = AutoSVC(effort="quick").fit(X[:40], y)
        errors.append(np.mean((model.predict_proba(X[40:])[:, 1] - 0.3) ** 2))
    assert np.sqrt(np.mean(errors)) < 0.08
