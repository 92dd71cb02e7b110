import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets import gui
from Orange.widgets.widget import Output

from ..base.arrays import spaced
from ..base.settings import specs
from ..evaluation.datasets import OWN_SETTINGS, SHAPES, Synthetic
from .common.base import SwarmWidget
from .common.icons import icon
from .common.plots import Plot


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

    OPTIONS = specs(Synthetic)
    SIZE = (760, 480)
    graph_name = "plot.plotItem"

    class Outputs:
        data = Output("Data", Table)

    def __init__(self) -> None:
        super().__init__()
        self.form = self.add_form(gui.vBox(self.controlArea, True), self.OPTIONS, self.generate)
        self.controlArea.layout().addStretch()
        self.plot = Plot()
        self.mainArea.layout().addWidget(self.sentence)
        self.mainArea.layout().addWidget(self.plot, 1)
        self.generate()

    def generate(self) -> None:
        optional = {name for names in OWN_SETTINGS.values() for name in names}
        self.form.hide_rows(optional - set(OWN_SETTINGS.get(self.shape, ())))
        values = self.values()
        self.run(lambda: _table(Synthetic(**values)), None)

    def show_result(self, result: Table) -> None:
        shown, columns = spaced(len(result), 2001), result.X.shape[1]
        X, y = result.X[shown], result.Y[shown]
        # The two features in which the classes differ most; for Bello's, the rest are noise.
        telling = np.abs((y - y.mean()) @ X) + np.abs((y - y.mean()) @ X**2) / 2
        first, second = np.sort(np.argsort(-telling)[:2])
        self.plot.begin(f"x{first + 1}", f"x{second + 1}")
        for number, name in enumerate(result.domain.class_var.values):
            self.plot.dots(X[y == number, first], X[y == number, second], number, name, size=6)
        self.sentence.setText(
            f"{result.name}: {len(result):,} rows, {columns} features, two classes."
        )
        self.Outputs.data.send(result)

    def clear_result(self) -> None:
        self.plot.begin("", "")
        self.Outputs.data.send(None)

    def send_report(self) -> None:
        self.report_options(name for name in self.OPTIONS if name not in self.form.irrelevant)
        self.report_plot("", self.plot)
