"""Running an experiment, and reading its runs as tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..base.jobs import Jobs
from ..estimators.scores import Predictions
from ..solvers import Status
from .experiment import Contender, Job, Run, run_one, scores
from .protocol import Dataset, Protocol

LOWER_IS_BETTER = ("Error", "RMSE", "MAE", "Time")
COUNTS = ("Solved", "Out of iterations", "Out of time", "Met its own stop", "Stalled", "Failed")


def compare(
    datasets: Sequence[Dataset],
    contenders: Sequence[Contender],
    protocol: Protocol | None = None,
    time_limit: float | None = None,
    *,
    done: Iterable[Run] = (),
    on_run: Callable[[Run], None] = lambda _: None,
) -> "Comparison":
    """Every contender on every fold of every data set, one run to a core.

    `time_limit` holds for each run of our trainers. Runs in `done`, from an earlier call with the
    same protocol and the same objects, are not repeated.
    """
    protocol, datasets, contenders = protocol or Protocol(), list(datasets), list(contenders)
    runs = [run for run in done if run.dataset in datasets and run.contender in contenders]
    known, jobs = {(run.dataset, run.contender, run.fold) for run in runs}, []

    def keep(run: Run) -> None:
        if (run.dataset, run.contender, run.fold) not in known:
            runs.append(run)
            on_run(run)

    for d, data in enumerate(datasets):
        try:
            splits = protocol.splits(data)
        except ValueError as error:
            for contender in contenders:
                keep(Run(data, contender, 0, Status.FAILED.value, str(error)))
            continue
        jobs += [
            Job(d, c, fold, *split)
            for fold, split in enumerate(splits)
            for c, contender in enumerate(contenders)
            if (data, contender, fold) not in known
        ]
    watcher, before = monitor.current(), len(runs)

    def finished(result: tuple[Job, dict[str, Any]]) -> None:
        job, fields = result
        keep(Run(datasets[job.dataset], contenders[job.contender], job.fold, **fields))
        watcher.on_progress((len(runs) - before) / len(jobs))

    if jobs:
        with Jobs((datasets, contenders, protocol, time_limit)) as pool:
            pool.map(run_one, jobs, finished)
    return Comparison(datasets, contenders, protocol, runs)


def _deviation(values: list[float]) -> float:
    mean = fmean(values)
    return (sum((x - mean) ** 2 for x in values) / max(len(values) - 1, 1)) ** 0.5


def solver_figures(run: Run) -> dict[str, float]:
    """What only our own trainers report, by title."""
    if (outcome := run.outcome) is None:
        return {}
    figures = {
        "Solver time": run.solver_seconds, "Iterations": outcome.iterations,
        "Support vectors": outcome.support_vectors, "Dual value": outcome.dual, "Gap": outcome.gap,
    }  # fmt: skip
    return {name: float(x) for name, x in figures.items() if x is not None and np.isfinite(x)}


@dataclass(frozen=True, eq=False)
class Comparison:
    """It may be partial: any run can be missing."""

    datasets: list[Dataset]
    contenders: list[Contender]
    protocol: Protocol
    runs: list[Run]

    @cached_property
    def _cells(self) -> dict[tuple[Dataset, Contender], list[Run]]:
        cells = defaultdict(list)
        for run in sorted(self.runs, key=lambda run: run.fold):
            cells[run.dataset, run.contender].append(run)
        return cells

    def cell(self, data: Dataset, contender: Contender) -> list[Run]:
        """One contender's runs on one data set, fold by fold."""
        return self._cells.get((data, contender), [])

    def of(self, contender: Contender) -> list[Run]:
        """One contender's runs on every data set."""
        return [run for data in self.datasets for run in self.cell(data, contender)]

    @cached_property
    def times_solvers(self) -> bool:
        """Among our trainers alone, time is the solver's; beside other learners, the whole
        fit's.
        """
        return all(run.solver_seconds is not None for run in self.runs if not run.failed)

    def value(self, run: Run, measure: str) -> float:
        """A run's score or time; NaN if it has none."""
        if measure == "Time" and not run.failed:
            return max((run.solver_seconds if self.times_solvers else run.seconds) or 0.0, 1e-6)
        return run.scores.get(measure, np.nan)

    def by_fold(self, data: Dataset, measure: str) -> tuple[list[Contender], Array]:
        """The contenders that have the measure, and its values on the folds that they all have."""
        found = {
            contender: {
                run.fold: x
                for run in self.cell(data, contender)
                if np.isfinite(x := self.value(run, measure))
            }
            for contender in self.contenders
        }
        found = {contender: values for contender, values in found.items() if values}
        folds = sorted(set.intersection(*map(set, found.values()))) if found else []
        table = [[values[fold] for fold in folds] for values in found.values()]
        return list(found), np.array(table).reshape(len(found), len(folds))

    def summary(self, data: Dataset, contender: Contender) -> dict[str, Any]:
        """Figures as (mean, deviation over the folds), counts, and a reason, if a run has one.

        As in Test and Score, scores pool the folds' predictions.
        """
        runs = self.cell(data, contender)
        good, figures = [run for run in runs if not run.failed], defaultdict(list)
        for run in good:
            for name, value in (
                run.scores | {"Fit time": run.seconds} | solver_figures(run)
            ).items():
                figures[name].append(value)
        means = {name: fmean(values) for name, values in figures.items()}
        if good:
            actual, predicted = (
                np.concatenate([getattr(r, n) for r in good]) for n in ("actual", "predicted")
            )
            given = [run.probabilities for run in good if run.probabilities is not None]
            probabilities = np.concatenate(given) if given else None
            means |= scores(data, Predictions(actual, predicted, probabilities))
        found: dict[str, Any] = {
            name: (means[name], _deviation(values)) for name, values in figures.items()
        }
        counts = Counter("solved" if run.solved else run.status for run in runs)
        found |= {name: counts[name.lower()] for name in COUNTS}
        reasons = [run.reason for run in sorted(runs, key=lambda run: not run.failed) if run.reason]
        return found | {"Reason": reasons[0] if reasons else ""}

    def baseline(self, data: Dataset) -> dict[str, float]:
        """The scores of always answering the commonest class or the mean, on the tested rows."""
        runs = max((self.cell(data, c) for c in self.contenders), key=len, default=[])
        tested = [run.actual for run in runs if run.actual is not None]
        actual = np.concatenate(tested) if tested else self.protocol.tested_on(data).y
        if not data.has_classes:
            return scores(data, Predictions(actual, np.full(len(actual), data.y.mean())))
        shares = np.tile(np.bincount(data.y, minlength=data.classes), (len(actual), 1))
        return scores(data, Predictions(actual, shares.argmax(axis=1), shares))

    def caution(self) -> str:
        """About runs whose figures are missing, or are not quite their learner's."""
        late = "Their scores may be worse than the learner can do."
        kinds = {
            "Failed runs": [run for run in self.runs if run.failed],
            "Runs by another method": [run for run in self.runs if run.reason and not run.failed],
            "Runs cut short by a time limit": [
                run for run in self.runs if run.status == Status.OUT_OF_TIME
            ],
        }
        return " ".join(
            f"{kind}: {len(runs)}. {runs[0].contender.name} on {runs[0].dataset.name}: "
            f"{runs[0].reason or late}"
            for kind, runs in kinds.items()
            if runs
        )

    def ranking_columns(self, contender: Contender) -> tuple[float, float, float, float, float]:
        """Bello's A, D, E, F and G: problems solved, then means over the solved runs.

        A data set counts as the share of its runs that were solved. For regression, R² stands in
        for all three scores.
        """
        cells = [cell for data in self.datasets if (cell := self.cell(data, contender))]
        rows = [
            (s["Accuracy"], s["F1"], (s["MCC"] + 1) / 2, self.value(run, "Time"))
            if "F1" in (s := run.scores)
            else (*[max(s["R²"], 0.0)] * 3, self.value(run, "Time"))
            for run in self.of(contender)
            if run.solved
        ]
        solved = float(sum(np.mean([run.solved for run in cell]) for cell in cells))
        accuracy, f1, mcc, seconds = np.mean(rows, axis=0) if rows else np.zeros(4)
        return solved, accuracy, f1, mcc, seconds

    def solving_times(self) -> Array:
        """A row for each contender and a column for each fold that all have run; ∞ if unsolved."""
        tables = [
            {
                (run.dataset, run.fold): self.value(run, "Time") if run.solved else np.inf
                for run in self.of(c)
            }
            for c in self.contenders
        ]
        problems = [problem for problem in tables[0] if all(problem in table for table in tables)]
        return np.array([[table[problem] for problem in problems] for table in tables])
