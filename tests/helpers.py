"""Data, and checks that share no code with the product."""

import numpy as np
from scipy.sparse import issparse
from sklearn.datasets import make_classification

from orangecontrib.swarmsvm import solvers

ALL = list(solvers.SOLVERS)
EXACT = [name for name in ALL if name not in ("pso", "es")]


def blobs(rows=80, features=4, classes=2, seed=0):
    return make_classification(
        rows, features, n_informative=min(features, 3), n_redundant=0, n_classes=classes,
        n_clusters_per_class=1, flip_y=0.05, random_state=seed,
    )  # fmt: skip


def wave(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, 2 * np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, rows)


def brief(name):
    """The solver, with a short budget if it would only run to the end of it."""
    return solvers.named(name) if name in EXACT else solvers.named(name, iterations=40)


def table(X, y, classes=None, weights=None, names=None):
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

    features = [ContinuousVariable(name) for name in names or (f"x{i}" for i in range(X.shape[1]))]
    if classes is None and np.asarray(y).dtype.kind != "f":
        classes = [f"c{i}" for i in range(max(y) + 1)]
    target = DiscreteVariable("y", classes) if classes else ContinuousVariable("y")
    return Table.from_numpy(Domain(features, target), X.copy(), np.array(y, float), W=weights)


def dual_value(model, K, y=None):
    """From the public attributes of our model or scikit-learn's; `y` is for regression."""
    support, coefficients = model.support_, model.dual_coef_
    coefficients = coefficients.toarray() if issparse(coefficients) else coefficients
    if y is not None:
        beta = coefficients[0]
        quadratic = beta @ K[np.ix_(support, support)] @ beta
        return beta @ y[support] - model.epsilon * np.abs(beta).sum() - quadratic / 2
    own, total = np.split(np.arange(len(support)), np.cumsum(model.n_support_)[:-1]), 0.0
    for a, b in zip(*np.triu_indices(len(own), 1), strict=True):
        beta = np.r_[coefficients[b - 1, own[a]], coefficients[a, own[b]]]
        rows = support[np.r_[own[a], own[b]]]
        total += np.abs(beta).sum() - beta @ K[np.ix_(rows, rows)] @ beta / 2
    return total
