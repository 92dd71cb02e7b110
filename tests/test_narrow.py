"""Linear problems with few columns are solved from the primal, in one call. It must not show."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn import svm

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm.base import monitor

FEW_STEPS = 300  # pair steps take thousands on these tables


def noisy_plane(rows, columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, 0] + X[:, -1] + rng.normal(size=rows)


@pytest.mark.parametrize(
    ("kind", "settings", "classes"),
    [
        ("SVC", {"C": 3}, 2),
        ("SVC", {"C": 3, "class_weight": {0: 4}}, 5),
        ("NuSVC", {"nu": 0.7}, 2),
        ("NuSVC", {"nu": 0.913}, 3),
        ("SVR", {"C": 3}, None),
        ("NuSVR", {"C": 3, "nu": 0.3}, None),
    ],
)
def test_the_weights_are_scikit_learns(kind, settings, classes):
    X, y = noisy_plane(900, 7, 0)
    y = y.argsort().argsort() * classes // len(y) if classes else y
    found = getattr(ours, kind)(kernel="linear", tol=1e-6, **settings).fit(X, y)
    wanted = getattr(svm, kind)(kernel="linear", tol=1e-6, **settings).fit(X, y)
    np.testing.assert_allclose(found.coef_, wanted.coef_, atol=2e-3)
    np.testing.assert_allclose(found.intercept_, wanted.intercept_, atol=5e-3)
    assert found.status_ == "optimal" and np.max(found.n_iter_) < FEW_STEPS


@given(st.integers(0, 10_000), st.floats(-2, 3), st.sampled_from([1, 3, 12]), st.booleans())
def test_the_primal_and_dual_values_meet(seed, log_cost, columns, has_ties):
    rng = np.random.default_rng(seed)
    X, y = noisy_plane(400, columns, seed)
    X = (X.round() if has_ties else X) * np.exp(rng.uniform(-2, 1, columns)) + 5
    X, signs = np.column_stack([X, X[:, 0], np.ones(len(X))]), np.where(y > 0.5, 1, -1)
    costs = 10**log_cost * rng.uniform(0.1, 2, len(X))
    model = ours.SVC(kernel="linear", tol=1e-5).fit(X, signs, costs)
    [beta], [w] = model.dual_coef_, model.coef_
    primal = w @ w / 2 + costs @ np.maximum(1 - signs * model.decision_function(X), 0)
    assert model.status_ == "optimal"
    assert (np.abs(beta) <= costs[model.support_] * (1 + 1e-9)).all()
    assert abs(beta.sum()) < 1e-6 * np.abs(beta).sum()
    assert np.abs(beta).sum() - w @ w / 2 == pytest.approx(primal, rel=1e-4)


def test_columns_of_categories_give_the_same_model_dense_or_sparse():
    X, y = noisy_plane(1500, 3, 3)
    codes = np.arange(len(X)) % 40
    X, y = np.hstack([X, np.eye(40)[codes]]), y + np.sin(codes)
    wanted = svm.SVR(kernel="linear", tol=1e-6).fit(X, y).predict(X)
    for rows in (X, sp.csr_matrix(X)):
        model = ours.SVR(kernel="linear", tol=1e-6).fit(rows, y)
        np.testing.assert_allclose(model.predict(rows), wanted, atol=2e-3)
        assert model.n_iter_ < FEW_STEPS


def test_a_nu_that_leaves_no_margin_gets_the_least_hinge_loss():
    X, y = noisy_plane(250, 6, 1)
    signs = np.sign(y)
    with pytest.warns(UserWarning, match="overlap too much"):
        model = ours.NuSVC(kernel="linear", nu=0.1).fit(X, signs)
    margins = signs[:, None] * np.column_stack([X, np.ones(len(X))])
    least = linprog(
        np.r_[np.zeros(7), np.ones(250)],
        -np.hstack([margins, np.eye(250)]),
        -np.ones(250),
        bounds=[(None, None)] * 7 + [(0, None)] * 250,
    )
    hinge = np.maximum(1 - signs * model.decision_function(X), 0).sum()
    assert hinge == pytest.approx(least.fun, rel=1e-3)
    assert model.n_iter_[0] < FEW_STEPS


def test_a_watched_fit_draws_a_curve_and_is_the_same():
    X, y = noisy_plane(2000, 10, 2)
    plain = ours.SVC(kernel="linear", C=10).fit(X, y > 0)
    with monitor.watching(monitor.Monitor(trace=True)):
        watched = ours.SVC(kernel="linear", C=10).fit(X, y > 0)
    np.testing.assert_array_equal(watched.dual_coef_, plain.dual_coef_)
    curve = ours.solvers.TraceColumns.of(watched.traces_[0])
    assert len(curve.gap) >= 5 and (np.diff(curve.iterations) > 0).all()
    assert curve.gap[0] > 0.1 and curve.gap[-1] < 1e-3
    assert (curve.dual <= curve.dual[-1] * (1 + 1e-3)).all()
