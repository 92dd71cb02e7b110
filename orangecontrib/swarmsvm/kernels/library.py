"""The kernels on features. A width left as None is set from the training rows."""

from dataclasses import dataclass

import numpy as np

from ..base import codes
from ..base.settings import Spec, setting
from .algebra import BaseKernel, Instruction, Kernel, Spread
from .documentation import documented

GAMMA = Spec(
    None,
    "γ",
    "Larger values make the kernel narrower and the boundary more wiggly.",
    1e-300,
    1e300,
    blank="auto",
    search=(1e-2, 1e2),
)
SIGMA = Spec(
    None,
    "σ",
    "Larger values make the kernel wider and the boundary smoother.",
    1e-300,
    1e300,
    blank="auto",
    search=(1e-2, 1e2),
)
COEF0 = Spec(0.0, "Offset c", "A constant added to the scaled inner product.", search=(-2, 2))
DEGREE = Spec(3, "Degree", "The power; higher is more flexible.", 0, 1000, True, search=(1, 5))


@dataclass(frozen=True)
class _WithGamma(BaseKernel):
    """Unless a kernel says otherwise, its automatic γ is 1 over the features' total variance."""

    gamma: float | None = GAMMA.field()

    def with_width(self, spread: Spread) -> BaseKernel:
        return self if self.gamma else self.replace(gamma=1 / spread.total)


@dataclass(frozen=True)
class _Quadric(BaseKernel):
    """A function of √(‖x−z‖²/σ + c²). The automatic σ is the features' total variance."""

    sigma: float | None = SIGMA.field()
    c: float = setting(1.0, "c", "The root's value at distance 0.", low=1e-150, search=(0.1, 10))

    def with_width(self, spread: Spread) -> BaseKernel:
        return self if self.sigma else self.replace(sigma=spread.total)


@documented
@dataclass(frozen=True)
class Linear(BaseKernel):
    """x·z: a flat boundary, with a weight for each feature. It suits text and other wide data."""

    kind, title, pattern = "linear", "Linear", "(x·z)"
    measure = codes.DOT

    def instruction(self) -> Instruction:
        return Instruction(codes.AFFINE, 1.0)


@documented
@dataclass(frozen=True)
class RBF(_WithGamma):
    """exp(−γ‖x−z‖²): the Gaussian kernel. It gives smooth boundaries, and is the usual choice."""

    kind, title, pattern = "rbf", "RBF", "exp(−{gamma}‖x−z‖²)"

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, -(self.gamma or 1))


@documented
@dataclass(frozen=True)
class Laplacian(_WithGamma):
    """exp(−γ‖x−z‖₁): it allows sharper corners than RBF, and minds outliers less."""

    kind, title, pattern = "laplacian", "Laplacian", "exp(−{gamma}‖x−z‖₁)"
    measure = codes.MANHATTAN

    def with_width(self, spread: Spread) -> BaseKernel:
        if self.gamma:
            return self
        return self.replace(gamma=1 / (float(np.sqrt(spread.variances()).sum()) or 1.0))

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, -(self.gamma or 1))


@documented
@dataclass(frozen=True)
class Exponential(_WithGamma):
    """exp(γ x·z): it grows without bound, so scale the features."""

    kind, title, pattern = "exponential", "Exponential", "exp({gamma} x·z)"
    measure = codes.DOT

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, self.gamma or 1)


@documented
@dataclass(frozen=True)
class Sigmoid(_WithGamma):
    """tanh(γ x·z + c): like a layer of a neural network. It is indefinite."""

    kind, title, pattern = "sigmoid", "Sigmoid", "tanh({gamma} x·z + {coef0})"
    measure, is_psd = codes.DOT, False
    coef0: float = COEF0.field()

    def instruction(self) -> Instruction:
        return Instruction(codes.TANH, self.gamma or 1, self.coef0)


@documented
@dataclass(frozen=True)
class Polynomial(_WithGamma):
    """(γ x·z + c)^degree: products of up to `degree` features. Semidefinite if c ≥ 0."""

    kind, title, pattern = "poly", "Polynomial", "({gamma} x·z + {coef0})^{degree}"
    measure = codes.DOT
    degree: int = DEGREE.field()
    coef0: float = COEF0.field(default=1.0, search=(0, 2))

    @property
    def is_psd(self) -> bool:
        return self.coef0 >= 0 or self.degree <= 1

    def instruction(self) -> Instruction:
        return Instruction(codes.POWER, self.gamma or 1, self.coef0, self.degree)


@documented
@dataclass(frozen=True)
class ANOVA(_WithGamma):
    """(Σⱼ exp(−γ(xⱼ−zⱼ)²))^degree: a curve for each feature, and their products up to `degree`."""

    kind, title, pattern = "anova", "ANOVA", "(Σⱼ exp(−{gamma}(xⱼ−zⱼ)²))^{degree}"
    measure = codes.GAUSSIANS
    degree: int = DEGREE.field(default=1, low=1, search=(1, 3))

    def with_width(self, spread: Spread) -> BaseKernel:
        return (
            self if self.gamma else self.replace(gamma=len(spread.variances()) / spread.total / 2)
        )

    def instruction(self) -> Instruction:
        return Instruction(codes.POWER, 1.0, 0.0, self.degree, self.gamma or 1)


@documented
@dataclass(frozen=True)
class Multiquadric(_Quadric):
    """√(‖x−z‖²/σ + c²): it rises with the distance, so it is indefinite."""

    kind, title, pattern = "multiquadric", "Multiquadric", "√(‖x−z‖²/{sigma} + {c}²)"
    is_psd = False

    def instruction(self) -> Instruction:
        return Instruction(codes.ROOT, 1 / (self.sigma or 1), self.c * self.c)


@documented
@dataclass(frozen=True)
class InverseMultiquadric(_Quadric):
    """1/√(‖x−z‖²/σ + c²): like RBF, but far rows keep some influence."""

    kind, title = "inverse-multiquadric", "Inverse multiquadric"
    pattern = "(1/√(‖x−z‖²/{sigma} + {c}²))"

    def instruction(self) -> Instruction:
        return Instruction(codes.INVERSE_ROOT, 1 / (self.sigma or 1), self.c * self.c)


@documented
@dataclass(frozen=True)
class Epanechnikov(BaseKernel):
    """max(0, 1 − ‖x−z‖²/σ)^degree: exactly 0 for far rows. It is indefinite."""

    kind, title, pattern = "epanechnikov", "Epanechnikov", "max(0, 1 − ‖x−z‖²/{sigma})^{degree}"
    is_psd = False
    sigma: float | None = SIGMA.field()
    degree: float = DEGREE.field(default=2.0, low=1e-3, whole=False, search=(0.25, 5))

    def with_width(self, spread: Spread) -> BaseKernel:
        return self if self.sigma else self.replace(sigma=4 * spread.total)

    def instruction(self) -> Instruction:
        return Instruction(codes.CLIPPED_POWER, -1 / (self.sigma or 1), 1.0, self.degree)


def GaussianCombination(gamma1: float = 1.0, gamma2: float = 0.1, gamma3: float = 0.3) -> Kernel:
    """Two RBFs minus a third."""
    return RBF(gamma1) + RBF(gamma2) - RBF(gamma3)
