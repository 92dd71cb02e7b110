"""Folds, and what counts as a separate observation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.swarmsvm.estimators.folds import Design, Fold
from orangecontrib.swarmsvm.estimators.tasks import Classification
from orangecontrib.swarmsvm.estimators.training_set import TrainingSet

seeds = st.integers(0, 10_000)


def rows_of(X, y, weights=None, **design):
    weights = np.ones(len(y)) if weights is None else weights
    return TrainingSet.of(X * 1.0, y * 1, weights, Classification(2), Design(**design))


def input_folds(data, count=5):
    """As masks of the input rows."""
    return [[side[data.origin] > 0 for side in fold] for fold in data.folds(count, 0)]


@given(seeds, st.integers(2, 10))
def test_plain_folds_hold_every_row_out_once_and_share_out_each_class(seed, count):
    rng = np.random.default_rng(seed)
    y = np.arange(100) < 20
    held = np.array([held for _, held in input_folds(rows_of(rng.normal(size=(100, 2)), y), count)])
    assert (held.sum(axis=0) == 1).all()
    assert np.ptp(held[:, y].sum(axis=1)) <= 1


@given(seeds, st.booleans())
def test_no_group_is_on_both_sides(seed, is_dated):
    rng = np.random.default_rng(seed)
    groups, times = rng.integers(20, size=200), rng.integers(50, size=200)
    X, y = rng.integers(3, size=(200, 2)), rng.integers(2, size=200)
    folds = input_folds(rows_of(X, y, groups=groups, times=times if is_dated else None))
    assert len(folds) >= 3
    for trained, held in folds:
        assert not set(groups[trained]) & set(groups[held])
        assert not is_dated or times[trained].max() < times[held].min()


def test_dated_folds_judge_later_rows_latest_first():
    times = np.random.default_rng(0).permutation(100)
    folds = input_folds(rows_of(times[:, None] * 0, times % 2, times=times))
    assert [(times[held].min(), trained.sum()) for trained, held in folds] == [
        (start, start) for start in (80, 60, 40)
    ]


def test_given_folds_are_used_as_they_are():
    X = np.random.default_rng(0).normal(size=(30, 2))
    first = np.arange(30) < 12
    data = rows_of(X, np.arange(30) % 2, given=[Fold(first * 1.0, ~first * 1.0)])
    np.testing.assert_array_equal(input_folds(data), [[first, ~first]])


@pytest.mark.parametrize("levels", [(60,), (7, 7), (5, 4, 3, 6), (2,) * 8, (30, 20)], ids=str)
def test_repeats_among_few_categories_are_observations(levels):
    codes = np.random.default_rng(0).integers(levels, size=(3000, len(levels)))
    indicators = np.hstack([np.eye(n)[column] for n, column in zip(levels, codes.T, strict=True)])
    for X in (codes, indicators):
        assert rows_of(X, codes[:, 0] % 2).evidence.sum() == pytest.approx(3000)


@pytest.mark.parametrize("columns", [1, 2, 8])
def test_repeats_of_measurements_are_copies(columns):
    rng = np.random.default_rng(0)
    rows = np.arange(300) % 50
    data = rows_of(rng.normal(size=(50, columns))[rows], rows % 2)
    assert data.evidence.sum() == pytest.approx(50)
    assert not any((trained & held).any() for trained, held in input_folds(data))


@given(seeds, st.sampled_from([1e-3, 0.37, 250]))
def test_evidence_ignores_the_scale_of_the_weights(seed, scale):
    rng = np.random.default_rng(seed)
    X, y, weights = rng.normal(size=(80, 3)), np.arange(80) % 2, rng.integers(1, 9, 80) * 1.0
    evidence = rows_of(X, y, weights).evidence
    np.testing.assert_allclose(rows_of(X, y, scale * weights).evidence, evidence)
    assert evidence.sum() == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
