from functools import partial

import numpy as np
from AnyQt.QtCore import QRectF, Qt, QTimer
from AnyQt.QtWidgets import QHBoxLayout
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.annotated_data import create_annotated_table
from Orange.widgets.widget import Input, Output

from ..base.wording import number
from ..learners import SVMLearner, SVMModel
from ..presenters.explorer.features import numeric_features
from ..presenters.explorer.front import Front
from ..presenters.explorer.plane import Plane, axis_count
from ..presenters.explorer.scene import Frame, Scene
from ..presenters.explorer.subject import Subject
from ..presenters.explorer.words import frame_sentence, width_words
from .common.base import SwarmWidget
from .common.icons import icon
from .common.player import Player
from .views.explorer_controls import NOTCHES, FactorSlider, FeatureChooser, factor_at
from .views.front import FrontView
from .views.scene_plot import ScenePlot

DECADES = 3  # that each slider reaches, each way
FRONT_NOTCHES = range(-DECADES * NOTCHES, DECADES * NOTCHES + 1, NOTCHES // 2)


class OWSVMExplorer(SwarmWidget):
    name = "SVM Explorer"
    description = "See an SVM's boundary, margins and support vectors, and replay its training."
    icon = icon("svm-explorer")
    priority = 200
    keywords = "svm, margin, decision boundary, teaching, visualise, pareto front"

    SIZE = (1150, 640)
    graph_name = "plot.plotItem"

    features: list[str] = Setting([], schema_only=True)  # empty until the user chooses
    cost_notch = Setting(0, schema_only=True)
    width_notch = Setting(0, schema_only=True)
    show_front = Setting(False, schema_only=True)
    selection: list[int] = Setting([], schema_only=True)
    point_size = Setting(11)  # kept for new widgets too, as it goes with the room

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
        self.learner: Learner | None = None
        self.model: Model | None = None
        self.subject: Subject | None = None
        self.plane: Plane | None = None
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self.front: Front | None = None
        self._sent: list[int] | None = None  # the selection that the outputs hold
        self._is_outdated = False  # a slider has moved since the running fit began
        self._is_sweeping = False  # the running task is the front's
        self._add_controls()
        self._add_views()
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.chooser = FeatureChooser()
        self.chooser.chosen.connect(self._choose_features)
        gui.vBox(self.controlArea, "Features").layout().addWidget(self.chooser)
        box = gui.vBox(self.controlArea, "Try other settings", spacing=10)
        self.cost = FactorSlider("Cost C", "forgiving … strict", DECADES, self.cost_notch)
        self.narrowing = FactorSlider("Kernel", "wide … narrow", DECADES, self.width_notch)
        for control, setting in ((self.cost, "cost_notch"), (self.narrowing, "width_notch")):
            control.slider.valueChanged.connect(partial(self._slide, setting))
            box.layout().addWidget(control)
        self.front_box = gui.checkBox(
            box, self, "show_front", "Show the trade-off over C", callback=self._show_front
        )
        gui.hSlider(
            gui.vBox(self.controlArea, "Point size"),
            self,
            "point_size",
            minValue=5,
            maxValue=24,
            callback=self._redraw,
        )
        self.controlArea.layout().addStretch()

    def _add_views(self) -> None:
        self.plot, self.front_view, self.player = ScenePlot(), FrontView(), Player(8)
        self.plot.setAccessibleName("Picture")
        self.plot.selected.connect(self.select_area)
        self.front_view.picked.connect(lambda i: self.cost.slider.setValue(FRONT_NOTCHES[i]))
        self.player.moved.connect(self._show_frame)
        self.player.wanted.connect(self._record)
        # Room for the longest sentence, so that the plot keeps still.
        self.sentence.setMinimumHeight(2 * self.sentence.fontMetrics().lineSpacing())
        self.sentence.setAlignment(Qt.AlignTop)
        pictures = QHBoxLayout()
        pictures.addWidget(self.plot, 2)
        pictures.addWidget(self.front_view, 1)
        layout = self.mainArea.layout()
        layout.addWidget(self.sentence)
        layout.addLayout(pictures, 1)
        layout.addWidget(self.player)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if self.data is not None:  # the first data after opening a workflow keeps its selection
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
        self.subject = None
        self.chooser.offer([], 2)
        if self.data is not None:
            try:
                self.subject = Subject(self.data, self.learner or SVMLearner(), self.model)
            except ValueError as error:
                self.refuse(error)
            else:
                names = [feature.name for feature in numeric_features(self.data)]
                self.chooser.offer(names, axis_count(self.subject.target))
                if not set(self.features) <= set(names):
                    self.features = []
                self.chooser.show_choice(self.features)
        is_trainer = self.subject is not None and self.subject.is_trainer
        self.player.setEnabled(is_trainer)
        self.narrowing.show_value("")  # until the fit shows that the kernel has a width
        self._show_cost()
        self._refit()

    def _choose_features(self, names: list[str]) -> None:
        self.features = names
        self.plane = self.front = None
        self._refit()

    def _show_cost(self) -> None:
        cost = self.subject and self.subject.cost
        text = f"Cost C = {number(cost * factor_at(self.cost_notch), 3)}" if cost else ""
        self.cost.show_value(text)
        self.front_box.setEnabled(self.subject is not None and self.subject.has_front)
        self._show_front()

    def _slide(self, setting: str, notch: int) -> None:
        setattr(self, setting, notch)
        if setting == "width_notch":
            self.front = None
        self._is_outdated = True
        self._show_cost()
        # A running fit is left to end, so that a drag never starves the picture.
        if self.task is None or self._is_sweeping:
            self._refit()

    def _record(self) -> None:
        if self.task is None or self._is_sweeping:
            self._refit(replay=True)

    def _refit(self, replay: bool = False) -> None:
        self._is_outdated = self._is_sweeping = False
        if (subject := self.subject) is None:
            return
        if not replay:
            self.player.pause()
        plane, features = self.plane, self.features
        factors = factor_at(self.cost_notch), factor_at(self.width_notch)

        def work() -> tuple[Scene, Frame]:
            scene = subject.scene(plane or subject.plane(features), *factors, replay)
            return scene, scene.frame(0 if replay else -1)

        self.run(work)

    def _show_front(self) -> None:
        is_wanted = self.show_front and self.front_box.isEnabled()
        self.front_view.setVisible(is_wanted)
        if self.front is not None:
            self.front_view.draw(
                self.front, (self.cost_notch - FRONT_NOTCHES[0]) / FRONT_NOTCHES.step
            )
            return
        self.front_view.forget()
        if is_wanted and self.subject and self.plane and not (self.task or self._is_outdated):
            costs, narrowing = list(map(factor_at, FRONT_NOTCHES)), factor_at(self.width_notch)
            self._is_sweeping = True
            self.run(partial(self.subject.front, self.plane, costs, narrowing))

    def show_result(self, result: tuple[Scene, Frame] | Front) -> None:
        if isinstance(result, Front):
            self.front, self._is_sweeping = result, False
        else:
            self._show_scene(*result)
        # Orange doesn't let one task start from another's end.
        QTimer.singleShot(0, self._go_on)

    def _go_on(self) -> None:
        if self._is_outdated and self.task is None:
            self._refit()
        else:
            self._show_front()

    def _show_scene(self, scene: Scene, frame: Frame) -> None:
        self.scene, self.frame, self.plane = scene, frame, scene.plane
        self.chooser.show_choice([axis.name for axis in scene.plane.axes])
        self.narrowing.show_value(width_words(scene.kernel, factor_at(self.width_notch)))
        self.player.load(scene.length, 0)
        if scene.length == 1:
            self.player.pause()
        self._redraw()
        self.Outputs.model.send(scene.model)

    def _show_frame(self, position: int) -> None:
        if self.scene is not None:
            self.frame = self.scene.frame(position)
            self._redraw()

    def _redraw(self) -> None:
        if self.scene is not None and self.frame is not None:
            replaying = self.player.position < self.scene.length - 1
            self.plot.draw(self.scene, self.frame, replaying, self.point_size)
            self.sentence.setText(frame_sentence(self.scene, self.frame, replaying))
            self._send_selection()

    def select_area(self, area: QRectF, adds: bool) -> None:
        """Select the points in `area`, in place of the selection or as well."""
        if self.scene is not None:
            plane = self.scene.plane
            x, y = plane.points.T
            inside = (area.left() <= x) & (x <= area.right())
            inside &= (area.top() <= y) & (y <= area.bottom())
            kept = self.selection if adds else []
            self.selection = sorted({*plane.rows[inside].tolist(), *kept})
            self._send_selection()

    def _send_selection(self) -> None:
        assert self.scene is not None
        plane = self.scene.plane
        rows = [row for row in self.selection if row < len(plane.data)]
        self.plot.highlight(plane.points[np.isin(plane.rows, rows)])
        if rows != self._sent:
            self._sent = rows
            self.Outputs.selected.send(plane.data[rows] if rows else None)
            self.Outputs.annotated.send(create_annotated_table(plane.data, rows))

    def clear_result(self) -> None:
        self.plane = self.scene = self.frame = self.front = self._sent = None
        self._is_outdated = self._is_sweeping = False
        self.plot.forget()
        self.front_view.forget()
        self.player.pause()
        self.player.load(0, 0)
        for output in (self.Outputs.selected, self.Outputs.annotated, self.Outputs.model):
            output.send(None)

    def send_report(self) -> None:
        self.report_sentence()
        if self.scene is None:
            return
        sliders = [c.label.text() for c in (self.cost, self.narrowing) if c.isEnabled()]
        self.report_text("", {"Settings": "; ".join(sliders)} if sliders else {})
        self.report_plot("", self.plot)
        if self.show_front and self.front is not None:
            self.report_plot("Training loss against margin", self.front_view.trade_off)
            self.report_plot("Held-out error", self.front_view.errors)

    def onDeleteWidget(self) -> None:
        self.subject = None  # so that nothing more is started
        self.player.pause()
        super().onDeleteWidget()
