import ast
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from Orange import distance
from Orange.data import Table
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from orangecontrib.swarmsvm import kernels as k
from orangecontrib.swarmsvm.base import limits
from orangecontrib.swarmsvm.gram.computed import gram_of
from orangecontrib.swarmsvm.gram.row_cache import CachedGram, RowCache


def squared(X, Z):
    return cdist(X, Z, "sqeuclidean")


REFERENCES = [
    (k.Linear(), lambda X, Z: X @ Z.T),
    (k.Polynomial(0.3, 4, -1), lambda X, Z: pairwise.polynomial_kernel(X, Z, 4, 0.3, -1)),
    (k.Polynomial(0.01, 20, 1), lambda X, Z: pairwise.polynomial_kernel(X, Z, 20, 0.01, 1)),
    (k.RBF(0.2), lambda X, Z: pairwise.rbf_kernel(X, Z, 0.2)),
    (k.Laplacian(0.2), lambda X, Z: pairwise.laplacian_kernel(X, Z, 0.2)),
    (k.Exponential(0.1), lambda X, Z: np.exp(0.1 * X @ Z.T)),
    (k.Sigmoid(0.2, -0.5), lambda X, Z: pairwise.sigmoid_kernel(X, Z, 0.2, -0.5)),
    (k.Epanechnikov(12, 2.5), lambda X, Z: np.maximum(0, 1 - squared(X, Z) / 12) ** 2.5),
    (k.Epanechnikov(12, 3), lambda X, Z: np.maximum(0, 1 - squared(X, Z) / 12) ** 3),
    (k.ANOVA(0.5, 2), lambda X, Z: np.exp(-0.5 * (X[:, None] - Z) ** 2).sum(-1) ** 2),
    (k.Multiquadric(2, 1.5), lambda X, Z: np.sqrt(squared(X, Z) / 2 + 2.25)),
    (k.InverseMultiquadric(2, 1.5), lambda X, Z: (squared(X, Z) / 2 + 2.25) ** -0.5),
    (
        k.GaussianCombination(1, 2, 3),
        lambda X, Z: sum(w * np.exp(-g * squared(X, Z)) for w, g in ((1, 1), (1, 2), (-1, 3))),
    ),
    (
        (0.7 * k.RBF(2).on([0, 3]) - 0.2 * k.Laplacian(0.1)) * k.Linear().on(range(2, 25)),
        lambda X, Z: (
            (
                0.7 * np.exp(-2 * squared(X[:, [0, 3]], Z[:, [0, 3]]))
                - 0.2 * pairwise.laplacian_kernel(X, Z, 0.1)
            )
            * (X[:, 2:25] @ Z[:, 2:25].T)
        ),
    ),
]


def mostly_zeros(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 45))
    X[:, 3:] *= rng.random((rows, 42)) < 0.1
    return X


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(
    ("kernel", "reference"), REFERENCES, ids=[str(kernel) for kernel, _ in REFERENCES]
)
def test_values_match_a_reference(kernel, reference, storage):
    X, Z = mostly_zeros(37, 0), mostly_zeros(150, 1)
    np.testing.assert_allclose(
        kernel(storage(X), storage(Z)), reference(X, Z), rtol=1e-9, atol=1e-10
    )
    np.testing.assert_allclose(kernel(storage(Z)), reference(Z, Z), rtol=1e-9, atol=1e-10)


ORANGE_DISTANCES = {
    "euclidean": distance.Euclidean,
    "manhattan": distance.Manhattan,
    "cosine": distance.Cosine,
    "jaccard": distance.Jaccard,
    "pearson": distance.PearsonR,
    "spearman": distance.SpearmanR,
    "pearson-absolute": distance.PearsonRAbsolute,
    "spearman-absolute": distance.SpearmanRAbsolute,
    "mahalanobis": distance.Mahalanobis,
    "hamming": distance.Hamming,
    "bhattacharyya": distance.Bhattacharyya,
}


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("metric", ORANGE_DISTANCES)
def test_substituted_distances_are_oranges(metric, storage):
    X = np.abs(mostly_zeros(140, 2))
    expected = np.exp(-0.05 * np.array(ORANGE_DISTANCES[metric](Table.from_numpy(None, X))) ** 2)
    np.testing.assert_allclose(
        k.DistanceSubstitution(metric, 0.05)(storage(X)), expected, atol=1e-7
    )
    assert 0.02 < np.median(k.DistanceSubstitution(metric)(storage(X))) < 0.5  # the automatic width


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 270), st.integers(1, 20))
def test_blocks_and_products_of_any_shape(rows, columns, features, outputs):
    rng = np.random.default_rng(rows)
    X, Z, weights = (
        rng.normal(size=size)
        for size in ((rows, features), (columns, features), (columns, outputs))
    )
    fitted = k.RBF(1 / features).fit(Z)
    found = fitted.program.product(
        fitted.prepare(X), np.arange(rows), fitted.prepare(Z), np.arange(columns), weights
    )
    np.testing.assert_allclose(found, np.exp(-squared(X, Z) / features) @ weights, atol=1e-11)


@pytest.mark.parametrize(
    ("scaling", "scaler"), [("standard", StandardScaler()), ("range", MinMaxScaler((-1, 1)))]
)
def test_scaling_is_fitted_on_the_training_side(scaling, scaler):
    X, Z = np.random.default_rng(0).normal(5, 3, (2, 30, 4))
    expected = scaler.fit(Z).transform(X) @ scaler.transform(Z).T
    np.testing.assert_allclose(k.Linear(scaling=scaling)(X, Z), expected, atol=1e-10)


@pytest.mark.parametrize("scaling", ["standard", "range", "rank", "relevance", "whitened"])
def test_scalings_ignore_storage(scaling):
    X, y, kernel = mostly_zeros(90, 0), np.arange(90) % 3, k.Polynomial(scaling=scaling)
    np.testing.assert_allclose(
        kernel.fit(sp.csr_matrix(X), y)(sp.csr_matrix(X)), kernel.fit(X, y)(X), atol=1e-8
    )


@pytest.mark.parametrize("kernel", [kernel for kernel, _ in REFERENCES], ids=str)
def test_kernels_are_data(kernel):
    assert k.from_literal(ast.literal_eval(repr(kernel.to_literal()))) == kernel
    assert pickle.loads(pickle.dumps(kernel)) == kernel
    np.testing.assert_allclose(kernel.with_theta(kernel.theta).theta, kernel.theta)
    assert (kernel.bounds[:, 0] <= kernel.theta).all() and (
        kernel.theta <= kernel.bounds[:, 1]
    ).all()
    if kernel.is_psd:
        values = np.linalg.eigvalsh(kernel(mostly_zeros(60, 0)))
        assert values[0] > -1e-9 * values[-1]


def test_formulas_and_definiteness():
    kernel = 0.7 * k.RBF(gamma=2) - 0.2 * k.Laplacian(gamma=0.1)
    assert str(kernel) == "0.7·exp(−2‖x−z‖²) − 0.2·exp(−0.1‖x−z‖₁)"
    assert not kernel.is_psd
    assert (k.RBF() * k.Linear() + 2 * k.ANOVA()).is_psd


def test_bad_kernels_are_refused():
    with pytest.raises(ValueError, match="gamma"):
        k.RBF(-1)
    with pytest.raises(ValueError, match="no kernel named"):
        k.from_literal([{"weight": 1, "factors": [{"kind": "__import__('os')"}]}])
    with pytest.raises(ValueError, match="column 9"):
        k.RBF().on([9])(np.eye(3))
    with pytest.raises(ValueError, match="not in the kernel's matrix"):
        k.Precomputed(np.eye(3))(np.array([[0.0], [7.0]]))


@pytest.mark.parametrize("features", [5, 200])
def test_a_small_row_cache_gives_the_same_matrix(monkeypatch, features):
    monkeypatch.setattr(limits, "ROW_CACHE_BYTES", 8 * 120 * 30)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, features))
    fitted = k.RBF().fit(X)
    K, cache = fitted(X), RowCache(gram_of(fitted.program, fitted.prepare(X)))
    assert cache.rows.shape == (30, 120)
    for _ in range(20):
        part, chosen, weights = (
            rng.permutation(120)[:80],
            rng.permutation(80)[:45],
            rng.normal(size=45),
        )
        gram, expected = CachedGram(cache).subset(part), K[np.ix_(part, part)]
        np.testing.assert_allclose(
            gram.product(chosen, weights), expected[:, chosen] @ weights, atol=1e-12
        )
        np.testing.assert_allclose(gram.dense(), expected, atol=1e-14)
