"""SVM Explorer's picture, and selecting points in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt, Signal
from AnyQt.QtGui import QColor
from Orange.data import Variable

from ...base.arrays import Array
from ...presenters.explorer.plane import GRID, Plane
from ...presenters.explorer.scene import Frame, Scene
from ..common.plots import Plot, colour

MOST_NAMED_CLASSES = 12
MOST_MARKED_MOVES = 12  # when more α move at once, rings would only hide the picture
UNCROWDED_ROWS = 300  # past this, points shrink so that they don't bury the boundary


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


class _Legend(NamedTuple):
    """The colours and names of what is drawn. What has no name is left out of the legend."""

    tones: list[QColor]
    groups: Sequence[str]
    boundary: str = "Boundary"
    margin: str = ""
    free: str = ""
    bounded: str = ""
    crossed: str = ""


def _legend_of(target: Variable | None) -> _Legend:
    if target is None:
        return _Legend([colour(0), colour(1)], ["Inlier", ""], crossed="Outlier")
    if target.is_continuous:
        tube = "Prediction", "ε-tube", "On the tube", "Outside (α = C)"
        return _Legend([colour(0, 150)], [""], *tube)
    tones = [QColor(*map(int, rgb)) for rgb in target.colors]
    names = target.values if len(tones) <= MOST_NAMED_CLASSES else [""] * len(tones)
    marks = "Boundary", "Margin", "On the margin", "Past it (α = C)", "Misclassified"
    return _Legend(tones, names, *marks)


class ScenePlot(Plot):
    """The items are made once for a set of axes; a frame only changes their data."""

    def __init__(self) -> None:
        super().__init__(viewBox=_SelectingBox(enableMenu=False))
        self.selected = self.plotItem.vb.selected
        self._layout: Any = None

    def forget(self) -> None:
        """Show nothing."""
        self.begin("", "")
        self._layout = None

    def _marks(self, name: str = "", **style: Any) -> Any:
        item = pg.ScatterPlotItem(**style)
        item.setAcceptedMouseButtons(Qt.NoButton)
        self.addItem(item)
        self.name_in_legend(pg.ScatterPlotItem(**style), name)
        return item

    def _set_up(self, plane: Plane, has_margins: bool) -> None:
        legend, ink = _legend_of(plane.target), self.ink
        if not has_margins:
            legend = legend._replace(margin="", free="", bounded="")
        self.begin(*(variable.name for variable in plane.coordinates))
        (left, right), (bottom, top) = plane.ticks[:, [0, -1]]
        across, up = (right - left) / (GRID - 1), (top - bottom) / (GRID - 1)
        box = (left - across / 2, bottom - up / 2, across * GRID, up * GRID)
        self._image = self.image(np.zeros((GRID, GRID, 4), np.uint8), box, levels=(0, 255))
        self.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

        tones = legend.tones
        self._fills = np.array([(*tone.getRgb()[:3], 55) for tone in tones], np.uint8)
        self._classes = [
            self._marks(name, brush=tone, pen=pg.mkPen(tone.darker(150)), size=10)
            for name, tone in zip(legend.groups, tones, strict=True)
        ]
        self._boundary = self.line([], [], pen=pg.mkPen(ink, width=2.5), connect="finite")
        dashes = pg.mkPen(ink, width=1.2, style=Qt.DashLine)
        self._margins = self.line([], [], pen=dashes, connect="finite")
        self._margins.setZValue(1)
        self._boundary.setZValue(1)
        self.name_in_legend(self._boundary, legend.boundary)
        self.name_in_legend(self._margins, legend.margin)

        faint = pg.mkPen(QColor(*ink.getRgb()[:3], 130))
        self._free = self._marks(legend.free, pen=pg.mkPen(ink, width=1.5), brush=None, size=12)
        self._bounded = self._marks(legend.bounded, pen=faint, brush=None, size=12, symbol="s")
        cross = {"pen": pg.mkPen(ink, width=0.7), "symbol": "x", "size": 12}
        self._crosses = [self._marks(brush=tone, **cross) for tone in tones]
        sample = pg.ScatterPlotItem(brush=tones[1] if plane.target is None else None, **cross)
        self.name_in_legend(sample, legend.crossed)
        self._moved = self._marks(pen=pg.mkPen(colour(2), width=3), brush=None)
        self._chosen = self._marks(pen=pg.mkPen("#ffb400", width=3), brush=None)

    def draw(self, scene: Scene, frame: Frame, replaying: bool, point_size: int) -> None:
        """Show a frame. While `replaying`, the points that have just moved are ringed."""
        plane, has_margins = scene.plane, scene.alpha is not None
        classes = getattr(plane.target, "values", None)
        extent = plane.ticks[:, [0, -1]].tobytes()
        layout = (*plane.axes, plane.target, classes, extent, has_margins, self.ink.name())
        if layout != self._layout:
            self._layout = layout
            self._set_up(plane, has_margins)
        drawing, points = frame.drawing, plane.points
        if drawing.regions is not None:
            self._image.setImage(self._fills[drawing.regions], levels=(0, 255))
        self._boundary.setData(*_joined(drawing.boundaries))
        self._margins.setData(*_joined(drawing.margins))

        self._size = point_size * min((UNCROWDED_ROWS / len(points)) ** 0.25, 1)
        growth = np.sqrt(frame.alpha / (frame.alpha.max() or 1.0))
        sizes = np.round(self._size * (1 + 0.3 * growth))  # whole, so that few symbols are cached
        groups = plane.table.Y if classes else drawing.crossed

        def place(marks: Any, rows: Array, more: int = 0) -> None:
            marks.setData(pos=points[rows], size=sizes[rows] + more)

        for number, (dots, crosses) in enumerate(zip(self._classes, self._crosses, strict=True)):
            place(dots, (groups == number) & ~drawing.crossed)
            place(crosses, (groups == number) & drawing.crossed, 3)
        place(self._free, (frame.alpha > 0) & ~frame.bounded, 5)
        place(self._bounded, frame.bounded & ~drawing.crossed, 1)
        is_legible = replaying and frame.moved.sum() <= MOST_MARKED_MOVES
        place(self._moved, frame.moved & is_legible, 18)

    def highlight(self, points: Array) -> None:
        """Ring the selected points."""
        self._chosen.setData(pos=points, size=round(self._size) + 7)
