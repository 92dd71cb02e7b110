"""Problems with very many free variables, and the other forms that Fast SVM gives a matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, wave
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import svm
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel
from sklearn.preprocessing import normalize

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm import kernels, solvers
from orangecontrib.swarmsvm.base import limits, monitor
from orangecontrib.swarmsvm.gram import computed
from orangecontrib.swarmsvm.gram.rounded import RoundedGram
from orangecontrib.swarmsvm.gram.row_cache import CachedGram, RowCache
from orangecontrib.swarmsvm.solvers import decomposition, precision
from orangecontrib.swarmsvm.solvers.smo import PairSteps

seeds = st.integers(0, 10_000)
KERNELS = {
    "rbf": (kernels.RBF(0.03), lambda X: rbf_kernel(X, gamma=0.03)),
    "laplacian": (kernels.Laplacian(0.05), lambda X: laplacian_kernel(X, gamma=0.05)),
    "poly": (
        kernels.Polynomial(gamma=0.02, degree=3, coef0=1.0),
        lambda X: polynomial_kernel(X, gamma=0.02),
    ),
}
BUILDERS = {
    "classes": lambda gram, y, costs: solvers.classification(gram, y > 0, costs),
    "numbers": lambda gram, y, costs: solvers.regression(gram, y, costs, 0.1),
    "nu classes": lambda gram, y, costs: solvers.nu_classification(gram, y > 0, costs, 0.3),
    "nu numbers": lambda gram, y, costs: solvers.nu_regression(gram, y, costs, 0.5),
}


def noisy(rows, seed=0, width=80):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, X[:, 0] + rng.normal(size=rows)


def both(name, X):
    kernel, reference = KERNELS[name]
    fitted = kernel.fit(X)
    return computed.gram_of(fitted.program, fitted.prepare(X)), reference(X)


def violation(problem, K, beta):
    g = (K @ problem.by_row(beta))[problem.rows] + problem.linear
    may_fall, may_rise = beta > problem.lower, beta < problem.upper
    groups = [problem.upper > 0, problem.upper <= 0] if len(problem.totals) == 2 else [True]
    return max(g[may_fall & own].max() - g[may_rise & own].min() for own in groups)


@pytest.fixture
def stored(monkeypatch):
    """The matrices that were stored whole in float32."""
    made = []

    def rounded_form(problem):
        made.append(precision.rounded_form(problem))
        return made[-1]

    monkeypatch.setattr(decomposition, "rounded_form", rounded_form)
    return made


@given(seeds, st.sampled_from(list(KERNELS)), st.integers(1, 2), st.booleans())
@settings(max_examples=20)
def test_a_rounded_matrix_is_within_its_bounds(seed, name, copies, is_stored):
    rng = np.random.default_rng(seed)
    gram, K = both(name, noisy(rng.integers(3, 500), seed)[0])
    rounded = RoundedGram.of(gram.stored() if is_stored else gram, copies * len(K))
    K = np.tile(K, (copies, copies))
    index = rng.permutation(len(K))[: len(K) // 2 + 1]
    block = rounded.subset(index).square()
    wrong = np.abs(block[:, : len(index)] - K[np.ix_(index, index)])
    assert (wrong <= 2 * rounded.error_bounds[index]).all()
    assert np.isfinite(block).all()
    weights = rng.normal(size=len(index))
    wrong = np.abs(rounded.product(index, weights) - K[:, index] @ weights)
    assert (wrong <= np.abs(weights).sum() * rounded.error_bounds).all()


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("formulation", BUILDERS)
def test_a_crowded_problem_is_certified_in_float64(name, formulation, stored):
    X, y = noisy(1700)
    gram, K = both(name, X)
    problem = BUILDERS[formulation](gram, y, np.linspace(2, 6, len(y)))
    found = solvers.solve(problem, solvers.Decomposition(), 1e-4)
    assert found.status == "optimal" and len(stored) == 1
    unit = solvers.certificate.decision_unit(problem, found.certificate.margin)
    assert found.certificate.violation == pytest.approx(
        violation(problem, K, found.beta) / unit, abs=1e-10
    )
    beta = problem.by_row(found.beta)
    dual = -beta @ K @ beta / 2 - problem.linear @ found.beta
    assert found.certificate.dual == pytest.approx(dual, rel=1e-6)


def test_folds_share_the_matrix_and_hold_out_what_exact_refits_do(stored):
    X, y = noisy(1500)
    fit = ours.SVC(kernel="laplacian", gamma=0.05, C=5).fit_in_detail(X, y > 0, validate=True)
    assert len(stored) == 1
    data, (rows, _, decisions) = fit.data, fit.held_out
    K, fold = laplacian_kernel(data.X, gamma=0.05), data.folds(5, 0)[0]
    trained, own = fold.trained > 0, fold.held[rows] > 0
    peer = svm.SVC(kernel="precomputed", C=5).fit(K[np.ix_(trained, trained)], data.y[trained])
    apart = decisions[own, 0] + peer.decision_function(K[rows[own]][:, trained])
    assert np.abs(apart - apart.mean()).max() < 0.1


def test_without_the_memory_nothing_is_stored_and_the_model_is_the_same(stored, monkeypatch):
    X, y = noisy(1500)
    model = ours.SVR(kernel="laplacian", gamma=0.05, C=5)
    roomy = model.fit(X, y).predict(X)
    monkeypatch.setattr(limits, "cache_bytes", lambda: 2**20)
    np.testing.assert_allclose(model.fit(X, y).predict(X), roomy, atol=5e-3)
    assert len(stored) == 1


def test_a_curve_leaves_the_path_of_a_crowded_problem_alone(stored):
    X, y = noisy(1500)
    model = ours.SVC(kernel="laplacian", gamma=0.05, C=5)
    plain = model.fit(X, y > 0).decision_function(X)
    with monitor.watching(monitor.Monitor(trace=True)):
        np.testing.assert_allclose(model.fit(X, y > 0).decision_function(X), plain, atol=3e-3)
    assert len(stored) == 2 and len(model.traces_[0]) > 5


def test_an_easy_problem_stores_nothing(stored):
    X, y = blobs(4000)
    assert ours.SVC(kernel="laplacian", C=0.1).fit(X, y).status_ == "optimal"
    assert not stored


@given(seeds, st.floats(-1, 2), st.sampled_from([0.0, 0.3, "nu"]), st.booleans())
def test_two_variables_on_one_row_reach_the_optimum(seed, log_C, epsilon, is_pushed):
    X, y = wave(40, seed)
    K, costs = rbf_kernel(X, gamma=1.0), 10**log_C * (np.arange(40) % 7 > 0)
    gram = computed.LinearGram.of(X)  # which only gives the problem its size
    if epsilon == "nu":
        problem = solvers.nu_regression(gram, y, costs, 0.4)
    else:
        problem = solvers.regression(gram, y, costs, epsilon)
    beta = problem.box.spread(problem.totals)

    def gradient():
        return np.tile(K @ problem.by_row(beta), 2) + problem.linear

    g, steps = gradient(), PairSteps(len(problem.totals))
    steps(K, g, beta, problem.lower, problem.upper, 1e-5, 10**7, 0 if is_pushed else None)
    assert violation(problem, K, beta) < 1.01e-5
    assert ((problem.lower <= beta) & (beta <= problem.upper)).all()
    sums = [beta[group].sum() for group in problem.box.members()]
    np.testing.assert_allclose(sums, problem.totals, atol=1e-8)
    np.testing.assert_allclose(g, gradient(), atol=1e-7)


@given(seeds, st.sampled_from(["mirrored", "cached", "listed"]))
@settings(max_examples=15)
def test_every_way_to_a_product_gives_the_same_one(seed, way):
    rng = np.random.default_rng(seed)
    X = noisy(2000, seed)[0]
    gram, K = both("rbf", X * (rng.random(X.shape) < 0.1) if way == "listed" else X)
    assert (gram.float32().points.columns is not None) == (way == "listed")
    if way == "cached":
        gram = CachedGram(RowCache(gram))
        gram.product(np.arange(0, 2000, 9), np.ones(223))
    rows, columns = (rng.permutation(2000)[: rng.integers(1500, 2001)] for _ in range(2))
    weights = rng.normal(size=len(columns))
    wanted = K[np.ix_(rows, columns)] @ weights
    np.testing.assert_allclose(gram.product_at(rows, columns, weights), wanted, atol=1e-10)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_small_linear_problem_on_which_pair_steps_crawl_goes_to_the_primal(classes):
    X, y = noisy(250 * classes, width=30)
    y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    model = ours.SVC(kernel="linear", C=300, decision_function_shape="ovo").fit(X, y)
    assert model.status_ == "optimal" and model.n_iter_.max() < 60_000
    pair = y < 2
    signs = np.where(y[pair] == (classes == 2), 1, -1)
    w, margins = model.coef_[0], signs * (X[pair] @ model.coef_[0] + model.intercept_[0])
    primal = w @ w / 2 + 300 * np.maximum(1 - margins, 0).sum()
    alone = solvers.classification(computed.LinearGram.of(X[pair]), signs > 0, np.full(500, 300.0))
    optimum = solvers.solve(alone, solvers.InteriorPoint(), 1e-6).certificate.dual
    assert primal == pytest.approx(optimum, rel=1e-3)


@pytest.mark.parametrize("kind", ["SVR", "NuSVR"])
@pytest.mark.parametrize("words", [300, 2000])
def test_a_linear_fit_on_a_few_hundred_words_is_scikit_learns(kind, words):
    rng = np.random.default_rng(0)
    X = normalize(sp.random(900, words, 12 / words, "csr", random_state=0))
    y = X @ rng.normal(size=words) + rng.normal(0, 0.2, 900)
    own = getattr(ours, kind)(kernel="linear").fit(X, y)
    peer = getattr(svm, kind)(kernel="linear", tol=1e-6).fit(X, y)
    np.testing.assert_allclose(own.predict(X), peer.predict(X), atol=5e-3)
