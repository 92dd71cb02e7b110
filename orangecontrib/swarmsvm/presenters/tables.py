"""What a training run has to show, as Orange tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.util import get_unique_names, get_unique_names_duplicates

from ..base.arrays import Array
from ..estimators.classes import class_pairs
from ..learners.base import Trained


def table_of(name: str, columns: Mapping[str, Sequence[Any]], text: Sequence[str] = ()) -> Table:
    """Numbers become numeric features and strings categorical ones, or metas if named in `text`."""
    features, X, metas, M = [], [], [], []
    for title, values in columns.items():
        if title in text:
            metas.append(StringVariable(title))
            M.append([str(value) for value in values])
        elif len(values) and isinstance(values[0], str):
            places = {value: place for place, value in enumerate(dict.fromkeys(values))}
            features.append(DiscreteVariable(title, list(places)))
            X.append([places[value] for value in values])
        else:
            features.append(ContinuousVariable(title))
            X.append(list(values))
    rows = len(next(iter(columns.values())))
    table = Table.from_numpy(
        Domain(features, None, metas),
        np.array(X, float).reshape(len(X), rows).T.copy(),
        metas=np.array(M, object).reshape(len(M), rows).T.copy(),
    )
    table.name = name
    return table


def pair_names(trained: Trained) -> list[str]:
    """A name for each dual problem: "a vs b", or the numeric target's own."""
    model = trained.model
    if not model.domain.has_discrete_class:
        return [model.domain.class_var.name]
    names = [model.domain.class_var.values[c] for c in model.classes]
    pairs = zip(*class_pairs(len(names)), strict=True)
    return get_unique_names_duplicates([f"{names[a]} vs {names[b]}" for a, b in pairs])


def support_vectors(trained: Trained) -> Table:
    """The input's rows with α > 0. A margin under 0 is an error, and under 1 inside the margin."""
    model, prepared, alpha = trained.model, trained.prepared, trained.estimator.alpha_
    rows = np.flatnonzero((alpha > 0) & (prepared.origins >= 0))
    shift, scale = model.target_units
    y: Array
    if model.domain.has_discrete_class:
        y, second = np.searchsorted(model.classes, prepared.y[rows]), "Margin"
    else:
        y, second = (prepared.y[rows] - shift) / scale, "Residual"
    margins = scale * model.predictor.margins(prepared.X[rows], y) if len(rows) else np.zeros(0)
    table = trained.source[prepared.origins[rows]]
    for name, values in (("α", alpha[rows]), (second, margins)):
        variable = ContinuousVariable(get_unique_names(table.domain, name))
        table = table.add_column(variable, values, to_metas=True)
    table.name = "Support vectors"
    return table


def convergence(trained: Trained) -> Table:
    """A row for each point at which training was certified."""
    traces, names = trained.estimator.traces_, pair_names(trained)
    titles = "Iteration", "Evaluations", "Seconds", "Dual value", "Relative gap", "KKT violation"
    columns: dict[str, Any] = dict(zip(titles, np.concatenate(traces).T, strict=True))
    columns["Problem"] = [name for name, trace in zip(names, traces, strict=True) for _ in trace]
    return table_of("Convergence", columns)
