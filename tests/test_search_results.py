"""What Auto-SVM gives on tables that used to mislead it."""

import ast
import pickle
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from helpers import blobs
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from orangecontrib.swarmsvm import AutoSVC, AutoSVR, kernels
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.estimators.tasks import Classification, Regression
from orangecontrib.swarmsvm.estimators.training_set import TrainingSet
from orangecontrib.swarmsvm.gram.matrix import StoredGram
from orangecontrib.swarmsvm.search import machines, result, sampling, search, smooth
from orangecontrib.swarmsvm.search.candidates import Candidate, Loss
from orangecontrib.swarmsvm.search.landmarks import LandmarkRidge


def quick(kind=AutoSVC, **settings):
    return kind(effort="quick", **settings)


def risks(rows, offset, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    return X, rng.random(rows) < expit(1.5 * X[:, 0] - X[:, 1] - offset)


RIDGES = {
    "factored": lambda gram: smooth.factored_ridge(gram.dense()),
    "iterated": lambda gram: smooth.iterated_ridge(gram, 1.0, False),
    "repeated": lambda gram: smooth.iterated_ridge(gram, 1.0, True),
    "landmarks": lambda gram: LandmarkRidge(gram, np.arange(0, gram.size, 4)),
}


@pytest.mark.parametrize("method", RIDGES)
def test_the_smooth_losses_match_direct_methods(method):
    X, y = risks(1100, 2)
    features = np.column_stack([X, X**2, np.sin(3 * X)])
    K, costs = features @ features.T, np.random.default_rng(0).uniform(0.5, 2, 1100) / 20
    ridge = RIDGES[method](StoredGram(K))
    peer = LogisticRegression(C=smooth.MARGIN, tol=1e-9).fit(features, y, costs)
    found = smooth.logistic(ridge, 2.0 * y - 1, costs).model
    log_odds = smooth.MARGIN * (K @ found.beta + found.bias)
    np.testing.assert_allclose(expit(log_odds), peer.predict_proba(features)[:, 1], atol=0.01)
    system = np.block([[K + np.diag(1 / costs), np.ones((1100, 1))], [np.ones(1100), 0]])
    *beta, bias = np.linalg.solve(system, np.r_[y, 0])
    found = smooth.squared(ridge, 1.0 * y, costs).model
    np.testing.assert_allclose(K @ found.beta + found.bias, K @ beta + bias, atol=0.01)


def test_a_frame_with_categories_and_gaps():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"job": rng.choice(list("abcd"), 900), "age": rng.normal(40, 9, 900)})
    y = frame["job"].isin(["a", "c"]) ^ (frame["age"] > 40)
    frame.loc[::9, "age"], y[::9] = np.nan, True
    model = pickle.loads(pickle.dumps(quick().fit(frame[:500], y[:500])))
    assert model.score(frame[500:][["age", "job"]], y[500:]) > 0.96
    assert list(model.feature_names_in_) == ["job", "age"] and list(model.selected_features_) == [
        0,
        1,
    ]


@pytest.mark.parametrize("count", [1, 10])
def test_wild_targets_cost_next_to_nothing(count):
    X, y = make_friedman1(1500, noise=1, random_state=0)
    spoilt = np.r_[np.full(count, 9999), y[count:500]]
    clean, wild = (quick(AutoSVR).fit(X[:500], target) for target in (y[:500], spoilt))
    errors = [metrics.root_mean_squared_error(y[500:], m.predict(X[500:])) for m in (clean, wild)]
    assert errors[1] < 1.1 * errors[0] and len(wild.result_.wild_rows) == count


def test_far_targets_that_a_feature_explains_are_learnt():
    X, y = make_friedman1(500, noise=1, random_state=0)
    X[:, 9] = np.arange(500) % 25 == 0
    y += 5000 * X[:, 9]
    assert quick(AutoSVR).fit(X, y).score(X, y) > 0.99


def test_a_multiplicative_target_is_learnt_as_a_power_without_bias():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 6))
    truth = 100 * np.exp(X.sum(axis=1) * 0.6)
    model = AutoSVR().fit(X[:400], truth[:400] * rng.lognormal(-0.02, 0.2, 400))
    assert model.result_.committee.members[0][0].candidate.power.exponent < 0.5
    predicted = pickle.loads(pickle.dumps(model)).predict(X[400:])
    ratios = predicted / truth[400:]
    assert abs(ratios.mean() - 1) < 0.03 and ratios.std() < 0.1  # half the noise


def test_a_trend_goes_on():
    days = np.arange(500.0)[:, None]
    sales = 100 + days[:, 0] / 2 + np.random.default_rng(0).normal(0, 3, 500)
    predicted = quick(AutoSVR).fit(days[:300], sales[:300]).predict(days[300:])
    assert metrics.root_mean_squared_error(sales[300:], predicted) < 5


@pytest.mark.parametrize("scoring", [None, "f1", "balanced_accuracy"])
def test_probabilities_are_frequencies_whatever_the_score(scoring):
    X, y = risks(12_000, 4.5)
    model = quick(scoring=scoring).fit(X[:2000], y[:2000])
    said = model.predict_proba(X[2000:])[:, 1]
    assert said.mean() == pytest.approx(y.mean(), rel=0.3)
    best = metrics.roc_auc_score(y[2000:], 1.5 * X[2000:, 0] - X[2000:, 1])
    assert metrics.roc_auc_score(y[2000:], said) > best - 0.04
    assert model.scoring_ == (scoring or "auc")
    assert scoring is None or model.predict(X[2000:]).mean() > 2 * np.mean(said > 0.5)


def test_many_classes_are_calibrated():
    rng = np.random.default_rng(0)
    y = np.arange(2400) % 40
    X = 1.6 * rng.normal(size=(40, 10))[y] + rng.normal(size=(2400, 10))
    said = quick().fit(X[:800], y[:800]).predict_proba(X[800:])
    assert said.max(axis=1).mean() == pytest.approx(
        np.mean(said.argmax(axis=1) == y[800:]), abs=0.05
    )


def test_the_weights_scale_changes_nothing():
    X, y = blobs(200, classes=3)
    weights = np.random.default_rng(0).uniform(1, 3, 200)
    small, large = (quick().fit(X, y, scale * weights) for scale in (1 / 400, 700))
    assert small.score_interval_ == pytest.approx(large.score_interval_)
    np.testing.assert_allclose(small.predict_proba(X), large.predict_proba(X), atol=1e-6)


def test_a_lookup_table_with_repeats():
    codes = np.repeat(np.arange(60), 50)
    X, y = np.eye(60)[codes], codes % 5 < 2
    model = quick().fit(X, y)
    assert model.score(X, y) == 1 and model.estimated_score_ > 0.99


def test_text_is_as_good_as_a_linear_model():
    rng = np.random.default_rng(0)
    shares = np.exp(rng.normal(size=(3, 3000)) * (rng.random((3, 3000)) < 0.15)) / np.arange(
        5, 3005
    )
    y = rng.integers(3, size=1200)
    counts = sp.csr_matrix([rng.multinomial(90, shares[c] / shares[c].sum()) for c in y])
    X = TfidfTransformer().fit_transform(counts).tocsr()
    ours, peer = (m.fit(X[:600], y[:600]).score(X[600:], y[600:]) for m in (quick(), LinearSVC()))
    assert ours > peer - 0.02


def test_with_landmarks_the_score_is_that_of_the_model(monkeypatch):
    monkeypatch.setattr(machines, "EXACT_SMOOTH_ROWS", 1000)
    monkeypatch.setattr(machines, "MOST_SMOOTH_ROWS", 2500)
    monkeypatch.setattr(machines, "MOST_LANDMARKS", 200)
    X, y = make_friedman1(6000, noise=1, random_state=0)
    model = quick(AutoSVR).fit(X[:3000], y[:3000])
    error = metrics.root_mean_squared_error(y[3000:], model.predict(X[3000:]))
    assert model.outcome_.rank == len(model.support_) == 200
    assert model.score_interval_[0] < error < min(model.score_interval_[1], 1.15)


def replayed(model, X, y):
    record = ast.literal_eval(repr(model.record_))
    again = clone(model)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(search.Search, "run")
        again.fit_in_detail(X, y, record=record)
    np.testing.assert_array_equal(again.predict(X), model.predict(X))
    for theirs, ours in zip(*(m.result_.held_out.predictions for m in (again, model)), strict=True):
        np.testing.assert_array_equal(theirs, ours)
    assert again.score_interval_ == model.score_interval_ and again.cut_short_ == model.cut_short_


@pytest.mark.parametrize(
    "settings", [{}, {"select_features": True}, {"kernel": kernels.Sigmoid()}], ids=str
)
def test_a_record_gives_the_same_model_without_a_search(settings):
    X, y = make_friedman1(200, noise=1, random_state=0)
    replayed(quick(**settings).fit(X, y > 14).resume(), X, y > 14)
    replayed(quick(AutoSVR, **settings).fit(X, np.exp(y / 8)), X, np.exp(y / 8))


@pytest.mark.parametrize("stage", ["Learning", "_trained"])
def test_one_stop_gives_the_model_that_was_scored(monkeypatch, stage):
    X, y = risks(6000, 0)
    module, pressed = search if stage == "Learning" else result, []
    work = getattr(module, stage)
    monkeypatch.setattr(module, stage, lambda *given: pressed.append(1) or work(*given))
    with monitor.watching(replace(monitor.Monitor(), should_finish=lambda: bool(pressed))):
        model = quick().fit(X[:3000], y[:3000])
    assert model.cut_short_ and model.trained_share_ < 0.81
    assert model.score_interval_[0] < model.score(X[3000:], y[3000:]) < model.score_interval_[1]
    replayed(model, X[:3000], y[:3000])


def test_a_job_is_given_seconds_and_not_a_moment(monkeypatch):
    """A worker's clocks may be far from ours."""
    X, y = blobs(100)
    expected, job, clocks = (
        quick(time_limit=50).fit(X, y),
        search._validated,
        (time.time, time.monotonic),
    )

    def elsewhere(*given):
        with monkeypatch.context() as patch, monitor.watching(monitor.Monitor()):
            for clock in clocks:
                patch.setattr(time, clock.__name__, lambda clock=clock: clock() + 600)
            return job(*given)

    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    monkeypatch.setattr(search, "_validated", elsewhere)
    assert quick(time_limit=50).fit(X, y).history_ == expected.history_


def test_held_out_labels_reach_no_widths_or_trees():
    X, y = make_friedman1(200, noise=1, random_state=0)
    problem = AutoSVR(evaluations=4).fit(X, y).result_.problem
    spoilt = np.where(problem.folds[0].held > 0, -problem.target.y, problem.target.y)
    segments = search.segments_of(problem.data)
    clean, changed = (
        search.Learning(replace(problem, target=target), segments).kernels()
        for target in (problem.target, replace(problem.target, y=spoilt))
    )
    assert [kernels.form for kernels, _ in clean] == ["matern", "laplacian", "trees"]
    for (first, _), (second, _) in zip(clean, changed, strict=True):
        assert (first.logs[0] == second.logs[0]).all() and (first.logs[1] != second.logs[1]).any()


def test_a_finalist_is_scored_at_its_optimum():
    """A linear model at a large C takes far more steps than a swarm's candidates get."""
    y = np.arange(1000) // 500
    x = np.random.default_rng(0).normal(size=1000) + y
    model = quick().fit(x[:, None], y)
    assert model.estimated_score_ == pytest.approx(np.mean((x > 0.5) == y), abs=0.02)


def test_a_very_rare_class_is_calibrated_on_the_model_that_is_given(monkeypatch):
    monkeypatch.setattr(sampling, "ALWAYS_TELLING", 1000)
    X, y = risks(20_000, 7)
    model = quick().fit(X, y)
    assert len(model.support_) <= 40 * y.sum() < 5000
    assert model.predict_proba(risks(10_000, 7, seed=1)[0])[:, 1].mean() == pytest.approx(
        y.mean(), rel=0.25
    )


def test_slips_at_the_end_of_a_long_tail_are_wild_too():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = np.exp(0.5 * X[:, 0])
    assert not len(quick(AutoSVR).fit(X, y).result_.wild_rows)
    y[:3] = 9, 35, 90
    found = quick(AutoSVR).fit(X, y).result_
    assert sorted(found.problem.given.y[found.wild_rows]) == [35, 90]


@pytest.mark.parametrize("is_numeric", [False, True])
@pytest.mark.parametrize("size", [0.3, 300])
def test_landmarks_are_used_only_where_they_give_the_exact_predictions(is_numeric, size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    kernel = size * kernels.RBF(0.1 if size < 1 else 1)
    signal = kernel(X, X[:50]) @ rng.normal(size=50) / (5 * size) ** 0.5
    y = signal + rng.normal(size=3000)
    y, task = (y, Regression()) if is_numeric else (1 * (y > 0), Classification(2))
    data = TrainingSet.of(X[:2500], y[:2500], np.ones(2500), task)
    candidate = Candidate("", kernel, 1.0, Loss.SMOOTH)
    found, exact = (machines.Trainer(rank=rank).fit(candidate, kernel, data) for rank in (None, 0))
    assert (0 < found.summary.rank <= 256) if size < 1 else found.summary.rank == 0
    apart = found.expansion.decisions(X[2500:]) - exact.expansion.decisions(X[2500:])
    assert np.mean(apart**2) < 1e-3
