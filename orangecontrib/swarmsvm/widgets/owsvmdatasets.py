from dataclasses import replace

import numpy as np
from AnyQt.QtWidgets import QStackedWidget
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets import gui
from Orange.widgets.widget import Output

from ..base.arrays import spaced
from ..base.settings import specs
from ..evaluation.datasets import OWN_SETTINGS, SHAPES, Synthetic
from ..presenters import practice
from ..presenters.reviews import reviews_table
from .common.base import SwarmWidget
from .common.icons import icon
from .common.plots import Grid, Plot

# Tables like those that people bring, each made from a number of rows and a seed.
EVERYDAY = {
    "churn": ("Customer churn", practice.churn_table),
    "visits": ("Patient visits", practice.visits_table),
    "prices": ("House prices", practice.prices_table),
    "reviews": ("Product reviews (text)", reviews_table),
}
PROBLEMS = SHAPES | {name: title for name, (title, _) in EVERYDAY.items()}
LISTED_ROWS = 50


def _table(problem: Synthetic) -> Table:
    X, y = problem.generate()
    features = [ContinuousVariable(f"x{i + 1}") for i in range(X.shape[1])]
    table = Table.from_numpy(
        Domain(features, DiscreteVariable("class", ("A", "B"))), X, y.astype(float)
    )
    table.name = SHAPES[problem.shape]
    return table


class OWSVMDatasets(SwarmWidget):
    name = "SVM Datasets"
    description = "The synthetic problems of both theses: checkerboard, spirals and more."
    icon = icon("svm-datasets")
    priority = 220
    keywords = "synthetic, checkerboard, spirals, threenorm, generate, teaching"

    OPTIONS = specs(Synthetic) | {"shape": replace(specs(Synthetic)["shape"], choices=PROBLEMS)}
    SIZE = (760, 480)
    graph_name = "plot.plotItem"

    class Outputs:
        data = Output("Data", Table)

    def __init__(self) -> None:
        super().__init__()
        self.form = self.add_form(gui.vBox(self.controlArea, True), self.OPTIONS, self.generate)
        self.controlArea.layout().addStretch()
        self.plot, self.grid, self.preview = Plot(), Grid(), QStackedWidget()
        self.preview.addWidget(self.plot)
        self.preview.addWidget(self.grid)
        self.mainArea.layout().addWidget(self.sentence)
        self.mainArea.layout().addWidget(self.preview, 1)
        self.generate()

    def generate(self) -> None:
        optional = {name for names in OWN_SETTINGS.values() for name in names}
        values = self.values()
        if self.shape in EVERYDAY:
            make = EVERYDAY[self.shape][1]
            self.form.hide_rows({*optional, "noise"})
            self.run(lambda: make(values["rows"], values["seed"]), None)
        else:
            self.form.hide_rows(optional - set(OWN_SETTINGS.get(self.shape, ())))
            self.run(lambda: _table(Synthetic(**values)), None)

    def show_result(self, result: Table) -> None:
        if self.shape in EVERYDAY:
            self._list(result)
        else:
            self._draw(result)
        features, target = len(result.domain.attributes), result.domain.class_var.name
        self.sentence.setText(
            f"{result.name}: {len(result):,} rows, {features:,} features and the target '{target}'."
        )
        self.Outputs.data.send(result)

    def _list(self, result: Table) -> None:
        domain = result.domain
        features = () if result.is_sparse() else domain.attributes  # word counts say little
        columns = [*domain.class_vars, *domain.metas, *features]
        rows = [[str(row[column]) for column in columns] for row in result[:LISTED_ROWS]]
        self.grid.fill([column.name for column in columns], rows)
        self.preview.setCurrentWidget(self.grid)

    def _draw(self, result: Table) -> None:
        shown = spaced(len(result), 2001)
        X, y = result.X[shown], result.Y[shown]
        # The two features in which the classes differ most; for Bello's, the rest are noise.
        telling = np.abs((y - y.mean()) @ X) + np.abs((y - y.mean()) @ X**2) / 2
        first, second = np.sort(np.argsort(-telling)[:2])
        self.plot.begin(f"x{first + 1}", f"x{second + 1}")
        for number, name in enumerate(result.domain.class_var.values):
            self.plot.dots(X[y == number, first], X[y == number, second], number, name, size=9)
        self.preview.setCurrentWidget(self.plot)

    def clear_result(self) -> None:
        self.plot.begin("", "")
        self.grid.fill([], [])
        self.Outputs.data.send(None)

    def send_report(self) -> None:
        self.report_options(name for name in self.OPTIONS if name not in self.form.irrelevant)
        if self.shape not in EVERYDAY:
            self.report_plot("", self.plot)
