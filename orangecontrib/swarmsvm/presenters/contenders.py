"""Orange's tables and learners in an experiment, and its results as Orange's tables."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.evaluation import Results

from ..base.arrays import Array
from ..evaluation import Comparison, Contender, Dataset, Run
from ..evaluation.comparison import COUNTS, solver_figures
from ..evaluation.experiment import Fitted, shorter
from ..learners.base import BaseLearner
from ..learners.prepared import target_problem
from .tables import table_of


def dataset_of(name: str, data: Table, test: Table | None = None) -> Dataset:
    """Rows without a target value are left out, as Test and Score leaves them."""
    if problem := target_problem(data.domain):
        raise ValueError(f"{name}: {problem}")
    target = data.domain.class_var

    def labelled(table: Table, held: Dataset | None = None) -> Dataset:
        y = np.asarray(table.get_column(target), float)
        rows = np.flatnonzero(~np.isnan(y))
        classes = len(target.values) if target.is_discrete else 0
        kept = table if len(rows) == len(y) else table[rows]
        return Dataset(name, kept, y[rows].astype(int if classes else float), classes, held)

    if test is None or test.domain.class_var != target:
        return labelled(data)
    converted = test.transform(data.domain)
    if np.isnan(converted.Y).sum() > np.isnan(test.Y).sum():
        raise ValueError(f"{name}: the test data has classes that the training data lacks.")
    return labelled(data, labelled(converted))


@dataclass(frozen=True, eq=False)
class OrangeContender(Contender):
    def fit(self, X: Table, y: Array, classes: int, time_limit: float | None) -> Fitted:
        estimator = None
        if isinstance(self.learner, BaseLearner):
            limit = shorter(self.learner.params["time_limit"], time_limit)
            trained = self.learner.changed(time_limit=limit).train(X)
            model, estimator = trained.model, trained.estimator
        else:
            model = copy.deepcopy(self.learner)(X)
        return Fitted(
            lambda rows: model(rows, Model.ValueProbs) if classes else (model(rows), None),
            estimator,
        )


def _table(name: str, rows: list[dict[str, Any]]) -> Table:
    titles = dict.fromkeys(title for row in rows for title in row)
    return table_of(
        name, {t: [row.get(t, np.nan) for row in rows] for t in titles}, text=["Reason"]
    )


def runs_table(comparison: Comparison) -> Table:
    def fields(run: Run) -> dict[str, Any]:
        names = {"Data set": run.dataset.name, "Learner": run.contender.name, "Fold": run.fold + 1}
        time = {} if run.failed else {"Fit time": run.seconds}
        return (
            names
            | {"Status": run.status, "Reason": run.reason}
            | run.scores
            | time
            | solver_figures(run)
        )

    return _table("Runs", [fields(run) for c in comparison.contenders for run in comparison.of(c)])


def summary_table(comparison: Comparison) -> Table:
    rows = []
    for data in comparison.datasets:
        for contender in comparison.contenders:
            row: dict[str, Any] = {"Data set": data.name, "Learner": contender.name}
            for name, value in comparison.summary(data, contender).items():
                is_plain = name in (*COUNTS, "Reason")
                row |= (
                    {name: value} if is_plain else {name: value[0], f"{name} deviation": value[1]}
                )
            rows.append(row)
    return _table("Summary", rows)


def evaluation_results(comparison: Comparison, data: Dataset) -> Results | None:
    """For the learners that finished every fold."""
    cells = {c: comparison.cell(data, c) for c in comparison.contenders}
    folds = max(map(len, cells.values()), default=0)
    cells = {
        c: runs for c, runs in cells.items() if runs and sum(not r.failed for r in runs) == folds
    }
    if not cells:
        return None

    def joined(field: str) -> Array:
        return np.array(
            [np.concatenate([getattr(r, field) for r in runs]) for runs in cells.values()]
        )

    first = next(iter(cells.values()))
    ends = np.cumsum([0] + [len(getattr(run, "actual", ())) for run in first]).tolist()
    held = comparison.protocol.tested_on(data)
    results = Results(
        held.X,
        row_indices=joined("rows")[0],
        folds=list(map(slice, ends[:-1], ends[1:])),
        learners=[contender.learner for contender in cells],
        actual=joined("actual")[0].astype(float),
        predicted=joined("predicted").astype(float),
        failed=[False] * len(cells),
        score_by_folds=False,
        probabilities=joined("probabilities") if data.classes else None,
        train_time=np.array([sum(run.seconds for run in runs) for runs in cells.values()]),
    )
    results.learner_names = [contender.name for contender in cells]
    return results
