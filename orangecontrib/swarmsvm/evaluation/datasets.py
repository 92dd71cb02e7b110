"""The theses' synthetic problems, and one whose best kernel is known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import make_classification

from ..base.arrays import Array
from ..base.settings import SEED, Settings, setting

SEPARATIONS = (0.125, 0.25, 0.5, 1, 2, 4, 10)
SHAPES = {
    "checkerboard": "Checkerboard",
    "spirals": "Spirals",
    "threenorm": "Threenorm",
    "bello": "Bello's clusters",
    "product": "Circle × line",
}
OWN_SETTINGS = {
    "checkerboard": ["cells"],
    "threenorm": ["features"],
    "bello": ["features", "separation"],
}


@dataclass(frozen=True, kw_only=True)
class Synthetic(Settings):
    """A generated problem with two classes. OWN_SETTINGS says which settings a shape reads."""

    shape: str = setting("checkerboard", "Problem", "The shape of the two classes.", choices=SHAPES)
    rows: int = setting(500, "Rows", "How many to draw.", low=4, high=1_000_000, whole=True)
    noise: int = setting(
        0, "Noise (%)", "The share of labels that are flipped.", low=0, high=50, whole=True
    )
    cells: int = setting(4, "Cells a side", "The board's size.", low=2, high=20, whole=True)
    features: int = setting(2, "Features", "How many columns.", low=2, high=100, whole=True)
    separation: float = setting(
        1.0, "Separation", "How far apart the clusters are.", low=1e-3, high=100
    )
    seed: int = SEED.field(advanced=False)

    def generate(self) -> tuple[Array, Array]:
        """The rows, and their classes as 0 and 1."""
        rng = np.random.default_rng(self.seed)
        halves = rng.permutation(self.rows) % 2
        if self.shape == "checkerboard":
            X, y = _checkerboard(rng, self.rows, self.cells)
        elif self.shape == "spirals":
            X, y = _spirals(rng, halves), halves
        elif self.shape == "threenorm":
            X, y = _threenorm(rng, halves, self.features), halves
        elif self.shape == "product":
            X, y = _product(rng, self.rows)
        else:
            X, y = make_classification(
                self.rows,
                self.features,
                n_redundant=0,
                class_sep=self.separation,
                random_state=self.seed,
            )
        flipped = rng.permutation(self.rows)[: self.rows * self.noise // 100]
        y[flipped] = 1 - y[flipped]
        return X, y


def _checkerboard(rng: np.random.Generator, rows: int, cells: int) -> tuple[Array, Array]:
    X = rng.random((rows, 2)) * cells
    return X, X.astype(int).sum(axis=1) % 2


def _spirals(rng: np.random.Generator, y: Array) -> Array:
    """One and a half turns each. The root spreads the points evenly along an arm."""
    angle = np.sqrt(rng.uniform(0.02, 1, len(y))) * 3 * np.pi
    arms = (angle * (1 - 2 * y) * np.array([np.cos(angle), np.sin(angle)])).T
    return arms + rng.normal(0, 0.25, arms.shape)


def _threenorm(rng: np.random.Generator, y: Array, features: int) -> Array:
    """Breiman's: one class is around ±(a, …, a), and the other around (a, −a, a, …)."""
    either = rng.choice([-1.0, 1.0], (len(y), 1))
    centres = np.where(y[:, None] == 0, either, (-1.0) ** np.arange(features))
    return rng.normal(2 / np.sqrt(features) * centres)


def _product(rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
    """A line in the third and fourth columns parts the classes, and its sides swap outside a
    circle in the first two. The last four columns are noise. So the kernel that suits it is an RBF
    on the first pair times a linear kernel on the second.
    """
    X = rng.uniform(-1, 1, (rows, 8))
    outside = np.hypot(X[:, 0], X[:, 1]) - 0.8  # the circle holds half the rows
    return X, 1 * (outside * (X[:, 2] + X[:, 3]) > 0)


def bello_problems(count: int = 50) -> Iterator[Synthetic]:
    """Drawn as his were: 100 to 5,000 rows and 2 to 50 features. His own seeds are not known."""
    rng = np.random.default_rng(0)
    for seed in range(count):
        rows, features = rng.integers((100, 2), (5001, 51))
        yield Synthetic(
            shape="bello",
            rows=rows,
            features=features,
            separation=rng.choice(SEPARATIONS),
            seed=seed,
        )
