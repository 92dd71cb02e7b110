"""Takes the screenshots of the help pages, the manual and the README. It needs a display:

xvfb-run -s "-screen 0 1366x768x24" env QT_QPA_PLATFORM=xcb python tools/make_screenshots.py

Names of widgets as arguments take only those.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import canvas
import make_help
from make_help import DOCS, FOLDER, slug
from make_tutorials import FOLDER as TUTORIALS
from PIL import Image, ImageDraw, ImageFont
from sheet import Sheet

# The tutorial and the node that show a widget best. Any other is taken where it first appears.
CHOSEN = {
    "Fast SVM": ("05", "Equal weights"),
    "SVM Explorer": ("02", "SVM Explorer"),
    "SVM Datasets": ("03", "SVM Datasets"),
}
STAMP_RADIUS = 10
COLOURS = 128  # a palette keeps the files small


def find_control(window: Any, words: str) -> tuple[int, int]:
    """Where to stamp the number of the control that shows, or is named, these words."""
    from AnyQt.QtCore import QPoint
    from AnyQt.QtWidgets import QAbstractButton, QGroupBox, QLabel, QTabBar, QWidget

    places = []
    for part in window.findChildren(QWidget):
        texts = [part.accessibleName(), "Result" if part is window.sentence else ""]
        corner = QPoint(0, min(part.height() // 2, STAMP_RADIUS + 2))
        if isinstance(part, QLabel | QAbstractButton):
            texts.append(part.text().replace("&", ""))
        elif isinstance(part, QGroupBox):
            texts.append(part.title().strip())
        elif isinstance(part, QTabBar):
            for tab in range(part.count()):
                if part.tabText(tab) == words:
                    texts.append(words)
                    corner = part.tabRect(tab).bottomLeft() + QPoint(STAMP_RADIUS + 4, 2)
        if words in texts and part.isVisible():
            point = part.mapTo(window, corner)
            places.append((point.x(), point.y()))
    if not places:
        raise LookupError(f"{window.name} shows no control called '{words}'.")
    return min(places)  # a label rather than its box


def grabbed(window: Any) -> Image.Image:
    """The window's picture, once it has settled."""
    window.show()
    canvas.wait_until(lambda: getattr(window, "task", None) is None, turns=100)
    with tempfile.TemporaryDirectory() as folder:
        window.grab().save(f"{folder}/window.png")
        return Image.open(f"{folder}/window.png").convert("RGB")


def save(image: Image.Image, path: Path) -> None:
    image.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def shoot_widget(window: Any) -> None:
    """With its controls numbered as its page numbers them."""
    border = 2 * STAMP_RADIUS
    shot = grabbed(window)
    image = Image.new("RGB", (shot.width + border, shot.height), shot.getpixel((1, 1)))
    image.paste(shot, (border, 0))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(14)
    for number, words in enumerate(make_help.controls(window.name), 1):
        x, y = find_control(window, words)
        centre = x + border - STAMP_RADIUS - 1, y
        draw.circle(centre, STAMP_RADIUS, fill="#c0392b")
        draw.text(centre, str(number), "white", font, anchor="mm")
    window.hide()
    save(image, FOLDER / f"{slug(window.name)}.png")


def shoot_widgets(names: list[str]) -> None:
    from Orange.data import Table

    wanted = set(names)
    for path in sorted(TUTORIALS.glob("*.ows")):
        text, number = path.read_text(encoding="utf-8"), path.name[:2]
        here = {n for n in wanted if f'name="{n}"' in text and CHOSEN.get(n, [number])[0] == number}
        if not here:
            continue
        with canvas.Workflow(path) as workflow:
            for title, widget in workflow.widgets.items():
                if widget.name in here & wanted and title == CHOSEN.get(widget.name, [title])[-1]:
                    wanted.remove(widget.name)
                    if hasattr(widget, "LEARNER") and widget.data is None:
                        widget.set_data(Table("heart_disease"))
                        widget.handleNewSignals()
                    if widget.name == "SVM Explorer":
                        widget.front_box.setChecked(True)
                    shoot_widget(widget)
    if wanted:
        raise LookupError(f"No tutorial has {', '.join(wanted)}.")


def canvas_window(workflow: canvas.Workflow, width: int, height: int) -> Any:
    """Orange's main window on the workflow, with our part of the toolbox open."""
    from Orange.canvas.mainwindow import MainWindow
    from orangecanvas.registry.qt import QtWidgetRegistry

    window = MainWindow()
    window.set_widget_registry(QtWidgetRegistry(canvas.registry()))
    window.set_scheme(workflow.scheme)
    toolbox = window.widgets_tool_box
    for place in range(toolbox.count()):
        toolbox.tabAction(place).setChecked(toolbox.tabAction(place).text() == "Swarm SVM")
    window.resize(width, height)
    return window


def manual_workflow(folder: Path) -> canvas.Workflow:
    """The manual's steps, done on two spreadsheets that are written to `folder`."""
    import pandas as pd
    from Orange.data import Table
    from orangewidget.utils.filedialogs import RecentPath

    heart = Table("heart_disease")
    names = "age", "gender", "chest pain", "max HR", "thal"
    frame = pd.DataFrame({name: [str(row[name]) for row in heart] for name in names})
    frame["ill"] = ["yes" if y else "no" for y in heart.Y]
    frame[8:].to_csv(folder / "known.csv", index=False)
    frame[:8].drop(columns="ill").to_csv(folder / "new.csv", index=False)

    s = Sheet("", "")
    known, new = (
        s.node("File", 0, row, title, recent_paths=[RecentPath(str(folder / file), None, None)])
        for row, title, file in ((0, "Known rows", "known.csv"), (1.1, "New rows", "new.csv"))
    )
    auto, predictions = s.node("Auto-SVM", 1.2, 0), s.node("Predictions", 2.5, 0.6)
    s.link(known, auto)
    s.link(auto, predictions, "Model", "Predictors")
    s.link(new, predictions)
    s.link(predictions, s.node("Save Data", 4, 0.6), "Selected Predictions", "Data")
    s.save(folder / "manual.ows")

    workflow = canvas.Workflow(folder / "manual.ows")
    file = workflow.widgets["Known rows"]
    columns = file.domain_editor.model()
    columns.setData(columns.index(len(names), 2), "target")
    file.apply_button.click()
    workflow.settle()
    return workflow


def shoot_manual() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workflow = manual_workflow(Path(folder))
        file, predictions = workflow.widgets["Known rows"], workflow.widgets["Predictions"]
        file.resize(620, 560)
        shot, columns = grabbed(file), file.domain_editor.parentWidget()
        top = columns.mapTo(file, columns.rect().topLeft()).y()
        save(shot.crop((0, top, shot.width, top + columns.height())), FOLDER / "manual-file.png")
        predictions.resize(760, 340)
        save(grabbed(predictions), FOLDER / "manual-predictions.png")
        view = canvas_window(workflow, 960, 500).current_document().view()
        view.window().show()
        shot = grabbed(view)
        area = view.mapFromScene(view.scene().itemsBoundingRect()).boundingRect()
        box = area.left(), area.top(), area.right(), area.bottom()
        save(shot.crop(box), FOLDER / "manual-workflow.png")


def main(names: list[str]) -> None:
    canvas.isolate()
    shoot_widgets(names or list(make_help.widgets()))
    if not names:
        shoot_manual()
        first = canvas.Workflow(TUTORIALS / "01-first-svm.ows")
        save(grabbed(canvas_window(first, 930, 540)), DOCS / "canvas.png")


if __name__ == "__main__":
    main(sys.argv[1:])
