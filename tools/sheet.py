"""Writes a workflow file. Saving one from the canvas would add paths and pickled contexts."""

import base64
import pickle
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import canvas

LEFT, TOP, ACROSS, DOWN = 90, 150, 175, 100


class Sheet:
    """Nodes sit on a grid, with notes in columns above them."""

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
        found = next(w for w in canvas.registry().widgets() if w.name == widget)
        number = self._add(
            "nodes",
            "node",
            name=widget,
            qualified_name=found.qualified_name,
            title=title or widget,
            project_name=found.project_name,
            version="",
            position=str((LEFT + column * ACROSS, TOP + row * DOWN)),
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
        from orangewidget.utils.filedialogs import RecentPath

        path = RecentPath("", "sample-datasets", f"{name}.tab")
        return self.node("File", column, row, f"File: {name}", recent_paths=[path])

    def link(
        self, sources: str | list[str], sinks: str | list[str], output: str = "Data", into: str = ""
    ) -> None:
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
        width = 800 // len(texts)
        for place, text in enumerate(texts):
            box = str((20 + place * width, 0, width - 15, 110))
            self._add(
                "annotations",
                "text",
                f"{place + 1}. {text}",
                type="text/plain",
                rect=box,
                **{"font-size": "13"},
            )

    def score(
        self, data: str, learners: list[str], column: float, row: float, confusion: bool = True
    ) -> None:
        test = self.node("Test and Score", column, row)
        self.link(data, test)
        self.link(learners, test, "Learner")
        if confusion:
            self.link(test, self.node("Confusion Matrix", column + 1, row), "Evaluation Results")

    def save(self, path: Path) -> None:
        ElementTree.indent(self.root, "\t")
        ElementTree.ElementTree(self.root).write(path, "utf-8", xml_declaration=True)
