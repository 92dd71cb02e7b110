"""RBF problems of moderate size are solved in one compiled call, in float32. It must not show."""

import numpy as np
import pytest
from helpers import blobs, wave
from hypothesis import given
from hypothesis import strategies as st
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm import SVC, kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.gram.computed import gram_of
from orangecontrib.swarmsvm.solvers.alone import solve_alone

seeds = st.integers(0, 10_000)


def signed_coefficients(model, rows):
    beta = np.zeros(rows)
    beta[model.support_] = model.dual_coef_[0]
    return beta


@given(seeds, st.floats(-2, 3), st.floats(-2, 1), st.sampled_from([1e-2, 1e-3, 1e-5]))
def test_an_optimal_fit_meets_its_conditions_in_plain_float64(seed, log_C, log_gamma, tol):
    rng = np.random.default_rng(seed)
    X, y = blobs(int(rng.choice([310, 900, 2500])), seed=seed)
    C, gamma, weights = 10**log_C, 10**log_gamma, rng.uniform(0.5, 2, len(y))
    model = SVC(C=C, gamma=gamma, tol=tol).fit(X, y, weights)
    beta, signs = signed_coefficients(model, len(y)), 2.0 * y - 1
    g = rbf_kernel(X, X[model.support_], gamma=gamma) @ model.dual_coef_[0] - signs
    is_full = np.isclose(np.abs(beta), C * weights, rtol=1e-12, atol=0)
    can_rise = np.where(signs > 0, ~is_full, beta < 0)
    can_fall = np.where(signs > 0, beta > 0, ~is_full)
    assert model.status_ == "optimal"
    assert g[can_fall].max() - g[can_rise].min() < tol
    assert model.outcome_.dual == pytest.approx(-beta @ (g - signs) / 2, rel=1e-6)


@pytest.mark.parametrize("rows", [150, 700, 2600])
@pytest.mark.parametrize(
    ("name", "settings"),
    [("SVR", {"C": 5}), ("NuSVR", {"nu": 0.3}), ("NuSVC", {"nu": 0.4}), ("OneClassSVM", {})],
)
def test_every_formulation_is_scikit_learns_watched_or_not(name, settings, rows):
    X, y = wave(rows) if name.endswith("SVR") else blobs(rows)
    plain, watched = (getattr(ours, name)(**settings, tol=1e-4) for _ in range(2))
    with monitor.watching(monitor.Monitor(trace=True)):
        watched.fit(X, y)
    np.testing.assert_array_equal(watched.dual_coef_, plain.fit(X, y).dual_coef_)
    assert len(watched.traces_[0]) > 4
    theirs = getattr(svm, name)(**settings, tol=1e-6).fit(X, y)
    method = "predict" if name.endswith("SVR") else "decision_function"
    np.testing.assert_allclose(getattr(plain, method)(X), getattr(theirs, method)(X), atol=3e-3)


@pytest.mark.parametrize("kind", ["SVC", "NuSVC"])
def test_many_pairs_in_several_bundles_are_scikit_learns(kind):
    rng = np.random.default_rng(0)
    y = np.arange(8400) % 14
    X = 2.5 * np.eye(14)[y] + rng.normal(size=(len(y), 14))
    found, theirs = (
        getattr(module, kind)(decision_function_shape="ovo", tol=1e-4).fit(X, y)
        for module in (ours, svm)
    )
    np.testing.assert_allclose(
        found.decision_function(X[:99]), theirs.decision_function(X[:99]), atol=0.01
    )


def test_a_batch_of_one_has_the_drivers_certificate():
    X, y = blobs(800)
    fitted = kernels.RBF(0.3).fit(X)
    gram = gram_of(fitted.program, fitted.prepare(X))
    problem = solvers.nu_classification(gram, y == 1, np.ones(800), 0.4)
    alone = solve_alone(problem, 1e-3, np.inf, False).certificate
    driven = solvers.solve(problem, solvers.Decomposition(), 1e-6).certificate
    assert alone.violation < 1e-3 and alone.dual <= driven.dual <= alone.dual + alone.gap
    assert (alone.bias, alone.margin) == pytest.approx((driven.bias, driven.margin), abs=2e-3)


def test_a_deadline_that_has_passed_gives_a_model_and_says_so():
    X, y = blobs(3000, classes=3)
    model = SVC(C=100)
    model._deadline = lambda: -np.inf
    model.fit_in_detail(X, y)
    assert model.status_ == "out of time" and model.score(X, y) > 0.4


@pytest.mark.parametrize("sizes", [(400, 400), (200, 600), (200, 600, 300)])
def test_a_class_that_is_wholly_on_its_bound_is_solved(sizes):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X, nu = rng.normal(size=(len(y), 3)) + y[:, None], 2 * sizes[0] / sum(sizes[:2])
    model = ours.NuSVC(nu=nu).fit(X, y)
    assert model.status_ == "optimal" and model.n_support_[0] == sizes[0]
    assert ours.OneClassSVM(nu=1).fit(X).n_support_[0] == len(y)


def test_a_problem_with_very_many_free_variables_is_finished_by_the_driver():
    X, y = blobs(2600, features=60)
    plain, watched = SVC(C=30, gamma=0.04).fit(X, y), SVC(C=30, gamma=0.04)
    with monitor.watching(monitor.Monitor(trace=True)):
        np.testing.assert_array_equal(watched.fit(X, y).dual_coef_, plain.dual_coef_)
    assert plain.status_ == "optimal" and len(plain.support_) > 2000
    assert (np.diff(watched.traces_[0][:, 0]) >= 0).all()
    theirs = svm.SVC(C=30, gamma=0.04).fit(X, y).decision_function(X[:99])
    np.testing.assert_allclose(plain.decision_function(X[:99]), theirs, atol=3e-3)
