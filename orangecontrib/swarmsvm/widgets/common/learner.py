"""The base of every widget that makes a learner and trains it in the background."""

from typing import Any

from AnyQt.QtWidgets import QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Input, Output

from ...kernels import Kernel
from .base import SwarmWidget
from .forms import Form, plain_label

NO_DATA = "Connect Data to train a model here. The Learner output works without it."


class LearnerWidget(SwarmWidget, OWBaseLearner, openclass=True):
    """A subclass adds its controls in `add_main_layout`, and starts its work in `train`."""

    want_main_area = True
    resizing_enabled = True

    class Inputs(OWBaseLearner.Inputs):
        kernel = Input("Kernel", Kernel)

    class Outputs(OWBaseLearner.Outputs):
        support_vectors = Output("Support Vectors", Table, explicit=True)

    class Error(SwarmWidget.Error, OWBaseLearner.Error):
        pass

    class Warning(SwarmWidget.Warning, OWBaseLearner.Warning):
        pass

    class Information(SwarmWidget.Information, OWBaseLearner.Information):
        pass

    def __init__(self) -> None:
        self.given_kernel: Kernel | None = None
        self.learner: Any = None
        self.model: Any = None
        self._is_deleted = False
        super().__init__()

    @Inputs.kernel
    def set_kernel(self, kernel: Kernel | None) -> None:
        self.given_kernel, self.learner, self.model = kernel, None, None

    def handleNewSignals(self) -> None:
        self.update_controls()
        super().handleNewSignals()

    def update_controls(self) -> None:
        """Show the settings that apply to the present inputs, and hide the rest."""
        raise NotImplementedError

    def option_changed(self) -> None:
        """What an edit of any setting does."""
        self.update_controls()
        self.settings_changed()

    def add_kernel_form(self, box: QWidget) -> Form:
        """Add all the settings to `box`, under a line for `show_given_kernel`."""
        self.formula = plain_label()
        box.layout().addWidget(self.formula)
        return self.add_form(box, self.options(), self.option_changed)

    def show_given_kernel(self) -> None:
        """Name the kernel on the input, if there is one."""
        self.formula.setText(f"Kernel, from the input: {self.given_kernel}")
        self.formula.setVisible(self.given_kernel is not None)

    def add_result_views(self, details: QWidget, view: QWidget) -> None:
        """Fill the main area: the sentence in bold, a line of `details`, and the `view`."""
        font = self.sentence.font()
        font.setBold(True)
        self.sentence.setFont(font)
        for widget, stretch in ((self.sentence, 0), (details, 0), (view, 1)):
            self.mainArea.layout().addWidget(widget, stretch)

    def add_bottom_buttons(self) -> None:
        self.controlArea.layout().addStretch()
        self.buttonsArea.layout().addWidget(self.stop_button)
        self.apply_button = gui.auto_apply(self.buttonsArea, self, commit=self.commit)

    # OWBaseLearner counts on `auto_apply` to patch in the next two methods, which it does only for
    # an undecorated commit, and with a warning.
    def apply(self) -> None:
        """Train now, or when Apply is pressed if the user has switched the automatic way off."""
        self.commit.deferred()

    def unconditional_apply(self) -> None:
        super().apply()

    @gui.deferred
    def commit(self) -> None:
        self.unconditional_apply()

    def update_learner(self) -> None:
        try:
            super().update_learner()
        except ValueError as error:  # a setting in a workflow that was edited by hand
            self.learner = None
            self._send_learner()
            self.refuse(error)

    def update_model(self) -> None:
        if self.learner is None or self._is_deleted:
            return
        self.reset(NO_DATA if self.data is None else "Training…")
        if self.data is not None:
            self.train(self.learner.changed(), self.data)

    def train(self, learner: Any, data: Table) -> None:
        """Start training in the background, with `run`. The learner is a copy."""
        raise NotImplementedError

    def clear_result(self) -> None:
        self.send_results({})

    def send_results(self, results: dict[str, Any]) -> None:
        """Send each output but the learner; those that `results` doesn't name get nothing."""
        self.model = results.get("model")
        if self.model is not None:
            self.model.name = self.effective_learner_name()
        for name, output in vars(self.Outputs).items():
            if isinstance(output, Output) and name != "learner":
                output.send(results.get(name))

    def report_training(self, shown: list[str]) -> None:
        """Report the name, the data, the settings that are `shown` and the sentence."""
        facts = {"Name": self.effective_learner_name(), "Kernel input": self.given_kernel}
        if self.data is not None:
            facts["Data"] = f"{self.data.name}: {len(self.data):,} rows"
            if self.model is not None:
                facts["Predicts"] = self.model.domain.class_var.name
        self.report_text("", {name: value for name, value in facts.items() if value is not None})
        self.report_options(shown)
        self.report_sentence()

    def onDeleteWidget(self) -> None:
        self._is_deleted = True
        super().onDeleteWidget()
