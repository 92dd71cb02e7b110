from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtWidgets import QGridLayout, QWidget
from Orange.data import Table
from Orange.misc import DistMatrix
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..base.settings import Spec, specs
from ..estimators.options import OPTIONS
from ..kernels import RBF, Kernel, Precomputed
from ..kernels.distances import Asymmetric
from ..learners import matrix_kernel
from ..presenters.preview import Preview
from .common.base import SwarmWidget
from .common.forms import plain_label
from .common.icons import icon
from .common.plots import Plot, colour
from .views.terms import Row, TermEditor, kernel_of, rows_of

DEFAULT_TERMS, MATRIX_TERMS = rows_of(RBF()), rows_of(Precomputed())


class OWKernelBuilder(SwarmWidget):
    name = "Kernel Builder"
    description = "Compose a kernel, or use your own distances, and see what it does."
    icon = icon("kernel-builder")
    priority = 40
    keywords = "svm, kernel, gram matrix, distances, similarity, indefinite, precomputed"

    OPTIONS = {
        "holds": specs(Precomputed)["holds"],
        "average": Spec(
            False, "Average if asymmetric", "Use the mean of the matrix and its transpose."
        ),
        "scaling": replace(OPTIONS["scaling"], label="Preview scaling", advanced=False),
    }
    SIZE = (1000, 620)
    graph_name = "pictures"

    terms: list[Row] = Setting(DEFAULT_TERMS, schema_only=True)
    # The last kernel that came in. It comes again when a workflow opens, and must not undo edits.
    received: list[Row] = Setting([], schema_only=True)

    class Inputs:
        data = Input("Data", Table)
        distances = Input("Distances", DistMatrix)
        kernel = Input("Kernel", Kernel)

    class Warning(SwarmWidget.Warning):
        not_editable = Msg(
            "A kernel with learnt widths can't be edited. In Auto-SVM, choose the search space "
            "'Evolved kernel'."
        )

    class Outputs:
        kernel = Output("Kernel", Kernel, dynamic=False)
        data = Output("Data", Table)
        distances = Output("Distances", DistMatrix, dynamic=False)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.distances: DistMatrix | None = None
        self._matrix: tuple[Precomputed, Table] | None = None  # made from the inputs, once
        self.editor = TermEditor()
        gui.vBox(self.controlArea, "Terms").layout().addWidget(self.editor)
        self.editor.changed.connect(self.set_terms)
        self.form = self.add_form(
            gui.vBox(self.controlArea, True), self.OPTIONS, self._inputs_changed
        )
        self.controlArea.layout().addStretch()

        self.formula, self.pictures = plain_label(), QWidget()
        self.heat_map, self.spectrum, self.shape = Plot(), Plot(), Plot()
        grid = QGridLayout(self.pictures)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.heat_map, 0, 0, 2, 1)
        grid.addWidget(self.spectrum, 0, 1)
        grid.addWidget(self.shape, 1, 1)
        grid.setColumnStretch(0, 5)
        grid.setColumnStretch(1, 4)
        for widget, stretch in ((self.formula, 0), (self.sentence, 0), (self.pictures, 1)):
            self.mainArea.layout().addWidget(widget, stretch)
        try:
            kernel_of(self.terms, None)
        except (ValueError, TypeError, KeyError) as error:
            self.terms = DEFAULT_TERMS
            self.Error.newer_version(f"The saved kernel can't be read ({error}).")
        self.set_terms(self.terms)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.distances
    def set_distances(self, distances: DistMatrix | None) -> None:
        # An untouched kernel follows the input; one that the user built stays as it is.
        if distances is not None and self.terms == DEFAULT_TERMS:
            self.terms = MATRIX_TERMS
        elif distances is None and self.distances is not None and self.terms == MATRIX_TERMS:
            self.terms = DEFAULT_TERMS
        self.distances = distances

    @Inputs.kernel
    def set_kernel(self, kernel: Kernel | None) -> None:
        """A new kernel replaces the terms, which stay when it is disconnected."""
        is_learnt = kernel is not None and kernel.is_learnt
        self.Warning.not_editable(shown=is_learnt)
        if kernel is not None and not is_learnt and rows_of(kernel) != self.received:
            self.terms = self.received = rows_of(kernel)

    def handleNewSignals(self) -> None:
        self._inputs_changed()

    def _inputs_changed(self) -> None:
        self._matrix = None
        self.set_terms(self.terms)

    def set_terms(self, terms: list[Row]) -> None:
        self.terms = [dict(row) for row in terms]
        if terms != self.editor.rows:
            self.editor.show_rows(terms)
        self.form.hide_rows(
            ["holds", "average"] if self.distances is None else ["scaling"] * self._only_matrix
        )
        self.reset("Connect Data or Distances to see what the kernel does.")
        self.formula.setText(f"k(x,z) = {kernel_of(terms, Precomputed(holds=self.holds))}")
        self.editor.column_names = (
            [a.name for a in self.data.domain.attributes] if self.data else []
        )
        data, distances, known, values = self.data, self.distances, self._matrix, self.values()
        if distances is None and self._uses_matrix:
            return self.refuse(
                "The kernel has a term for your own matrix. Connect Distances, or remove it."
            )
        if distances is None:  # trainers need not wait for the pictures
            self.Outputs.kernel.send(kernel_of(terms, None))
            self.Outputs.data.send(data)
        if data is None and distances is None:
            return None

        def work() -> tuple[Any, Kernel, Preview]:
            matrix = known
            if matrix is None and distances is not None:
                try:
                    matrix = matrix_kernel(distances, data, values["holds"], values["average"])
                except Asymmetric as error:
                    raise Asymmetric(f"{error} To do so, tick 'Average if asymmetric'.") from None
            kernel = kernel_of(terms, matrix[0] if matrix else None)
            return (
                matrix,
                kernel,
                Preview.of(kernel, matrix[1] if matrix else data, values["scaling"]),
            )

        self.sentence.setText("Computing…")
        return self.run(work)

    @property
    def _uses_matrix(self) -> bool:
        return any(row["kind"] == Precomputed.kind for row in self.terms)

    @property
    def _only_matrix(self) -> bool:
        return all(row["kind"] == Precomputed.kind for row in self.terms)

    def show_result(self, result: tuple[Any, Kernel, Preview]) -> None:
        self._matrix, kernel, preview = result
        diagnosis, notes = preview.diagnosis, list(preview.notes)
        if self._matrix:
            self.editor.column_names = [a.name for a in self._matrix[1].domain.attributes]
            self.Outputs.kernel.send(kernel)
            self.Outputs.data.send(self._matrix[1])
            notes += ["The matrix is not used: add a term of the kind 'Your own matrix'."] * (
                not self._uses_matrix
            )
        self.Outputs.distances.send(preview.distances)
        self.formula.setText(f"k(x,z) = {preview.kernel}")
        text = diagnosis.verdict
        if diagnosis.alignment is not None:
            text += (
                f" Alignment with the target: {diagnosis.alignment:.2f} (0 is none, 1 is perfect)."
            )
        self.sentence.setText(f"{text} {diagnosis.caution}".strip())
        self.tell(notes, " ".join([*preview.warnings, diagnosis.caution]).strip())
        self._draw(preview)

    def _draw(self, preview: Preview) -> None:
        size, values = len(preview.matrix), preview.diagnosis.eigenvalues
        low, high = preview.matrix.min(), preview.matrix.max()
        self.heat_map.begin("", "", title=f"Gram matrix, {low:.2g} to {high:.2g}")
        self.heat_map.image(
            preview.matrix, (0, 0, size, size), colorMap="viridis", levels=(low, high + 1e-12)
        )
        self.heat_map.plotItem.invertY(True)
        self.heat_map.setRange(xRange=(0, size), yRange=(0, size), padding=0)
        if 0 < len(preview.groups) <= 30:
            names, counts = zip(*preview.groups, strict=True)
            self.heat_map.name_ticks("left", np.cumsum(counts) - np.array(counts) / 2, names)
            self.heat_map.hideAxis("bottom")
        self.spectrum.begin("Rank", "Signed square root", title="Eigenvalues")
        roots = np.sign(values) * np.sqrt(np.abs(values))  # the largest would hide the rest
        noise = 1e-6 * np.abs(roots).max()
        for number, part in ((0, roots >= -noise), (3, roots < -noise)):
            bars = pg.BarGraphItem(
                x=np.flatnonzero(part) + 1,
                height=roots[part],
                width=1,
                brush=colour(number),
                pen=colour(number),
            )
            if part.any():
                self.spectrum.addItem(bars)
        across = "Your matrix's value" if self._uses_matrix else "Euclidean distance"
        self.shape.begin(across, "Kernel value", title="Shape")
        self.shape.dots(*preview.shape, size=3, alpha=120)

    def clear_result(self) -> None:
        for plot in (self.heat_map, self.spectrum, self.shape):
            plot.begin("", "")
        self.Outputs.distances.send(None)
        if self.distances is not None or self._uses_matrix:
            self.Outputs.kernel.send(None)
            self.Outputs.data.send(None)

    def send_report(self) -> None:
        self.report_text("Kernel", {"Formula": self.formula.text()})
        self.report_sentence()
        for plot in (self.heat_map, self.spectrum, self.shape):
            if plot.plotItem.items:
                self.report_plot("", plot)
