"""Which of a table's columns a model leans on, and what each does to its answer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array, Matrix, column_moments, dense, spaced
from ..base.monitor import checkpoint
from ..base.storage import stored
from ..base.tails import weighted_quantiles
from ..base.wording import number
from ..checks.columns import Kind, feature_column
from ..checks.probe import targets_of
from ..encoding import Encoding
from ..estimators.training_set import TrainingSet

Outputs = Callable[[Matrix], Array]  # values, or a column of probabilities for each class
Refit = Callable[[TrainingSet], Outputs]

REFIT_ROWS = 1500
FOLDS = 5
# Shuffled rows that are predicted: in all, and the fewest and most for one column.
SHUFFLED_ROWS, FEWEST_ROWS, MOST_ROWS = 6000, 80, 320
MOST_COLUMNS = 100  # of a wider table, only those that go most with the target are shuffled
EFFECT_ROWS, EFFECT_POINTS = 30, 12


@stored("card/effect")
@dataclass(frozen=True, eq=False)
class Effect:
    """The mean answer as one column is set to each of some values, and the others stay."""

    values: Array | tuple[str, ...]  # numbers, or a category's values
    outputs: Array  # for each value: the target, or a probability for each class
    is_date: bool = False

    def label(self, place: int) -> str:
        """One of the values, as people write it."""
        if isinstance(self.values, tuple):
            return f"“{self.values[place]}”"
        if self.is_date:
            return str(np.datetime64(round(self.values[place]), "s").astype("datetime64[D]"))
        value = self.values[place]
        return (
            str(int(value)) if value % 1 == 0 and 1000 <= value < 2200 else number(value)
        )  # a year


def _with_values(X: Matrix, columns: Array, values: Array) -> Matrix:
    """X with those columns replaced."""
    if not sp.issparse(X):
        changed = X.copy()
        changed[:, columns] = values
        return changed
    places = sp.identity(X.shape[1], format="csr")[columns]
    return X + sp.csr_matrix(values - dense(X[:, columns])) @ places


def _stacked(parts: list[Matrix]) -> Matrix:
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.vstack(parts)


def refitted(data: TrainingSet, refit: Refit, seed: int) -> Iterator[tuple[Outputs, TrainingSet]]:
    """For each fold, a model from a sample of its training rows, and its held-out rows."""
    for fold in data.folds(FOLDS, seed):
        checkpoint()
        trained = data.share(fold.trained * data.thinning(REFIT_ROWS, fold.trained))[1]
        if len(np.unique(trained.y)) > 1:
            yield refit(trained), data.share(fold.held)[1]


def _squared_errors(outputs: Array, y: Array) -> Array:
    """For classes, Brier's loss."""
    if outputs.ndim == 1:
        return np.square(outputs - y)
    return np.square(outputs - (y[:, None] == np.arange(outputs.shape[1]))).sum(axis=1)


def _candidates(data: TrainingSet, encoding: Encoding) -> Array:
    """The table's columns that vary, or as many of them as can be afforded."""
    sample = data.part(data.sample(5000))
    variances = column_moments(sample.X, sample.weights)[1]
    covariances = np.square(sample.X.T @ targets_of(sample.y, data.task)).sum(axis=1)
    association = np.where(variances > 0, covariances / (variances + 1e-300) + 1e-300, 0)
    by_column = np.bincount(encoding.owners, association, len(encoding.schema.names))
    best = np.argsort(-by_column, kind="stable")[:MOST_COLUMNS]
    return best[by_column[best] > 0]


def permutation_importances(
    data: TrainingSet, encoding: Encoding, refit: Refit, seed: int
) -> dict[str, float]:
    """How much the loss on held-out rows rises when a column is shuffled, the greatest first.

    The loss is the squared error. Half its rise is given, as a share of a constant model's loss, so
    a column that alone explains the target gets 1.
    """
    rng, columns = np.random.default_rng(seed), _candidates(data, encoding)
    wanted = int(np.clip(SHUFFLED_ROWS // max(len(columns), 1), FEWEST_ROWS, MOST_ROWS))
    rises, constant_loss, done = np.zeros(len(encoding.schema.names)), 0.0, 0
    for outputs, held in refitted(data, refit, seed):
        # Donors come from all rows, in proportion, though the tested ones favour rare classes.
        tested = held.share(held.thinning(wanted))[1]
        own = outputs(tested.X)
        before = tested.weights @ _squared_errors(own, tested.y)
        mean = np.broadcast_to(np.average(own, axis=0, weights=tested.weights), own.shape)
        constant_loss += tested.weights @ _squared_errors(mean, tested.y)
        donors = data.X[rng.choice(len(data), len(tested), p=data.weights / data.weights.sum())]
        for batch in np.array_split(columns, 1 + len(columns) * len(tested) // 2000):
            checkpoint()
            encoded = [encoding.columns_of([place]) for place in batch]
            parts = [_with_values(tested.X, own, dense(donors[:, own])) for own in encoded]
            if parts:
                errors = _squared_errors(outputs(_stacked(parts)), np.tile(tested.y, len(parts)))
                rises[batch] += errors.reshape(len(parts), -1) @ tested.weights - before
        if (done := done + len(tested)) >= 0.75 * wanted:
            break
    shares = np.maximum(rises, 0) / (2 * constant_loss or 1.0)
    order = np.argsort(-shares, kind="stable")
    return {encoding.schema.names[place]: float(shares[place]) for place in order}


def effect_of(name: str, data: TrainingSet, encoding: Encoding, outputs: Outputs) -> Effect:
    """The partial dependence on one column, over typical rows."""
    place = encoding.schema.names.index(name)
    column = feature_column(data.X, encoding, place)
    values: Array | tuple[str, ...]
    if column.kind is Kind.CATEGORY:  # its indicators have the commonest values first
        settings = np.eye(len(column.encoded))[:EFFECT_POINTS]
        values = (*encoding.schema.values[place], "(missing)")[: len(settings)]
    else:
        is_known = ~np.isnan(column.values)
        shares = np.linspace(0.02, 0.98, EFFECT_POINTS).tolist()
        values = np.unique(weighted_quantiles(column.known, data.weights[is_known], shares))
        if len(column.distinct) <= EFFECT_POINTS:
            values = column.distinct
        settings = np.zeros((len(values), len(column.encoded)))  # any gap flag is off
        settings[:, -1] = values
    rows = spaced(len(data), EFFECT_ROWS)
    X = data.X[rows]
    parts = [_with_values(X, column.encoded, np.tile(one, (len(rows), 1))) for one in settings]
    found = outputs(_stacked(parts))
    found = found.reshape(len(parts), len(rows), *found.shape[1:])
    means = np.average(found, axis=1, weights=data.weights[rows])
    return Effect(values, means, column.kind is Kind.DATE)
