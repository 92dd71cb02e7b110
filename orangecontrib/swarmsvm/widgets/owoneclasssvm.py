from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QSplitter
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Output

from ..base.arrays import Array
from ..base.settings import Spec
from ..estimators.options import OPTIONS
from ..learners import OneClassLearner
from ..presenters.outliers import Outliers
from .common.forms import plain_label
from .common.icons import icon
from .common.kernel_options import KERNEL_OPTIONS, kernel_arguments, unused_kernel_options
from .common.learner import LearnerWidget
from .common.plots import Grid, Plot, colour

SHARED = ("scaling", "tol", "rank", "time_limit", "random_state")
BINS = 50
ADVICE = (
    "They are the most unusual rows, as many as you asked for. Those far to the right are truly "
    "apart from the rest; those near 0 may be ordinary."
)


class OWOneClassSVM(LearnerWidget):
    name = "One-Class SVM"
    description = "Finds the unusual rows of a table, and makes a model that spots new ones."
    icon = icon("one-class-svm")
    priority = 25
    keywords = "svm, outliers, anomaly detection, novelty, unusual"

    LEARNER = OneClassLearner
    OPTIONS = {
        "share": Spec(5.0, "Outliers (%)", "The share of the rows to call unusual.", 0.001, 50),
        **{name: replace(spec, advanced=True) for name, spec in KERNEL_OPTIONS.items()},
        **{name: OPTIONS[name] for name in SHARED},
    }
    SIZE = (860, 580)
    graph_name = "plot.plotItem"

    class Outputs(OWBaseLearner.Outputs):
        inliers = Output("Inliers", Table)
        outliers = Output("Outliers", Table, default=True)
        data = Output("Data", Table)

    @LearnerWidget.Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        """Unlike other learners, this one needs no target."""
        self.data, self.model = data, None

    def add_main_layout(self) -> None:
        box = gui.vBox(self.controlArea, "Settings")
        self.form = self.add_kernel_form(box)
        self.advice, self.plot, self.grid = plain_label(), Plot(), Grid()
        self.plot.setAccessibleName("Histogram")
        self.grid.setAccessibleName("List")
        views = QSplitter(Qt.Vertical, childrenCollapsible=False)
        views.addWidget(self.plot)
        views.addWidget(self.grid)
        views.setSizes([250, 250])
        self.add_result_views(self.advice, views)
        self.update_controls()

    def update_controls(self) -> None:
        self.form.hide_rows(unused_kernel_options(self.kernel, self.given_kernel))
        self.show_given_kernel()

    def create_learner(self) -> OneClassLearner:
        kernel = kernel_arguments(self.values(KERNEL_OPTIONS), self.given_kernel)
        return OneClassLearner(
            nu=self.share / 100, preprocessors=self.preprocessors, **kernel, **self.values(SHARED)
        )

    def train(self, learner: OneClassLearner, data: Table) -> None:
        def work() -> tuple[Outliers, dict[str, Any]]:
            found = Outliers.of(learner, data)
            return found, found.outputs()

        self.run(work)

    def show_result(self, result: tuple[Outliers, dict[str, Any]]) -> None:
        found, outputs = result
        self.sentence.setText(found.sentence)
        self.advice.setText(found.caution or ADVICE)
        self._draw(found.scores)
        self.grid.fill(found.titles, found.listing)
        self.tell(found.notes, found.caution)
        self.send_results(outputs)

    def _draw(self, scores: Array) -> None:
        self.plot.begin("Outlier score", "Rows")
        self.plot.getAxis("left").is_whole = True
        width = (np.ptp(scores) or 1.0) / BINS
        bins, counts = np.unique(np.floor(scores / width), return_counts=True)  # one edge is at 0
        for number, (name, side) in enumerate((("Inliers", bins < 0), ("Outliers", bins >= 0))):
            if side.any():
                look = {"brush": colour(number), "pen": pg.mkPen(None), "width": 0.9 * width}
                bars = pg.BarGraphItem(x0=bins[side] * width, height=counts[side], **look)
                self.plot.addItem(bars)
                self.plot.name_in_legend(bars, name)

    def clear_result(self) -> None:
        self.advice.setText("")
        self.plot.begin("", "")
        self.grid.fill([], [])
        super().clear_result()

    def send_report(self) -> None:
        self.report_training([name for name in self.OPTIONS if name not in self.form.irrelevant])
        if self.model is not None:
            self.report_plot("", self.plot)
            self.grid.report_to(self, "The most unusual rows")
