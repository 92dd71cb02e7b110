"""`AutoSVC` and `AutoSVR`: data in, a tuned model and an honest score out."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from ..base.arrays import Array
from .manual import documented
from .tuner import Tuner


@documented
class AutoSVC(ClassifierMixin, Tuner):
    """A classifier that finds its own kernels and settings, and says what score to expect."""

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each class's probability. They are true frequencies, whatever the score is."""
        return self._probabilities(X)

    def decision_function(self, X: ArrayLike) -> Array:
        """Log-odds for two classes, else log-probabilities.

        Any costs are included, so that it agrees with `predict`.
        """
        logs = np.log(np.maximum(self._probabilities(X), 1e-300))
        if self.predictor_.costs is not None:
            logs[:, self.trained_classes_] += np.log(self.predictor_.costs)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs


@documented
class AutoSVR(RegressorMixin, Tuner):
    """A regressor that finds its own kernels and settings, and says what error to expect."""
