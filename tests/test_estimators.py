import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from helpers import blobs, wave
from sklearn import svm
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib import swarmsvm
from orangecontrib.swarmsvm import SVC, SVR, AutoSVC, AutoSVR, NuSVC, NuSVR, OneClassSVM, kernels


@parametrize_with_checks(
    [
        SVC(),
        SVR(),
        SVC(kernel="linear"),
        NuSVC(nu=0.2),
        NuSVR(),
        OneClassSVM(),
        SVR(loss="squared"),
        AutoSVC(evaluations=6),
        AutoSVR(evaluations=12),
    ]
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


@pytest.mark.parametrize("name", ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"])
def test_scikit_learns_own_settings_can_be_passed_on(name):
    X, y = blobs(200, classes=4)
    theirs = getattr(svm, name)(tol=1e-6).fit(X, y)
    ours = getattr(swarmsvm, name)(**theirs.get_params()).fit(X, y)
    new = 3 * np.random.default_rng(0).normal(size=(2000, 4))  # far enough out for tied votes
    assert np.isclose(ours.predict(new), theirs.predict(new), atol=1e-3).mean() > 0.999
    assert not hasattr(ours, "predict_proba")


def test_a_failed_fit_is_not_fitted():
    X, y = blobs()
    model = SVC().fit(X, y)
    with pytest.raises(ValueError, match="one class"):
        model.fit(X, 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_kernel_function_gets_rows_of_any_kind_as_they_are():
    X, y = blobs()
    frame = pd.DataFrame(X, columns=list("abcd"))
    wanted = SVC(kernel="linear", tol=1e-8).fit(X[:, :1], y).decision_function(X[:9, :1])
    for rows, kernel in (
        (frame, lambda a, b: np.outer(a["a"], b["a"])),
        (list(map(str, X[:, 0])), lambda a, b: np.outer(np.array(a, float), np.array(b, float))),
    ):
        found = SVC(kernel=kernel, tol=1e-8).fit(rows, y).decision_function(rows[:9])
        np.testing.assert_allclose(found, wanted, atol=1e-5)


# Each is explained in docs/python.md.
KNOWN_DIFFERENCES = (
    "mask_all_samples", "leave_just_one_label", "nonfinite_params", "convergence_warnings",
    "test_timeout", "bad_input", "sparse_precomputed", "invalid_break_ties", "futurewarning",
    "probB_deprecated", "tweak_params", "internal_representation", "svr_errors", "tie_breaking",
    "test_precomputed", "equal_coeffs",
)  # fmt: skip


@pytest.mark.skipif(not sklearn.__version__.startswith("1.9."), reason="its tests change")
def test_scikit_learns_own_tests_pass_but_for_the_known_differences():
    tool, others = Path(__file__).parents[1] / "tools/stand_in.py", " or ".join(KNOWN_DIFFERENCES)
    run = subprocess.run(
        [sys.executable, tool, "-k", f"not ({others})"], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout[-3000:]
