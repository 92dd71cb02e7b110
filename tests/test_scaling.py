"""Default scaling on columns that plain standardising gets wrong."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import table
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.preprocess import Normalize, Scale
from sklearn.datasets import make_friedman1
from sklearn.feature_extraction.text import TfidfTransformer

from orangecontrib.swarmsvm.base.arrays import dense, target_units
from orangecontrib.swarmsvm.kernels.scaling import fit_view
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.presenters import linear


def accuracy(X, y, step=lambda data: data, **settings):
    data, half = table(X, y), len(y) // 2
    return np.mean(SVMLearner(**settings)(step(data[:half]))(data[half:]) == y[half:])


def two_groups(rows=600):
    """Only the first column tells them apart."""
    X, y = np.random.default_rng(0).normal(size=(rows, 4)), np.arange(rows) % 2
    X[:, 0] += 4 * y
    return X, y


@pytest.mark.parametrize("units", [[1, 1, 1, 1e4], [1e-4, 1, 1, 1]])
@pytest.mark.parametrize(
    "step",
    [Scale(Scale.Mean, Scale.NoScaling), Scale(Scale.Median, Scale.NoScaling)],
    ids=["mean", "median"],
)
def test_centred_columns_are_still_scaled(step, units):
    X, y = two_groups()
    assert accuracy(X * units, y, step) > accuracy(X, y) - 0.01 > 0.9


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("codes", [[9999], [-999] * 12, [200, 1e4, 1e12]], ids=len)
@pytest.mark.parametrize("step", [lambda data: data, Normalize()], ids=["raw", "normalised"])
def test_wild_values_dont_hide_a_feature(kernel, codes, step):
    X, y = two_groups()
    clean = accuracy(X, y, kernel=kernel)
    X[: len(codes), 0] = codes
    assert accuracy(X, y, step, kernel=kernel) > clean - 0.02


def test_coefficients_hold_for_ordinary_rows_beside_a_wild_one():
    X, y = two_groups(200)
    X[:, 0] += 2000
    X[0, 0] = 0
    trained = SVMLearner(kernel="linear").train(table(X, y))
    found = linear.LinearModel.of(trained).table().X[:, 0]
    expected = trained.model.predictor.decisions(X[1:])[:, 0]
    np.testing.assert_allclose(found[0] + X[1:] @ found[1:], expected, atol=1e-7)


def test_a_long_tail_doesnt_hide_a_feature():
    X, y = two_groups()
    assert accuracy(np.exp(1.5 * X), y) > 0.93


def word_counts(rows=800, words=3000):
    rng = np.random.default_rng(0)
    liking = np.exp(rng.normal(size=(3, words)) * (rng.random((3, words)) < 0.15))
    shares, y = liking / (np.arange(words) + 5), rng.integers(3, size=rows)
    return sp.csr_matrix([rng.multinomial(90, shares[c] / shares[c].sum()) * 1.0 for c in y]), y


@pytest.mark.parametrize("weigh", [lambda X: X, TfidfTransformer().fit_transform], ids=["n", "idf"])
def test_words_are_as_good_as_unscaled_also_beside_numbers(weigh):
    X, y = word_counts()
    X, rng = weigh(X).tocsr(), np.random.default_rng(1)
    unscaled = accuracy(X, y, scaling="none")
    assert accuracy(X, y) >= unscaled - 0.005 > 0.7  # words that training lacks are ignored
    price = rng.normal(5000, 1000, (len(y), 1))
    assert accuracy(sp.hstack([X, price], "csr"), y) >= unscaled - 0.04
    assert accuracy(sp.hstack([X, price], "csr"), (price[:, 0] > 5000) * 1) > 0.85


@pytest.mark.parametrize("codes", [[9999], [-1e9], [999] * 10], ids=str)
def test_a_wild_target_does_no_harm_and_is_pointed_out(codes):
    X, y = make_friedman1(800, noise=1, random_state=0)
    spoilt = y.copy()
    spoilt[6 : 6 + len(codes)] = codes
    clean, wild = (SVMLearner().train(table(X[:400], target[:400])) for target in (y, spoilt))
    errors = [np.abs(trained.model(X[400:]) - y[400:]).mean() for trained in (clean, wild)]
    assert errors[1] < 1.1 * errors[0]
    assert not clean.prepared.notes and f"row 7 ({codes[0]:g})" in wild.prepared.notes[0]


def test_honest_skew_sets_the_targets_units_as_it_is():
    rng = np.random.default_rng(0)
    for y in (rng.lognormal(12, 1, 2000), rng.exponential(900, 2000) * (rng.random(2000) < 0.05)):
        assert target_units(y, np.ones(2000)) == pytest.approx((y.mean(), y.std()))


def test_a_real_group_of_far_targets_is_learnt():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(600) < 0.08, rng.normal(size=(600, 2))])
    y = 100 + 10 * X[:, 1] + 3000 * X[:, 0] + rng.normal(size=600)
    found = SVMLearner()(table(X[:300], y[:300]))(X[300:])
    assert np.sqrt(np.mean((found - y[300:]) ** 2)) < 0.3 * y.std()


def test_a_slip_that_hides_in_a_long_tail():
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = np.exp(X[:, 0])
    spoilt = np.r_[40, 150, 600, y[3:]]
    errors = [
        np.abs(SVMLearner()(table(X[:150], target[:150]))(X[150:]) - y[150:]).mean()
        for target in (y, spoilt)
    ]
    assert errors[1] < 2 * errors[0]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["standard", "robust"]))
def test_storage_units_and_copies_change_nothing(seed, scaling):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((40, 5)) ** 3 + rng.choice([0, 1e3], 5)
    X *= rng.random((40, 5)) < rng.uniform(0.2, 1.5, 5)
    copies = rng.integers(1, 4, 40)

    def scaled(train, weights, rows):
        view = fit_view(train, weights, None, None, scaling, "")
        return dense(pickle.loads(pickle.dumps(view))(rows))

    expected = scaled(X.repeat(copies, 0), np.ones(copies.sum()), X)
    assert (np.diff(np.take_along_axis(expected, X.argsort(0), 0), axis=0) >= 0).all()
    for rows in (X * 1000, sp.csr_matrix(X)):
        np.testing.assert_allclose(scaled(rows, copies / 7, rows), expected, atol=1e-6)
