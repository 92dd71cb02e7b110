import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import blobs, wave
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib.swarmsvm import SVC, SVR, AutoSVC, AutoSVR, kernels


@parametrize_with_checks(
    [SVC(), SVR(), SVC(kernel="linear"), AutoSVC(evaluations=6), AutoSVR(evaluations=12)]
)
def test_scikit_learns_checks(estimator, check):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_attributes_are_scikit_learns(kernel, classes):
    X, y = blobs(120, classes=classes)
    X, y = X + 30 * (kernel == "linear"), np.array(list("dbca"))[y]
    ours, theirs = (
        kind(kernel=kernel, tol=1e-7, decision_function_shape="ovo").fit(X, y)
        for kind in (SVC, svm.SVC)
    )
    for name in ("classes_", "support_", "n_support_", "support_vectors_"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    for name in ("dual_coef_", "intercept_", "coef_")[: 3 if kernel == "linear" else 2]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=0.02, rtol=0.01)
    for shape in ("ovo", "ovr"):
        found, expected = (
            m.set_params(decision_function_shape=shape).decision_function(X) for m in (ours, theirs)
        )
        np.testing.assert_allclose(found, expected, atol=0.01)
    assert hasattr(ours, "coef_") == (kernel == "linear")


def test_regression_attributes_are_scikit_learns():
    ours, theirs = (kind(kernel="linear", tol=1e-7).fit(*wave()) for kind in (SVR, svm.SVR))
    for name in ("support_", "dual_coef_", "intercept_", "coef_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_precomputed_and_callable_kernels(classes):
    X, y = blobs(90, classes=classes)
    expected = cross_val_score(svm.SVC(gamma=0.3, break_ties=True), X, y)
    np.testing.assert_allclose(
        cross_val_score(SVC(kernel="precomputed"), rbf_kernel(X, gamma=0.3), y), expected
    )
    np.testing.assert_allclose(
        cross_val_score(SVC(kernel=lambda a, b: rbf_kernel(a, b, 0.3)), X, y), expected
    )


def test_grid_search_reaches_nested_settings():
    X, y = blobs()
    model = make_pipeline(
        StandardScaler(), SVC(kernel=kernels.RBF() + kernels.Linear(), solver="sppo")
    )
    grid = {
        "svc__kernel__k0__gamma": [0.1, 1.0],
        "svc__kernel__w1": [0.5],
        "svc__solver__particles": [5],
    }
    best = GridSearchCV(model, grid, cv=3, error_score="raise").fit(X, y).best_estimator_[-1]
    assert (best.solver.particles, best.kernel.terms[1].weight) == (5, 0.5)
    assert best.get_params()["kernel__k0__gamma"] in (0.1, 1.0)
    assert model[-1].solver == "sppo"


def test_a_kernel_on_named_columns():
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcd"))
    named = SVC(kernel=kernels.RBF(1).on(["b", "d"])).fit(frame, y).decision_function(frame)
    np.testing.assert_allclose(
        named, SVC(gamma=1).fit(X[:, [1, 3]], y).decision_function(X[:, [1, 3]]), atol=0.01
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_calibrated_seeded_and_agree_with_predictions(classes):
    X, y = make_classification(
        5000, 8, n_informative=5, n_classes=classes, flip_y=0.15, random_state=0
    )
    model, again = (SVC(C=10, probability=True).fit(X[:1000], y[:1000]) for _ in range(2))
    found = model.predict_proba(X[1000:])
    np.testing.assert_array_equal(found, again.predict_proba(X[1000:]))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(found.argmax(axis=1), model.predict(X[1000:]))
    assert found.max(axis=1).mean() == pytest.approx(
        model.score(X[1000:], y[1000:]), abs=0.05 if classes == 2 else 0.08
    )
    assert log_loss(y[1000:], found) < 0.8 * np.log(classes)


def test_a_short_budget_warns():
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        assert SVC(max_iter=3).fit(*blobs()).fit_status_ == 1


def test_low_rank_says_so_and_stays_accurate():
    X, y = blobs(3000, 5)
    model = SVC(probability=True, rank=256).fit(X, y)
    assert "approximated with rank 256" in str(model.outcome_)
    assert len(model.support_) <= 256
    assert np.mean(model.predict(X) == SVC(rank=0).fit(X, y).predict(X)) > 0.98


def test_a_fitted_estimator_pickles():
    X, y = blobs()
    model = SVC(probability=True).fit(sp.csr_matrix(X), y)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X)
    )


@pytest.mark.parametrize(
    "bad",
    [
        {"C": 0},
        {"C": np.nan},
        {"gamma": -1},
        {"kernel": "rbg"},
        {"indefinite": "x"},
        {"class_weight": "x"},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SVC(**bad).fit(*blobs())
