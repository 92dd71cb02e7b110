"""Writes a workflow file. Saving one from the canvas would add paths and pickled contexts."""

import base64
import pickle
import textwrap
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import canvas

# On a laptop of 1366 × 768, Orange opens with about 610 × 490 pixels of canvas. This grid fits.
LEFT, TOP, ACROSS, DOWN = 65, 165, 118, 80
LAST_COLUMN, LAST_ROW = 4, 3
NOTES_BOX = (4, 0, 595, 125)
LETTERS_A_LINE, MOST_LINES = 88, 8


class Sheet:
    """Nodes sit on a grid, under numbered notes. Methods that add a node return its id."""

    def __init__(self, title: str, description: str) -> None:
        self.root = ElementTree.Element(
            "scheme", version="2.0", title=title, description=description
        )
        names = "nodes", "links", "annotations", "thumbnail", "node_properties"
        self.parts = {name: ElementTree.SubElement(self.root, name) for name in names}

    def _add(self, part: str, tag: str, text: str | None = None, **attributes: str) -> str:
        number = str(len(self.parts[part]))
        own_id = {} if part == "node_properties" else {"id": number}
        ElementTree.SubElement(self.parts[part], tag, own_id | attributes).text = text
        return number

    def node(self, widget: str, column: float, row: float, title: str = "", **settings: Any) -> str:
        """Add a widget, by its name in the toolbox. The column and the row may be fractions."""
        if not (0 <= column <= LAST_COLUMN and 0 <= row <= LAST_ROW):
            raise ValueError(f"{title or widget} lies outside Orange's default window.")
        found = next(w for w in canvas.registry().widgets() if w.name == widget)
        number = self._add(
            "nodes",
            "node",
            name=widget,
            qualified_name=found.qualified_name,
            title=title or widget,
            project_name=found.project_name,
            version="",
            position=str((round(LEFT + column * ACROSS), round(TOP + row * DOWN))),
        )
        if "recent_paths" in settings:  # the one pickled type that Orange opens without asking
            text = base64.encodebytes(pickle.dumps(settings, 4)).decode()
            self._add("node_properties", "properties", text, node_id=number, format="pickle")
        elif settings:
            version = {"__version__": 1} if "swarmsvm" in found.qualified_name else {}
            self._add(
                "node_properties",
                "properties",
                repr(settings | version),
                node_id=number,
                format="literal",
            )
        return number

    def file(self, name: str, column: float, row: float) -> str:
        """Add a File widget on one of the tables that ship with Orange."""
        from orangewidget.utils.filedialogs import RecentPath

        path = RecentPath("", "sample-datasets", f"{name}.tab")
        return self.node("File", column, row, name, recent_paths=[path])

    def link(
        self, sources: str | list[str], sinks: str | list[str], output: str = "Data", into: str = ""
    ) -> None:
        """Join each source's `output` to each sink's input `into`, by default of the same name."""
        for source in [sources] if isinstance(sources, str) else sources:
            for sink in [sinks] if isinstance(sinks, str) else sinks:
                channels = {"source_channel": output, "sink_channel": into or output}
                self._add(
                    "links",
                    "link",
                    source_node_id=source,
                    sink_node_id=sink,
                    enabled="true",
                    **channels,
                )

    def notes(self, *texts: str) -> None:
        """Write the numbered steps across the top."""
        steps = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
        if sum(len(textwrap.wrap(step, LETTERS_A_LINE)) for step in steps) > MOST_LINES:
            raise ValueError(f"The notes of '{self.root.get('title')}' would cover its widgets.")
        look = {"type": "text/plain", "rect": str(NOTES_BOX), "font-size": "12"}
        self._add("annotations", "text", "\n".join(steps), **look)

    def score(
        self, data: str, learners: list[str], column: float, row: float, confusion: bool = True
    ) -> None:
        """Add Test and Score for the learners, with a Confusion Matrix to its right."""
        test = self.node("Test and Score", column, row)
        self.link(data, test)
        self.link(learners, test, "Learner")
        if confusion:
            matrix = self.node("Confusion Matrix", min(column + 1.4, LAST_COLUMN), row)
            self.link(test, matrix, "Evaluation Results")

    def save(self, path: Path) -> None:
        ElementTree.indent(self.root, "\t")
        ElementTree.ElementTree(self.root).write(path, "utf-8", xml_declaration=True)
