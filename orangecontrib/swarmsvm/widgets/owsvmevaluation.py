import html
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from AnyQt.QtCore import Qt, QTimer
from AnyQt.QtWidgets import QComboBox, QPushButton, QSplitter
from Orange.base import Learner
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output
from orangewidget.utils.signals import MultiInput

from ..base.jobs import cluster
from ..base.settings import Spec, specs
from ..checks import AUTO
from ..estimators.options import OPTIONS
from ..evaluation import Comparison, Dataset, Protocol, Run, compare
from ..evaluation.experiment import CLASS_MEASURES, REGRESSION_MEASURES
from ..evaluation.statistics import BELLO_WEIGHTS
from ..kernels import Kernel
from ..learners import SVMLearner
from ..presenters import contenders
from .common.base import SwarmWidget
from .common.cluster import WhereItRuns, scheduler_address
from .common.icons import icon
from .common.plots import Grid, Plot
from .common.structure import LABELS, StructureForm, choice_text
from .views.comparison import AXES, VIEWS, WEIGHTS, View

EXPERIMENT = {
    **specs(Protocol),
    "time_limit": replace(OPTIONS["time_limit"], help="For each run of this add-on's trainers."),
}
VIEW_OPTIONS = {
    "view": Spec(
        "scores", "View", "What to show.", choices={key: view[0] for key, view in VIEWS.items()}
    ),
    "rank_by": Spec(
        "quality",
        "Rank by",
        "Bello's H is for comparing solvers: it mostly rewards finishing, and finishing fast.",
        choices={"quality": "Quality of predictions", "h": "Bello's H"},
    ),
    "measure": Spec(
        None,
        "Measure",
        "Automatic is Auto-SVM's choice: accuracy, AUC if a class is rare, or RMSE. It also stands "
        "in for a measure that doesn't suit the target.",
        choices={name: name for name in (*CLASS_MEASURES, *REGRESSION_MEASURES, "Time")},
        blank="Automatic",
    ),
    "test": Spec(
        "corrected",
        "Test",
        "Folds share training rows, which the thesis's plain t-test ignores.",
        choices={"corrected": "Corrected, with Holm", "plain": "Plain t-test (thesis)"},
    ),
    "against": Spec(
        "seconds",
        "Against",
        "The horizontal axis.",
        choices={k: k.capitalize() for k in AXES},
    ),
    "curve": Spec(
        "gap",
        "Curve",
        "The vertical axis.",
        choices={"gap": "Distance from optimum", "dual": "Dual value"},
    ),
    **{
        name: Spec(weight, label, "Its weight in H.", 0, 1000)
        for name, label, weight in zip(
            WEIGHTS, ("Solved", "Accuracy", "F1", "MCC", "Seconds"), BELLO_WEIGHTS, strict=True
        )
    },
}


def _list_input(signal: MultiInput, name: str) -> tuple[Callable[..., None], ...]:
    """The three handlers that keep the list `name` in step with a multiple input."""

    def replace_item(self: Any, index: int, value: Any) -> None:
        getattr(self, name)[index] = value

    def insert_item(self: Any, index: int, value: Any) -> None:
        getattr(self, name).insert(index, value)

    def remove_item(self: Any, index: int) -> None:
        del getattr(self, name)[index]

    for verb, handler in (("set", replace_item), ("insert", insert_item), ("remove", remove_item)):
        handler.__name__ = f"{verb}_{name}"
    return signal(replace_item), signal.insert(insert_item), signal.remove(remove_item)


class OWSVMEvaluation(SwarmWidget):
    name = "SVM Evaluation"
    description = "Compare learners over data sets: scores, speed, convergence and significance."
    icon = icon("svm-evaluation")
    priority = 50
    keywords = "svm, compare, benchmark, friedman, performance profile, cross-validation"

    OPTIONS = EXPERIMENT | VIEW_OPTIONS
    SIZE = (1120, 640)
    graph_name = "picture"

    chosen_data = Setting(0, schema_only=True)
    groups = Setting(AUTO, schema_only=True)
    time = Setting(AUTO, schema_only=True)

    class Inputs:
        data = MultiInput("Data", Table, default=True, filter_none=True)
        test = Input("Test Data", Table)
        learners = MultiInput("Learners", Learner, filter_none=True)
        kernels = MultiInput("Kernels", Kernel, filter_none=True)

    class Outputs:
        runs = Output("Runs", Table, default=True)
        summary = Output("Summary", Table)
        results = Output("Evaluation Results", Results)

    set_tables, insert_tables, remove_tables = _list_input(Inputs.data, "tables")
    set_learners, insert_learners, remove_learners = _list_input(Inputs.learners, "learners")
    set_kernels, insert_kernels, remove_kernels = _list_input(Inputs.kernels, "kernels")

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[Table] = []
        self.learners: list[Learner] = []
        self.kernels: list[Kernel] = []
        self.test_data: Table | None = None
        self.comparison: Comparison | None = None
        self._runs: list[Run] = []  # the worker appends to it
        # Data sets and contenders, by what they came from.
        self._made: dict[Any, tuple[Any, Any]] = {}
        self._refresher = QTimer(self, interval=1000, timeout=self._show_runs)

        box = gui.vBox(self.controlArea, "Experiment")
        self.structure = StructureForm()
        self.structure.edited.connect(self._choose_column)
        self.form = self.add_form(box, EXPERIMENT, self._start_afresh)
        box.layout().addWidget(self.structure)
        box = gui.vBox(self.controlArea, "Show")
        box.setMinimumWidth(20 * self.fontMetrics().height())  # room for every view's settings
        self.data_box = QComboBox(
            toolTip="The data set for the views of one, and for Evaluation Results."
        )
        self.data_box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.data_box.activated.connect(self._choose_data)
        box.layout().addWidget(self.data_box)
        self.view_form = self.add_form(box, VIEW_OPTIONS, self._draw)
        self.controlArea.layout().addStretch()
        self.controlArea.layout().addWidget(WhereItRuns(self))
        self.continue_button = QPushButton(
            "Continue", autoDefault=False, enabled=False, clicked=lambda: self._start()
        )
        for button in (self.stop_button, self.continue_button):
            self.buttonsArea.layout().addWidget(button)

        self.plot, self.grid, self.splitter = Plot(), Grid(), QSplitter(Qt.Vertical)
        self.splitter.addWidget(self.plot)
        self.splitter.addWidget(self.grid)
        self.splitter.setSizes([600, 300])
        self.mainArea.layout().addWidget(self.sentence)
        self.mainArea.layout().addWidget(self.splitter, 1)
        self._start()

    @Inputs.test
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data

    def handleNewSignals(self) -> None:
        self._start()

    def _start_afresh(self) -> None:
        self._runs = []
        self._start()

    def _choose_column(self, name: str, choice: str | None) -> None:
        setattr(self, name, choice)
        self._start_afresh()

    def _gather(self) -> tuple[list[Dataset], list[Any], list[str]]:
        """The same inputs give the same objects as last time, so that their runs are kept."""
        earlier, self._made, problems = self._made, {}, []

        def made(name: str, sources: tuple[Any, ...], make: Callable[[], Any]) -> Any:
            key = (name, *map(id, sources))
            self._made[key] = earlier.get(key) or (make(), sources)
            return self._made[key][0]

        datasets, test = [], self.test_data if self.sampling == "test" else None
        for name, table in zip(
            get_unique_names_duplicates([t.name for t in self.tables]), self.tables, strict=True
        ):
            try:
                make = partial(contenders.dataset_of, name, table, test, self.groups, self.time)
                datasets.append(made(repr((name, self.groups, self.time)), (table, test), make))
            except ValueError as error:
                problems.append(str(error))
        entries: list[tuple[str, Learner, Kernel | None]] = []
        for learner in self.learners:
            if isinstance(learner, SVMLearner) and self.kernels:
                entries += [
                    (f"{learner.name}: {kernel}", learner, kernel) for kernel in self.kernels
                ]
            else:
                entries.append((learner.name, learner, None))
        # Numbering only the later duplicates keeps the first one's name, and so its runs.
        names, rivals = [name for name, _, _ in entries], []
        for place, (name, learner, kernel) in enumerate(entries):
            name = f"{name} ({count + 1})" if (count := names[:place].count(name)) else name
            crossed = learner if kernel is None else learner.changed(kernel=kernel)
            rivals.append(
                made(name, (learner, kernel), partial(contenders.OrangeContender, name, crossed))
            )
        return datasets, rivals, problems

    def _start(self) -> None:
        hidden = {"folds": ["train_percent"], "split": ["folds"]}.get(
            self.sampling, ["folds", "train_percent", "repeats"]
        )
        self.form.hide_rows(hidden)
        self.structure.offer([table.domain for table in self.tables], self.groups, self.time)
        self.structure.setEnabled(self.sampling != "test")
        self.reset("Connect Data and at least one Learner.")
        datasets, rivals, problems = self._gather()
        self.data_box.clear()
        self.data_box.addItems([data.name for data in datasets])
        self.data_box.setCurrentIndex(min(self.chosen_data, len(datasets) - 1))
        self._runs = runs = [
            run for run in self._runs if run.dataset in datasets and run.contender in rivals
        ]
        if problems and not datasets:
            return self.refuse(problems[0])
        if self.sampling == "test" and self.test_data is None and datasets:
            return self.refuse("Connect Test Data, or choose another sampling.")
        self.tell(self._notes([]), "\n".join(problems))
        if not (datasets and rivals):
            return None
        try:
            protocol = Protocol(**self.values(specs(Protocol)))
        except ValueError as error:
            return self.refuse(error)
        self.comparison = Comparison(datasets, rivals, protocol, [])
        address, limit = scheduler_address(), self.time_limit

        def work() -> tuple[Comparison, Table, Table]:
            with cluster(address):
                found = compare(
                    datasets, rivals, protocol, limit, done=list(runs), on_run=runs.append
                )
            return found, contenders.runs_table(found), contenders.summary_table(found)

        self.sentence.setText("Running…")
        self.run(work)
        return self._refresher.start()

    def _notes(self, datasets: list[Dataset]) -> list[str]:
        notes = [note for data in datasets for note in data.notes]
        if self.test_data is not None and self.sampling != "test":
            notes.append("Test Data is not used until you choose it under Sampling.")
        return notes

    def _show_runs(self) -> None:
        if self.comparison is not None and len(self._runs) != len(self.comparison.runs):
            self.comparison = replace(self.comparison, runs=list(self._runs))
            if self.isVisible() or self.task is None:
                self._draw()

    def stop(self) -> None:
        """Keeps what has finished."""
        self.cancel()
        self._runs = list(self._runs)  # a run that is still ending must not join them
        self._show_runs()
        if (found := self.comparison) is not None and found.runs:
            self.on_done((found, contenders.runs_table(found), contenders.summary_table(found)))
            self.tell(caution="Stopped early: some runs are missing. Press Continue to finish.")
        else:
            self.reset("Stopped before any run had finished.")
        self.continue_button.setEnabled(True)

    def show_result(self, result: tuple[Comparison, Table, Table]) -> None:
        self._refresher.stop()
        self.comparison, runs, summary = result
        if caution := self.comparison.caution():
            self.Warning.caution(caution)
        if notes := self._notes(self.comparison.datasets):
            self.Information.notes("\n".join(notes))
        self.Outputs.runs.send(runs)
        self.Outputs.summary.send(summary)
        self._choose_data(self.data_box.currentIndex())

    def _choose_data(self, place: int) -> None:
        self.chosen_data = place
        self._draw()
        if self.comparison is not None and self.task is None:
            self.Outputs.results.send(
                contenders.evaluation_results(self.comparison, self.comparison.datasets[place])
            )

    def _draw(self) -> None:
        _, draw, settings = VIEWS.get(self.view, VIEWS["scores"])
        hidden = VIEW_OPTIONS.keys() - {"view", *settings}
        if self.view == "ranking":
            hidden |= {"measure"} if self.rank_by == "h" else set(WEIGHTS)
        self.view_form.hide_rows(hidden)
        self.plot.begin("", "")
        self.grid.fill([], [])
        if (found := self.comparison) is not None and found.runs:
            data = found.datasets[self.data_box.currentIndex()]
            text = draw(View(found, data, self.values(), self.plot, self.grid))
            self.sentence.setText(
                f"Running: {len(found.runs):,} runs so far. {text}" if self.task else text
            )
        self.plot.setVisible(bool(self.plot.plotItem.items))
        self.grid.setVisible(bool(self.grid.rows) or not self.plot.plotItem.items)

    def clear_result(self) -> None:
        self._refresher.stop()
        self.comparison = None
        self.continue_button.setEnabled(False)
        self._draw()
        for output in (self.Outputs.runs, self.Outputs.summary, self.Outputs.results):
            output.send(None)

    @property
    def picture(self) -> Any:
        if self.plot.plotItem.items:
            return self.splitter if self.grid.rows else self.plot.plotItem
        return self.grid.whole()

    def send_report(self) -> None:
        """The view that is showing; report again for another."""
        self.report_options(name for name in EXPERIMENT if name not in self.form.irrelevant)
        self.report_text("", {LABELS[name]: choice_text(getattr(self, name)) for name in LABELS})
        self._draw()
        self.report_sentence(VIEWS[self.view][0])
        for note in self._notes(self.comparison.datasets if self.comparison else []):
            self.report_paragraph("", html.escape(note))
        if self.plot.plotItem.items:
            self.report_plot("", self.plot)
        self.grid.report_to(self)
