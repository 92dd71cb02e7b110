"""The editor of a kernel's terms. Its state is plain literals: a list with a dict for each row."""

from collections.abc import Sequence
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QListWidget,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ... import kernels
from ...base import limits
from ...base.settings import Spec, specs
from ...kernels import BaseKernel, Kernel, Precomputed
from ...kernels.algebra import KINDS, WEIGHT, factor_from_literal, sum_of
from ..common.forms import Form

Row = dict[str, Any]
PRESETS: dict[str, Kernel] = {
    "RBF": kernels.RBF(),
    "Learn the widths from the data": kernels.Learnt(),
    "RBF plus a linear trend": kernels.RBF() + 0.1 * kernels.Linear(),
    "Three RBFs (the thesis's mixture)": 0.7 * kernels.RBF(0.01)
    + 0.5 * kernels.RBF(0.1)
    - 0.2 * kernels.RBF(1),
    "Gaussian combination": kernels.GaussianCombination(),
    "Sigmoid (indefinite)": kernels.Sigmoid(coef0=-0.5),
    "Manhattan distance in an RBF": kernels.DistanceSubstitution("manhattan"),
    "Your own matrix": Precomputed(),
}
KIND = Spec(
    "rbf",
    "Kernel",
    "The kind of this term.",
    choices={name: kind.title for name, kind in KINDS.items() if not kind.comes_from_learning},
)
TIMES = Spec(
    False,
    "Joins by",
    "How it joins the term above.",
    choices={False: "Adding", True: "Multiplying"},
)


def _row(factor: BaseKernel, weight: float = 1.0, times: bool = False) -> Row:
    literal = factor.literal()
    return {"weight": weight, "times": times} | {
        k: v for k, v in literal.items() if k not in ("matrix", "holds")
    }


def rows_of(kernel: Kernel) -> list[Row]:
    """A row for each factor."""
    return [
        _row(f, 1.0 if i else weight, i > 0)
        for weight, factors in kernel.terms
        for i, f in enumerate(factors)
    ]


def _factor(row: Row) -> BaseKernel:
    return factor_from_literal(
        {key: value for key, value in row.items() if key not in ("weight", "times")}
    )


def kernel_of(rows: Sequence[Row], matrix: Precomputed | None) -> Kernel:
    """The reverse of `rows_of`. `matrix` fills any term for the user's own matrix."""
    terms: list[tuple[float, list[BaseKernel]]] = []
    for row in rows:
        factor = _factor(row)
        if isinstance(factor, Precomputed) and matrix is not None:
            factor = matrix.replace(gamma=factor.gamma)
        if row["times"] and terms:
            terms[-1][1].append(factor)
        else:
            terms.append((row["weight"], [factor]))
    return sum_of(terms)


class TermEditor(QWidget):
    """A list of the terms, above the settings of the current one."""

    changed = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.column_names: list[str] = []
        self.list, self.form = QListWidget(), Form({}, {})
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(70)
        self.list.setMaximumHeight(110)
        self.list.currentRowChanged.connect(lambda _: self._show_current())
        self.add_button = QPushButton("Add", autoDefault=False, clicked=lambda: self.add())
        self.remove_button = QPushButton("Remove", autoDefault=False, clicked=lambda: self.remove())
        self.columns_button = QPushButton(
            autoDefault=False, clicked=lambda: self._ask_for_columns()
        )
        self.columns_button.setToolTip("Let this term see only some of the features.")
        presets, menu, buttons = (
            QPushButton("Presets", autoDefault=False),
            QMenu(self),
            QHBoxLayout(),
        )
        for title, kernel in PRESETS.items():
            menu.addAction(title).triggered.connect(lambda _, k=kernel: self._change(rows_of(k), 0))
        presets.setMenu(menu)
        for button in (self.add_button, self.remove_button, presets):
            buttons.addWidget(button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list)
        layout.addLayout(buttons)
        layout.addWidget(self.form)
        layout.addWidget(self.columns_button)

    def show_rows(self, rows: list[Row], current: int = 0, rebuild: bool = True) -> None:
        """List the terms, and select one."""
        self.rows = rows
        self.list.blockSignals(True)
        self.list.clear()
        for place, row in enumerate(rows):
            weight = row["weight"]
            joint = (
                "×" if row["times"] and place else f"{'−' if weight < 0 else '+'} {abs(weight):g} ·"
            )
            self.list.addItem(f"{joint} {KINDS[row['kind']].title}")
        self.list.setCurrentRow(current)
        self.list.blockSignals(False)
        self.remove_button.setEnabled(len(rows) > 1)
        self.add_button.setEnabled(len(rows) < limits.KERNEL_TERMS)
        self._show_current(rebuild)

    def _change(self, rows: list[Row], current: int, rebuild: bool = True) -> None:
        self.show_rows(rows, current, rebuild)
        self.changed.emit(rows)

    def add(self) -> None:
        """Append an RBF term."""
        self._change([*self.rows, _row(kernels.RBF())], len(self.rows))

    def remove(self) -> None:
        """Take the selected term away."""
        place = self.list.currentRow()
        self._change(self.rows[:place] + self.rows[place + 1 :], max(place - 1, 0))

    def edit(self, name: str, value: Any) -> None:
        """Change one setting of the current term."""
        place, rows = self.list.currentRow(), list(self.rows)
        old = rows[place]
        if name == "kind":
            columns = None if value == Precomputed.kind else old["columns"]
            rows[place] = _row(KINDS[value](columns=columns), old["weight"], old["times"])
        else:
            rows[place] = old | {name: value}
        self._change(rows, place, rebuild=name == "kind")

    def _show_current(self, rebuild: bool = True) -> None:
        place = self.list.currentRow()
        row = self.rows[place]
        if rebuild:
            own = {name: spec for name, spec in specs(KINDS[row["kind"]]).items() if name in row}
            scaling = {"scaling": own.pop("scaling")}
            form = Form(
                {"kind": KIND, "times": TIMES, "weight": WEIGHT, **own, **scaling}, row, fold=False
            )
            form.edited.connect(self.edit)
            self.layout().replaceWidget(self.form, form)
            self.form.hide()
            self.form.deleteLater()
            self.form = form
        is_matrix = row["kind"] == Precomputed.kind
        is_learnt = row["kind"] == kernels.Learnt.kind
        hidden = {
            "times": not place,
            "weight": row["times"] and place,
            "scaling": is_matrix or is_learnt,
        }
        self.form.hide_rows(name for name, hide in hidden.items() if hide)
        self.columns_button.setVisible(not is_matrix)
        self.columns_button.setText(
            f"On {len(row['columns'])} of the features…" if row["columns"] else "On all features…"
        )

    def _ask_for_columns(self) -> None:
        chosen = self.rows[self.list.currentRow()]["columns"] or []
        dialog, names = QDialog(self, windowTitle="Features (choose none for all)"), QListWidget()
        names.setSelectionMode(QAbstractItemView.MultiSelection)
        names.addItems(dict.fromkeys([*self.column_names, *map(str, chosen)]))
        for place in range(names.count()):
            names.item(place).setSelected(names.item(place).text() in chosen)
        buttons = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        QVBoxLayout(dialog).addWidget(names)
        dialog.layout().addWidget(buttons)
        if dialog.exec():
            self.edit("columns", [item.text() for item in names.selectedItems()] or None)
        dialog.deleteLater()
