"""The Dask scheduler's address. It is the user's preference, and never part of a workflow."""

from AnyQt.QtCore import QSettings
from AnyQt.QtWidgets import QInputDialog, QPushButton, QWidget

_KEY = "swarmsvm/dask-scheduler"


def scheduler_address() -> str:
    return str(QSettings().value(_KEY, "", type=str))


def set_scheduler_address(address: str) -> None:
    QSettings().setValue(_KEY, address.strip())


def cluster_button(parent: QWidget) -> QPushButton:
    button = QPushButton(autoDefault=False)
    button.setToolTip(
        "Where the work runs. The address is kept on this computer, not in the workflow."
    )

    def show() -> None:
        button.setText("Runs on a cluster…" if scheduler_address() else "Runs on this computer…")

    def ask() -> None:
        address, accepted = QInputDialog.getText(
            parent,
            "Dask cluster",
            "The scheduler's address, such as tcp://host:8786. Your data will be sent there.\n"
            "Leave it empty to work on this computer.",
            text=scheduler_address(),
        )
        if accepted:
            set_scheduler_address(address)
        show()

    button.clicked.connect(ask)
    button.showEvent = lambda _: show()
    show()
    return button
