"""Held-out predictions for a table whose rows come in groups, or change over time."""

from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..checks import Findings, examine
from ..estimators.training_set import TrainingSet
from ..learners.base import BaseLearner, Trained
from ..learners.metas import meta_columns

FOLDS = 5
ENOUGH_ROWS = 1000  # held out; each further fold would cost another fit


class Predicted(NamedTuple):
    """Held-out rows. Classes have the predictor's numbers, and targets their own units."""

    actual: Array
    predicted: Array
    weights: Array


def _canonical(trained: Trained, findings: Findings) -> TrainingSet:
    prepared, model = trained.prepared, trained.model
    y = prepared.y
    if model.domain.has_discrete_class:
        y = np.searchsorted(model.classes, y)
    return TrainingSet.of(prepared.X, y, prepared.weights, model.predictor.task, findings.design)


def findings_of(trained: Trained) -> Findings:
    """What Auto-SVM's checks find in the training table."""
    prepared = trained.prepared
    metas = meta_columns(trained.source, prepared.origins)
    return examine(prepared.X, _canonical(trained, Findings()), prepared.encoding, metas)


def cautious_predictions(
    learner: BaseLearner, trained: Trained, findings: Findings
) -> Predicted | None:
    """Train again on folds that keep groups whole and time in order. None if there are none."""
    data, prepared, model = _canonical(trained, findings), trained.prepared, trained.model
    usable = np.flatnonzero((data.origin >= 0) & (prepared.origins >= 0))
    places, table = data.origin[usable], trained.source[prepared.origins[usable]]
    found: list[Predicted] = []
    for fold in data.folds(FOLDS, 0):
        learnt, held = fold.trained[places] > 0, fold.held[places] > 0
        if np.ptp(data.y[places[learnt]]) == 0:
            continue  # one class alone can't be learnt
        with monitor.quietly():
            predicted = learner.train(table[learnt]).model(table[held])
        if model.domain.has_discrete_class:
            predicted = np.searchsorted(model.classes, predicted)
        found.append(Predicted(data.y[places[held]], predicted, prepared.weights[usable[held]]))
        if sum(len(part.actual) for part in found) >= ENOUGH_ROWS:
            break
    return Predicted(*map(np.concatenate, zip(*found, strict=True))) if found else None
