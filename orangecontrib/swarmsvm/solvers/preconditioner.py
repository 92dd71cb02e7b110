"""Approximate inverses of K + diag(ridge), for conjugate gradients.

The usual one has two parts. Nyström's low-rank factor F holds what is smooth. What it misses is
local, so K − F·Fᵀ is kept within clusters of similar rows (the PITC approximation of Gaussian
processes). Woodbury's identity inverts the sum.
"""

from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from ..base import limits
from ..base.arrays import Array, spaced
from ..base.linalg import Cholesky, inverse_root
from ..base.threads import each
from ..gram.matrix import FeatureMatrix, Gram

DIRECT_ROWS = 1200  # past this, a few iterations cost less than one factorisation
RANK = 5.0  # landmarks, times √rows; with CLUSTER_ROWS, it balances set-up against iterations
CLUSTER_ROWS = 2.5  # the most in a cluster, times √rows
FEWEST = 16  # landmarks, or rows in a cluster, however little memory there is
SKETCH_RANK = 96  # landmarks that are enough to tell which rows are similar
JITTER = 1e-8  # of the largest |K|, which keeps landmarks that nearly repeat from costing digits
BATCHES = 8  # of clusters; a fixed number, so that sums don't depend on the threads
WOODBURY_WIDTH = 1000  # the most features of a linear kernel whose inverse is formed


class Preconditioner(Protocol):
    """An approximation P of K + diag(ridge)."""

    def solve(self, right: Array) -> Array:
        """P⁻¹·right"""


class Linear:
    """For K = F·Fᵀ: exact for the dense columns if they are few, and diagonal for the rest."""

    def __init__(self, factor: FeatureMatrix, ridge: Array) -> None:
        exact = factor.filled[:, : WOODBURY_WIDTH * (factor.filled.shape[1] <= WOODBURY_WIDTH)]
        rest = FeatureMatrix(factor.filled[:, exact.shape[1] :], factor.sparse)
        self._scale = (ridge + rest.squared_norms()) ** -0.5
        scaled = exact * self._scale[:, None]
        self._basis = scaled @ inverse_root(scaled.T @ scaled, 1.0).T

    def solve(self, right: Array) -> Array:
        scaled = right * self._scale
        return (scaled - self._basis @ (self._basis.T @ scaled)) * self._scale


class Nystroem:
    """Features F, for any rows, with F·Fᵀ ≈ K."""

    def __init__(self, gram: Gram, landmarks: Array, jitter: float = JITTER) -> None:
        self._gram, self._landmarks = gram, landmarks
        corner = gram.block(landmarks, landmarks)
        self._mapping = inverse_root(corner, jitter * gram.magnitude + 1e-300).T

    @classmethod
    def of_rank(cls, gram: Gram, rank: int) -> "Nystroem":
        """On evenly spaced landmarks."""
        return cls(gram, spaced(gram.size, rank))

    def __call__(self, rows: Array) -> Array:
        return self._gram.block(rows, self._landmarks) @ self._mapping


def _clusters(features: Array, rows: Array, count: int) -> list[Array]:
    """`count` equal clusters of `rows`, by cutting across the direction in which they vary most."""
    if count == 1:
        return [rows]
    sample = features[rows[spaced(len(rows), 256)]]
    sample -= sample.mean(axis=0)
    direction = sample[0]
    for _ in range(5):  # the power method
        direction = (sample @ direction) @ sample
        direction /= np.abs(direction).max() or 1.0
    cut = len(rows) * (count // 2) // count
    ordered = rows[np.argpartition(features[rows] @ direction, cut)]
    return [
        *_clusters(features, ordered[:cut], count // 2),
        *_clusters(features, ordered[cut:], count - count // 2),
    ]


class _Cluster(NamedTuple):
    rows: Array
    root: Array  # W, with WᵀW the inverse of the cluster's block of K − F·Fᵀ + diag(ridge)
    features: Array  # W·F


class LowRankPlusClusters:
    """F·Fᵀ, plus the rest of the matrix within clusters."""

    def __init__(self, gram: Gram, ridge: Array, rank: int, cluster_rows: int) -> None:
        everything = np.arange(gram.size)
        count = -(-gram.size // cluster_rows)
        rough = Nystroem.of_rank(gram, min(SKETCH_RANK, rank))
        sketch = each(rough, np.array_split(everything, count))
        members = _clusters(np.concatenate(sketch), everything, count)
        del sketch
        nystroem = Nystroem.of_rank(gram, rank)

        def whiten(rows: Array) -> _Cluster:
            features = nystroem(rows)
            root = inverse_root(gram.block(rows, rows) - features @ features.T, ridge[rows])
            return _Cluster(rows, root, root @ features)

        self._clusters = each(whiten, members)
        batches = [self._clusters[first::BATCHES] for first in range(min(BATCHES, count))]
        sums = each(lambda batch: sum(c.features.T @ c.features for c in batch), batches)
        self._inner_root = inverse_root(np.array(sums).sum(axis=0), 1.0)

    def solve(self, right: Array) -> Array:
        def whiten(cluster: _Cluster) -> tuple[Array, Array]:
            whitened = cluster.root @ right[cluster.rows]
            return whitened, cluster.features.T @ whitened

        parts = each(whiten, self._clusters)
        smooth = self._inner_root.T @ (self._inner_root @ sum(part[1] for part in parts))
        result = np.empty_like(right)

        def finish(number: int) -> None:
            rows, root, features = self._clusters[number]
            result[rows] = root.T @ (parts[number][0] - features @ smooth)

        each(finish, range(len(parts)))
        return result


def preconditioner_for(gram: Gram, ridge: Array, fullness: float = 1.0) -> Preconditioner:
    """The best one that fits in a cache's memory. Few iterations repay only a lower `fullness`."""
    if gram.size <= DIRECT_ROWS:
        with suppress(np.linalg.LinAlgError):  # rounding can leave it short of positive definite
            return Cholesky(gram.dense(), ridge)
    if (factor := gram.factor()) is not None:
        return Linear(factor, ridge)
    affordable = limits.cache_bytes() / (8 * gram.size * (RANK + CLUSTER_ROWS))
    unit = min(fullness * gram.size**0.5, affordable)
    return LowRankPlusClusters(
        gram, ridge, max(int(RANK * unit), FEWEST), max(int(CLUSTER_ROWS * unit), FEWEST)
    )
