"""Support vector machines trained by swarms and by classical solvers."""

from . import kernels, solvers
from .base import storage
from .base.jobs import cluster
from .estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from .optimizers import minimize
from .search import AutoSVC, AutoSVR

# Orange's classes register when they are imported, which the estimators alone never need.
storage.PROVIDERS["orange"] = f"{__name__}.learners"

__all__ = [
    "SVC",
    "SVR",
    "AutoSVC",
    "AutoSVR",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "cluster",
    "kernels",
    "minimize",
    "solvers",
]
