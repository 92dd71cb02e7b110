"""Probabilities are true frequencies; weights and costs move only the decision."""

import numpy as np
import pytest
from helpers import table
from sklearn import svm
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from orangecontrib.swarmsvm import SVC
from orangecontrib.swarmsvm.base import limits, monitor
from orangecontrib.swarmsvm.estimators import batch_folds, subproblem
from orangecontrib.swarmsvm.learners import SVMLearner


def rare_class(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    return X, (rng.random(rows) < 1 / (1 + np.exp(5 - 1.8 * X[:, 0]))).astype(int)


def clusters(rows, classes, seed, apart=3.0):
    y = np.arange(rows) % classes
    centres = np.random.default_rng(0).normal(size=(classes, 16)) * apart / 3
    return centres[y] + 0.85 * np.random.default_rng(seed).normal(size=(rows, 16)), y


@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 20}], ids=str)
def test_class_weights_move_the_decision_and_not_the_probabilities(class_weight):
    model = SVC(probability=True, class_weight=class_weight).fit(*rare_class(4000, 0))
    X, y = rare_class(20_000, 1)
    found = model.predict_proba(X)
    assert found[:, 1].mean() == pytest.approx(y.mean(), rel=0.25)
    np.testing.assert_array_equal(model.predict(X), (found * model.class_weight_).argmax(axis=1))
    assert model.predict(X)[y == 1].mean() > 0.4


def test_a_learner_with_class_weights_predicts_the_least_expected_cost():
    model = SVMLearner(class_weight={"c1": 20})(table(*rare_class(3000, 0)))
    X, y = rare_class(5000, 1)
    values, found = model(table(X, y), model.ValueProbs)
    assert found[:, 1].mean() == pytest.approx(y.mean(), rel=0.3)
    np.testing.assert_array_equal(values, 20 * found[:, 1] > found[:, 0])


@pytest.mark.parametrize(("classes", "each"), [(40, 20), (40, 5), (10, 30)])
def test_with_many_classes_the_top_probability_is_the_accuracy(classes, each):
    model = SVC(probability=True).fit(*clusters(classes * each, classes, 1))
    X, y = clusters(2000, classes, 2)
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.05)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weight", [1e-6, 1 / 300, 400])
def test_the_scale_of_the_weights_doesnt_flatten_or_harden_probabilities(weight, classes):
    X, y = clusters(300, classes, 1, apart=2)
    model = SVC(probability=True).fit(X, y, np.full(300, weight))
    X, y = clusters(3000, classes, 2, apart=2)
    assert model.score(X, y) > 0.85
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)


def lookup_tables():
    codes = np.repeat(np.arange(60), 20)
    yield np.eye(60)[codes], codes % 5 < 2
    yield np.c_[np.eye(60)[codes], np.eye(6)[codes // 10]], codes % 5 < 2
    yield np.c_[np.eye(10)[codes % 10], np.eye(6)[codes // 10]], codes * 7 % 11 < 5


@pytest.mark.parametrize(("X", "y"), list(lookup_tables()), ids=["one", "nested", "crossed"])
def test_calibration_doesnt_overrule_a_lookup_table(X, y):
    model = SVC(C=10, probability=True).fit(X, y)
    assert model.score(X, y) == 1
    assert model.predict_proba(X).max(axis=1).min() > 0.9


def test_copies_of_noise_give_no_confidence():
    rng = np.random.default_rng(0)
    rows = rng.integers(40, size=300)
    model = SVC(C=100, probability=True).fit(rng.normal(size=(40, 5))[rows], rows % 2)
    assert model.predict_proba(rng.normal(size=(500, 5))).max(axis=1).mean() < 0.7


def checkerboard(rows, seed):
    X = np.random.default_rng(seed).uniform(0, 16, (rows, 2))
    return X, X.astype(int).sum(axis=1) % 2


def test_one_row_past_the_exact_limit_is_no_cliff(monkeypatch):
    monkeypatch.setattr(limits, "EXACT_ROWS", 8000)
    (X, y), new = checkerboard(12_000, 0), checkerboard(4000, 1)
    exact = SVC(gamma=4, C=10).fit(X[:8000], y[:8000]).score(*new)
    with pytest.warns(UserWarning, match="did better on held-out rows"):
        model = SVC(gamma=4, C=10, probability=True).fit(X, y)
    assert model.score(*new) > exact - 0.015
    top = model.predict_proba(new[0]).max(axis=1).mean()
    assert top == pytest.approx(model.score(*new), abs=0.03)
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


def test_past_the_exact_limit_a_rare_class_is_still_found(monkeypatch):
    monkeypatch.setattr(limits, "EXACT_ROWS", 4000)
    X = np.random.default_rng(0).uniform(0, 16, (30_000, 2))
    y = np.hypot(*(X - 5).T) < 0.45
    with pytest.warns(UserWarning, match="held-out rows"):
        model = SVC(gamma=4, C=10).fit(X[:15_000], y[:15_000])
    peer = svm.SVC(gamma=4, C=10).fit(X[:4000], y[:4000])
    ours, theirs = (m.predict(X[15_000:][y[15_000:]]).mean() for m in (model, peer))
    assert ours >= max(theirs - 0.05, 0.7)


def plane(rows, columns, noise, seed, spread=0):
    """Training rows, and 3,000 more."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + 3000, columns))
    y = X[:, 0] + X[:, -1] + noise * rng.normal(size=len(X)) > 0
    X = X * np.exp(rng.uniform(-spread, spread, columns))
    return (X[:rows], y[:rows]), (X[rows:], y[rows:])


def excess_log_loss(model, X, y):
    """Over that of the best sigmoid for these very rows."""
    decisions = scale(model.decision_function(X), with_mean=False)[:, None]
    best = LogisticRegression(C=100).fit(decisions, y).predict_proba(decisions)
    return log_loss(y, model.predict_proba(X)) - log_loss(y, best)


@pytest.mark.parametrize(
    ("rows", "columns", "C", "spread", "most"),
    [(1100, 17, 5, 4, -1), (1100, 17, 100, 3, 10**7), (2000, 130, 1000, 0, -1)],
    ids=["in a batch", "by the driver", "too wide for a batch"],
)
def test_folds_that_are_slow_to_solve_do_not_flatten_the_probabilities(
    rows, columns, C, spread, most
):
    for seed in range(3):
        training, new = plane(rows, columns, 1, seed, spread)
        model = SVC(kernel="linear", C=C, probability=True, max_iter=most).fit(*training)
        assert excess_log_loss(model, *new) < 0.02


@pytest.mark.parametrize("most", [-1, 10**7], ids=["in a batch", "by the driver"])
def test_barely_separable_classes_do_not_make_the_probabilities_too_sure(most):
    """The folds are separated by a far wider margin than all the rows are."""
    excess = []
    for seed in range(8):
        training, new = plane(680, 70, 0.3, seed)
        model = SVC(kernel="linear", C=1000, probability=True, max_iter=most).fit(*training)
        excess.append(excess_log_loss(model, *new))
    assert max(excess) < 0.02


@pytest.mark.parametrize("most", [-1, 10**7], ids=["in a batch", "by the driver"])
def test_a_stop_during_the_folds_is_not_called_optimal(most, monkeypatch):
    (X, y), _ = plane(500, 5, 1, 0)
    model = SVC(kernel="poly", coef0=1, C=3000, probability=True, max_iter=most)
    assert model.fit(X, y).status_ == "optimal"
    begun, levelled = [], subproblem.levelled
    for module in (subproblem, batch_folds):  # called as each fold ends
        monkeypatch.setattr(module, "levelled", lambda *a: begun.append(1) or levelled(*a))
    with monitor.watching(monitor.Monitor(should_finish=lambda: bool(begun))):
        assert model.fit_in_detail(X, y).summary.status == "stopped"
