"""Mierswa's front, above the held-out error. A click on either picks a model."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Signal
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...base.arrays import Array
from ...base.wording import number
from ...presenters.explorer.front import Front
from ..common.plots import Plot, colour


class FrontView(QWidget):
    """Says which of the front's entries was `picked`."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__(toolTip="Each point is a model with another C. Click one to draw it.")
        self.trade_off, self.errors = Plot(), Plot()
        self._points: dict[Plot, Array] = {}  # in each plot's own coordinates
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for plot in (self.trade_off, self.errors):
            layout.addWidget(plot)
            plot.scene().sigMouseClicked.connect(partial(self._clicked, plot))

    def forget(self) -> None:
        """Show nothing."""
        self._points = {}
        self.trade_off.begin("", "")
        self.errors.begin("", "")

    def draw(self, front: Front, current: float) -> None:
        """`current` is the drawn model's place among the entries, and may lie between two."""
        width, error, errors = "Flatness (2/‖w‖)", "Held-out RMSE", front.errors
        if front.has_classes:
            width, error, errors = "Margin's width", "Held-out error (%)", 100 * errors
        self.trade_off.begin(width, "Training loss", log_x=True, title="Click a point to draw it")
        title = "" if front.best is None else f"Least at C = {number(front.costs[front.best], 3)}"
        self.errors.begin("Cost C", error, log_x=True, title=title)
        entries = np.arange(len(front.costs))
        curves = (self.trade_off, front.margins, front.losses), (self.errors, front.costs, errors)
        for plot, x, y in curves:
            self._points[plot] = np.column_stack([np.log10(x), y])
            if np.isnan(x + y).all():
                continue
            plot.line(x, y, connect="finite")
            plot.dots(x, y)
            if (best := front.best) is not None:
                self._mark(plot, x[best], y[best], "star", 18, None, colour(1))
            across, up = (np.interp(current, entries, values) for values in self._points[plot].T)
            self._mark(plot, 10**across, up, "o", 22, pg.mkPen(plot.ink, width=2), None)

    @staticmethod
    def _mark(plot: Plot, x: float, y: float, symbol: str, size: int, pen: Any, fill: Any) -> None:
        if np.isfinite(x + y):
            look = {"symbolSize": size, "symbolPen": pen, "symbolBrush": fill}
            plot.line([x], [y], pen=None, symbol=symbol, **look)

    def _clicked(self, plot: Plot, event: Any) -> None:
        box = plot.plotItem.vb
        offsets = [
            box.mapViewToScene(QPointF(x, y)) - event.scenePos()
            for x, y in self._points.get(plot, ())
        ]
        distances = np.array([np.hypot(offset.x(), offset.y()) for offset in offsets])
        if np.isfinite(distances).any():
            self.picked.emit(int(np.nanargmin(distances)))
