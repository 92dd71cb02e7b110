import numpy as np
import pytest
from helpers import ALL, blobs, brief, wave
from sklearn import svm

from orangecontrib.swarmsvm import SVC, SVR, kernels, solvers
from orangecontrib.swarmsvm.base import limits

SIGMOID = kernels.Sigmoid(0.7, -1)


@pytest.mark.parametrize("repair", ["clip", "flip", "shift"])
def test_repairs_match_the_textbook(repair):
    X, y = blobs(150)
    K, new = SIGMOID(X[:100]), SIGMOID(X[100:], X[:100])
    values, vectors = np.linalg.eigh(K)
    P = vectors * np.where(values > 0, 1, -1.0 * (repair == "flip")) @ vectors.T
    train, test = (K - values[0] * np.eye(100), new) if repair == "shift" else (K @ P, new @ P)
    expected = svm.SVC(kernel="precomputed", tol=1e-8).fit(train, y[:100]).decision_function(test)
    on_rows = SVC(kernel=SIGMOID, indefinite=repair, tol=1e-8).fit(X[:100], y[:100])
    on_matrix = SVC(kernel="precomputed", indefinite=repair, tol=1e-8).fit(K, y[:100])
    np.testing.assert_allclose(on_rows.decision_function(X[100:]), expected, atol=1e-3)
    np.testing.assert_allclose(on_matrix.decision_function(new), expected, atol=1e-3)


@pytest.mark.parametrize("repair", ["clip", "flip", "shift"])
def test_the_repair_for_many_rows_is_close_to_the_exact_one(monkeypatch, repair):
    X, y = blobs(1000, 3)
    exact = SVC(kernel=SIGMOID, indefinite=repair).fit(X, y)
    monkeypatch.setattr(limits, "FULL_SPECTRUM_ROWS", 300)
    large = SVC(kernel=SIGMOID, indefinite=repair).fit(X, y)
    assert bool(large.outcome_.rank) == (repair != "shift")
    assert np.quantile(np.abs(large.decision_function(X) - exact.decision_function(X)), 0.98) < 0.1


def test_auto_beats_as_is_and_says_what_it_chose():
    X, y = blobs(600, 4, classes=3)
    kernel = kernels.RBF(0.2) - 2 * kernels.Linear()
    auto, as_is = (
        SVC(kernel=kernel, indefinite=mode).fit(X[:300], y[:300]) for mode in ("auto", "as-is")
    )
    assert auto.score(X[300:], y[300:]) > as_is.score(X[300:], y[300:]) + 0.1
    assert "best in cross-validation" in str(auto.outcome_)
    assert as_is.status_ == "local optimum"


def test_a_semidefinite_kernel_needs_no_repair():
    X, y = blobs()
    assert SVC(kernel="precomputed", indefinite="flip").fit(X @ X.T, y).outcome_.repair is None


@pytest.mark.parametrize("name", ALL)
def test_every_solver_takes_an_indefinite_kernel(name):
    assert SVC(kernel=SIGMOID, solver=brief(name)).fit(*blobs()).score(*blobs()) > 0.75
    assert SVR(kernel=SIGMOID, solver=brief(name)).fit(*wave()).score(*wave()) > 0.2
    as_is = SVC(kernel=SIGMOID, solver=brief(name), indefinite="as-is")
    if solvers.named(name).needs_convexity:
        with pytest.raises(ValueError, match="needs a positive semidefinite kernel"):
            as_is.fit(*blobs())
    else:
        assert as_is.fit(*blobs()).status_ != "optimal"


def test_published_swarms_use_the_kernel_as_is():
    solver = solvers.named("sppo", published=True, iterations=20)
    assert SVC(kernel=SIGMOID, solver=solver).fit(*blobs()).outcome_.repair == "as-is"
