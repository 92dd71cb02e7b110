"""Controls made from `Spec`s."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QValidator
from AnyQt.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLabel,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...base.settings import Spec

LADDER = (1, 2, 5)


def plain_label(text: str = "") -> QLabel:
    """Shows the user's own names as they are typed, never as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.PlainText)
    label.setWordWrap(True)
    label.setTextInteractionFlags(Qt.TextSelectableByMouse)
    label.setMinimumWidth(120)
    return label


class NumberBox(QAbstractSpinBox):
    """Takes any magnitude, as in 1e-6. Arrows step a positive setting through 1, 2, 5, 10…"""

    edited = Signal(object)

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self._spec, self._value = spec, spec.default
        self.setKeyboardTracking(False)
        self.setMinimumWidth(90)
        self.editingFinished.connect(self._read)

    def value(self) -> Any:
        return self._value

    def setValue(self, value: Any) -> None:
        self._value = value
        text = f"{value:.12g}" if isinstance(value, float) else str(value)
        self.lineEdit().setText(self._spec.blank if value is None else text)

    def validate(self, text: str, position: int) -> tuple[Any, str, int]:
        return QValidator.Acceptable, text, position

    def _offer(self, number: float | None) -> None:
        spec, before = self._spec, self._value
        if number is not None:
            number = min(max(number, spec.low), spec.high)
            number = round(number) if spec.whole else float(f"{number:.12g}")
        self.setValue(number)
        if number != before:
            self.edited.emit(number)

    def _read(self) -> None:
        text, locale = self.text().strip(), self.locale()
        if self._spec.blank and text.lower() in ("", self._spec.blank):
            return self._offer(None)
        try:
            number = float(text.replace(locale.decimalPoint(), "."))
        except ValueError:
            number = math.nan
        return self._offer(number) if math.isfinite(number) else self.setValue(self._value)

    def stepEnabled(self) -> Any:
        return QAbstractSpinBox.StepUpEnabled | QAbstractSpinBox.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        self._read()
        value = self._value
        if value is None:
            self._offer(1)
        elif self._spec.logarithmic:
            power = math.floor(math.log10(value))
            rungs = [float(f"{rung}e{p}") for p in range(power - 1, power + 2) for rung in LADDER]
            self._offer(
                min(r for r in rungs if r > value)
                if steps > 0
                else max(r for r in rungs if r < value)
            )
        else:
            self._offer(value + steps * (1 if self._spec.whole else 0.1))


class Form(QWidget):
    """A row for each setting. Advanced ones are folded away."""

    edited = Signal(str, object)

    def __init__(
        self, specs: Mapping[str, Spec], values: Mapping[str, Any], fold: bool = True
    ) -> None:
        super().__init__()
        self.controls: dict[str, QWidget] = {}
        self._rows: dict[str, QLabel] = {}
        self._attached: dict[str, QWidget] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._folded = {name for name, spec in specs.items() if spec.advanced and fold}
        self.irrelevant: set[str] = set()
        self.more = QToolButton(text="More settings", checkable=True, autoRaise=True)
        self.more.setToolButtonStyle(Qt.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._lay_out)
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        self._form.setVerticalSpacing(4)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self._form)
        self.more.setParent(self)
        for name, spec in specs.items():
            self.controls[name], self._rows[name] = self._control(name, spec), QLabel(spec.label)
            self._rows[name].setTextFormat(Qt.PlainText)
            for widget in (self.controls[name], self._rows[name]):
                widget.setParent(self)
                widget.setToolTip(spec.help)
            self.controls[name].setAccessibleName(spec.label)
        self.show_values(values)
        self._lay_out()

    def _control(self, name: str, spec: Spec) -> QWidget:
        if spec.choices is not None:
            choices = ({None: spec.blank} if spec.blank else {}) | dict(spec.choices)
            combo, values = QComboBox(), list(choices)
            combo.addItems(choices.values())
            combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            combo.setMinimumContentsLength(min(max(map(len, choices.values())) * 4 // 5, 17))
            combo.activated.connect(lambda place: self.edited.emit(name, values[place]))
            self._setters[name] = lambda x: combo.setCurrentIndex(
                values.index(x) if x in values else -1
            )
            return combo
        if isinstance(spec.default, bool):
            check = QCheckBox()
            check.clicked.connect(lambda checked: self.edited.emit(name, checked))
            self._setters[name] = lambda value: check.setChecked(bool(value))
            return check
        number = NumberBox(spec)
        number.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Fixed)
        number.edited.connect(lambda value: self.edited.emit(name, value))
        self._setters[name] = number.setValue
        return number

    def show_values(self, values: Mapping[str, Any]) -> None:
        """Set the controls, without signalling an edit."""
        for name, setter in self._setters.items():
            setter(values[name])

    def attach(self, name: str, widget: QWidget) -> None:
        """Put a widget under an unfolded setting's row. Its owner shows or hides it."""
        self._attached[name] = widget
        self._lay_out()

    def hide_rows(self, names: Iterable[str]) -> None:
        """Hide the settings that don't apply just now."""
        if (hidden := set(names)) != self.irrelevant:
            self.irrelevant = hidden
            self._lay_out()

    def _lay_out(self) -> None:
        # Qt 5 can't hide a form's row, so the rows are taken out and the visible ones put back.
        while self._form.rowCount():
            self._form.takeRow(0)
        opened = self.more.isChecked()
        self.more.setArrowType(Qt.DownArrow if opened else Qt.RightArrow)
        shown = [name for name in self._rows if name not in self.irrelevant]
        basic = [name for name in shown if name not in self._folded]
        folded = [name for name in shown if name in self._folded]
        for name, label in self._rows.items():
            for widget in (label, self.controls[name]):
                widget.setVisible(name in basic or (opened and name in folded))
        self.more.setVisible(bool(folded))
        for name in basic:
            self._form.addRow(self._rows[name], self.controls[name])
            if name in self._attached:
                self._form.addRow(self._attached[name])
        if folded:
            self._form.addRow(self.more)
        for name in folded if opened else ():
            self._form.addRow(self._rows[name], self.controls[name])
