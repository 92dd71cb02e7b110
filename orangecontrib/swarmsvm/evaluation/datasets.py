"""The theses' synthetic problems."""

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
}
OWN_SETTINGS = {
    "checkerboard": ["cells"],
    "threenorm": ["features"],
    "bello": ["features", "separation"],
}


@dataclass(frozen=True, kw_only=True)
class Synthetic(Settings):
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
        rng = np.random.default_rng(self.seed)
        y = rng.permutation(self.rows) % 2
        if self.shape == "checkerboard":
            X = rng.random((self.rows, 2)) * self.cells
            y = X.astype(int).sum(axis=1) % 2
        elif self.shape == "spirals":
            angle = np.sqrt(rng.uniform(0.02, 1, self.rows)) * 3 * np.pi
            X = (angle * (1 - 2 * y) * np.array([np.cos(angle), np.sin(angle)])).T
            X = X + rng.normal(0, 0.25, X.shape)
        elif self.shape == "threenorm":
            either = rng.choice([-1.0, 1.0], (self.rows, 1))
            centres = np.where(y[:, None] == 0, either, (-1.0) ** np.arange(self.features))
            X = rng.normal(2 / np.sqrt(self.features) * centres)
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
