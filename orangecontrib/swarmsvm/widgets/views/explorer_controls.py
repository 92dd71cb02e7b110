"""SVM Explorer's sliders and its choice of features."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QSlider, QVBoxLayout, QWidget

NOTCHES = 10  # slider steps to a power of ten


def factor_at(notch: int) -> float:
    """What a `FactorSlider` multiplies its setting by."""
    return 10 ** (notch / NOTCHES)


class FactorSlider(QWidget):
    """A slider over so many powers of ten each way, under a line that gives its value."""

    def __init__(self, title: str, ends: str, decades: int, notch: int) -> None:
        super().__init__(toolTip=f"From left to right: {ends}.")
        self._title = title
        self.label = QLabel(title)
        reach = decades * NOTCHES
        self.slider = QSlider(Qt.Horizontal, minimum=-reach, maximum=reach, accessibleName=title)
        self.slider.setTickPosition(QSlider.TicksBelow)
        self.slider.setTickInterval(NOTCHES)
        self.slider.setValue(notch)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in (self.label, self.slider, QLabel(ends, alignment=Qt.AlignHCenter)):
            layout.addWidget(widget)

    def show_value(self, text: str) -> None:
        """With no text, the slider doesn't apply, and is switched off."""
        self.label.setText(text or self._title)
        self.setEnabled(bool(text))


class FeatureChooser(QWidget):
    """Two lists of features. It signals only the user's own choices."""

    chosen = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.boxes = QComboBox(), QComboBox()
        layout = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        layout.setContentsMargins(0, 0, 0, 0)
        for title, box in zip(("Across", "Up"), self.boxes, strict=True):
            box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(14)
            box.activated.connect(lambda _: self.chosen.emit([b.currentText() for b in self.boxes]))
            layout.addRow(title, box)

    def offer(self, names: Sequence[str], count: int) -> None:
        """List the features, of which `count` are to be chosen."""
        for box in self.boxes:
            box.clear()
            box.addItems(names)
        self.boxes[1].setCurrentIndex(min(1, len(names) - 1))
        self.layout().labelForField(self.boxes[1]).setVisible(count == 2)
        self.boxes[1].setVisible(count == 2)

    def show_choice(self, names: Sequence[str]) -> None:
        """Select these, without a signal."""
        for box, name in zip(self.boxes, names, strict=False):
            box.setCurrentText(name)
