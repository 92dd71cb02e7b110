"""Orange's tables and learners in an experiment, and its results as Orange's tables."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table
from Orange.evaluation import Results

from ..base.arrays import Array
from ..checks import AUTO, Findings, examine
from ..estimators.folds import Design
from ..estimators.tasks import Classification, Regression
from ..estimators.training_set import TrainingSet
from ..evaluation import Comparison, Contender, Dataset, Run
from ..evaluation.comparison import COUNTS, solver_figures
from ..evaluation.experiment import Fitted, shorter
from ..learners.base import BaseLearner
from ..learners.metas import meta_columns
from ..learners.prepared import Prepared, target_problem
from .tables import table_of


@dataclass(frozen=True, eq=False)
class TableDataset(Dataset):
    """A table, which gets Auto-SVM's checks for groups, dates and running numbers.

    They are run on first use, which is off the GUI thread.
    """

    groups: str | None = None
    time: str | None = None

    @cached_property
    def _findings(self) -> Findings:
        if self.groups is None and self.time is None:
            return Findings()
        try:
            prepared = Prepared.of(self.X, self.X, None, "standard")
        except ValueError:  # each learner will say what is wrong with the table, or cope with it
            return Findings()
        y = np.unique(self.y, return_inverse=True)[1] if self.has_classes else self.y
        task = Classification(int(y.max()) + 1) if self.has_classes else Regression()
        rows = TrainingSet.of(prepared.X, y, np.ones(len(y)), task)
        extras = meta_columns(self.X, np.arange(len(y)), (self.groups, self.time))
        found = examine(prepared.X, rows, prepared.encoding, extras, self.groups, self.time)
        if found.has_copies and self.groups is not None and not found.is_cautious:
            return replace(found, design=Design(groups=rows.units[rows.origin]))
        return found

    @property
    def design(self) -> Design:
        return self._findings.design

    @property
    def notes(self) -> tuple[str, ...]:
        found = vars(self).get("_findings")  # none until a run has needed them
        return tuple(f"{self.name}: {note}" for note in found.notes) if found else ()

    @cached_property
    def _kept(self) -> Table:
        if not (left_out := [column.name for column in self._findings.left_out]):
            return self.X
        domain = self.X.domain
        kept = [feature for feature in domain.attributes if feature.name not in left_out]
        return self.X.transform(Domain(kept, domain.class_vars, domain.metas))

    def rows(self, index: Array) -> Table:
        return self._kept[index]


def dataset_of(
    name: str,
    data: Table,
    test: Table | None = None,
    groups: str | None = AUTO,
    time: str | None = AUTO,
) -> Dataset:
    """Rows without a target value are left out, as Test and Score leaves them.

    `groups` and `time` are as for `AutoSVMLearner`. Test data needs no such checks.
    """
    if problem := target_problem(data.domain):
        raise ValueError(f"{name}: {problem}")
    target = data.domain.class_var

    def labelled(table: Table) -> TableDataset:
        y = np.asarray(table.get_column(target), float)
        rows = np.flatnonzero(~np.isnan(y))
        classes = len(target.values) if target.is_discrete else 0
        kept = table if len(rows) == len(y) else table[rows]
        return TableDataset(name, kept, y[rows].astype(int if classes else float), classes)

    if test is None or test.domain.class_var != target:
        return replace(labelled(data), groups=groups, time=time)
    converted = test.transform(data.domain)
    if np.isnan(converted.Y).sum() > np.isnan(test.Y).sum():
        raise ValueError(f"{name}: the test data has classes that the training data lacks.")
    return replace(labelled(data), test=labelled(converted))


@dataclass(frozen=True, eq=False)
class OrangeContender(Contender):
    """One of Orange's learners under a name."""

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
    """A row for each run."""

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
    """A row for each data set and learner."""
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
        probabilities=joined("probabilities") if data.has_classes else None,
        train_time=np.array([sum(run.seconds for run in runs) for runs in cells.values()]),
    )
    results.learner_names = [contender.name for contender in cells]
    return results
