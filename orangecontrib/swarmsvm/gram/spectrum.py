"""Making an indefinite or oversized Gram matrix fit to train on, with new rows treated alike.

With K = UΛUᵀ, clip and flip train on K·P, where P = U·s(Λ)·Uᵀ and s is 1 for a positive eigenvalue
and otherwise 0 or −1. The model then uses the coefficients P·β with the original kernel, so
prediction needs no eigenvectors. Shift changes only the training diagonal.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from ..base import limits
from ..base.arrays import Array, spaced
from ..base.linalg import Cholesky, eigh, plus_diagonal
from ..base.monitor import checkpoint
from .computed import LinearGram
from .matrix import Gram, ShiftedGram, StoredGram

REPAIRS = {
    "auto": "Choose by cross-validation",
    "as-is": "Use as is",
    "clip": "Clip negative eigenvalues",
    "flip": "Flip negative eigenvalues",
    "shift": "Shift the diagonal",
}
REPAIR_LANDMARKS = 800


def _unchanged(beta: Array) -> Array:
    return beta


@dataclass(frozen=True)
class RepairedGram:
    """A matrix to train on, and the way from its solution to the original kernel's model."""

    gram: Gram
    convex: bool
    coefficients: Callable[[Array], Array] = _unchanged  # from β to the original kernel's


def is_semidefinite(gram: Gram) -> bool:
    """Tested on all rows up to FULL_SPECTRUM_ROWS, and on that many beyond."""
    for most in (200, limits.FULL_SPECTRUM_ROWS):  # the small test settles most refusals
        sample = spaced(gram.size, most)
        matrix = gram.dense() if gram.size <= most else gram.block(sample, sample)
        try:
            # The allowance covers a matrix saved in single precision.
            Cholesky(matrix, 2e-7 * np.sqrt(len(sample)) * gram.magnitude + 1e-300)
        except np.linalg.LinAlgError:
            return False
        if gram.size <= most:
            break
    return True


def negative_share(eigenvalues: Array) -> float:
    """The share of the spectrum's absolute sum that is negative."""
    return float(-eigenvalues[eigenvalues < 0].sum() / (np.abs(eigenvalues).sum() or 1.0))


class Spectrum:
    """The repairs of one matrix, which share its decomposition."""

    def __init__(self, gram: Gram) -> None:
        self.gram = gram

    @cached_property
    def _eigen(self) -> tuple[Array, Array]:
        return eigh(self.gram.dense())

    def repair_by(self, repair: str) -> RepairedGram:
        """`repair` is one of REPAIRS, other than "auto"."""
        gram, large = self.gram, self.gram.size > limits.FULL_SPECTRUM_ROWS
        if repair == "as-is":
            return RepairedGram(gram.for_reuse(), False)
        if large and repair == "shift":
            return RepairedGram(ShiftedGram(gram.for_reuse(), max(-self._lowest(), 0) * 1.01), True)
        if large:
            return low_rank(gram, REPAIR_LANDMARKS, repair)
        values, vectors = self._eigen
        if repair == "shift":
            return RepairedGram(StoredGram(plus_diagonal(gram.dense(), max(-values[0], 0))), True)
        negative = values < -1e-13 * np.abs(values).max()
        basis, times = vectors[:, negative], 1 + (repair == "flip")
        scaled = basis * np.sqrt(-times * values[negative])
        return RepairedGram(
            StoredGram(gram.dense() + scaled @ scaled.T),
            True,
            lambda beta: beta - times * (basis @ (beta @ basis)),
        )

    def _lowest(self) -> float:
        size, everything = self.gram.size, np.arange(self.gram.size)
        operator = LinearOperator(
            (size, size), lambda v: self.gram.product(everything, v.ravel().copy()), dtype=float
        )
        start = np.cos(everything)
        return float(eigsh(operator, 1, which="SA", v0=start, tol=1e-3)[0][0])


def low_rank(gram: Gram, rank: int, repair: str = "clip") -> RepairedGram:
    """Nyström's approximation K ≈ C·W⁺·Cᵀ on `rank` landmark rows, with its spectrum repaired.

    The model's coefficients fall on the landmarks alone.
    """
    landmarks = spaced(gram.size, rank)
    limits.require_memory(
        1.1 * gram.size * len(landmarks),
        "The low-rank kernel",
        "Lower the rank or sample the rows.",
    )
    values, vectors = eigh(gram.block(landmarks, landmarks))
    # With both signs present, dividing by a tiny eigenvalue can throw a far row a long way off.
    floor = 1e-9 if values[0] > -1e-9 * values[-1] else 1e-6
    kept = np.abs(values) >= max(floor * np.abs(values).max(), 1e-300)
    values, mapping = values[kept], vectors[:, kept] / np.sqrt(np.abs(values[kept]))
    features = np.empty((gram.size, len(values)))
    chunks = [slice(start, start + 8192) for start in range(0, gram.size, 8192)]
    everything = np.arange(gram.size)
    for chunk in chunks:
        checkpoint()
        np.matmul(gram.block(everything[chunk], landmarks), mapping, out=features[chunk])
    if (values < 0).any():  # K ≈ F·sign·Fᵀ: turn F into eigenvectors times √|eigenvalue|
        sizes, axes = eigh(features.T @ features)
        root = axes * np.sqrt(np.maximum(sizes, 1e-300))
        spectrum, turn = eigh((root.T * np.sign(values)) @ root)
        kept = (np.abs(spectrum) if repair == "flip" else spectrum) > 1e-9 * np.abs(spectrum).max()
        turn = (np.sign(values)[:, None] * root) @ turn[:, kept] / np.sqrt(np.abs(spectrum[kept]))
        features, mapping = features @ turn, mapping @ turn

    def coefficients(beta: Array) -> Array:
        result = np.zeros(gram.size)
        result[landmarks] = mapping @ (beta @ features)
        return result

    return RepairedGram(LinearGram.of(features), True, coefficients)
