import numpy as np
import pytest
from helpers import blobs
from Orange import evaluation as orange
from Orange.data import Table
from Orange.modelling import KNNLearner
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from orangecontrib.swarmsvm import SVC
from orangecontrib.swarmsvm.evaluation import Contender, Dataset, Protocol, compare
from orangecontrib.swarmsvm.evaluation import statistics as st
from orangecontrib.swarmsvm.evaluation.datasets import SHAPES, Synthetic
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.presenters import contenders


@pytest.mark.parametrize("name", ["heart_disease", "iris", "housing"])
def test_scores_equal_test_and_scores(name):
    table, learners = Table(name), [SVMLearner(), KNNLearner()]
    data, rivals = (
        contenders.dataset_of(name, table),
        [contenders.OrangeContender(x.name, x) for x in learners],
    )
    found, expected = (
        compare([data], rivals, Protocol(folds=5)),
        orange.CrossValidation(k=5)(table, learners),
    )
    scorers = {"RMSE": orange.RMSE, "MAE": orange.MAE, "R²": orange.R2}
    if data.classes:
        scorers = {
            "Accuracy": orange.CA,
            "AUC": orange.AUC,
            "MCC": orange.MatthewsCorrCoefficient,
            "F1": lambda r: (
                orange.F1(r, average="macro") if name == "iris" else orange.F1(r, target=1)
            ),
        }
    for measure, scorer in scorers.items():
        np.testing.assert_allclose(
            [found.summary(data, rival)[measure][0] for rival in rivals], scorer(expected)
        )
        np.testing.assert_allclose(
            scorer(contenders.evaluation_results(found, data)), scorer(expected)
        )


def test_failures_limits_and_reuse():
    data = Dataset.of("blobs", *blobs(200))
    rivals = [
        Contender("ours", SVC()),
        Contender("broken", SVC(C=-1)),
        Contender("slow", SVC(solver="pso")),
    ]
    rivals[2].learner.set_params(solver__iterations=10**8, time_limit=0.01)
    first, fresh = compare([data], rivals, Protocol(folds=3), time_limit=600), []
    ours, broken, slow = (first.summary(data, rival) for rival in rivals)
    assert (ours["Solved"], broken["Failed"], slow["Out of time"]) == (3, 3, 3)
    assert "'C' must be" in broken["Reason"]
    added = Contender("baseline", LogisticRegression())
    second = compare(
        [data], [rivals[0], added], Protocol(folds=3), done=first.runs, on_run=fresh.append
    )
    assert [run.contender for run in fresh] == [added] * 3 and len(second.runs) == 6
    assert "Iterations" not in second.summary(data, added) and not second.times_solvers


@pytest.mark.parametrize(
    ("protocol", "runs", "tested"),
    [
        (Protocol(folds=20), 20, 5),
        (Protocol(folds=4, repeats=2), 8, 25),
        (Protocol(sampling="split", repeats=3), 3, 20),
        (Protocol(sampling="test"), 1, 30),
    ],
)
def test_protocols(protocol, runs, tested):
    data = Dataset("blobs", *blobs(100), 2, Dataset.of("test", *blobs(30)))
    found = compare([data], [Contender("dummy", DummyClassifier())], protocol)
    assert [len(run.actual) for run in found.runs] == [tested] * runs


def test_corrected_t_test_by_hand():
    first, second = (
        np.array([0.80, 0.84, 0.78, 0.86, 0.82]),
        np.array([0.79, 0.80, 0.78, 0.81, 0.77]),
    )
    # The differences have mean 0.03 and variance 0.00055, so t = 0.03 / √(0.00055 · (1/5 + 1/4)).
    assert st.corrected_t_test(first, second, 1 / 4) == pytest.approx(
        2 * stats.t.sf(1.90693, 4), rel=1e-4
    )
    assert st.corrected_t_test(first, second, 0) == pytest.approx(
        stats.ttest_rel(first, second).pvalue
    )
    assert st.plain_t_test(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)
    assert st.anova(np.array([first, second])) == pytest.approx(st.plain_t_test(first, second))


def test_holm_by_hand():
    np.testing.assert_allclose(
        st.holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02]
    )


def test_friedman_by_hand():
    losses = np.array([[1, 1, 1, 2.0], [2, 2, 3, 1], [3, 3, 2, 3]])
    ranks, p_value, critical = st.friedman(losses)
    np.testing.assert_allclose(ranks, [1.25, 2, 2.75])
    assert p_value == pytest.approx(np.exp(-4.5 / 2))  # χ² = 4.5 with two degrees of freedom
    assert critical == pytest.approx(
        2.343 * np.sqrt(12 / 24), abs=1e-3
    )  # Nemenyi's q is 2.343 for three


@pytest.mark.parametrize(
    ("columns", "h"),
    [
        ((50, 0.82, 0.61, 0.82, 0.29), 33.56),
        ((50, 0.83, 0.61, 0.83, 2.88), 33.30),
        ((50, 0.83, 0.62, 0.83, 28.18), 30.77),
        ((37, 0.91, 0.64, 0.91, 22.26), 22.71),
        ((20, 0.64, 0.62, 0.65, 72.91), 6.26),
        ((10, 0.94, 0.62, 0.94, 233.67), -16.42),
    ],
)
def test_ranking_reproduces_bellos_table_6(columns, h):
    assert st.ranking(*columns) == pytest.approx(h, abs=0.011)


def test_profiles_and_survival_by_hand():
    (x, y), (other_x, other_y) = st.performance_profiles(
        np.array([[1, 4, np.inf, np.inf], [2, 1, 3, np.inf]])
    )
    assert (x.tolist(), y.tolist(), other_x.tolist(), other_y[-1]) == (
        [0, 2],
        [0.25, 0.5],
        [0, 0, 1],
        0.75,
    )
    early = np.array([1.0, 2, 3, 4]), np.array([True, False, True, True])
    np.testing.assert_allclose(st.kaplan_meier(early)[1], [0.75, 0.75, 0.375, 0])
    # With events at 1, 2 and at 3, 4: observed − expected is 2 − (1/2 + 1/3), with variance 1/4 +
    # 2/9.
    first, second = (np.array([1.0, 2]), np.ones(2, bool)), (np.array([3.0, 4]), np.ones(2, bool))
    assert st.log_rank(first, second) == pytest.approx(stats.chi2.sf((7 / 6) ** 2 / (17 / 36), 1))


def test_principal_components_are_scikit_learns():
    vectors, reference = np.random.default_rng(0).normal(size=(6, 30)), PCA(2)
    points, shares = st.principal_components(vectors)
    np.testing.assert_allclose(np.abs(points), np.abs(reference.fit_transform(vectors)))
    np.testing.assert_allclose(shares, reference.explained_variance_ratio_)


def test_no_significance_without_evidence():
    same, flat, never = np.array([0.1, 0.3, 0.2]), np.zeros(3), (np.ones(3), np.zeros(3, bool))
    assert (
        st.corrected_t_test(same, same, 0.5)
        == st.plain_t_test(flat, flat)
        == st.log_rank(never, never)
        == 1
    )
    assert st.corrected_t_test(same, same + 0.1, 0.5) == st.plain_t_test(flat, flat + 1) == 0.25
    assert st.anova(np.zeros((3, 4))) is None
    assert st.friedman(np.ones((3, 4)))[1] == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_synthetic_problems(shape):
    (X, y), (noisy_X, noisy_y) = (
        Synthetic(shape=shape, rows=600, noise=noise).generate() for noise in (0, 10)
    )
    assert (noisy_X == X).all() and (noisy_y != y).sum() == 60
    X = X[:, :4]  # any others are noise
    assert SVC(C=30, gamma=2 / X.var()).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.75
