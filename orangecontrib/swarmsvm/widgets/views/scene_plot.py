"""SVM Explorer's picture, and selecting points in it."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt, Signal
from AnyQt.QtGui import QColor

from ...base.arrays import Array
from ...presenters.scene import GRID, Frame, Scene
from ..common.plots import Plot, colour

MOST_NAMED_CLASSES = 12


class _SelectingBox(pg.ViewBox):
    selected = Signal(QRectF, bool)  # the area, and whether it adds to the selection

    def mouseDragEvent(self, event: Any, axis: Any = None) -> None:
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            self._select(QRectF(event.buttonDownPos(), event.pos()), event)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self._select(QRectF(event.pos().x() - 5, event.pos().y() - 5, 10, 10), event)

    def _select(self, pixels: QRectF, event: Any) -> None:
        adds = bool(event.modifiers() & (Qt.ShiftModifier | Qt.ControlModifier))
        self.selected.emit(self.childGroup.mapRectFromParent(pixels.normalized()), adds)


def _joined(lines: list[Array]) -> tuple[Array, Array]:
    parts = [part for line in lines for part in (line, np.full((1, 2), np.nan))]
    x, y = np.concatenate(parts).T if parts else np.zeros((2, 0))
    return x, y


class ScenePlot(Plot):
    """The items are made once for a set of axes; a frame only changes their data."""

    def __init__(self) -> None:
        super().__init__(viewBox=_SelectingBox(enableMenu=False))
        self.selected = self.plotItem.vb.selected
        self._layout: Any = None

    def forget(self) -> None:
        self.begin("", "")
        self._layout = None

    def _marks(self, name: str = "", **style: Any) -> Any:
        item = pg.ScatterPlotItem(**style)
        item.setAcceptedMouseButtons(Qt.NoButton)
        self.addItem(item)
        self.name_in_legend(pg.ScatterPlotItem(**style), name)
        return item

    def _set_up(self, scene: Scene) -> None:
        target, ink = scene.table.domain.class_var, self.ink
        self.begin(scene.axes[0].name, (scene.axes[1] if target.is_discrete else target).name)
        (left, right), (bottom, top) = scene.ticks[:, [0, -1]]
        across, up = (right - left) / (GRID - 1), (top - bottom) / (GRID - 1)
        box = (left - across / 2, bottom - up / 2, across * GRID, up * GRID)
        self._image = self.image(np.zeros((GRID, GRID, 4), np.uint8), box, levels=(0, 255))
        self.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
        faint = QColor(*ink.getRgb()[:3], 130)
        names = target.values if target.is_discrete else [""]
        tones = (
            [QColor(*map(int, rgb)) for rgb in target.colors]
            if target.is_discrete
            else [colour(0, 150)]
        )
        self._fills = np.array([(*tone.getRgb()[:3], 55) for tone in tones], np.uint8)
        self._margins = self.line(
            [], [], pen=pg.mkPen(ink, width=1, style=Qt.DashLine), connect="finite"
        )
        self._boundary = self.line([], [], pen=pg.mkPen(ink, width=2), connect="finite")
        self._margins.setZValue(1)
        self._boundary.setZValue(1)
        self._classes = [
            self._marks(name * (len(names) <= MOST_NAMED_CLASSES), brush=tone, pen=None, size=7)
            for name, tone in zip(names, tones, strict=True)
        ]
        self.name_in_legend(self._boundary, "Boundary" if target.is_discrete else "Prediction")
        self.name_in_legend(self._margins, "Margin" if target.is_discrete else "ε-tube")
        self._free = self._marks("Free vector", pen=pg.mkPen(ink, width=1.5), brush=None, size=12)
        self._bounded = self._marks(
            "Bounded (α = C)", pen=pg.mkPen(faint), brush=None, size=12, symbol="s"
        )
        self._wrong = self._marks(
            "Misclassified" * target.is_discrete, pen=None, brush=ink, size=8, symbol="x"
        )
        self._moved = self._marks(pen=pg.mkPen(colour(2), width=3), brush=None, size=26)
        self._chosen = self._marks(pen=pg.mkPen("#ffb400", width=3), brush=None, size=13)

    def draw(self, scene: Scene, frame: Frame, replaying: bool) -> None:
        target = scene.table.domain.class_var
        layout = (
            *scene.axes,
            target,
            getattr(target, "values", None),
            scene.ticks[:, [0, -1]].tobytes(),
            self.ink.name(),
        )
        if layout != self._layout:
            self._layout = layout
            self._set_up(scene)
        if frame.regions is not None:
            self._image.setImage(self._fills[frame.regions], levels=(0, 255))
        self._boundary.setData(*_joined(frame.boundaries))
        self._margins.setData(*_joined(frame.margins))
        # Whole sizes keep the cache of drawn symbols small.
        sizes = np.round(5 + 4 * np.sqrt(frame.alpha / (frame.alpha.max() or 1.0)))
        groups = scene.table.Y if target.is_discrete else np.zeros(len(sizes))
        for number, marks in enumerate(self._classes):
            marks.setData(pos=scene.points[groups == number], size=sizes[groups == number])
        free = (frame.alpha > 0) & ~frame.bounded
        self._free.setData(pos=scene.points[free], size=sizes[free] + 4)
        self._bounded.setData(pos=scene.points[frame.bounded], size=sizes[frame.bounded] + 1)
        self._wrong.setData(pos=scene.points[frame.wrong])
        self._moved.setData(pos=scene.points[frame.moved & (replaying and frame.moved.sum() <= 12)])

    def highlight(self, points: Array) -> None:
        self._chosen.setData(pos=points)
