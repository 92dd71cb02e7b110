"""On a nearly diagonal kernel the bias decides every row, so the learners choose a threshold."""

import pickle

import numpy as np
import pytest
from helpers import blobs, table
from sklearn import datasets, svm
from sklearn.preprocessing import scale

from orangecontrib.swarmsvm import SVC
from orangecontrib.swarmsvm.learners import SVMLearner


@pytest.mark.parametrize(
    ("load", "gamma"), [(datasets.load_breast_cancer, 1.0), (datasets.load_wine, 2.0)]
)
def test_a_learner_is_right_where_the_plain_svm_gives_one_class(load, gamma):
    X, y = load(return_X_y=True)
    X = scale(X)
    plain = svm.SVC(gamma=gamma).fit(X[::2], y[::2])
    model = SVMLearner(gamma=gamma, scaling="none")(table(X[::2], y[::2]))
    predicted, probabilities = pickle.loads(pickle.dumps(model))(table(X[1::2], y[1::2]), 2)
    accuracy = np.mean(predicted == y[1::2])
    assert plain.score(X[1::2], y[1::2]) < 0.65 and accuracy > 0.88
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)


def test_the_svm_itself_stays_the_optimum_and_says_what_happened():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X = scale(X)
    ours = SVC(gamma=1.0, probability=True).fit(X, y)
    theirs = svm.SVC(gamma=1.0).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(-X), theirs.decision_function(-X), atol=0.01)
    assert "cross-validation chose where the class changes" in str(ours.outcome_)


def test_no_threshold_for_a_usual_kernel_or_for_noise():
    X, y = blobs(300)
    assert not SVC(probability=True).fit(X, y).outcome_.has_threshold
    rng = np.random.default_rng(0)
    noise = (SVC(gamma=30, probability=True).fit(X, rng.random(300) < 0.35) for _ in range(10))
    assert not any(model.outcome_.has_threshold for model in noise)
