from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, Qt, QTimer
from AnyQt.QtWidgets import QComboBox, QFormLayout, QSlider
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import create_annotated_table
from Orange.widgets.widget import Input, Output

from ..learners import SVMLearner, SVMModel
from ..learners.base import BaseLearner
from ..presenters.scene import Frame, Scene, axes_of
from .common.base import SwarmWidget
from .common.icons import icon
from .common.player import Player
from .views.scene_plot import ScenePlot

NOTCHES = 10  # slider steps to a power of ten


class OWSVMExplorer(SwarmWidget):
    name = "SVM Explorer"
    description = "See an SVM's boundary, margins and support vectors, and replay its training."
    icon = icon("svm-explorer")
    priority = 200
    keywords = "svm, margin, decision boundary, teaching, visualise"

    SIZE = (1000, 620)
    graph_name = "plot.plotItem"

    features: list[str] = Setting([], schema_only=True)
    cost_notch = Setting(0, schema_only=True)
    width_notch = Setting(0, schema_only=True)
    selection: list[int] = Setting([], schema_only=True)

    class Inputs:
        data = Input("Data", Table)
        learner = Input("Learner", Learner)
        model = Input("Model", Model)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        annotated = Output("Data", Table)
        model = Output("Model", SVMModel, dynamic=False)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learner: Any = None
        self.model: Any = None
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self._sent: list[int] | None = None  # the selection that the outputs hold
        self._outdated = False

        layout = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        gui.widgetBox(self.controlArea, "Features", orientation=layout)
        self.feature_boxes = QComboBox(), QComboBox()
        for title, combo in zip(("Across", "Up"), self.feature_boxes, strict=True):
            combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            combo.setMinimumContentsLength(14)
            combo.activated.connect(lambda _: self._choose_features())
            layout.addRow(title, combo)
        self.slider_box = gui.vBox(self.controlArea, "Try other settings")
        self.cost_slider = self._slider(
            "cost_notch", 3, "Cost C: forgiving to strict", "Higher narrows the margin."
        )
        self.width_slider = self._slider(
            "width_notch", 2, "Kernel: wide to narrow", "Narrower bends the boundary more."
        )
        self.controlArea.layout().addStretch()

        self.plot, self.player = ScenePlot(), Player(8)
        self.plot.selected.connect(self.select_area)
        self.player.moved.connect(self._show_frame)
        self.player.wanted.connect(self._record)
        for widget, stretch in ((self.sentence, 0), (self.plot, 1), (self.player, 0)):
            self.mainArea.layout().addWidget(widget, stretch)
        self.sentence.setMinimumHeight(
            3 * self.sentence.fontMetrics().lineSpacing()
        )  # so the plot keeps still
        self.sentence.setAlignment(Qt.AlignTop)
        self.handleNewSignals()

    def _slider(self, setting: str, decades: int, title: str, tip: str) -> QSlider:
        slider = QSlider(
            Qt.Horizontal, minimum=-decades * NOTCHES, maximum=decades * NOTCHES, toolTip=tip
        )
        slider.setTickPosition(QSlider.TicksBelow)
        slider.setTickInterval(NOTCHES)
        slider.setValue(getattr(self, setting))

        def moved(notch: int) -> None:
            setattr(self, setting, notch)
            self._outdated = True
            if (
                self.task is None
            ):  # else it refits when that one ends, so a drag never starves the picture
                self._refit()

        slider.valueChanged.connect(moved)
        gui.widgetLabel(self.slider_box, title)
        self.slider_box.layout().addWidget(slider)
        return slider

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if (
            self.data is not None
        ):  # the first data after opening a workflow keeps its saved selection
            self.selection = []
        self.data = data

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner = learner

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    def handleNewSignals(self) -> None:
        self.reset("Connect Data, from Paint Data for example. A Learner or a Model is optional.")
        is_tunable = self.model is None and (
            self.learner is None or isinstance(self.learner, SVMLearner)
        )
        for widget in (self.slider_box, self.player):
            widget.setEnabled(is_tunable and self.data is not None)
        names = (
            [a.name for a in self.data.domain.attributes if a.is_continuous]
            if self.data is not None
            else []
        )
        chosen = self.features if self.features and set(self.features) <= set(names) else names[:2]
        for place, combo in enumerate(self.feature_boxes):
            combo.clear()
            combo.addItems(names)
            combo.setCurrentText(chosen[min(place, len(chosen) - 1)] if chosen else "")
        if self.data is not None:
            self.feature_boxes[1].setEnabled(self.data.domain.has_discrete_class)
            self._choose_features()

    def _choose_features(self) -> None:
        self.features = [combo.currentText() for combo in self.feature_boxes]
        self._refit()

    def _record(self) -> None:
        if self.task is None:
            self._refit(replay=True)

    def _maker(self, data: Table, replay: bool) -> Any:
        axes, learner = axes_of(data, self.features), self.learner or SVMLearner()
        if not isinstance(self.model or learner, SVMModel | BaseLearner):
            raise ValueError("SVM Explorer draws the learners and models of Swarm SVM only.")
        if self.model is not None:
            return partial(Scene.of_model, self.model, data, axes)
        cost, narrowing = 10 ** (self.cost_notch / NOTCHES), 10 ** (self.width_notch / NOTCHES)
        return partial(Scene.of_learner, learner, data, axes, cost, narrowing, replay)

    def _refit(self, replay: bool = False) -> None:
        self._outdated = False
        if self.data is None:
            return
        if not replay:
            self.player.pause()
        try:
            make = self._maker(self.data, replay)
        except ValueError as error:
            self.refuse(error)
        else:
            self.run(lambda: ((scene := make()), scene.frame(0 if replay else -1)))

    def show_result(self, result: tuple[Scene, Frame]) -> None:
        self.scene, frame = result
        self.player.load(self.scene.length, 0)
        if self.scene.length == 1:
            self.player.pause()
        self._show(frame)
        self.Outputs.model.send(self.scene.model)
        self._send_selection()
        if self._outdated:
            QTimer.singleShot(0, self._refit_if_outdated)

    def _refit_if_outdated(self) -> None:
        if self._outdated and self.task is None:
            self._refit()

    def _show_frame(self, number: int) -> None:
        if self.scene is not None:
            self._show(self.scene.frame(number))

    def _show(self, frame: Frame) -> None:
        assert self.scene is not None
        self.frame, scene = frame, self.scene
        replaying = self.player.position < scene.length - 1
        self.plot.draw(scene, frame, replaying)
        text = (
            f"{np.count_nonzero(frame.alpha):,} support vectors, {frame.bounded.sum():,} of them "
            "bounded"
        )
        text += (
            f"; {frame.wrong.sum():,} rows misclassified."
            if scene.model.domain.has_discrete_class
            else "."
        )
        if replaying:
            text = f"Iteration {frame.iteration:,}: {text}"
        elif not scene.model.outcome.solved:
            text += " Training ended short of the optimum."
        self.sentence.setText(f"{text} {scene.caption}")

    def select_area(self, area: QRectF, adds: bool) -> None:
        if self.scene is not None:
            x, y = self.scene.points.T
            inside = (
                (area.left() <= x) & (x <= area.right()) & (area.top() <= y) & (y <= area.bottom())
            )
            self.selection = sorted(
                {*self.scene.rows[inside].tolist(), *(self.selection if adds else ())}
            )
            self._send_selection()

    def _send_selection(self) -> None:
        assert self.scene is not None and self.data is not None
        rows = [row for row in self.selection if row < len(self.data)]
        self.plot.highlight(self.scene.points[np.isin(self.scene.rows, rows)])
        if rows != self._sent:
            self._sent = rows
            self.Outputs.selected.send(self.data[rows] if rows else None)
            self.Outputs.annotated.send(create_annotated_table(self.data, rows))

    def clear_result(self) -> None:
        self.scene = self.frame = None
        self._sent = None
        self._outdated = False
        self.plot.forget()
        self.player.pause()
        self.player.load(0, 0)
        for output in (self.Outputs.selected, self.Outputs.annotated, self.Outputs.model):
            output.send(None)

    def send_report(self) -> None:
        self.report_sentence()
        if self.scene is not None:
            self.report_plot("", self.plot)

    def onDeleteWidget(self) -> None:
        self._outdated = False
        self.player.pause()
        super().onDeleteWidget()
