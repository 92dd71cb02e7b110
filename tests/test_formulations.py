"""The ν, one-class and least-squares problems, against LIBSVM and a direct solve."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, wave
from hypothesis import given
from hypothesis import strategies as st
from sklearn import svm

from orangecontrib.swarmsvm import kernels, solvers
from orangecontrib.swarmsvm.base import limits
from orangecontrib.swarmsvm.base.linalg import Cholesky, inverse_root
from orangecontrib.swarmsvm.gram.computed import gram_of

FAST = solvers.Decomposition()
seeds = st.integers(0, 10_000)


def both(kernel, X):
    fitted = kernel.fit(X)
    return gram_of(fitted.program, fitted.prepare(X)), fitted(X)


def direct(K, y, costs):
    """Decision values on all rows, from the rows with a cost."""
    used = costs > 0
    ones = np.ones((used.sum(), 1))
    system = np.block([[K[used][:, used] + np.diag(1 / costs[used]), ones], [ones.T, 0]])
    *beta, bias = np.linalg.solve(system, np.append(y[used], 0))
    return K[:, used] @ beta + bias


@pytest.mark.parametrize("rows", [2, 150, 1700])
@pytest.mark.parametrize(
    "kernel", [kernels.RBF(0.5), kernels.Linear(), kernels.Laplacian(0.3) + kernels.Linear()]
)
def test_least_squares_is_the_direct_solve(rows, kernel):
    X, y = wave(rows)
    (gram, K), costs = both(kernel, X), np.linspace(0.5, 30, rows) * (np.arange(rows) % 7 != 3)
    found = solvers.solve(solvers.least_squares(gram, y, costs), FAST, 1e-7)
    assert found.status == "optimal" and found.certificate.relative_gap < 1e-9
    decisions = K @ found.beta + found.certificate.bias
    np.testing.assert_allclose(decisions, direct(K, y, costs), atol=1e-6)


def test_least_squares_with_hardly_any_memory(monkeypatch):
    X, y = wave(1700)
    monkeypatch.setattr(limits, "ROW_CACHE_BYTES", 0)
    (gram, K), costs = both(kernels.RBF(0.5), X), np.ones(1700)
    found = solvers.solve(solvers.least_squares(gram, y, costs), FAST, 1e-6)
    decisions = K @ found.beta + found.certificate.bias
    np.testing.assert_allclose(decisions, direct(K, y, costs), atol=1e-5)


def test_least_squares_on_wide_sparse_rows():
    X = sp.random(1300, 3000, 0.01, "csr", random_state=0)
    (gram, K), y, costs = both(kernels.Linear(), X), np.cos(np.arange(1300)), np.ones(1300)
    found = solvers.solve(solvers.least_squares(gram, y, costs), FAST, 1e-6)
    decisions = K @ found.beta + found.certificate.bias
    np.testing.assert_allclose(decisions, direct(K, y, costs), atol=1e-5)


@given(seeds, st.integers(1, 4))
def test_an_unfinished_least_squares_fit_knows_its_gap(seed, iterations):
    X, y = wave(1300, seed)
    (gram, K), costs = both(kernels.Laplacian(1.0), X), np.full(1300, 10.0)
    found = solvers.solve(
        solvers.least_squares(gram, y, costs), FAST.replace(iterations=iterations), 1e-9
    )
    beta, certificate = found.beta, found.certificate
    errors = y - K @ beta - certificate.bias
    primal = beta @ K @ beta / 2 + costs @ errors**2 / 2
    assert found.status == "out of iterations" and certificate.feasible
    assert certificate.dual + certificate.gap == pytest.approx(primal, rel=1e-9)


@pytest.mark.parametrize("name", ["decomposition", "smo", "mvp"])
@pytest.mark.parametrize("rows", [60, 700])
@pytest.mark.parametrize("nu", [0.25, 0.7])
def test_totals_match_libsvm(name, rows, nu):
    solver, weights = solvers.named(name), np.ones(rows)
    reference = {"nu": nu, "gamma": 0.5, "tol": 1e-8}
    X, y = blobs(rows)
    gram, K = both(kernels.RBF(0.5), X)

    found = solvers.solve(solvers.nu_classification(gram, y == 1, weights, nu), solver, 1e-5)
    ours = (K @ found.beta + found.certificate.bias) / found.certificate.margin
    assert found.status == "optimal"
    theirs = svm.NuSVC(**reference).fit(X, y).decision_function(X)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)

    found = solvers.solve(solvers.one_class(gram, weights, nu), solver, 1e-5)
    theirs = svm.OneClassSVM(**reference).fit(X).decision_function(X)
    assert found.status == "optimal"
    np.testing.assert_allclose(K @ found.beta + found.certificate.bias, theirs, atol=1e-3)

    X, y = wave(rows)
    gram, K = both(kernels.RBF(0.5), X)
    problem = solvers.nu_regression(gram, y, 2 * weights, nu)
    found = solvers.solve(problem, solver, 1e-5)
    ours = K @ problem.by_row(found.beta) + found.certificate.bias
    assert found.status == "optimal"
    np.testing.assert_allclose(ours, svm.NuSVR(C=2, **reference).fit(X, y).predict(X), atol=2e-3)


def test_a_trainer_that_cannot_names_those_that_can():
    gram = both(kernels.RBF(0.5), blobs()[0])[0]
    with pytest.raises(ValueError, match=r"swarm.* can't train the ν-SVM.*SMO.*Fast SVM"):
        solvers.solve(solvers.one_class(gram, np.ones(80), 0.5), solvers.named("pso"))
    with pytest.raises(ValueError, match=r"least-squares SVM. These can: Fast SVM"):
        solvers.solve(solvers.least_squares(gram, np.ones(80), np.ones(80)), solvers.named("smo"))


def test_an_unfinished_point_gets_the_bias_with_the_least_loss():
    X = blobs(100)[0]
    positive = np.arange(100) < 10
    gram, K = both(kernels.RBF(0.5), X)
    problem = solvers.classification(gram, positive, np.ones(100))
    found = solvers.solve(problem, solvers.named("smo", iterations=1))
    signs, decisions = np.where(positive, 1, -1), K @ found.beta

    def loss(bias):
        return np.maximum(1 - signs * (decisions + bias), 0).sum()

    assert loss(found.certificate.bias) <= min(map(loss, signs - decisions)) + 1e-9


@pytest.mark.parametrize(("kind", "tol"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_a_cholesky_factor_solves_and_inverts_in_its_own_precision(kind, tol):
    K = kernels.RBF(0.5)(blobs()[0])
    factor, wanted = Cholesky(K.astype(kind), 0.5), np.linalg.inv(K + 0.5 * np.eye(80))
    assert factor.inverse().dtype == kind
    np.testing.assert_allclose(factor.inverse(), wanted, atol=tol)
    np.testing.assert_allclose(factor.solve(np.ones(80, kind)), wanted.sum(axis=1), atol=tol)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 128, 129, 300, 531])
def test_inverses_by_halves_are_numpys(size, precision):
    rows = np.random.default_rng(size).normal(size=(size, size))
    matrix, digits = rows @ rows.T / size, 100 * np.finfo(precision).eps
    inverse = np.linalg.inv(matrix + np.eye(size))
    root = inverse_root(matrix.astype(precision), 1.0)
    np.testing.assert_allclose(root.T @ root, inverse, atol=digits)
    np.testing.assert_allclose(
        Cholesky(matrix.astype(precision), 1.0).inverse(), inverse, atol=digits
    )
