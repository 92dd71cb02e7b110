"""The kernel of boosted trees, and what it gives Auto-SVM."""

import ast
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from sklearn.tree import DecisionTreeRegressor

from orangecontrib.swarmsvm import AutoSVR, kernels
from orangecontrib.swarmsvm.kernels import boosting
from orangecontrib.swarmsvm.kernels.learning import Signal
from orangecontrib.swarmsvm.kernels.segments import Segments
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.search.options import EFFORTS

TREES = kernels.Trees(
    0.5, columns=[2, 0], trees=[([0, 1], [0.0, 1.0], [0, 1, 3, 7]), ([1], [-1.0], [0, 2])]
)


def rules(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    y = 1.0 * ((X[:, :3] > -0.3).all(axis=1)) - ((X[:, 3] < 0) & (X[:, 4] > 0) & (X[:, 0] < 0.5))
    return X, y + 0.2 * rng.normal(size=rows)


def grown(X, y, depth=3):
    segments, signal = Segments.of(X), Signal.of_numbers(y, np.ones(len(y)))
    boosted = boosting.boost(segments, segments.positions(X), signal, depth, [0])
    return boosting.trees_of(boosted, segments)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_it_matches_its_formula(form):
    X = np.random.default_rng(0).normal(size=(30, 3)) * 2
    first = np.where(X[:, 2] > 0, np.where(X[:, 0] > 1, 7, 3), X[:, 0] > 1)
    second = 2 * (X[:, 0] > -1)
    distances = np.abs(first[:, None] - first) + np.abs(second[:, None] - second)
    np.testing.assert_allclose(TREES(form(X)), np.exp(-0.5 * distances), atol=1e-12)


def test_it_is_an_ordinary_kernel():
    assert kernels.from_literal(ast.literal_eval(repr(TREES.to_literal()))) == TREES
    assert pickle.loads(pickle.dumps(TREES)) == TREES
    assert str(TREES) == "Trees[2 trees learnt on 2 columns, γ = 0.5]"
    assert TREES.is_psd and TREES.is_learnt and not kernels.RBF().is_learnt


def test_a_dropped_question_has_its_two_sides_averaged():
    assert TREES.on([2]).trees == (((0,), (0.0,), (0.5, 5.0)), ((), (), (1.0,)))
    assert (TREES.on([1])(np.eye(3)) == 1).all()


@pytest.mark.parametrize(
    "trees", [[], [([2], [0.0], [0, 1])], [([0], [], [0, 1])], [([0], [0.0], [0, 1, 2])]]
)
def test_a_malformed_tree_is_refused(trees):
    with pytest.raises(ValueError, match="need"):
        kernels.Trees(columns=[0, 1], trees=trees)


@given(st.integers(0, 10_000))
def test_the_first_question_is_the_best_stump(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.eye(3)[rng.integers(3, size=300)], rng.integers(6, size=(300, 2))])
    column = rng.integers(5)
    y = 1.0 * (X[:, column] > (0.5 if column < 3 else rng.integers(5)))
    kernel, stump = grown(X, y, depth=1), DecisionTreeRegressor(max_depth=1).fit(X, y)
    (place,), (threshold,), values = kernel.trees[0]
    said = np.take(values, X[:, kernel.columns[place]] > threshold)
    assert np.corrcoef(said, stump.predict(X))[0, 1] == pytest.approx(1)


def test_two_rows_are_about_one_apart():
    X, y = rules(400)
    assert -np.log(grown(X, y)(X)).mean() == pytest.approx(1, abs=0.02)


def test_named_on_one_table_it_serves_a_trainer():
    data = Table("heart_disease")
    prepared = SVMLearner().prepare(data[::2])
    kernel = grown(prepared.X, 1.0 * prepared.y).named(prepared.encoding)
    model = SVMLearner(kernel=kernel)(data[::2])
    assert np.mean(model(data[1::2]) == data.Y[1::2]) > 0.75


def test_auto_svm_gains_on_sharp_rules_and_its_record_replays(monkeypatch):
    (X, y), new = rules(900), rules(3000, seed=1)
    model, again = AutoSVR(evaluations=40).fit(X, y), AutoSVR(evaluations=40)
    again.fit_in_detail(X, y, record=ast.literal_eval(repr(model.record_)))
    assert again.evaluations_ == model.evaluations_ > len(again.history_)
    np.testing.assert_array_equal(again.predict(new[0]), model.predict(new[0]))

    monkeypatch.setitem(EFFORTS, "standard", EFFORTS["standard"]._replace(trees=0))
    without = AutoSVR(evaluations=40).fit(X, y)
    assert 1 - model.score(*new) < 0.97 * (1 - without.score(*new))
