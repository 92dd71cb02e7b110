"""What `SVC` and `NuSVC` share: decisions by class, votes and probabilities."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from ..base.arrays import Array, MatrixLike
from ..base.settings import Spec
from .classes import class_scores
from .recipe import Recipe
from .single import SingleSVM

_SHAPE = Spec("ovr", "", "", choices={"ovr": "", "ovo": ""})


class SingleClassifier(ClassifierMixin, SingleSVM):
    """One SVM for each pair of classes."""

    probability: bool | str
    decision_function_shape: str
    break_ties: bool | None

    @property
    def _wants_probabilities(self) -> bool:
        # "deprecated" is scikit-learn's own default, and means False.
        return bool(self.probability) and self.probability != "deprecated"

    def _recipe(self, **more: Any) -> Recipe:
        _SHAPE.check("decision_function_shape", self.decision_function_shape)
        return super()._recipe(
            class_weights=self.class_weight_[self.trained_classes_],
            probability=self._wants_probabilities,
            **more,
        )

    def _class_scores(self, X: MatrixLike) -> Array:
        votes = partial(class_scores, classes=len(self.trained_classes_))
        return self._all_classes(self.predictor_.decisions(X, votes), -1.0)

    def decision_function(self, X: MatrixLike) -> Array:
        """How firmly each row of X is on each side.

        Returns
        -------
        ndarray
            With two classes, one value for each row, positive for `classes_[1]`. With more, a
            column for each class or each pair, by `decision_function_shape`.
        """
        X = self._new_rows(X)
        if len(self.classes_) == 2:
            return -self.predictor_.decisions(X)[:, 0]
        if self.decision_function_shape == "ovo":
            return self.predictor_.decisions(X)
        return self._class_scores(X)

    def predict(self, X: MatrixLike) -> Array:
        """The class of each row of X."""
        self._require_fitted()
        counts_votes_only = self.break_ties is not None and not self.break_ties
        if counts_votes_only and len(self.classes_) > 2 and self.predictor_.calibration is None:
            return self.classes_[self._class_scores(self._new_rows(X)).round().argmax(axis=1)]
        return super().predict(X)

    def _has_probabilities(self) -> bool:
        if not self._wants_probabilities:
            raise AttributeError("Probabilities are not available when probability=False.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: MatrixLike) -> Array:
        """For each row of X, the probability of each of `classes_`."""
        self._require_fitted()
        if self.predictor_.calibration is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False; fit it again."
            )
        return self._probabilities(X)

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: MatrixLike) -> Array:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _sigmoids(self) -> Array:
        calibration = self.predictor_.calibration
        return np.zeros((0, 2)) if calibration is None else -calibration.sigmoids

    @property
    def probA_(self) -> Array:
        """For each pair, the A of P(first class) = 1 / (1 + exp(A·decision + B))."""
        return self._sigmoids()[:, 0]

    @property
    def probB_(self) -> Array:
        """For each pair, the B that goes with `probA_`."""
        return self._sigmoids()[:, 1]
