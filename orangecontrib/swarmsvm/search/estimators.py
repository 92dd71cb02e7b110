"""`AutoSVC` and `AutoSVR`: data in, a tuned model and an honest score out."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from ..base.arrays import Array
from .checked import CheckedTuner
from .manual import documented


@documented
class AutoSVC(ClassifierMixin, CheckedTuner):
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
class AutoSVR(RegressorMixin, CheckedTuner):
    """A regressor that finds its own kernels and settings, and says what error to expect."""

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Array, Array]:
        """Each row's low and high end, which hold the target of that share of new rows.

        They come from held-out residuals, and are wider where those are larger.
        """
        X, intervals = self._new_rows(X), self.card_.intervals
        assert intervals is not None
        return intervals.around(X, self.predictor_.predict(X), coverage)
