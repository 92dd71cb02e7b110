"""Support vector machines trained by swarms and by classical solvers."""

from . import kernels, solvers
from .base.jobs import cluster
from .estimators import SVC, SVR
from .optimizers import minimize
from .search import AutoSVC, AutoSVR

__all__ = ["SVC", "SVR", "AutoSVC", "AutoSVR", "cluster", "kernels", "minimize", "solvers"]
