"""Installs a wheel into this Python as a user does: by a drop on Orange's Add-ons dialog, and OK.

python tools/install_in_dialog.py WHEEL
"""

import importlib.metadata
import sys
from pathlib import Path

import canvas

RESTART = "needs to be restarted"  # what the dialog says once it has succeeded


def install(wheel: Path) -> str:
    """The message that the dialog ends with."""
    canvas.isolate()
    application = canvas.application()
    from AnyQt.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
    from AnyQt.QtGui import QDropEvent
    from AnyQt.QtWidgets import QDialogButtonBox, QMessageBox
    from orangecanvas.application.addons import AddonManagerDialog

    dialog, files, messages = AddonManagerDialog(), QMimeData(), []
    files.setUrls([QUrl.fromLocalFile(str(wheel.resolve()))])
    dialog.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, files, Qt.LeftButton, Qt.NoModifier))

    def dismiss() -> None:
        if isinstance(box := application.activeModalWidget(), QMessageBox):
            messages.append(f"{box.text()} {box.detailedText()}")
            box.done(QMessageBox.Cancel)

    timer = QTimer(interval=100, timeout=dismiss)
    timer.start()
    dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.Ok).click()
    canvas.wait_until(lambda: bool(messages), seconds=1200, turns=50)
    return messages[0]


if __name__ == "__main__":
    if RESTART not in (message := install(Path(sys.argv[1]))):
        raise SystemExit(message)
    versions = (f"{name} {importlib.metadata.version(name)}" for name in ("Orange3", "numba"))
    print("Installed beside", " and ".join(versions))
