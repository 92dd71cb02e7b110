"""What a score stands beside: a constant model's, a linear model's, and an easier test's."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from ..base.arrays import Array, Matrix, in_order_of_appearance
from ..estimators.classes import balanced_weights
from ..estimators.folds import Design
from ..estimators.scores import BALANCED_SCORES, SCORES
from ..estimators.tasks import Classification
from ..estimators.training_set import TrainingSet
from ..kernels import Linear
from .importance import Outputs, refitted
from .results import Results, predictions_of

ENOUGH_ROWS = 4000  # held out, for a figure that only stands beside another
SEARCHED_ROWS = 1200  # by a search for such a figure


def constant_score(results: Results) -> float:
    """Of always answering the commonest class, or the mean."""
    constant = results.predictions.constant(results.weights)
    return SCORES[results.scoring].of(constant, results.weights)


def _linear_model(data: TrainingSet) -> Outputs:
    """Logistic or ridge regression, on standardised columns."""
    fitted = Linear(scaling="standard").fit(data.X)
    scaled, weights = fitted.views[0], data.weights / data.weights.mean()
    if not isinstance(data.task, Classification):
        solver = "lsqr" if sp.issparse(data.X) else "cholesky"
        ridge = Ridge(solver=solver).fit(scaled(data.X), data.y, weights)
        return lambda X: ridge.predict(scaled(X))
    classes = data.task.classes
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        logistic = LogisticRegression(tol=1e-3).fit(scaled(data.X), data.y, weights)

    def probabilities(X: Matrix) -> Array:
        found = np.zeros((X.shape[0], classes))
        found[:, logistic.classes_] = logistic.predict_proba(scaled(X))
        return found

    return probabilities


def linear_score(data: TrainingSet, results: Results) -> float:
    """Of a linear model, validated as the tuned one was."""
    costs = balanced_weights(results.class_sizes) if results.scoring in BALANCED_SCORES else None
    actual, found, weights, rows = [], [], [], 0
    for outputs, held in refitted(data, _linear_model, seed=0):
        held = held.share(held.thinning(ENOUGH_ROWS))[1]
        actual.append(held.y)
        found.append(outputs(held.X))
        weights.append(held.weights)
        if (rows := rows + len(held)) >= ENOUGH_ROWS:
            break
    if not rows:
        return np.nan
    predictions = predictions_of(np.concatenate(actual), np.concatenate(found), costs)
    return SCORES[results.scoring].of(predictions, np.concatenate(weights))


def familiar_score(data: TrainingSet, quick_search: Callable[[TrainingSet], float]) -> float:
    """What a search finds when rows are held out at random, whatever their group or date."""
    rows = data.sample(SEARCHED_ROWS)
    if (groups := data.design.groups) is not None:  # a sample of rows would break them up
        rows = np.sort(np.argsort(in_order_of_appearance(groups), kind="stable")[:SEARCHED_ROWS])
        rows = np.union1d(rows, data.sample(1))  # which has some of every class
    return quick_search(replace(data.part(rows), design=Design()))
