"""The controls with which a user names, or switches off, the group and time columns."""

from collections.abc import Iterable

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QComboBox, QFormLayout, QWidget
from Orange.data import Domain

from ...checks import AUTO

LABELS = {"groups": "Group column", "time": "Time column"}
HELP = {
    "groups": "Rows with the same value, such as one patient's, are held out together.",
    "time": "The model is tested on rows that are later than those it learnt from.",
}
STANDING = {AUTO: "Detect", None: "None"}
MOST_LISTED = 500  # of a wide table's features


def choice_text(choice: str | None) -> str:
    """A setting as its control shows it."""
    return STANDING.get(choice, str(choice))


class StructureForm(QWidget):
    """Edits the settings `groups` and `time`: AUTO, None or a column's name."""

    edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        layout = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        self.controls = {name: QComboBox(toolTip=HELP[name]) for name in LABELS}
        self._choices: dict[str, list[str | None]] = {}
        for name, combo in self.controls.items():
            combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
            combo.setAccessibleName(LABELS[name])
            combo.activated.connect(lambda i, n=name: self.edited.emit(n, self._choices[n][i]))
            layout.addRow(LABELS[name], combo)

    def offer(self, domains: Iterable[Domain], groups: str | None, time: str | None) -> None:
        """List the domains' columns. A chosen one stays listed, even while the data lacks it."""
        columns = [v for d in domains for v in (*d.metas, *d.attributes[:MOST_LISTED])]
        ordered = [variable for variable in columns if variable.is_continuous]
        for name, chosen, suitable in (("groups", groups, columns), ("time", time, ordered)):
            choices = list(dict.fromkeys([*STANDING, *(v.name for v in suitable), chosen]))
            self._choices[name] = choices
            self.controls[name].clear()
            self.controls[name].addItems(map(choice_text, choices))
            self.controls[name].setCurrentIndex(choices.index(chosen))
