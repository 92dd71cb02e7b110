"""Tables that break other SVM tools, through every trainer and Auto-SVM."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import ALL, EXACT, blobs, brief, table, wave
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from scipy.spatial.distance import cdist
from sklearn import svm

from orangecontrib.swarmsvm import SVC, SVR, kernels
from orangecontrib.swarmsvm.base import limits
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner
from orangecontrib.swarmsvm.presenters import tables

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=[*ALL, "auto"])
def learner(request):
    name = request.param
    return AutoSVMLearner(evaluations=12) if name == "auto" else SVMLearner(solver=brief(name))


def probabilities(model, data):
    values, found = model(data, model.ValueProbs)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(values, found.argmax(axis=1))
    return found


@pytest.mark.parametrize("name", ALL)
def test_a_polynomial_on_huge_columns_ends_with_advice(name):
    X, y = blobs(60)
    model = SVC(kernel="poly", gamma=1, solver=brief(name), time_limit=1)
    far = 3e4 * X + 5e4
    outcome = model.fit(far, y).outcome_
    assert np.isfinite(model.decision_function(far)).all()
    assert model.score(far, y) > 0.95 if outcome.solved else "scale the features" in outcome.advice
    with pytest.raises(ValueError, match="overflow.*Scale"):
        model.set_params(degree=60).fit(3e4 * X, y)


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("name", EXACT)
def test_timestamps_and_ids_lose_no_digits(name, storage):
    X, y = blobs(60)
    X = np.round(X * 64) / 64  # so that adding the offset is exact
    far = X + [1e9, 0, 0, 0]
    for kernel in ("rbf", "linear"):
        expected = svm.SVC(kernel=kernel, gamma=0.5, tol=1e-6).fit(X, y).decision_function(X)
        model = SVC(kernel=kernel, gamma=0.5, solver=name).fit(storage(far), y)
        np.testing.assert_allclose(model.decision_function(storage(far)), expected, atol=0.02)
    with_id = np.column_stack([X, np.arange(60) // 6 * 1e6])
    K = np.exp(-0.5 * cdist(with_id, with_id, "sqeuclidean"))
    expected = svm.SVC(kernel="precomputed", tol=1e-6).fit(K, y).decision_function(K)
    np.testing.assert_allclose(
        SVC(gamma=0.5, solver=name).fit(storage(with_id), y).decision_function(with_id),
        expected,
        atol=0.02,
    )


@pytest.mark.parametrize("C", [1e-6, 1e6])
@pytest.mark.parametrize("name", ALL)
def test_extreme_costs_are_solved_or_reported(name, C):
    X, y = blobs(60)
    model = SVC(C=C, solver=brief(name), time_limit=2).fit(X, y)
    assert model.status_ == "optimal" or name != "decomposition"
    if model.status_ == "optimal":
        np.testing.assert_allclose(
            model.decision_function(X),
            svm.SVC(C=C).fit(X, y).decision_function(X),
            atol=0.05,
            rtol=0.05,
        )
    else:
        assert model.outcome_.advice


@pytest.mark.parametrize(
    "y", [[0, 1], [0, 0, 1], [0, 0, 1, 1], [0] * 9 + [1], [0, 0, 0, 1, 1, 1, 2]], ids=str
)
def test_very_few_rows(learner, y):
    X = np.array(y)[:, None] * 3 + np.linspace(0, 0.5, len(y))[:, None]
    found = probabilities(learner(table(X, y)), table(X, y))
    assert found[-1, y[-1]] > found[0, y[-1]]
    assert found[0].argmax() == 0
    assert np.isfinite(learner(table(X, X[:, 0]))(table(X, X[:, 0]))).all()


def test_noise_gives_the_class_shares(learner):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 4)), (rng.random(500) < 0.3).astype(int)
    model = learner(table(X[:250], y[:250]))
    found = probabilities(model, table(X[250:], y[250:]))[:, 0]
    assert np.abs(found - (1 - y[:250].mean())).mean() < 0.06
    decisions = model.predictor.decisions(X[250:])[:, 0]
    assert (np.diff(found[np.argsort(decisions)]) >= 0).all()


@pytest.mark.parametrize("name", ALL)
def test_balancing_shows_on_few_rows(name):
    rng = np.random.default_rng(3)
    y, new = (
        np.r_[np.zeros(34, int), np.ones(6, int)],
        table(rng.normal(1.2, 1, (200, 2)), [1] * 200),
    )
    data = table(rng.normal(1.2 * y[:, None], 1, (40, 2)), y)
    plain, balanced = (
        SVMLearner(solver=brief(name), class_weight=w)(data)(new) for w in (None, "balanced")
    )
    assert balanced.mean() > plain.mean() + 0.2


def test_absent_and_weightless_classes_keep_their_columns(learner):
    X, y = blobs(60, classes=3)
    y = np.array([0, 2, 3])[y]
    data = table(X, y, list("abcde"), weights=(y != 2) * 1.0)
    found = probabilities(learner(data), data)
    assert found.shape == (60, 5)
    assert not found[:, [1, 2, 4]].any()


def test_duplicates_and_constant_columns(learner):
    X, y = blobs(30)
    for rows, labels in (
        (np.column_stack([np.tile(X, (2, 1)), np.full(60, 0.1)]), np.tile(y, 2)),
        (np.tile(X, (2, 1)), np.r_[y, 1 - y]),
    ):
        probabilities(learner(table(rows, labels)), table(rows, labels))
    same = table(np.ones((20, 3)), [0] * 15 + [1] * 5)
    assert probabilities(learner(same), same)[0, 0] > 0.5
    constant = table(X, np.full(30, 7.0))
    np.testing.assert_allclose(learner(constant)(constant), 7, atol=0.35)


def test_gaps_are_filled_and_outputs_point_at_the_input(learner):
    X, y = blobs(60)
    X, y = np.column_stack([X, np.full(60, np.nan)]), y.astype(float)
    X[5, 0], y[:3] = np.nan, np.nan
    data = table(X, y, ["a", "b"])
    trained = learner.train(data)
    assert [note[-3:] for note in trained.prepared.notes] == [" 3.", "58."]
    vectors = tables.support_vectors(trained)
    places = np.searchsorted(data.ids, vectors.ids)
    np.testing.assert_array_equal(places, 3 + np.flatnonzero(trained.estimator.alpha_))
    np.testing.assert_array_equal(vectors.X, data.X[places])
    filled = table(np.column_stack([X[:, :4], np.arange(60.0)]), y, ["a", "b"]).transform(
        data.domain
    )
    np.testing.assert_array_equal(
        probabilities(trained.model, filled), probabilities(trained.model, data)
    )


def unusable_tables():
    X, y = blobs(40)
    good = table(X, y)
    features, target = good.domain.attributes, good.domain.class_var
    with_infinity = good.copy()
    with with_infinity.unlocked():
        with_infinity.X[3, 2] = np.inf
    return {
        "'x2' has an infinite": with_infinity,
        "no rows": good[:0],
        "no features": good.transform(Domain([], target)),
        "no target": good.transform(Domain(features)),
        "several targets": good.transform(Domain(features[1:], [features[0], target])),
        "only one class": good[y == 0],
        "No row has a target": table(X, np.full(40, np.nan), ["a", "b"]),
        "looks like an ID": table(X, np.arange(40)),
    }


@pytest.mark.parametrize("cause", unusable_tables())
def test_unusable_tables_name_the_cause(learner, cause):
    with pytest.raises(ValueError, match=cause):
        learner(unusable_tables()[cause])


def test_words_beside_numbers_stay_sparse(learner):
    rng = np.random.default_rng(0)
    X, y = blobs(70)
    X = np.column_stack([X * 100 + 1e4, rng.poisson(0.03, (70, 400))])
    sparse, filled = learner(table(sp.csr_matrix(X), y)), learner(table(X, y))
    assert all(
        member.vectors.nnz < 0.1 * np.prod(member.vectors.shape)
        for member in sparse.predictor.members
    )
    assert all(member._rows.sparse is not None for member in sparse.predictor.members)
    tolerance = 0.03 if sparse.outcome.solved else 0.2
    np.testing.assert_allclose(
        probabilities(sparse, table(X, y)),
        probabilities(filled, table(sp.csr_matrix(X), y)),
        atol=tolerance,
    )


def test_very_wide_tables(learner):
    X, y = blobs(30, 3000)
    assert learner(table(X, y))(table(X, y)).shape == (30,)
    X, y = blobs(60)
    town = DiscreteVariable("town", [str(i) for i in range(5000)])
    data = table(X, y).add_column(town, np.arange(60.0) * 80)
    model = learner(data)
    assert model.encoded(data).shape == (60, 64)  # only values that occur get a column
    assert np.mean(model(data) == y) > 0.8
    X, y = blobs(300)
    data = table(X, y).add_column(town, np.arange(300.0))
    assert sp.issparse(learner.prepare(data).X)


def test_new_data_in_another_shape(learner):
    data = Table("heart_disease")[:80]
    model, attributes = learner(data), data.domain.attributes
    shuffled = data.transform(Domain([*attributes[::-1], ContinuousVariable("extra")]))
    np.testing.assert_array_equal(probabilities(model, shuffled), probabilities(model, data))
    gender = DiscreteVariable("gender", ["other", "male", "female"])
    unseen = data.transform(Domain([a for a in attributes if a.name != "gender"])).add_column(
        gender, np.zeros(80)
    )
    assert probabilities(model, unseen).shape == (80, 2)


@pytest.mark.parametrize("name", ALL)
def test_a_diagonal_of_zeros_or_less_ends_with_a_status(name):
    X, y = blobs(40)
    for K in (cdist(X, X), -kernels.RBF()(X), np.zeros((40, 40))):
        for mode in ("auto", "as-is")[: 1 if brief(name).needs_convexity else 2]:
            model = SVC(
                kernel="precomputed", solver=brief(name), indefinite=mode, probability=True
            ).fit(K, y)
            assert model.status_ != "failed"
            assert np.isfinite(model.predict_proba(K)).all()


def test_the_size_of_the_target_is_irrelevant():
    X, y = wave()
    expected = SVMLearner()(table(X, y))(X)
    for unit in (1e-6, 1e6):
        np.testing.assert_allclose(SVMLearner()(table(X, y * unit))(X) / unit, expected, atol=0.01)
    assert SVR(epsilon=0, C=1e-4).fit(X, y * 1e-5).score(X, y * 1e-5) > 0.8


@pytest.mark.parametrize("name", [name for name in ALL if name != "decomposition"])
def test_too_many_rows_for_a_dense_matrix(name):
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    with pytest.raises(limits.TooLarge, match=r"at most [\d,]+ rows.*GB.*Fast SVM"):
        SVC(solver=name).fit(X, X[:, 0] > 0)


def test_other_limits():
    with pytest.raises(limits.TooLarge, match="classes; the limit is 500"):
        SVC().fit(np.arange(3000.0)[:, None], np.arange(3000) % 600)
    with pytest.raises(limits.TooLarge, match="kernel terms"):
        sum(kernels.RBF(gamma) for gamma in range(1, 70))
    with pytest.raises(limits.TooLarge, match="rows; the limit is"):
        SVC().fit(np.zeros((limits.ROWS + 2, 1)), np.arange(limits.ROWS + 2) % 2)


UNDER_A_CAP = """
import resource, numpy as np, psutil
from orangecontrib.swarmsvm import SVC
X = np.random.default_rng(0).normal(size=(9000, 150))
y = X[:, 0] > 0
SVC().fit(X[:3000], y[:3000])
cap = psutil.Process().memory_info().vms + 600 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
print(SVC().fit(X, y).status_)
try:
    SVC(solver="interior-point").fit(X, y)
except ValueError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_under_a_memory_cap():
    fitted, refused = subprocess.check_output(
        [sys.executable, "-c", UNDER_A_CAP], text=True
    ).splitlines()
    assert fitted == "optimal"
    assert "needs 2.6 GB of memory" in refused


def test_values_whose_squares_overflow(learner):
    X, y = blobs(30)
    with pytest.raises(ValueError, match="overflows"):
        learner(table(X * 1e200, y))
