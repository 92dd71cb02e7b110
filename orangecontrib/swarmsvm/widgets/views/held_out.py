"""How a model did on rows that it didn't learn from: a confusion matrix, or a scatter plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from ...base import wording
from ...base.arrays import Array, spaced
from ..common.forms import plain_label
from ..common.plots import Grid, Plot, colour

MOST_DOTS = 2000
MOST_MATRIX_CLASSES = 30  # past this, a matrix can't be read; recall and precision still can
CAPTION = (
    "Recall is the share of a class that is found. Precision is the share of the rows predicted "
    "as that class that belong to it."
)


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else wording.number(weight, 3)


def _share(part: float, whole: float) -> str:
    return wording.percent(part / whole) if whole else "–"


class HeldOutView(QStackedWidget):
    """Shows whichever of classes and numbers it was last given."""

    def __init__(self) -> None:
        super().__init__()
        self.grid, self.plot = Grid(), Plot()
        self.grid.highlight = colour(2, 80)
        self.grid.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height())
        self.grid.horizontalHeader().setMinimumSectionSize(5 * self.fontMetrics().height())
        self._caption = plain_label()
        self._table_page = QWidget()
        layout = QVBoxLayout(self._table_page)
        layout.addWidget(self.grid, 1)
        layout.addWidget(self._caption)
        self.addWidget(self._table_page)
        self.addWidget(self.plot)

    def forget(self) -> None:
        """Show nothing."""
        self.grid.fill([], [])
        self._caption.setText("")
        self.plot.begin("", "")
        self.setCurrentWidget(self._table_page)

    def show_classes(self, names: Sequence[str], confusion: Array) -> None:
        """`confusion` holds the rows' total weight, indexed [actual, predicted]."""
        columns = range(len(names) if len(names) <= MOST_MATRIX_CLASSES else 0)
        rows = [
            [
                name,
                *(_count(confusion[actual, predicted]) for predicted in columns),
                _share(confusion[actual, actual], confusion[actual].sum()),
                _share(confusion[actual, actual], confusion[:, actual].sum()),
            ]
            for actual, name in enumerate(names)
        ]
        titles = ["Actual", *(f"Predicted\n{names[c]}" for c in columns), "Recall", "Precision"]
        self.grid.fill(titles, rows, marked=[(c, c + 1) for c in columns])
        self._caption.setText(CAPTION)
        self.setCurrentWidget(self._table_page)

    def show_numbers(self, target: str, actual: Array, predicted: Array) -> None:
        """Both are in the units of `target`."""
        self.plot.begin(f"Actual {target}", f"Predicted {target}")
        shown = spaced(len(actual), MOST_DOTS)
        self.plot.dots(actual[shown], predicted[shown], size=7, alpha=150)
        ends = [np.min(actual), np.max(actual)]
        self.plot.line(ends, ends, name="Perfect", pen=pg.mkPen(self.plot.ink, style=Qt.DashLine))
        self.setCurrentWidget(self.plot)

    @property
    def picture(self) -> Any:
        """What Save Image takes."""
        return self.plot.plotItem if self.currentWidget() is self.plot else self.grid.whole()

    def report_to(self, widget: Any, title: str = "Held-out rows") -> None:
        """Add what is showing to a widget's report."""
        if self.currentWidget() is self.plot:
            widget.report_plot(title, self.plot)
        else:
            self.grid.report_to(widget, title)
