"""Auto-SVM's controls for what is made of a finished search. None of them needs a new one."""

from collections.abc import Mapping
from typing import Any

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QWidget

from ...base.settings import Spec
from ...card.decisions import MISS_COST

DECISIONS = {
    "decide": Spec(
        "usual",
        "Decide by",
        "The probabilities stay as they are; this says how high one must be to flag a row.",
        choices={"usual": "Best score", "costs": "Cost of a miss", "share": "Share to follow up"},
    ),
    "miss_cost": MISS_COST,
    "follow_up": Spec(5.0, "Rows to flag (%)", "The share that you can follow up.", 0.001, 99.9),
    "coverage": Spec(90, "Interval (%)", "How many rows' intervals hold the truth.", 1, 99, True),
}


def irrelevant_decisions(decide: str, is_numeric: bool) -> set[str]:
    """The settings of DECISIONS that don't apply just now."""
    own = {"costs": "miss_cost", "share": "follow_up"}.get(decide)
    return DECISIONS.keys() - ({"coverage"} if is_numeric else {"decide", own})


def wishes_of(values: Mapping[str, Any], target_class: str | None) -> dict[str, Any]:
    """The settings of DECISIONS, as arguments of `AutoSVMLearner` for a class target."""
    return {
        "costs": values["miss_cost"] if values["decide"] == "costs" else None,
        "follow_up": values["follow_up"] / 100 if values["decide"] == "share" else None,
        "target_class": target_class,
    }


class ClassChooser(QWidget):
    """Chooses the class that the user is looking for. None stands for the rarest."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[str | None] = [None]
        self.combo = QComboBox(toolTip="The card and the decisions speak of this class.")
        self.combo.setAccessibleName("Class to find")
        self.combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.combo.activated.connect(lambda place: self.chosen.emit(self._choices[place]))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(QLabel("Class to find"))
        layout.addWidget(self.combo, 1)

    def offer(self, classes: tuple[str, ...], chosen: str | None) -> None:
        """With no classes, it hides."""
        self._choices = [None, *classes]
        self.combo.clear()
        self.combo.addItems(["The rarest", *classes])
        self.combo.setCurrentIndex(self._choices.index(chosen))
        self.setVisible(bool(classes))
