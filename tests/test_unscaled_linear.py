"""A linear kernel on columns of very different sizes, such as an ID among measurements."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import ALL, blobs, table, wave
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn import svm

from orangecontrib.swarmsvm import SVC, SVR, AutoSVC, AutoSVR, kernels
from orangecontrib.swarmsvm.base.arrays import dense
from orangecontrib.swarmsvm.learners import SVMLearner

pytestmark = pytest.mark.filterwarnings("error")


def reference(X, y, C=1.0, epsilon=None):
    """Decisions of the primal problem, solved by SciPy in units in which each column is 1."""
    size, (n, d) = X.std(axis=0), X.shape
    A = np.column_stack([(X - X.mean(axis=0)) / size, np.ones(n)])
    if epsilon is None:
        rows, least = np.hstack([(2 * y - 1)[:, None] * A, np.eye(n)]), np.ones(n)
    else:
        rows, least = np.block([[A, np.eye(n)], [-A, np.eye(n)]]), np.r_[y, -y] - epsilon
    square, slope = np.r_[size**-2, np.zeros(n + 1)], np.r_[np.zeros(d + 1), np.full(n, C)]
    found = minimize(
        lambda v: (square @ v**2 / 2 + slope @ v, square * v + slope),
        np.r_[np.zeros(d + 1), np.abs(least[:n]) + 1],
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * (d + 1) + [(0, None)] * n,
        constraints={"type": "ineq", "fun": lambda v: rows @ v - least, "jac": lambda _: rows},
        options={"ftol": 1e-11, "maxiter": 1000},
    )
    return A @ found.x[: d + 1]


def with_id(X, step=1e6):
    return np.column_stack([X, np.arange(len(X)) * step])


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("name", ALL)
def test_an_id_column_gives_the_exact_model(name, storage):
    X, y = blobs(60)
    X = with_id(X)
    model = SVC(kernel="linear", solver=name).fit(storage(X), y)
    expected = reference(X, y)
    assert model.status_ == "optimal" and "took its place" in str(model.outcome_)
    np.testing.assert_allclose(model.decision_function(storage(X)), expected, atol=5e-3)
    np.testing.assert_allclose(X @ dense(model.coef_)[0] + model.intercept_, expected, atol=5e-3)


@given(st.integers(0, 10_000), st.floats(-1, 2), st.booleans())
def test_columns_of_any_sizes(seed, log_C, numeric):
    rng = np.random.default_rng(seed)
    X, y = wave(40, seed) if numeric else blobs(40, seed=seed)
    y[:12] = y[:12] if numeric else rng.permutation(12) % 2  # no separation, so one optimum
    X = with_id(X * 10 ** rng.uniform(-1, 6, X.shape[1]), 10 ** rng.uniform(4, 7))
    model = (SVR if numeric else SVC)(kernel="linear", C=10**log_C).fit(X, y)
    ours = model.predict(X) if numeric else model.decision_function(X)

    def loss(f):
        return np.maximum(np.abs(f - y) - 0.1 if numeric else 1 - (2 * y - 1) * f, 0).sum()

    theirs = reference(X, y, 10**log_C, 0.1 if numeric else None)
    assert model.status_ == "optimal"
    assert loss(ours) == pytest.approx(loss(theirs), rel=1e-3)


def test_the_difference_of_two_timestamps_is_still_seen():
    X, y = blobs(3000)
    start = 1.7e9 + np.random.default_rng(0).integers(0, 10**8, 3000)
    timed = np.column_stack([start, start + 20 * X[:, 0], X[:, 1:]])
    expected = svm.SVC(kernel="linear").fit(X, y).predict(X)
    assert np.mean(SVC(kernel="linear").fit(timed, y).predict(timed) == expected) > 0.99


def test_a_table_sorted_by_class_is_split_at_its_id():
    X, y = with_id(blobs(4000)[0]), np.arange(4000) // 1500
    model = SVC(kernel="linear").fit(X, y)
    assert model.status_ == "optimal" and model.score(X, y) == 1


def test_words_beside_an_id_stay_sparse_and_exact():
    X, y = blobs(300)
    words = sp.random(300, 1500, 0.005, "csr", random_state=0)
    mixed = sp.hstack([words, with_id(X)]).tocsr()
    model = SVC(kernel="linear").fit(mixed, y)
    tame = sp.hstack([words, with_id(X, 0.1)]).toarray()  # large enough to be all but unpenalised
    expected = svm.SVC(kernel="linear", tol=1e-5).fit(tame, y).decision_function(tame)
    np.testing.assert_allclose(model.decision_function(mixed), expected, atol=0.02)
    np.testing.assert_allclose(
        mixed @ dense(model.coef_)[0] + model.intercept_, expected, atol=0.02
    )


def test_probabilities_and_saving_keep_the_weights():
    X, y = blobs(400, classes=3)
    data, tame = table(with_id(X), y), table(with_id(X, 0.1), y)
    learner = SVMLearner(kernel="linear", scaling="none")
    model = pickle.loads(pickle.dumps(learner(data)))
    np.testing.assert_allclose(model(data, 1), learner(tame)(tame, 1), atol=0.05)


def test_a_search_over_a_linear_kernel():
    settings = {"kernel": kernels.Linear(), "scaling": "none", "evaluations": 6}
    X, y = blobs(150)
    assert AutoSVC(**settings).fit(with_id(X), y).estimated_score_ > 0.85
    target = 100 * X[:, 0] + 7
    assert AutoSVR(**settings).fit(with_id(X), target).score(with_id(X), target) > 0.98
