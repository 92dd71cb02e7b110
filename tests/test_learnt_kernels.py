import ast
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from scipy.spatial.distance import cdist
from sklearn.base import clone

from orangecontrib.swarmsvm import SVC, SVR, AutoSVR, kernels
from orangecontrib.swarmsvm.kernels.learning import Widths, kernel_of, likelihood_gradient
from orangecontrib.swarmsvm.kernels.segments import Segments
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.presenters.preview import Preview
from orangecontrib.swarmsvm.widgets.views import terms


def mixed(rows, seed=0):
    """A category of four levels, a flag, and three numbers, of which one is skewed."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, 3))
    numbers[:, 2] = np.exp(2 * numbers[:, 2])
    return np.column_stack([np.eye(4)[rng.integers(4, size=rows)], rng.random(rows) < 0.5, numbers])


def random_widths(segments, seed):
    count = 2 * len(segments.lengths) + len(segments.numbers) + 2
    return Widths.from_flat(np.random.default_rng(seed).normal(-1.5, 0.5, count), segments)


@pytest.mark.parametrize("form", ["matern", "laplacian", "additive", "linear"])
def test_a_warped_term_matches_its_formula(form):
    X = np.random.default_rng(0).uniform(-1, 4, (40, 3))
    curves = [((0, 1, 3), (0, 2, 2.5)), ((0, 2), (1, 0))]
    U = np.column_stack([np.interp(X[:, 2], *curves[0]), np.interp(X[:, 0], *curves[1])])
    root, manhattan = np.sqrt(3 * 0.7) * cdist(U, U), cdist(U, U, "cityblock")
    expected = {
        "matern": (1 + root) * np.exp(-root),
        "laplacian": np.exp(-0.7 * manhattan),
        "additive": 0.7 * (3.5 / 2 - manhattan),
        "linear": 0.7 * U @ U.T,
    }
    kernel = kernels.Warped(form, 0.7, columns=[2, 0], curves=curves)
    np.testing.assert_allclose(kernel(X), expected[form], atol=1e-9)


def test_exclusive_indicators_are_one_category():
    for storage in (np.asarray, sp.csr_matrix):
        segments = Segments.of(storage(np.column_stack([mixed(200), np.ones(200), np.zeros(200)])))
        assert [list(columns) for columns in segments.categories] == [[0, 1, 2, 3]]
        assert [number.column for number in segments.numbers] == [4, 5, 6, 7]


@given(st.integers(0, 1000), st.sampled_from(["matern", "laplacian"]))
def test_a_learnt_kernel_is_semidefinite_on_new_rows(seed, form):
    segments = Segments.of(mixed(60, seed))
    kernel = kernel_of(random_widths(segments, seed), segments, form)
    new = mixed(80, seed + 1) * [1, 1, 1, 1, 1, 5, 5, 5]
    values = np.linalg.eigvalsh(kernel(new))
    assert kernel.is_psd and values[0] > -1e-9 * values[-1]


@pytest.mark.parametrize("form", ["matern", "laplacian"])
def test_the_gradient_is_that_of_the_kernel_that_is_given(form):
    X, rng = mixed(50), np.random.default_rng(1)
    targets, weights = rng.normal(size=(50, 2)), rng.uniform(0.5, 2, 50)
    segments = Segments.of(X)
    flat = np.concatenate(random_widths(segments, 0))

    def loss(flat):
        """A huge constant in the kernel is a free intercept."""
        widths = Widths.from_flat(flat, segments)
        K = widths.noise * (kernel_of(widths, segments, form)(X) + np.diag(1 / weights)) + 1e5
        return np.linalg.slogdet(K)[1] + np.sum(targets * np.linalg.solve(K, targets)) / 2

    at, single = segments.positions(X), targets.astype(np.float32)
    gradient = likelihood_gradient(
        Widths.from_flat(flat, segments), segments, form, at, single, weights
    )
    for direction in rng.normal(size=(6, len(flat))):
        slope = (loss(flat + 1e-4 * direction) - loss(flat - 1e-4 * direction)) / 2e-4
        assert np.concatenate(gradient) @ direction == pytest.approx(slope, rel=2e-3, abs=0.02)


def two_of_twenty(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 20))
    return X, np.sin(2 * X[:, 3]) * X[:, 7] + 0.1 * rng.normal(size=rows)


def test_learning_finds_the_columns_that_matter():
    X, y = two_of_twenty(1000)
    model = SVR(kernel=kernels.Learnt()).fit(X[:500], y[:500])
    assert (
        model.score(X[500:], y[500:])
        > 0.85
        > 0.2
        > SVR().fit(X[:500], y[:500]).score(X[500:], y[500:])
    )
    lengths = [values[-1] for _, values in model.kernel_.factors[0].curves]
    assert set(np.argsort(lengths)[-2:]) == {3, 7}
    assert SVC(kernel="learnt").fit(X[:500], y[:500] > 0).score(X[500:], y[500:] > 0) > 0.8


def test_it_is_an_ordinary_kernel():
    X, y = two_of_twenty(120)
    kernel = (kernels.Learnt().on([3, 7, 9]) * kernels.RBF()).fit(X, y).kernel
    assert "Matérn" in str(kernel) and kernel.factors[0].columns == (3, 7, 9)
    literal = ast.literal_eval(repr(kernel.to_literal()))
    assert kernels.from_literal(literal) == pickle.loads(pickle.dumps(kernel)) == kernel
    assert clone(SVR(kernel=kernel)).kernel == kernel
    with pytest.raises(ValueError, match="needs a target"):
        kernels.Learnt()(X)


def test_a_kernel_named_on_one_table_serves_another():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": rng.choice(list("rgb"), 300), "size": rng.normal(size=300)})
    y = frame["size"] * frame["colour"].map({"r": 1, "g": -1, "b": 3}) + 0.1 * rng.normal(size=300)
    model = AutoSVR(effort="quick").fit(frame, y)
    named = next(k for k, _ in model.committee_ if len(k.terms) == 3).named(model.encoding_)
    assert "colour=r" in named.factors[0].columns
    rows = frame["colour"] != "g"
    other = frame.loc[rows, ["size", "colour"]]
    assert AutoSVR(kernel=named, evaluations=8).fit(other, y[rows]).estimated_score_ < 0.2


class Mine(kernels.RBF):
    def instruction(self):
        return super().instruction()._replace(b=1.0)


def test_a_subclass_doesnt_take_over_its_parents_name():
    for kernel in (kernels.RBF(2.0), Mine(2.0)):
        for copy in (pickle.loads(pickle.dumps(kernel)), kernels.from_literal(kernel.to_literal())):
            assert type(copy) is type(kernel) and copy == kernel


def test_kernels_are_siblings_with_help():
    assert not isinstance(kernels.Polynomial(), kernels.RBF)
    assert not isinstance(kernels.InverseMultiquadric(), kernels.Multiquadric)
    assert "gamma : float" in kernels.RBF.__doc__ and "degree : int" in kernels.Polynomial.__doc__


def test_kernel_builder_offers_it_and_a_trainer_learns_it():
    data, kernel = (
        Table("heart_disease"),
        terms.kernel_of(terms.rows_of(terms.PRESETS["Learn the widths from the data"]), None),
    )
    preview = Preview.of(kernel, data, "standard")
    assert "chest pain=asymptomatic" in preview.kernel.factors[0].columns
    assert (
        preview.diagnosis.alignment
        > Preview.of(kernels.RBF(), data, "standard").diagnosis.alignment
    )
    for own in (kernel, preview.kernel):
        assert np.mean(SVMLearner(kernel=own)(data[::2])(data[1::2]) == data.Y[1::2]) > 0.75
