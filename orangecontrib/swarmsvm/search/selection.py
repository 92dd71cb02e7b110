"""Ranking features, so that the swarm need only choose how many to keep."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from ..base.arrays import Array
from ..base.monitor import checkpoint
from ..estimators.training_set import TrainingSet
from .machines import has_classes


def ranked_features(data: TrainingSet, seed: int) -> Array:
    """The columns, best first. Trees notice features that matter only together, and ranking the
    best quarter again frees them from the noise of the rest.
    """
    X, y, weights = data.X, data.y, data.weights
    order, count = np.arange(X.shape[1]), X.shape[1]
    kind = ExtraTreesClassifier if has_classes(data) else ExtraTreesRegressor
    while True:
        share = 0.3 if count <= 300 else "sqrt"
        forest = kind(max_features=share, min_samples_leaf=3, random_state=seed, warm_start=True)
        for trees in (20, 40, 60):
            checkpoint()
            forest.set_params(n_estimators=trees).fit(X[:, order[:count]], y, weights)
        order[:count] = order[np.argsort(-forest.feature_importances_, kind="stable")]
        if count <= 16:
            return order
        count = max(count // 4, 12)
