from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from AnyQt.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.widget import Input, Output

from ..base.jobs import cluster
from ..estimators.options import OPTIONS
from ..kernels import Kernel
from ..learners import AutoSVMLearner, SVMLearner
from ..learners.base import Trained
from ..presenters import search_results, tables
from ..search.options import SEARCH_OPTIONS
from .common.cluster import cluster_button, scheduler_address
from .common.forms import plain_label
from .common.icons import icon
from .common.learner import LearnerWidget
from .common.plots import Grid, Plot
from .views import search as search_views


class OWAutoSVM(LearnerWidget):
    name = "Auto-SVM"
    description = "Finds a good kernel and C by swarm search, and says what score to expect."
    icon = icon("auto-svm")
    priority = 10
    keywords = "svm, tuning, automl, grid search, hyperparameters, swarm"

    LEARNER = AutoSVMLearner
    OPTIONS = {
        **SEARCH_OPTIONS,
        "time_limit": replace(OPTIONS["time_limit"], advanced=False),
        **{name: OPTIONS[name] for name in ("scaling", "rank", "random_state")},
    }
    SIZE = (940, 580)
    graph_name = "picture"

    class Inputs(LearnerWidget.Inputs):
        trainer = Input("Learner", Learner)

    class Outputs(LearnerWidget.Outputs):
        kernel = Output("Kernel", Kernel, dynamic=False)
        history = Output("Search History", Table, explicit=True)
        features = Output("Selected Features", Table, explicit=True)

    def __init__(self) -> None:
        self.trainer: Learner | None = None
        self._trained: Trained | None = None
        self._history: list[dict[str, Any]] = []
        super().__init__()

    @Inputs.trainer
    def set_trainer(self, trainer: Learner | None) -> None:
        self.trainer, self.learner, self.model = trainer, None, None

    def add_main_layout(self) -> None:
        box = gui.vBox(self.controlArea, "Search")
        self.form = self.add_form(box, self.options(), self.option_changed)
        self.continue_button = QPushButton("Continue", autoDefault=False, enabled=False)
        self.continue_button.setToolTip("Search on from here, for as many candidates again.")
        self.continue_button.clicked.connect(lambda: self.resume())
        self.controlArea.layout().addWidget(self.continue_button)
        self.controlArea.layout().addWidget(cluster_button(self))

        self.winner, self.tabs = plain_label(), QTabWidget()
        self.plot, self.swarm_plot, self.leaderboard = Plot(), Plot(), Grid()
        self.axis_boxes, swarm, chooser = (QComboBox(), QComboBox()), QWidget(), QHBoxLayout()
        for title, combo in zip(("Across:", "Up:"), self.axis_boxes, strict=True):
            chooser.addWidget(QLabel(title))
            chooser.addWidget(combo, 1)
            combo.activated.connect(lambda _: self._draw())
        QVBoxLayout(swarm).addLayout(chooser)
        swarm.layout().addWidget(self.swarm_plot)
        for page, title in (
            (self.plot, "Best so far"),
            (swarm, "Swarm"),
            (self.leaderboard, "Leaderboard"),
        ):
            self.tabs.addTab(page, title)
        self.tabs.currentChanged.connect(lambda _: self._draw())
        font = self.sentence.font()
        font.setBold(True)
        self.sentence.setFont(font)
        for widget, stretch in ((self.sentence, 0), (self.winner, 0), (self.tabs, 1)):
            self.mainArea.layout().addWidget(widget, stretch)

    @property
    def picture(self) -> Any:
        page = self.tabs.currentIndex()
        return (
            self.leaderboard.whole() if page == 2 else (self.plot, self.swarm_plot)[page].plotItem
        )

    def _irrelevant(self) -> set[str]:
        overridden = {"inner": self.trainer, "space": self.given_kernel}
        return {name for name, given in overridden.items() if given is not None}

    def update_controls(self) -> None:
        self.form.hide_rows(self._irrelevant())

    def create_learner(self) -> AutoSVMLearner:
        values = self.values()
        if self.trainer is not None:
            if not isinstance(self.trainer, SVMLearner):
                raise ValueError(
                    "The Learner input takes a trainer from Swarm SVM, such as SMO SVM."
                )
            values["inner"] = self.trainer.params["solver"]
        return AutoSVMLearner(kernel=self.given_kernel, preprocessors=self.preprocessors, **values)

    def train(self, learner: AutoSVMLearner, data: Table) -> None:
        self._search(lambda: learner.train(data))

    def resume(self) -> None:
        if (earlier := self._trained) is not None and self.learner is not None:
            learner = self.learner.changed()
            self._search(lambda: learner.resume(earlier))

    def _search(self, search: Callable[[], Trained]) -> None:
        address = scheduler_address()

        def work() -> tuple[Trained, dict[str, Any]]:
            with cluster(address):
                trained = search()
            return trained, {
                "model": trained.model,
                "kernel": search_results.best_kernel(trained),
                "support_vectors": tables.support_vectors(trained),
                "history": search_results.history_table(trained),
                "features": search_results.selected_features(trained),
            }

        self.continue_button.setEnabled(False)
        self.sentence.setText("Searching…")
        self.run(work)

    def stop(self) -> None:
        """The first press keeps the best so far; a second gives up on its final fit too."""
        if self._finishing.is_set():
            self.reset("Stopped, with no model.")
        else:
            self._finishing.set()
            self.sentence.setText("Training the best so far. Press Stop again to give up.")

    def _scoring(self) -> str:
        return self.scoring or (
            "accuracy" if self.data is None or self.data.domain.has_discrete_class else "rmse"
        )

    def on_partial_result(self, result: list[dict[str, Any]]) -> None:
        self._history = result
        if not self._finishing.is_set():
            self.sentence.setText(f"Searching: {len(result):,} candidates so far…")
        self._draw()

    def _draw(self, everything: bool = False) -> None:
        history, scoring, page = self._history, self._scoring(), self.tabs.currentIndex()
        labels = list(history[0]["parameters"]) if history else []
        for place, combo in enumerate(self.axis_boxes):
            if labels != [combo.itemText(i) for i in range(combo.count())]:
                combo.clear()
                combo.addItems(labels)
                combo.setCurrentIndex(int(np.clip(place, 0, len(labels) - 1)))
        if page == 0 or everything:
            search_views.progress(self.plot, history, scoring)
        if page == 1 or everything:
            search_views.swarm(
                self.swarm_plot, history, *(box.currentText() for box in self.axis_boxes)
            )
        if page == 2 or everything:
            search_views.leaderboard(self.leaderboard, history, scoring)

    def show_result(self, result: tuple[Trained, dict[str, Any]]) -> None:
        trained, results = result
        self._trained, self._history = trained, trained.estimator.history_
        outcome = trained.model.outcome
        self.sentence.setText(search_results.headline(trained))
        self.winner.setText(search_results.winner(trained))
        self.continue_button.setEnabled(True)
        self._draw()
        is_short = not outcome.solved and self.trainer is None and self.effort != "published"
        self.tell(
            [*trained.prepared.notes, *outcome.notes],
            f"The final fit fell short. {outcome}" * is_short,
        )
        self.send_results(results)

    def clear_result(self) -> None:
        self._trained, self._history = None, []
        self.winner.setText("")
        self.continue_button.setEnabled(False)
        self._draw()
        super().clear_result()

    def send_report(self) -> None:
        self.report_training([name for name in self.options() if name not in self._irrelevant()])
        if self.model is not None:
            self._draw(everything=True)
            self.report_text("", {"Model": self.winner.text()})
            self.report_plot("Best so far", self.plot)
            self.leaderboard.report_to(self, "Leaderboard")
