"""Feature importances for a learner that has no card."""

import numpy as np
from sklearn.base import clone

from ..base.arrays import Array, Matrix
from ..card.importance import Outputs, permutation_importances
from ..estimators import SVC, SVR
from ..estimators.tasks import Classification, Regression
from ..estimators.training_set import TrainingSet
from .prepared import Prepared


def refit_importances(
    estimator: SVC | SVR, prepared: Prepared, target_units: tuple[float, float]
) -> dict[str, float]:
    """The card's importances, from refits of an estimator."""
    target = prepared.domain.class_var

    def regressor(part: TrainingSet) -> Outputs:
        return clone(estimator).fit_in_detail(part.X, part.y, part.weights).predictor.predict

    def classifier(part: TrainingSet) -> Outputs:
        model = clone(estimator).set_params(probability=True)
        model.fit_in_detail(part.X, part.y, part.weights)

        def probabilities(X: Matrix) -> Array:
            return model.predict_proba(X) @ np.eye(len(target.values))[model.classes_]

        return probabilities

    if target.is_discrete:
        task = Classification(len(target.values))
        rows = TrainingSet.of(prepared.X, prepared.y, prepared.weights, task)
        return permutation_importances(rows, prepared.encoding, classifier, seed=0)
    shift, scale = target_units
    rows = TrainingSet.of(prepared.X, (prepared.y - shift) / scale, prepared.weights, Regression())
    return permutation_importances(rows, prepared.encoding, regressor, seed=0)
