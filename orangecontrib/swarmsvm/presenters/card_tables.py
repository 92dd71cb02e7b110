"""What Auto-SVM sends of its card, as Orange's tables."""

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from ..base.arrays import Array
from ..base.wording import percent
from ..card import Card
from ..learners.base import Trained
from ..learners.conversion import with_same_features
from ..learners.tuned import TunedModel
from .tables import table_of


def feature_scores(card: Card) -> Table:
    """In the form of the Rank widget's Scores."""
    names, shares = list(card.importances), list(card.importances.values())
    return table_of("Feature Scores", {"Feature": names, "Importance": shares}, text=["Feature"])


def evaluation_results(trained: Trained, model: TunedModel, learner: Learner) -> Results:
    """The held-out predictions, as `model` decides, for the input rows that have one."""
    study, found = trained.estimator.study_, model.card.results.predictions
    # Of a row's several held-out predictions, the first. The last place serves rows of weight 0.
    places = np.full(len(study.data) + 1, -1)
    places[study.held_rows[::-1]] = np.arange(len(study.held_rows))[::-1]
    places = places[study.data.origin]
    has_one = (places >= 0) & (trained.prepared.origins >= 0)
    found = found.part(places[has_one])
    actual, predicted, probabilities = found
    if found.probabilities is not None:
        actual, predicted = model.classes[actual], model.classes[predicted]
        probabilities = np.zeros((1, len(actual), len(model.domain.class_var.values)))
        probabilities[0][:, model.classes] = found.probabilities
    results = Results(
        trained.source,
        row_indices=trained.prepared.origins[has_one],
        folds=[slice(0, len(actual))],
        learners=[learner],
        actual=actual.astype(float),
        predicted=predicted[None].astype(float),
        probabilities=probabilities,
        failed=[False],
        score_by_folds=False,
    )
    results.learner_names = [learner.name]
    return results


def predictions(model: TunedModel, data: Table, coverage: float) -> Table:
    """The rows with the prediction, and its interval or each class's probability, as metas."""
    target = model.domain.class_var
    columns: dict[str, Array] = {}
    # Without their own target, the rows can't bring another numbering of its classes.
    rows = with_same_features(data, Domain(data.domain.attributes, None, data.domain.metas))
    if target.is_discrete:
        values, probabilities = model(rows, model.ValueProbs)
        for place, name in enumerate(target.values):
            columns[f"Probability of {name}"] = probabilities[:, place]
    else:
        values = model(rows)
        low, high = model.predict_interval(rows, coverage)
        columns = {f"Low ({percent(coverage)})": low, f"High ({percent(coverage)})": high}
    name = get_unique_names(data.domain, f"Predicted {target.name}")
    if target.is_discrete:
        table = data.add_column(DiscreteVariable(name, target.values), values, to_metas=True)
    else:
        table = data.add_column(_number(name, target.number_of_decimals), values, to_metas=True)
    for title, column in columns.items():
        decimals = 3 if target.is_discrete else target.number_of_decimals
        variable = _number(get_unique_names(table.domain, title), decimals)
        table = table.add_column(variable, column, to_metas=True)
    table.name = data.name
    return table


def _number(name: str, decimals: int | None) -> ContinuousVariable:
    return ContinuousVariable(name, number_of_decimals=decimals)
