"""The estimators and learners of the formulations beyond the C-SVM."""

import doctest
import inspect
import pickle
import re

import numpy as np
import pytest
from helpers import blobs, table, wave
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Domain, Table
from sklearn import svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss

from orangecontrib.swarmsvm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from orangecontrib.swarmsvm.learners import OneClassLearner, SVMLearner

OURS = {svm.NuSVC: NuSVC, svm.NuSVR: NuSVR, svm.OneClassSVM: OneClassSVM}


def decisions(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("rows", [120, 1300])
@pytest.mark.parametrize("kind", OURS)
def test_decisions_are_scikit_learns(kind, rows, kernel):
    X, y = wave(rows) if kind is svm.NuSVR else blobs(rows, classes=3 if rows < 1000 else 2)
    X, weights = X + 1, np.linspace(0.5, 2, rows)
    settings = {"nu": 0.6, "kernel": kernel, "gamma": 0.2, "degree": 2, "coef0": 1, "tol": 1e-6}
    theirs, ours = (k(**settings).fit(X, y, weights) for k in (kind, OURS[kind]))
    wanted = decisions(theirs, X)
    assert ours.status_ == "optimal"
    np.testing.assert_allclose(decisions(ours, X), wanted, atol=2e-3 * wanted.std())
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=5e-3, atol=5e-3)


@given(st.integers(0, 10_000), st.floats(0.05, 0.95))
def test_nu_bounds_the_errors_and_the_support_vectors(seed, nu):
    X, y = wave(90, seed)
    regression, region = NuSVR(nu=nu).fit(X, y), OneClassSVM(nu=nu).fit(X)
    outside_tube = np.abs(y - regression.predict(X)) > regression.epsilon_ + 2e-3
    assert outside_tube.mean() <= nu <= len(regression.support_) / 90 or not regression.epsilon_
    assert np.mean(region.decision_function(X) < -2e-3) <= nu <= len(region.support_) / 90


def test_an_infeasible_nu_is_told_the_largest_feasible():
    X, y = blobs(90)[0], np.arange(90) < 10
    with pytest.raises(ValueError, match=r"largest feasible ν is 0\.222\. "):
        NuSVC().fit(X, y)
    for feasible in (NuSVC(nu=0.222), NuSVC(nu=2 / 9), NuSVC(class_weight="balanced")):
        assert np.isfinite(feasible.fit(X, y).decision_function(X)).all()


def test_a_nu_that_leaves_no_margin_still_gives_a_good_model():
    X, y = blobs(400)
    with pytest.warns(UserWarning, match="overlap too much"):
        model = NuSVC(nu=0.02, kernel="linear").fit(X, y)
    assert model.score(X, y) > svm.SVC(kernel="linear").fit(X, y).score(X, y) - 0.02


@pytest.mark.parametrize("probability", [False, True])
@pytest.mark.parametrize("rows", [300, 1200])
def test_with_no_margin_the_model_is_the_c_svm_of_the_thinnest(rows, probability):
    X, y = blobs(rows)
    kernel = {"kernel": "poly", "degree": 2, "gamma": 0.1, "coef0": 1}
    with pytest.warns(UserWarning, match="overlap too much"):
        model = NuSVC(nu=0.02, probability=probability, **kernel).fit(X[:, :2], y)
    C = np.abs(model.dual_coef_).max()
    wanted = svm.SVC(C=C, **kernel).fit(X[:, :2], y).decision_function(X[:, :2])
    assert model.status_ == "optimal"
    np.testing.assert_allclose(model.decision_function(X[:, :2]), wanted, atol=0.05 * wanted.std())


@pytest.mark.parametrize("model", [NuSVC(), SVC(loss="squared")], ids=["nu", "squared"])
@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_as_good_as_the_c_svms(model, classes):
    X, y = blobs(2400, classes=classes)
    found, usual = (
        log_loss(
            y[400:], m.set_params(probability=True).fit(X[:400], y[:400]).predict_proba(X[400:])
        )
        for m in (model, SVC())
    )
    assert found < 1.15 * usual


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("rows", [80, 1200])
def test_the_squared_loss_is_kernel_ridge_with_a_free_intercept(rows, kernel):
    X, y = wave(rows)
    weights = np.linspace(0.5, 2, rows)
    settings = {"loss": "squared", "kernel": kernel, "gamma": 0.5, "C": 4, "tol": 1e-6}
    regression = SVR(**settings).fit(X, y, weights)
    classifier = SVC(**settings).fit(X, y > 0, weights)
    K = regression.kernel_(X) + 1e6  # a huge constant feature leaves the intercept all but free
    for model, targets in ((regression, y), (classifier, np.sign(y))):
        ridge = KernelRidge(alpha=1 / 4, kernel="precomputed").fit(K, targets, weights)
        assert model.status_ == "optimal"
        np.testing.assert_allclose(decisions(model, X), ridge.predict(K), atol=1e-4)


@pytest.mark.parametrize("model", [SVR(loss="squared"), NuSVR()], ids=["squared", "nu"])
def test_a_timestamp_column_does_not_spoil_a_linear_fit(model):
    X, y = wave(300)
    X = np.c_[X, 1.7e9 + 86400 * np.arange(300)]
    model.set_params(kernel="linear")
    plain = model.fit(X[:, :2], y).score(X[:, :2], y)
    assert model.fit(X, y).status_ == "optimal" and model.score(X, y) > plain - 0.01


@pytest.mark.parametrize("model", [SVC(loss="squared"), NuSVC(), OneClassSVM()], ids=repr)
def test_an_indefinite_kernel_is_repaired(model):
    model.set_params(kernel="sigmoid", gamma=1).fit(*blobs())
    assert model.outcome_.solved and model.outcome_.repair


def test_a_trainer_that_cannot_says_so_before_it_starts():
    with pytest.raises(ValueError, match="can't train the ν-SVM.*Fast SVM"):
        SVMLearner(nu=0.3, solver="pgc")(table(*blobs()))
    with pytest.raises(ValueError, match="ν can't be combined"):
        SVMLearner(nu=0.3, loss="squared")(table(*blobs()))


@pytest.mark.parametrize(
    "settings", [{"nu": 0.4}, {"nu": 0.4, "solver": "smo"}, {"loss": "squared"}]
)
def test_the_learner_trains_each_formulation_on_both_kinds_of_target(settings):
    learner, classes, numbers = SVMLearner(**settings), table(*blobs(150)), table(*wave(150))
    model = pickle.loads(pickle.dumps(learner.train(classes, validate=True).model))
    assert np.mean(model(classes) == classes.Y) > 0.85
    trained = learner.train(numbers, validate=True)
    assert np.std(trained.model(numbers) - numbers.Y) < 0.6 * numbers.Y.std()
    rows, _, held_out = trained.fit.held_out
    assert 0.1 < np.std(held_out[:, 0] - trained.fit.data.y[rows]) < 0.8


@pytest.mark.parametrize("name", ["iris", "housing", "heart_disease", "zoo"])
@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_the_share_of_outliers_is_the_one_asked_for(name, share):
    data = Table(name)
    model = pickle.loads(pickle.dumps(OneClassLearner(nu=share)(data)))
    assert model(data).sum() == pytest.approx(share * len(data), abs=2)
    np.testing.assert_array_equal(model.scores(data) >= 0, model(data) == 1)
    assert model.domain.class_var.values == ("No", "Yes") and not len(model.scores(data[:0]))


@pytest.mark.parametrize("rows", [40, 1000])
def test_planted_outliers_are_found_without_a_target(rows):
    X = np.random.default_rng(0).normal(size=(rows, 4))
    X[:2] = [[8, 0, 0, 0], [0, -7, 5, 0]]
    data = table(X, np.zeros(rows))
    data = data.transform(Domain(data.domain.attributes))
    model = OneClassLearner()(data)
    assert model(data[:2]).all() and model(table(X[:1] * 9, np.zeros(1))).all()
    assert not model(table(np.zeros((1, 4)), np.zeros(1))).any()


def test_equal_rows_have_no_outlier():
    data = table(np.ones((10, 2)), np.zeros(10))
    assert not OneClassLearner()(data)(data).any()


@pytest.mark.parametrize("kind", [SVC, SVR, NuSVC, NuSVR, OneClassSVM, SVMLearner, OneClassLearner])
def test_help_covers_every_argument_and_its_example_runs(kind):
    headings = " ".join(re.findall(r"^\s*([\w, ]+?)(?: :.*)?$", kind.__doc__, re.M))
    if "**others" not in kind.__doc__:
        assert set(inspect.signature(kind).parameters) <= set(re.findall(r"\w+", headings))
    example = doctest.DocTestParser().get_doctest(kind.__doc__, {kind.__name__: kind}, "", "", 0)
    assert doctest.DocTestRunner().run(example) == (0, len(example.examples))
