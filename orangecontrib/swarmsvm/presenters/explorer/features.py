"""Which features to draw, until the user chooses."""

import numpy as np
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from ...base.arrays import dense, entries, spaced
from ...learners.model import SVMModel
from .plane import axis_count, slice_decisions

RANKING_ROWS = 1000
PROBED_ROWS = 200
MOST_PROBED_FEATURES = 20  # each costs two predictions on those rows
CLIP = 1e30  # trees work in float32


def numeric_features(data: Table) -> list[Variable]:
    """Those that an axis can show."""
    return [feature for feature in data.domain.attributes if feature.is_continuous]


def _ranked(data: Table, features: list[Variable], target: Variable | None) -> list[Variable]:
    """The most telling first. Trees also notice features that matter only together."""
    if target is None:
        return features
    rows = np.flatnonzero(np.isfinite(data.get_column(target)))
    if not len(rows):
        return features
    sample = data[rows[spaced(len(rows), RANKING_ROWS)]]
    X = sample.X[:, [data.domain.index(feature) for feature in features]].copy()
    values = entries(X)
    values[:] = np.nan_to_num(values).clip(-CLIP, CLIP)
    kind = ExtraTreesClassifier if target.is_discrete else ExtraTreesRegressor
    trees = kind(30, min_samples_leaf=3, max_features="sqrt", random_state=0)
    importances = trees.fit(X, sample.get_column(target)).feature_importances_
    return [features[place] for place in np.argsort(-importances, kind="stable")]


def _best_slice(
    model: SVMModel, data: Table, candidates: list[Variable], count: int
) -> list[Variable]:
    """The features on which a slice has a boundary and is most like the whole model."""
    sample = data[spaced(len(data), PROBED_ROWS)]
    whole = model.predictor.decisions(model.encoded(sample))

    def unlikeness(features: list[Variable]) -> tuple[bool, float]:
        values = dense(sample.transform(Domain(features)).X)
        decisions = slice_decisions(model, model.predictor, features, values, sp.issparse(data.X))
        is_flat = np.ptp(model.predictor.output(decisions)) == 0
        return bool(is_flat), float((decisions - whole).var(axis=0).sum())

    chosen: list[Variable] = []
    for _ in range(count):
        rest = [feature for feature in candidates if feature not in chosen]
        chosen.append(min(rest, key=lambda feature: unlikeness([*chosen, feature])))
    return chosen


def telling_features(data: Table, target: Variable | None, model: SVMModel | None) -> list[str]:
    """The names of the features that matter most to the model or, without one, to the target."""
    features, count = numeric_features(data), axis_count(target)
    if model is not None:
        features = [feature for feature in features if feature in model.original_domain]
    chosen = features
    if len(features) > count and len(data):
        ranked = _ranked(data, features, target)
        chosen = ranked[:count]
        if model is not None:
            chosen = _best_slice(model, data, ranked[:MOST_PROBED_FEATURES], count)
    return [feature.name for feature in features if feature in chosen]
