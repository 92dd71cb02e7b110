"""Kernels: build them with +, − and *, as in `0.7 * RBF(gamma=2) - 0.2 * Laplacian()`."""

from .algebra import BaseKernel, Kernel, Mixture, from_literal
from .distances import DistanceSubstitution, Precomputed
from .learnt import Learnt
from .library import (
    ANOVA,
    RBF,
    Epanechnikov,
    Exponential,
    GaussianCombination,
    InverseMultiquadric,
    Laplacian,
    Linear,
    Multiquadric,
    Polynomial,
    Sigmoid,
)
from .trees import Trees
from .warped import Warped

__all__ = [
    "ANOVA",
    "RBF",
    "DistanceSubstitution",
    "Epanechnikov",
    "Exponential",
    "GaussianCombination",
    "InverseMultiquadric",
    "Kernel",
    "Laplacian",
    "Learnt",
    "Linear",
    "Mixture",
    "Multiquadric",
    "Polynomial",
    "Precomputed",
    "Sigmoid",
    "Trees",
    "Warped",
    "BaseKernel",
    "from_literal",
]
