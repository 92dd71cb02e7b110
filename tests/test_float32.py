"""Searching in float32 must never show in what a fit claims."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, wave
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from orangecontrib.swarmsvm import SVC, kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.gram import computed
from orangecontrib.swarmsvm.gram.computed import gram_of
from orangecontrib.swarmsvm.gram.points import points_of
from orangecontrib.swarmsvm.solvers.gradient import Gradient

seeds = st.integers(0, 10_000)


def both(X, gamma):
    fitted = kernels.RBF(gamma).fit(X)
    return gram_of(fitted.program, fitted.prepare(X)), np.exp(-gamma * cdist(X, X, "sqeuclidean"))


def violation(problem, K, beta):
    g = K[np.ix_(problem.rows, problem.rows)] @ beta + problem.linear
    return g[beta > problem.lower].max() - g[beta < problem.upper].min()


@given(seeds, st.integers(1, 100), st.floats(-4, 2), st.sampled_from([0, 1e9]), st.booleans())
def test_no_entry_is_further_off_than_its_row_allows(seed, width, log_gamma, offset, far_cluster):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(5, (230, width)) + offset
    X[:20] += 4 * far_cluster
    gram, K = both(X, 10**log_gamma / width)
    if gram.float32() is not None:
        columns = [gram.float32().product(np.array([j]), np.ones(1)) for j in range(230)]
        assert (np.abs(np.array(columns) - K) <= 2 * gram.float32().error_bounds).all()
        weights = rng.normal(size=230)
        wrong = np.abs(gram.float32().product(np.arange(230), weights) - K @ weights)
        assert (wrong <= 0.2 * np.abs(weights).sum() * gram.float32().error_bounds).all()


def categories(seed, rows=1100):
    """Two numbers, and eight categories as 0/1 columns, some of them never set."""
    rng = np.random.default_rng(seed)
    codes = (15 * rng.random((8, rows)) ** 3).astype(int)
    return np.hstack([rng.normal(size=(rows, 2)), *np.eye(15, 14)[codes]])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix, scale])
@pytest.mark.parametrize("seed", range(3))
def test_categories_are_listed_and_right_within_their_bounds(form, seed):
    X = form(categories(seed))
    fitted = kernels.RBF(0.1 / 10**seed).fit(X)
    gram = gram_of(fitted.program, fitted.prepare(X))
    K = rbf_kernel(X, gamma=0.1 / 10**seed)
    assert points_of(gram.rows, 0.1, gram.cost).values.shape[1] <= 20
    rows = np.random.default_rng(seed).permutation(len(K))[:301]
    for part in (gram.float32().subset(rows), gram.float32().subset(rows).held()):
        columns = [part.product(np.array([j]), np.ones(1)) for j in range(len(rows))]
        assert (np.abs(np.array(columns) - K[np.ix_(rows, rows)]) <= 2 * part.error_bounds).all()
        everything = part.product(np.arange(len(rows)), np.ones(len(rows)))
        np.testing.assert_allclose(everything, K[np.ix_(rows, rows)].sum(axis=1), 1e-4)


@pytest.mark.parametrize("form", [sp.csr_matrix, scale])
def test_a_fit_on_categories_is_scikit_learns(form):
    X = categories(0, 2500)
    X, y = form(X), X[:, 0] + X[:, 2] - X[:, 17] * X[:, 1] > 0.3
    ours, theirs = SVC(C=5).fit(X, y), svm.SVC(C=5, tol=1e-6).fit(X, y)
    assert ours.status_ == "optimal"
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)


def test_folds_in_float32_hold_out_what_exact_refits_do():
    X, y = blobs(900)
    fit = SVC(gamma=0.3, C=3).fit_in_detail(X, y, validate=True)
    data, (rows, _, decisions) = fit.data, fit.held_out
    for fold in data.folds(5, 0):
        peer = svm.SVC(gamma=0.3, C=3).fit(data.X[fold.trained > 0], data.y[fold.trained > 0])
        own = fold.held[rows] > 0
        apart = decisions[own, 0] + peer.decision_function(data.X[rows[own]])
        assert np.abs(apart - apart.mean()).max() < 0.1


@given(
    seeds,
    st.floats(-2, 3.5),
    st.floats(-2, 1.5),
    st.sampled_from([1e-2, 1e-3, 1e-7]),
    st.booleans(),
)
def test_the_certificate_is_that_of_float64(seed, log_C, log_gamma, tol, numeric):
    X, y = wave(600, seed) if numeric else blobs(700, seed=seed)
    (gram, K), costs = both(X, 10**log_gamma), np.full(len(y), 10**log_C)
    if numeric:
        problem = solvers.regression(gram, y, costs, 0.2)
    else:
        problem = solvers.classification(gram, y == 1, costs)
    found = solvers.solve(problem, solvers.Decomposition(), tol)
    beta = problem.by_row(found.beta)
    assert found.status == "optimal"
    assert found.certificate.violation == pytest.approx(
        max(violation(problem, K, found.beta), 0), abs=1e-12 + 1e-11 * costs[0]
    )
    dual = -beta @ K @ beta / 2 - problem.linear @ found.beta
    assert found.certificate.dual == pytest.approx(dual, rel=1e-6)


def test_a_float32_matrix_that_lies_within_its_errors_cannot_certify():
    X, y = blobs(700)
    gram, K = both(X, 0.5)
    liar = both(X + np.random.default_rng(0).normal(0, 1e-3, X.shape), 0.5)[0].float32()
    lying = type(liar)(liar.points._replace(error_bounds=np.full(700, 1e-2)), liar.index)
    gram.float32 = lambda: lying
    problem = solvers.classification(gram, y == 1, np.ones(700))
    found = solvers.solve(problem, solvers.Decomposition())
    assert found.status == "optimal" and violation(problem, K, found.beta) < 1e-3
    rounded = Gradient(gram.float32(), np.zeros(700), problem.linear)
    assert np.abs(rounded(found.beta) - K @ found.beta - problem.linear).max() > 1e-3


def test_far_rows_and_other_kernels_get_no_float32_form():
    X = blobs(300)[0]
    assert both(X, 0.5)[0].float32() is not None
    assert both(X * [1e6, 1, 1, 1], 0.5)[0].float32() is None
    for kernel in (kernels.Laplacian(), 2 * kernels.RBF(), kernels.RBF() + kernels.Linear()):
        fitted = kernel.fit(X)
        assert gram_of(fitted.program, fitted.prepare(X)).float32() is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("rows", "budget"), [(900, -1), (4000, -1), (900, 1000)])
def test_watching_changes_nothing(rows, budget):
    X, y = blobs(rows)
    plain = SVC(C=30, max_iter=budget).fit(X, y)
    with monitor.watching(monitor.Monitor(trace=True)):
        np.testing.assert_array_equal(
            SVC(C=30, max_iter=budget).fit(X, y).dual_coef_, plain.dual_coef_
        )


def test_a_huge_matrix_is_built_in_strips_that_can_be_stopped(monkeypatch):
    monkeypatch.setattr(computed, "STORED_ROWS", 100)
    (gram, K), asked = both(blobs(300)[0], 0.5), []
    with monitor.watching(monitor.Monitor(should_stop=lambda: asked.append(1))):
        np.testing.assert_allclose(gram.dense(), K, atol=1e-14)
    assert len(asked) >= 300 / computed.STRIP_ROWS
