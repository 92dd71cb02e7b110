import pickle
from dataclasses import replace

import numpy as np
import pytest
from helpers import blobs, wave
from sklearn import metrics
from sklearn.datasets import make_classification

from orangecontrib.swarmsvm import SVC, SVR, AutoSVC, AutoSVR, kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.estimators.tasks import Classification
from orangecontrib.swarmsvm.estimators.training_set import TrainingSet
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic
from orangecontrib.swarmsvm.search.candidates import Candidate
from orangecontrib.swarmsvm.search.machines import Trainer
from orangecontrib.swarmsvm.search.validation import Validation


def test_tuning_beats_the_untuned_svm_and_the_estimate_holds():
    X, y = Synthetic(rows=4500, noise=3).generate()
    model = AutoSVC().fit(X[:500], y[:500])
    accuracy = model.score(X[500:], y[500:])
    assert accuracy > SVC().fit(X[:500], y[:500]).score(X[500:], y[500:]) + 0.15
    assert model.score_interval_[0] < accuracy < model.score_interval_[1]
    assert 50 < len(model.history_) <= 150
    alone = SVC(kernel=model.best_kernel_, C=model.best_C_).fit(X[:500], y[:500])
    assert alone.score(X[500:], y[500:]) > accuracy - 0.04


def test_the_estimate_is_near_chance_on_noise():
    rng = np.random.default_rng(0)
    fits = [
        AutoSVC(effort="quick").fit(rng.normal(size=(150, 8)), np.arange(150) % 2)
        for _ in range(12)
    ]
    assert np.mean([fit.estimated_score_ for fit in fits]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([np.nanmax([e["score"] for e in fit.history_]) for fit in fits]) > 0.54


@pytest.mark.parametrize("scoring", ["rmse", "mae", "r2"])
def test_regression_in_the_targets_units(scoring):
    X, y = wave(1200)
    y = 1000 * y + 5e4
    model = AutoSVR(effort="quick", scoring=scoring).fit(X[:200], y[:200])
    measure = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }[scoring]
    assert model.estimated_score_ == pytest.approx(
        measure(y[200:], model.predict(X[200:])), rel=0.45
    )
    alone = SVR(kernel=model.best_kernel_, C=model.best_C_, epsilon=model.best_epsilon_).fit(
        X[:200], y[:200]
    )
    assert alone.score(X[200:], y[200:]) > 0.95


@pytest.mark.parametrize(
    ("scoring", "reference"),
    [
        ("accuracy", metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("f1", metrics.f1_score),
        ("mcc", metrics.matthews_corrcoef),
        ("auc", metrics.roc_auc_score),
    ],
)
def test_each_score_is_estimated_well(scoring, reference):
    X, y = make_classification(3400, 6, weights=[0.85], flip_y=0.03, random_state=1)
    model = AutoSVC(effort="quick", scoring=scoring).fit(X[:400], y[:400])
    found = model.result_.held_out.predictions
    said = found.probabilities[:, 1] if scoring == "auc" else found.predicted
    assert model.estimated_score_ == pytest.approx(reference(found.actual, said), abs=0.01)
    held_out = reference(
        y[400:], model.decision_function(X[400:]) if scoring == "auc" else model.predict(X[400:])
    )
    assert model.score_interval_[0] - 0.02 < held_out < model.score_interval_[1] + 0.02


@pytest.mark.parametrize("inner", [None, solvers.named("smo")])
@pytest.mark.parametrize("scaling", ["standard", "rank", "relevance", "whitened"])
def test_a_fold_equals_a_model_that_never_saw_its_rows(scaling, inner):
    X, y = blobs(120, 6, classes=3)
    data, candidate = (
        TrainingSet.of(X, y, np.ones(120), Classification(3)),
        Candidate("", kernels.RBF(0.1, scaling=scaling), 2.0),
    )
    validation = Validation(data, data.folds(5, 0), 120, 120, Trainer(inner), "accuracy")
    decisions, fold = validation.trial_and_machine(candidate)[0].decisions, validation.splits[-1]
    alone = SVC(kernel=candidate.kernel, C=2, decision_function_shape="ovo").fit(
        data.X[fold.train], data.y[fold.train]
    )
    np.testing.assert_allclose(
        decisions[-len(fold.test) :], alone.decision_function(data.X[fold.test]), atol=0.06
    )


def test_feature_selection_keeps_the_useful_features():
    X, y = make_classification(
        1400, 60, n_informative=5, n_redundant=0, shuffle=False, random_state=2
    )
    model = AutoSVC(effort="quick", select_features=True).fit(X[::3], y[::3])
    assert set(range(5)) <= set(model.selected_features_) and len(model.selected_features_) < 20
    assert 1 - model.score(X[1::3], y[1::3]) < 0.7 * (
        1 - SVC().fit(X[::3], y[::3]).score(X[1::3], y[1::3])
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"space": "thesis"},
        {"space": "thesis", "inner": "swarm"},
        {"inner": "pgn"},
        {"effort": "published", "folds": 2, "evaluations": 3},
        {"kernel": kernels.RBF() + kernels.Polynomial()},
        {"kernel": kernels.Sigmoid()},
        {"kernel": kernels.Linear()},
    ],
    ids=str,
)
def test_spaces_and_inner_trainers(settings):
    model = AutoSVC(**{"evaluations": 24, **settings}).fit(*blobs())
    assert model.score(*blobs()) > 0.85
    structure = settings.get(
        "kernel",
        kernels.GaussianCombination() if "inner" not in settings or "space" in settings else None,
    )
    assert structure is None or [type(f) for f in model.best_kernel_.factors] == [
        type(f) for f in structure.factors
    ]


def test_stopping_keeps_the_best_so_far_and_resuming_carries_on():
    X, y = blobs(150)
    updates = []
    with monitor.watching(
        replace(monitor.Monitor(), on_update=updates.append, should_finish=lambda: bool(updates))
    ):
        model = AutoSVC().fit(X, y)
    before = list(model.history_)
    assert model.cut_short_ and len(before) < 50 and model.score(X, y) > 0.85
    model.resume()
    assert not model.cut_short_ and len(model.history_) > 50
    assert [e["kernel"] for e in model.history_[: len(before)]] == [e["kernel"] for e in before]
    with pytest.raises(ValueError, match="in this process"):
        pickle.loads(pickle.dumps(model)).resume()


def test_a_time_limit_still_gives_a_model_and_says_so():
    X, y = blobs(6000)
    model = AutoSVC(effort="thorough", time_limit=0.001).fit(X, y)
    assert model.cut_short_ and model.trained_share_ < 1 and model.score(X, y) > 0.85


def test_larger_data_is_raced():
    model = AutoSVC(effort="quick").fit(*blobs(3000))
    assert len({entry["rows"] for entry in model.history_}) == 2
    assert model.history_[-1]["rows"] == 2400 and model.trained_share_ == 1


def test_a_score_for_the_wrong_kind_of_target():
    with pytest.raises(ValueError, match="RMSE doesn't suit"):
        AutoSVC(scoring="rmse").fit(*blobs())
