"""Support vector machines trained by swarms and by classical solvers."""

from . import kernels, solvers
from .estimators import SVC, SVR
from .optimizers import minimize

__all__ = ["SVC", "SVR", "kernels", "minimize", "solvers"]
