"""Rows that measure nothing are equal by chance, and are not copies of one row."""

import numpy as np
import pytest
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.swarmsvm.estimators.tasks import Classification
from orangecontrib.swarmsvm.estimators.training_set import TrainingSet
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner

PLACEHOLDERS = {
    "zero": np.zeros_like,
    "median": lambda X: np.median(X, axis=0),
    "mean": lambda X: X.mean(axis=0),
    "floor": lambda X: X.min(axis=0) - 1,
}


def rows_of(X, weights=None):
    count = X.shape[0]
    weights = np.ones(count) if weights is None else weights
    return TrainingSet.of(X, np.arange(count) % 2, weights, Classification(2))


def with_blanks(placeholder, columns):
    X = np.random.default_rng(0).lognormal(size=(100, columns))
    X[:40] = np.broadcast_to(PLACEHOLDERS[placeholder](X[40:]), (60, columns))[0]
    return X


@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
@pytest.mark.parametrize("columns", [1, 3, 50])
@pytest.mark.parametrize("copies", [1, 5])
def test_blank_rows_are_observations_however_often_the_table_is_copied(
    placeholder, columns, copies
):
    data = rows_of(with_blanks(placeholder, columns), np.full(100, float(copies)))
    assert data.evidence.sum() == pytest.approx(100)
    for fold in data.folds(5, 0):
        assert fold.held[data.origin[:40]] == pytest.approx(0.2)
        assert set(fold.held[data.origin[40:]]) == {0, 1}


def test_empty_documents_are_observations():
    words = sp.random(60, 500, 0.02, format="csr", random_state=0)
    data = rows_of(sp.vstack([words, sp.csr_matrix((40, 500))], format="csr"))
    assert data.evidence.sum() == pytest.approx(100)


def test_a_heavy_row_of_real_measurements_is_still_one_observation():
    X, weights = np.random.default_rng(0).normal(size=(100, 3)), np.r_[500.0, np.ones(99)]
    assert (rows_of(X, weights).observations == 1).all()


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(effort="quick")])
def test_the_risk_is_right_with_and_without_the_only_feature(learner):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(300) < 0.4, np.nan, rng.normal(size=300))
    y = rng.random(300) < np.where(np.isnan(x), 0.9, 0.05)
    domain = Domain([ContinuousVariable("x")], DiscreteVariable("y", ["no", "yes"]))
    table = Table.from_numpy(domain, x[:, None], y * 1.0)
    risk = learner(table).predict_proba(table)[:, 1]
    for rows in (np.isnan(x), ~np.isnan(x)):
        assert risk[rows].mean() == pytest.approx(y[rows].mean(), abs=0.03)
