"""scikit-learn estimators on the shared solver core."""

from .svm import SVC, SVR

__all__ = ["SVC", "SVR"]
