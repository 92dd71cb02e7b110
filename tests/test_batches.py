"""Small subproblems are solved together; momentum speeds up hard ones. Neither may show."""

import pickle

import numpy as np
import pytest
from helpers import blobs, dual_value
from hypothesis import given
from hypothesis import strategies as st
from messy_tables import messy_case
from scipy.optimize import minimize
from scipy.special import log_expit
from sklearn import svm

from orangecontrib.swarmsvm import SVC, loops
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.estimators import calibration
from orangecontrib.swarmsvm.learners import SVMLearner

seeds = st.integers(0, 10_000)


def classes_of(sizes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return 1.5 * rng.normal(size=(len(sizes), 5))[y] + rng.normal(size=(len(y), 5)), y


@pytest.mark.parametrize(
    ("sizes", "C"),
    [([20] * 70, 1), ([1, 2, 30, 5], 1), ([800, 10, 300, 290, 40], 3), ([150] * 3, 1e4)],
    ids=["several bundles", "tiny classes", "beside large pairs", "handed to the driver"],
)
def test_every_pair_is_scikit_learns(sizes, C):
    X, y = classes_of(sizes)
    settings = {"C": C, "gamma": 0.05, "tol": 1e-6, "decision_function_shape": "ovo"}
    ours, theirs = SVC(**settings), svm.SVC(**settings).fit(X, y)
    fit = pickle.loads(pickle.dumps(ours.fit_in_detail(X, y)))
    found = ours.decision_function(X[:50])
    np.testing.assert_allclose(found, theirs.decision_function(X[:50]), atol=1e-4 + 3e-6 * C)
    assert ours.status_ == "optimal"
    assert ours.outcome_.dual == pytest.approx(dual_value(ours, ours.kernel_(X)), rel=1e-6)
    for number in (0, len(fit.parts) // 2, -1):
        part = fit.parts[number]
        own = ours.kernel_(X[:50], fit.data.X[part.subproblem.rows]) @ part.final.coefficients
        np.testing.assert_allclose(own + part.final.bias, found[:, number], atol=1e-7)
        assert part.solution.iterations == ours.n_iter_[number] == ours.traces_[number][-1, 0]


@pytest.mark.parametrize("sizes", [[25] * 4, [20] * 65, [700, 10, 60]])
def test_probabilities_are_those_of_one_pair_at_a_time(sizes):
    X, y = classes_of(sizes)
    if len(sizes) > 10:  # the reference is slow
        X, y = X[y % 8 == 0], y[y % 8 == 0]
    together = SVC(probability=True).fit(X, y).predict_proba(X)
    alone = SVC(probability=True, max_iter=10**6).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(together, alone, atol=0.02)


@pytest.mark.parametrize("C", [1, 1e4])
def test_a_watched_batch_draws_curves_and_is_the_same(C):
    X, y = blobs(450, classes=3)
    plain = SVC(C=C).fit(X, y)
    with monitor.watching(monitor.Monitor(trace=True)):
        watched = SVC(C=C).fit(X, y)
    np.testing.assert_array_equal(watched.dual_coef_, plain.dual_coef_)
    for trace, steps in zip(watched.traces_, plain.n_iter_, strict=True):
        assert len(trace) > 8 and trace[-1, 0] == steps and trace[-1, 5] < 1e-3
        assert (np.diff(trace[:, [0, 2]], axis=0) >= 0).all()


@given(seeds, st.floats(0, 8), st.floats(0.02, 0.5), st.floats(-3, 3))
def test_a_sigmoid_is_the_most_probable_one(seed, apart, share, log_odds):
    rng = np.random.default_rng(seed)
    positive, weights = np.arange(300) < 300 * share, rng.uniform(0.1, 5, 300)
    f = rng.normal(size=300) + apart * (positive - 0.5)
    plus, minus = weights @ positive, weights @ ~positive
    targets = np.where(positive, (plus + 1) / (plus + 2), 1 / (minus + 2))
    spread = np.sqrt(np.average(f**2, weights=weights))

    def loss(theta):
        z = theta[0] * f / spread + theta[1]
        prior = calibration.SIGMOID_PRECISION @ (theta - [calibration.USUAL_SLOPE, log_odds]) ** 2
        return prior / 2 - weights @ (targets * log_expit(z) + (1 - targets) * log_expit(-z))

    best = minimize(loss, [1, 0], bounds=[(calibration.LEAST_SLOPE, None), (None, None)])
    slope, intercept = calibration.fit_sigmoid(f, positive, weights, log_odds)
    assert loss(np.array([slope * spread, intercept])) < best.fun + 1e-3


@given(seeds, st.integers(1, 2), st.integers(0, 40))
def test_momentum_keeps_the_bounds_the_totals_and_the_gradient(seed, groups, rounds):
    rng = np.random.default_rng(seed)
    upper = (np.arange(30) % 2) * rng.uniform(0.5, 2, 30)
    lower = np.where(upper > 0, 0.0, -1.0)
    members = [upper >= 0] if groups == 1 else [upper > 0, upper == 0]
    last, beta = np.clip(rng.normal(size=(2, 30)), lower, upper)
    for group in members:
        own = beta[group]
        loops.certificate.project(own, lower[group], upper[group], last[group].sum(), 0.0)
        beta[group] = own
    K = rng.normal(size=(30, 30))
    g, totals = K @ beta, [beta[group].sum() for group in members]
    _, changed, by = loops.momentum.push(beta, g, last, K @ last, lower, upper, groups, rounds)
    assert ((lower <= beta) & (beta <= upper)).all()
    np.testing.assert_allclose([beta[group].sum() for group in members], totals, atol=1e-11)
    np.testing.assert_allclose(g + K[:, changed] @ by, K @ beta, atol=1e-11)


def test_momentum_saves_most_of_the_steps_at_a_large_C():
    X, y = blobs(2000, 6)
    fast, plain = (SVC(C=1000, solver=name).fit(X, y) for name in ("decomposition", "smo"))
    assert fast.outcome_.dual == pytest.approx(plain.outcome_.dual, rel=1e-6)
    assert fast.n_iter_[0] < plain.n_iter_[0] / 2


@pytest.mark.parametrize("seed", [10373, 11471, 11705])
def test_two_rare_rows_do_not_make_a_steep_sigmoid(seed):
    case = messy_case(seed)
    assert np.mean(SVMLearner()(case.train)(case.test) == 1) < np.mean(case.train.Y)
