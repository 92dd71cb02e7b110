"""What must not change a model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import ALL, EXACT, blobs, brief, wave
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.swarmsvm import SVC, SVR, AutoSVC, AutoSVR

seeds, classes = st.integers(0, 10_000), st.integers(2, 4)


def classifier(name, **settings):
    return (
        AutoSVC(evaluations=12)
        if name == "auto"
        else SVC(solver=brief(name), probability=True, **settings)
    )


@given(seeds, classes, st.sampled_from([*ALL, "auto"]), st.sampled_from([None, "balanced"]))
def test_weights_equal_repeated_rows(seed, count, name, class_weight):
    X, y = blobs(50, classes=count, seed=seed)
    copies = np.random.default_rng(seed).integers(0, 4, 50)
    weighted = classifier(name, class_weight=class_weight).fit(X, y, copies)
    repeated = classifier(name, class_weight=class_weight).fit(
        X.repeat(copies, 0), y.repeat(copies)
    )
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)
    assert copies[weighted.support_].all()


@given(seeds, st.sampled_from([*ALL, "auto"]))
def test_row_order_is_irrelevant(seed, name):
    order = np.random.default_rng(seed).permutation(50)
    X, y = blobs(50, classes=3, seed=seed)
    first, second = classifier(name).fit(X, y), classifier(name).fit(X[order], y[order])
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    np.testing.assert_array_equal(first.alpha_[order], second.alpha_)
    X, y = wave(50, seed)
    model = AutoSVR(evaluations=8) if name == "auto" else SVR(solver=brief(name))
    np.testing.assert_array_equal(
        model.fit(X, y).predict(X), model.fit(X[order], y[order]).predict(X)
    )


@given(seeds, classes, st.sampled_from([*EXACT, "auto"]))
def test_label_names_are_irrelevant(seed, count, name):
    X, y = blobs(60, classes=count, seed=seed)
    first, second = classifier(name).fit(X, y), classifier(name).fit(X, np.array(list("zyxw"))[y])
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X)[:, ::-1], atol=0.04)


@given(seeds, st.sampled_from(EXACT), st.sampled_from(["rbf", "linear", "poly", "laplacian"]))
def test_sparse_equals_dense(seed, name, kernel):
    X, y = blobs(60, 30, seed=seed)
    X[:, 2:] *= np.random.default_rng(seed).random((60, 28)) < 0.1
    model = SVC(solver=name, kernel=kernel, tol=1e-5)
    expected = model.fit(X, y).decision_function(X)
    np.testing.assert_allclose(
        model.fit(sp.csr_matrix(X), y).decision_function(sp.coo_matrix(X)), expected, atol=1e-3
    )


@pytest.mark.parametrize(
    "model", [SVC(probability=True), SVC(solver=brief("pso")), AutoSVC(effort="quick")], ids=repr
)
def test_the_number_of_threads_is_irrelevant(monkeypatch, model):
    X, y = blobs(2400, 8, classes=4 if isinstance(model, AutoSVC) else 2)
    found = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        found.append(model.fit(X, y).decision_function(X))
    np.testing.assert_array_equal(*found)


def test_fits_at_the_same_time_equal_fits_in_turn():
    X, y = blobs(500, 6, classes=3)

    def fit(name):
        return classifier(name).fit(X, y).predict_proba(X)

    names = ["decomposition", "auto", "sppo", "smo", "decomposition", "auto"]
    with ThreadPoolExecutor(len(names)) as pool:
        np.testing.assert_array_equal(list(pool.map(fit, names)), [fit(name) for name in names])


SECOND_THREAD = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from orangecontrib.swarmsvm.base.threads import serial_blas

def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

def inside():
    with serial_blas:
        return threads()

before = threads()
assert inside() == ThreadPoolExecutor().submit(inside).result() == inside() == {1}
assert threads() == before
"""


def test_every_thread_can_hold_blas_to_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert subprocess.run([sys.executable, "-c", SECOND_THREAD]).returncode == 0
