"""The base of the trainer widgets. A trainer only names its solvers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.widget import Output

from ...base.settings import Spec, specs
from ...estimators.options import OPTIONS
from ...kernels.algebra import KINDS
from ...kernels.library import COEF0, DEGREE, GAMMA
from ...learners import SVMLearner
from ...presenters import tables
from ...solvers import SOLVERS, Solver
from .forms import plain_label
from .learner import LearnerWidget
from .plots import Plot

KERNEL_OPTIONS = {
    "kernel": Spec(
        "rbf",
        "Kernel",
        "How the likeness of two rows is measured. RBF suits most data; Kernel Builder has more.",
        choices={name: KINDS[name].title for name in ("rbf", "linear", "poly", "sigmoid")},
    ),
    "gamma": GAMMA,
    "degree": replace(DEGREE, low=1),
    "coef0": replace(COEF0, default=1.0),
}
MOST_CURVES = 10


class Trainer(LearnerWidget, openclass=True):
    SOLVERS: ClassVar[tuple[str, ...]] = ("decomposition",)

    graph_name = "plot.plotItem"

    class Outputs(LearnerWidget.Outputs):
        convergence = Output("Convergence", Table, explicit=True)
        coefficients = Output("Coefficients", Table, explicit=True)

    @classmethod
    def options(cls) -> dict[str, Spec]:
        titles = {name: SOLVERS[name].title for name in cls.SOLVERS}
        method = Spec(
            cls.SOLVERS[0], "Method", "Both reach the same optimum, by other roads.", choices=titles
        )
        options = {"method": method, "C": OPTIONS["C"], **KERNEL_OPTIONS, **OPTIONS}
        return options | specs(SOLVERS[cls.SOLVERS[0]])

    def add_main_layout(self) -> None:
        box = gui.vBox(self.controlArea, "Settings")
        self.formula = plain_label()
        box.layout().addWidget(self.formula)
        self.form = self.add_form(box, self.options(), self.option_changed)
        self.plot = Plot()
        self.mainArea.layout().addWidget(self.sentence)
        self.mainArea.layout().addWidget(self.plot, 1)
        self.update_controls()

    def _irrelevant(self) -> set[str]:
        own = specs(KINDS.get(self.kernel, KINDS["rbf"])).keys() | {"kernel"}
        hidden = KERNEL_OPTIONS.keys() - (own if self.given_kernel is None else set())
        if self.data is not None:
            hidden.add("epsilon" if self.data.domain.has_discrete_class else "class_weight")
        if self.given_kernel is None and self.kernel in ("rbf", "linear"):
            hidden.add("indefinite")
        return hidden | ({"method"} if len(self.SOLVERS) == 1 else set())

    def update_controls(self) -> None:
        self.form.hide_rows(self._irrelevant())
        self.formula.setText(f"Kernel, from the input: {self.given_kernel}")
        self.formula.setVisible(self.given_kernel is not None)

    def solver(self) -> Solver:
        kind = SOLVERS[self.options()["method"].check("method", self.method)]
        return kind(**self.values(specs(kind)))

    def create_learner(self) -> SVMLearner:
        values = self.values([*OPTIONS, *KERNEL_OPTIONS])
        values |= {"gamma": self.gamma or "scale", "kernel": self.given_kernel or self.kernel}
        return SVMLearner(solver=self.solver(), preprocessors=self.preprocessors, **values)

    def train(self, learner: SVMLearner, data: Table) -> None:
        def work() -> tuple[Any, ...]:
            trained = learner.train(data)
            results = {
                "model": trained.model,
                "support_vectors": tables.support_vectors(trained),
                "convergence": tables.convergence(trained),
                "coefficients": tables.coefficients(trained),
            }
            return (
                results,
                trained.estimator.traces_,
                tables.pair_names(trained),
                trained.prepared.notes,
            )

        self.run(work, self.method, trace=True)

    def snapshot_maker(self) -> Callable[[Any], Any]:
        return lambda trace: np.array(trace)

    def on_partial_result(self, result: Any) -> None:
        self.sentence.setText(f"Training: iteration {result[-1, 0]:,.0f}…")
        self._draw([result], [""])

    def _draw(self, traces: list[Any], names: list[str]) -> None:
        convex = all(np.isfinite(trace[:, 4]).all() for trace in traces)
        self.plot.begin(
            "Iteration", "Distance from the optimum (%)" if convex else "KKT violation", log_y=True
        )
        for number, (trace, name) in enumerate(zip(traces[:MOST_CURVES], names, strict=False)):
            distance = np.maximum(100 * trace[:, 4] if convex else trace[:, 5], 1e-6)
            self.plot.line(trace[:, 0], distance, number, name if len(traces) > 1 else "")
            self.plot.dots(trace[-1:, 0], distance[-1:], number)

    def show_result(self, result: tuple[Any, ...]) -> None:
        results, traces, names, notes = result
        outcome = results["model"].outcome
        self._draw(traces, names)
        self.sentence.setText(str(outcome))
        # A swarm or a published form that ends at its budget has done what was asked of it.
        is_expected = self.solver().ends_early and not outcome.ill_conditioned
        caution = (
            ""
            if outcome.solved or is_expected
            else f"The optimum was not reached. {outcome.advice}"
        )
        self.tell([*notes, *outcome.notes], caution)
        self.send_results(results)

    def clear_result(self) -> None:
        self.plot.begin("Iteration", "Distance from the optimum (%)")
        super().clear_result()

    def stop(self) -> None:
        self.reset("Stopped, with no model. Change a setting or the data to train again.")

    def send_report(self) -> None:
        self.report_training([name for name in self.options() if name not in self._irrelevant()])
        if self.model is not None:
            self.report_plot("Convergence", self.plot)
