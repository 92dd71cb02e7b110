"""The base of the trainer widgets. A trainer only names its solvers and gives their idea."""

from dataclasses import replace
from typing import Any, ClassVar

from AnyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from ...base.settings import Spec, specs
from ...estimators.options import NU, OPTIONS
from ...learners import SVMLearner
from ...presenters.assessment import NoResults
from ...presenters.training import Training, gains_sentence
from ...solvers import SOLVERS, Form, Solver
from ...solvers.population import PopulationSolver
from ...solvers.solution import TracePoint
from ..views import training as views
from ..views.held_out import HeldOutView
from .class_weights import ClassWeights
from .forms import plain_label
from .icons import sketch_beside
from .kernel_options import KERNEL_OPTIONS, kernel_arguments, unused_kernel_options
from .learner import LearnerWidget
from .plots import Plot

BY_CLASS = "by class"
CLASS_WEIGHT = replace(
    OPTIONS["class_weight"],
    help=f"{OPTIONS['class_weight'].help} By class takes a number for each.",
    choices={**(OPTIONS["class_weight"].choices or {}), BY_CLASS: "By class"},
)
FORMULATIONS = {  # by the setting's value: what the user reads, and what the solver needs
    "c": ("C-SVM", Form.ZERO_SUM),
    "nu": ("ν-SVM", Form.TOTALS),
    "squared": ("Least squares", Form.LEAST_SQUARES),
}
SCORE_OF_OPTIMUM = "The held-out score is that of a fully trained model."


def _formulation_options(solver: type[Solver]) -> dict[str, Spec]:
    """C, and a choice of the other formulations if the solver has any."""
    choices = {name: title for name, (title, form) in FORMULATIONS.items() if form in solver.forms}
    if len(choices) == 1:
        return {"C": OPTIONS["C"]}
    explained = "The ν-SVM has a share of the rows in place of C or, for numbers, of ε."
    if "squared" in choices:
        explained += " Least squares rests on every row."
    return {
        "formulation": Spec("c", "Type", explained, choices=choices),
        "C": OPTIONS["C"],
        "nu": NU,
    }


class Trainer(LearnerWidget, openclass=True):
    """One with an `IDEA` is for study, and opens on its convergence; any other, on its results."""

    SOLVERS: ClassVar[tuple[str, ...]] = ("decomposition",)
    IDEA: ClassVar[str] = ""
    SIZE = (900, 580)

    graph_name = "picture"

    formulation = "c"  # a setting, where the solver has others
    weights_by_class: dict[str, float] = Setting({}, schema_only=True)

    class Outputs(LearnerWidget.Outputs):
        convergence = Output("Convergence", Table, explicit=True)
        coefficients = Output("Coefficients", Table, explicit=True)

    @classmethod
    def options(cls) -> dict[str, Spec]:
        titles = {name: SOLVERS[name].title for name in cls.SOLVERS}
        method = Spec(
            cls.SOLVERS[0], "Method", "Both reach the same optimum, by other roads.", choices=titles
        )
        solver = SOLVERS[cls.SOLVERS[0]]
        options = {"method": method, **_formulation_options(solver), **KERNEL_OPTIONS, **OPTIONS}
        return options | {"class_weight": CLASS_WEIGHT} | specs(solver)

    def add_main_layout(self) -> None:
        self.form = self.add_kernel_form(gui.vBox(self.controlArea, "Settings"))
        self.class_weights = ClassWeights()
        self.class_weights.edited.connect(self._set_weight)
        self.form.attach("class_weight", self.class_weights)
        self._add_views()
        self.update_controls()

    def _add_views(self) -> None:
        self.ending = plain_label()
        self.held_out, self.plot, self.bars = HeldOutView(), Plot(), Plot()
        convergence_page = QWidget()
        layout = QVBoxLayout(convergence_page)
        if self.IDEA:
            layout.addWidget(views.idea_panel(sketch_beside(self.icon), self.IDEA))
        layout.addWidget(self.plot, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.held_out, "Held-out rows")
        self.tabs.addTab(self.bars, "Coefficients")
        self.tabs.insertTab(0 if self.IDEA else 2, convergence_page, "Convergence")
        self.tabs.setCurrentIndex(0)
        self._offer_bars(False)
        self.add_result_views(self.ending, self.tabs)

    def _offer_bars(self, is_linear: bool) -> None:
        self.tabs.setTabVisible(self.tabs.indexOf(self.bars), is_linear)

    @property
    def picture(self) -> Any:
        """What Save Image takes: the tab that is showing."""
        page = self.tabs.currentWidget()
        if page is self.held_out:
            return self.held_out.picture
        return self.bars.plotItem if page is self.bars else self.plot.plotItem

    def _irrelevant(self) -> set[str]:
        hidden = unused_kernel_options(self.kernel, self.given_kernel)
        if self.data is not None:
            hidden.add("epsilon" if self.data.domain.has_discrete_class else "class_weight")
        if self.given_kernel is None and self.kernel in ("rbf", "linear"):
            hidden.add("indefinite")
        if self.formulation != "c":
            hidden.add("epsilon")
        if self.formulation != "nu":
            hidden.add("nu")
        elif self.data is not None and self.data.domain.has_discrete_class:
            hidden.add("C")
        if len(self.SOLVERS) == 1:
            hidden.add("method")
        return hidden

    def _classes(self) -> tuple[str, ...]:
        """The names of the data's classes or, with no data, of those that have a weight."""
        if self.data is None:
            return tuple(self.weights_by_class)
        target = self.data.domain.class_var
        return target.values if target.is_discrete else ()

    def _weights(self) -> dict[str, float]:
        """Those of the present classes. The rest are kept, in case their data comes back."""
        names = set(self._classes())
        return {name: weight for name, weight in self.weights_by_class.items() if name in names}

    def _set_weight(self, name: str, weight: float) -> None:
        self.weights_by_class = {**self.weights_by_class, name: weight}
        self.option_changed()

    def update_controls(self) -> None:
        hidden = self._irrelevant()
        self.form.hide_rows(hidden)
        is_by_class = self.class_weight == BY_CLASS and "class_weight" not in hidden
        self.class_weights.show_classes(self._classes() if is_by_class else (), self._weights())
        self.class_weights.setVisible(is_by_class)
        self.show_given_kernel()

    def handleNewSignals(self) -> None:
        if self.class_weight == BY_CLASS:
            self.learner = None  # new data may have other classes
        super().handleNewSignals()

    def solver(self) -> Solver:
        """The chosen method, with its settings."""
        kind = SOLVERS[self.options()["method"].check("method", self.method)]
        return kind(**self.values(specs(kind)))

    def create_learner(self) -> SVMLearner:
        values = self.values(OPTIONS)
        values |= kernel_arguments(self.values(KERNEL_OPTIONS), self.given_kernel)
        if self.class_weight == BY_CLASS:
            values["class_weight"] = self._weights() or None
        if self.formulation == "nu":
            values["nu"] = self.nu
        elif self.formulation == "squared":
            values["loss"] = "squared"
        return SVMLearner(solver=self.solver(), preprocessors=self.preprocessors, **values)

    def train(self, learner: SVMLearner, data: Table) -> None:
        self.run(lambda: Training.of(learner, data), self.method, trace=True)

    def on_partial_result(self, result: list[TracePoint]) -> None:
        if not self._finishing.is_set():
            self.sentence.setText(f"Training: iteration {result[-1].iterations:,}…")
        views.convergence(self.plot, {"": result})

    def show_result(self, result: Training) -> None:
        summary, solver = result.summary, self.solver()
        views.convergence(self.plot, result.traces)
        views.held_out(self.held_out, result.results)
        if result.linear:
            views.importances(self.bars, result.linear)
        self._offer_bars(result.linear is not None)

        cautions = [*result.warnings, result.kernel_caution or result.results.caution]
        # A swarm or a published form that ends at its budget has done what was asked of it.
        is_expected = solver.ends_early and not summary.ill_conditioned
        if not (summary.solved or is_expected):
            cautions.append(f"The optimum was not reached. {summary.advice}")
        caution = " ".join(filter(None, cautions))
        ending = [str(summary), gains_sentence(summary.gains)]
        is_scored = not isinstance(result.results, NoResults)
        # A fit's own folds are trained to the optimum, unless its solver is a population.
        is_own_score = summary.solved or result.scope or isinstance(solver, PopulationSolver)
        if is_scored and not is_own_score:
            ending.append(SCORE_OF_OPTIMUM)
        self.sentence.setText(result.results.sentence)
        lines = [result.scope, caution, " ".join(filter(None, ending))]
        self.ending.setText("\n".join(filter(None, lines)))
        self.tell([*result.notes, *summary.notes], caution)
        self.send_results(result.outputs)

    def clear_result(self) -> None:
        self.ending.setText("")
        views.convergence(self.plot, {})
        self.held_out.forget()
        self.bars.begin("", "")
        super().clear_result()

    def stop(self) -> None:
        self.finish_or_give_up()

    def send_report(self) -> None:
        self.report_training([name for name in self.options() if name not in self._irrelevant()])
        if self.model is None:
            return
        self.report_text("", {"Training": self.ending.text()})
        if self.class_weight == BY_CLASS and self._weights():
            self.report_text("Class weights", {k: f"{w:g}" for k, w in self._weights().items()})
        self.held_out.report_to(self)
        if self.tabs.isTabVisible(self.tabs.indexOf(self.bars)):
            self.report_plot("Coefficients", self.bars)
        self.report_plot("Convergence", self.plot)
