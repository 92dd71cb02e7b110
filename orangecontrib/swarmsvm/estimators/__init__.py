"""scikit-learn estimators on the shared solver core."""

from .nu import NuSVC, NuSVR, OneClassSVM
from .svm import SVC, SVR

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]
