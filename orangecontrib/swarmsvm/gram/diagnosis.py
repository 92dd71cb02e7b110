"""What a kernel does on some data, for a person to look at."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Array
from ..base.linalg import eigh
from .spectrum import negative_share


def _centred(matrix: Array) -> Array:
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def induced_distances(matrix: Array) -> Array:
    """√(k(x,x) + k(z,z) − 2k(x,z)); where an indefinite kernel makes that imaginary, 0."""
    diagonal = matrix.diagonal()
    return np.sqrt(np.maximum(diagonal[:, None] + diagonal - 2 * matrix, 0))


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """A kernel matrix's spectrum, and what it means in words."""

    eigenvalues: Array  # largest first
    alignment: float | None  # centred, with the target's own kernel
    verdict: str
    caution: str

    @classmethod
    def of(cls, matrix: Array, ideal: Array | None) -> "Diagnosis":
        """`ideal` is the target's own kernel matrix, if there is a target."""
        values, size = eigh(matrix)[0][::-1], np.abs(matrix).max()
        share = negative_share(values)
        if share < 1e-7:
            verdict = "Positive semidefinite: no eigenvalue is negative."
        else:
            verdict = f"Indefinite: {float(f'{100 * share:.2g}'):g}% of the spectrum is negative."
        nearest = np.abs(matrix - np.diag(matrix.diagonal())).max(axis=1)
        caution = ""
        if np.ptp(matrix) <= 0.01 * size:
            caution = "The kernel is nearly constant, so it barely tells rows apart. Raise γ."
        elif np.median(nearest) < 0.01 * np.abs(matrix.diagonal()).mean():
            caution = "The kernel is nearly the identity, so a model would only memorise. Lower γ."
        alignment = None
        if ideal is not None:
            own, wanted = _centred(matrix / (size or 1.0)), _centred(ideal)
            norms = np.linalg.norm(own) * np.linalg.norm(wanted)
            alignment = float((own * wanted).sum() / norms) if norms > 1e-12 else 0.0
        return cls(values, alignment, verdict, caution)
