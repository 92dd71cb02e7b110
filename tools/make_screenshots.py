"""Takes the help pages' screenshots and the README's, from the tutorials. It needs a display:

xvfb-run -s "-screen 0 1366x768x24" env QT_QPA_PLATFORM=xcb python tools/make_screenshots.py
"""

from pathlib import Path
from typing import Any

import canvas
from make_help import DOCS, FOLDER, slug
from make_tutorials import FOLDER as TUTORIALS
from PIL import Image


def shoot(window: Any, path: Path) -> None:
    window.show()
    canvas.wait_until(lambda: True, turns=100)
    window.grab().save(str(path))
    window.hide()
    Image.open(path).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def shoot_canvas(workflow: canvas.Workflow) -> None:
    from Orange.canvas.mainwindow import MainWindow
    from orangecanvas.registry.qt import QtWidgetRegistry

    window = MainWindow()
    window.set_widget_registry(QtWidgetRegistry(canvas.registry()))
    window.set_scheme(workflow.scheme)
    toolbox = window.widgets_tool_box
    for place in range(toolbox.count()):
        toolbox.tabAction(place).setChecked(toolbox.tabAction(place).text() == "Swarm SVM")
    window.resize(1200, 690)
    shoot(window, DOCS / "canvas.png")


def main() -> None:
    canvas.isolate()
    wanted = {widget.name for widget in canvas.registry().widgets("Swarm SVM")}
    from Orange.data import Table

    for path in sorted(TUTORIALS.glob("*.ows"), key=lambda path: path.name[:2] not in ("01", "03")):
        with canvas.Workflow(path) as workflow:
            for title, widget in workflow.widgets.items():
                if widget.name in wanted and title != "Explore Linear":
                    wanted.remove(widget.name)
                    if hasattr(widget, "LEARNER") and widget.data is None:
                        widget.set_data(Table("heart_disease"))
                        widget.handleNewSignals()
                        canvas.wait_until(lambda widget=widget: widget.task is None)
                    shoot(widget, FOLDER / f"{slug(widget.name)}.png")
    shoot_canvas(canvas.Workflow(TUTORIALS / "01-first-svm.ows"))


if __name__ == "__main__":
    main()
