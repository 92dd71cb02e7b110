"""A number box for each class."""

from collections.abc import Mapping, Sequence

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...base.settings import Spec
from .forms import Form, plain_label

LONGEST_NAME = 18  # a longer one would widen the whole panel
NO_CLASSES = "Connect Data here, to name its classes."


def _spec(name: str) -> Spec:
    label = name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
    return Spec(1.0, label, "How bad it is to miss a row of this class.", 1e-6, 1e6)


class ClassWeights(QWidget):
    """Says which class was `edited`, by name, and its new weight."""

    edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.form = Form({}, {})
        self._hint = plain_label(NO_CLASSES)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 0, 0, 0)
        layout.addWidget(self._hint)

    def show_classes(self, names: Sequence[str], weights: Mapping[str, float]) -> None:
        """A class that `weights` doesn't name has weight 1."""
        values = {name: weights.get(name, 1.0) for name in names}
        if list(names) != list(self.form.controls):
            self.form.hide()
            self.form.deleteLater()
            self.form = Form({name: _spec(name) for name in names}, values)
            self.form.edited.connect(self.edited)
            self.layout().addWidget(self.form)
        self.form.show_values(values)
        self._hint.setVisible(not names)
