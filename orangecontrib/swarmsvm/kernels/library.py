"""The kernels on features. A width left as None is set from the training rows."""

from dataclasses import dataclass

import numpy as np

from ..base import codes
from ..base.settings import Spec, setting
from .algebra import BaseKernel, Instruction, Kernel, Spread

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
class Linear(BaseKernel):
    kind, title, pattern = "linear", "Linear", "(x·z)"
    measure = codes.DOT

    def instruction(self) -> Instruction:
        return Instruction(codes.AFFINE, 1.0)


@dataclass(frozen=True)
class RBF(BaseKernel):
    kind, title, pattern = "rbf", "RBF", "exp(−{gamma}‖x−z‖²)"
    gamma: float | None = GAMMA.field()

    def with_width(self, spread: Spread) -> BaseKernel:
        return self if self.gamma else self.replace(gamma=1 / spread.total)

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, -(self.gamma or 1))


@dataclass(frozen=True)
class Laplacian(RBF):
    kind, title, pattern = "laplacian", "Laplacian", "exp(−{gamma}‖x−z‖₁)"
    measure = codes.MANHATTAN

    def with_width(self, spread: Spread) -> BaseKernel:
        if self.gamma:
            return self
        return self.replace(gamma=1 / (float(np.sqrt(spread.variances()).sum()) or 1.0))


@dataclass(frozen=True)
class Exponential(RBF):
    kind, title, pattern = "exponential", "Exponential", "exp({gamma} x·z)"
    measure = codes.DOT

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, self.gamma or 1)


@dataclass(frozen=True)
class Sigmoid(RBF):
    kind, title, pattern = "sigmoid", "Sigmoid", "tanh({gamma} x·z + {coef0})"
    measure, is_psd = codes.DOT, False
    coef0: float = COEF0.field()

    def instruction(self) -> Instruction:
        return Instruction(codes.TANH, self.gamma or 1, self.coef0)


@dataclass(frozen=True)
class Polynomial(RBF):
    kind, title, pattern = "poly", "Polynomial", "({gamma} x·z + {coef0})^{degree}"
    measure = codes.DOT
    degree: int = DEGREE.field()
    coef0: float = COEF0.field(default=1.0, search=(0, 2))

    @property
    def is_psd(self) -> bool:
        return self.coef0 >= 0 or self.degree <= 1

    def instruction(self) -> Instruction:
        return Instruction(codes.POWER, self.gamma or 1, self.coef0, self.degree)


@dataclass(frozen=True)
class ANOVA(RBF):
    kind, title, pattern = "anova", "ANOVA", "(Σⱼ exp(−{gamma}(xⱼ−zⱼ)²))^{degree}"
    measure = codes.GAUSSIANS
    degree: int = DEGREE.field(default=1, low=1, search=(1, 3))

    def with_width(self, spread: Spread) -> BaseKernel:
        return (
            self if self.gamma else self.replace(gamma=len(spread.variances()) / spread.total / 2)
        )

    def instruction(self) -> Instruction:
        return Instruction(codes.POWER, 1.0, 0.0, self.degree, self.gamma or 1)


@dataclass(frozen=True)
class Multiquadric(BaseKernel):
    kind, title, pattern = "multiquadric", "Multiquadric", "√(‖x−z‖²/{sigma} + {c}²)"
    is_psd = False
    sigma: float | None = SIGMA.field()
    c: float = setting(1.0, "c", "The root's value at distance 0.", low=1e-150, search=(0.1, 10))

    def with_width(self, spread: Spread) -> BaseKernel:
        return self if self.sigma else self.replace(sigma=spread.total)

    def instruction(self) -> Instruction:
        return Instruction(codes.ROOT, 1 / (self.sigma or 1), self.c * self.c)


@dataclass(frozen=True)
class InverseMultiquadric(Multiquadric):
    kind, title = "inverse-multiquadric", "Inverse multiquadric"
    pattern, is_psd = "(1/√(‖x−z‖²/{sigma} + {c}²))", True

    def instruction(self) -> Instruction:
        return super().instruction()._replace(shape=codes.INVERSE_ROOT)


@dataclass(frozen=True)
class Epanechnikov(BaseKernel):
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
