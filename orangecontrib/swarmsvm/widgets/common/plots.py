"""Plots and tables that follow the theme and show names as plain text."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QColor, QPalette, QPen, QStandardItem, QStandardItemModel
from AnyQt.QtWidgets import QTableView
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...base import wording
from ...base.arrays import Array
from .axes import PlainAxis

# Mid tones, which read on light and dark backgrounds.
COLOURS = (
    "#2f86d6",
    "#e8702a",
    "#2fa35b",
    "#d63f52",
    "#9467d0",
    "#a9774b",
    "#e069b6",
    "#8a8f98",
    "#b3a616",
    "#17b0c0",
)
DASHES = (Qt.SolidLine, Qt.DashLine, Qt.DotLine, Qt.DashDotLine)
SYMBOLS = ("o", "s", "t", "d", "t1", "star", "p")


def colour(number: int, alpha: int = 255) -> QColor:
    """A series' colour. They repeat after ten."""
    result = QColor(COLOURS[number % len(COLOURS)])
    result.setAlpha(alpha)
    return result


def pen(number: int) -> QPen:
    """A series' line. When the colours repeat, the dashes change."""
    return pg.mkPen(colour(number), width=2, style=DASHES[number // len(COLOURS) % len(DASHES)])


class _Legend(pg.LegendItem):
    """Stays in its cell of the plot's layout. pyqtgraph's floats, and jumps to the corner."""

    def updateSize(self) -> None:
        self.updateGeometry()

    def mouseDragEvent(self, event: Any) -> None:
        event.ignore()


class Plot(PlotWidget):
    """A still picture. In its methods, `number` picks a series' colour, dashes and symbol."""

    def __init__(self, **options: Any) -> None:
        axes = {side: PlainAxis(side) for side in ("left", "bottom")}
        super().__init__(enableMenu=False, axisItems=axes, **options)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(220, 150)
        self.setAntialiasing(True)
        self.plotItem.setContentsMargins(4, 6, 12, 4)
        self.legend = _Legend(verSpacing=-4)
        self.plotItem.layout.addItem(self.legend, 2, 3, Qt.AlignTop)  # beside the plot, not over it
        self.begin("", "")

    @property
    def ink(self) -> QColor:
        """The theme's colour for text."""
        return self.palette().color(QPalette.Text)

    def begin(
        self, bottom: str, left: str, log_x: bool = False, log_y: bool = False, title: str = ""
    ) -> None:
        """Clear the plot for a new picture."""
        self.clear()
        self.legend.clear()
        self.legend.setMaximumSize(0, 0)
        self.legend.setLabelTextColor(self.ink)
        self.setTitle(html.escape(title) or None, color=self.ink, size="10pt")
        for side, text in (("bottom", bottom), ("left", left)):
            self.showAxis(side)
            self.getAxis(side).setTicks(None)
            self.getAxis(side).is_whole = False
            self.getAxis(side).setLabel(html.escape(text), color=self.ink.name())
        self.setLogMode(log_x, log_y)
        self.plotItem.invertY(False)
        self.setAspectLocked(False)
        self.enableAutoRange()

    def settle(self) -> None:
        """Lay the plot out as if it had been shown: an axis learns its width only by painting."""
        self.grab()
        self.plotItem.layout.activate()
        self.grab()

    def name_in_legend(self, item: Any, name: str) -> None:
        """List an item in the legend, unless it has no name."""
        if name:
            self.legend.addItem(item, html.escape(name if len(name) <= 34 else name[:33] + "…"))
            self.legend.setMaximumSize(10_000, 21 * len(self.legend.items) + 14)
            self.plotItem.layout.activate()  # a report may draw it before the event loop has run

    def line(self, x: Any, y: Any, number: int = 0, name: str = "", **style: Any) -> Any:
        """A curve through the points. `style` is pyqtgraph's."""
        item = self.plot(
            np.asarray(x, float), np.asarray(y, float), **({"pen": pen(number)} | style)
        )
        self.name_in_legend(item, name)
        return item

    def steps(self, x: Array, y: Array, number: int, name: str = "") -> Any:
        """A curve that keeps each value until the next x."""
        return self.line(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1], number, name)

    def dots(
        self, x: Any, y: Any, number: int = 0, name: str = "", size: Any = 9, alpha: int = 220
    ) -> Any:
        """Points, with no line between them."""
        look = {"symbolBrush": colour(number, alpha), "symbolPen": None, "symbolSize": size}
        return self.line(
            x, y, number, name, pen=None, symbol=SYMBOLS[number % len(SYMBOLS)], **look
        )

    def bars(self, names: Sequence[str], values: Any, numbers: Any = 0) -> Any:
        """Level bars, the first on top. `numbers` picks one colour for all, or one for each."""
        places = np.arange(len(names))
        brushes = [colour(number) for number in np.broadcast_to(numbers, len(names))]
        values = np.asarray(values, float)
        item = pg.BarGraphItem(
            x0=np.minimum(values, 0), width=np.abs(values), y=places, height=0.7, brushes=brushes
        )
        item.setOpts(pen=pg.mkPen(None))
        self.addItem(item)
        self.plotItem.invertY(True)
        self.name_ticks("left", places, names)
        return item

    def text(self, words: str, x: float, y: float, anchor: tuple[float, float] = (0.5, 0.5)) -> Any:
        """Plain words at a point."""
        item = pg.TextItem(words, self.ink, anchor=anchor)
        item.setPos(x, y)
        self.addItem(item)
        return item

    def image(self, values: Array, box: tuple[float, float, float, float], **options: Any) -> Any:
        """`values` is indexed [x, y], and `box` is left, bottom, width and height."""
        item = pg.ImageItem(values, axisOrder="col-major", **options)
        item.setRect(QRectF(*box))
        self.addItem(item)
        return item

    def name_ticks(self, side: str, places: Any, names: Sequence[str]) -> None:
        """Label an axis with names in place of numbers."""
        short = [name if len(name) <= 28 else name[:27] + "…" for name in names]
        self.getAxis(side).setTicks([list(zip(map(float, places), short, strict=True))])


class Grid(QTableView):
    """A read-only table of text."""

    def __init__(self) -> None:
        super().__init__(wordWrap=False, alternatingRowColors=True)
        # Qt's own model: one written in Python would wait for the GIL at every cell.
        self.setModel(QStandardItemModel(self))
        self.setEditTriggers(QTableView.NoEditTriggers)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setMaximumSectionSize(420)
        self.horizontalHeader().setMinimumSectionSize(24)
        self.highlight = colour(1, 80)
        self.fill([], [])

    def fill(self, titles: Sequence[str], rows: Sequence[Sequence[str]], marked: Any = ()) -> None:
        """`marked` lists the (row, column) of cells to highlight."""
        self.titles, self.rows, self._marked, model = titles, rows, marked, self.model()
        model.clear()
        model.setHorizontalHeaderLabels(titles)
        for row in rows:
            items = [QStandardItem(text) for text in row]
            for item, text in zip(items, row, strict=True):
                if len(text) > 30:
                    item.setToolTip(f"<p>{html.escape(text)}</p>")
            model.appendRow(items)
        for place in marked:
            model.item(*place).setBackground(self.highlight)
        self.resizeColumnsToContents()

    def report_to(self, widget: Any, title: str = "") -> None:
        """Add the table to a widget's report, unless it is empty."""
        if self.rows:
            rows = [[html.escape(text) for text in row] for row in (self.titles, *self.rows)]
            widget.report_table(title, rows, header_rows=1)

    def whole(self) -> "Grid":
        """A copy that is large enough to show every cell, for Save Image."""
        copy = Grid()
        copy.highlight = self.highlight
        copy.fill(self.titles, self.rows, self._marked)
        header = copy.horizontalHeader()
        copy.resize(
            header.length() + 4, copy.verticalHeader().length() + header.sizeHint().height() + 4
        )
        copy.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        copy.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        return copy


def figure(value: Any) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else wording.number(value, 3)
