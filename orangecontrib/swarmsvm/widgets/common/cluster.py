"""The Dask scheduler's address. It is the user's preference, and never part of a workflow."""

from AnyQt.QtCore import QSettings, Qt
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QInputDialog, QLabel, QWidget

_KEY = "swarmsvm/dask-scheduler"


def scheduler_address() -> str:
    """Empty if the work runs on this computer."""
    return str(QSettings().value(_KEY, "", type=str))


def set_scheduler_address(address: str) -> None:
    """It goes in the user's own settings, and never in a workflow."""
    QSettings().setValue(_KEY, address.strip())


class WhereItRuns(QLabel):
    """A line that says where the work runs, with a link to change that.

    A button would be taken for the one that starts the work.
    """

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setToolTip("The cluster's address is kept on this computer, not in the workflow.")
        self.setTextInteractionFlags(Qt.LinksAccessibleByMouse | Qt.LinksAccessibleByKeyboard)
        self.linkActivated.connect(lambda _: self._ask())
        self._show_place()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_place()  # another widget may have changed it
        super().showEvent(event)

    def _show_place(self) -> None:
        place = "a cluster" if scheduler_address() else "this computer"
        self.setText(f'Works on {place}. <a href="change">Change…</a>')

    def _ask(self) -> None:
        address, accepted = QInputDialog.getText(
            self,
            "Dask cluster",
            "The scheduler's address, such as tcp://host:8786. Your data will be sent there.\n"
            "Leave it empty to work on this computer.",
            text=scheduler_address(),
        )
        if accepted:
            set_scheduler_address(address)
        self._show_place()
