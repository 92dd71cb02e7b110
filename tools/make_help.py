"""Writes the pages that F1 opens, from docs/widgets.md and each widget's declared settings."""

import html
import re
from pathlib import Path
from typing import Any

import canvas
from markdown_it import MarkdownIt

DOCS = Path(__file__).parent.parent / "docs"
FOLDER = DOCS / "help"
STYLE = (
    "body{font-family:sans-serif;max-width:52em;margin:1em auto;padding:0 1em;line-height:1.45}"
    "img{max-width:100%;border:1px solid #bbb}"
    "td,th{padding:.2em .7em .2em 0;text-align:left;vertical-align:top}"
)


def slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def _page(title: str, body: str) -> str:
    head = f'<meta charset="utf-8"/><title>{title}</title><style>{STYLE}</style>'
    return f"<!DOCTYPE html>\n<html><head>{head}</head><body>\n{body}</body></html>\n"


def _settings(widget: Any) -> str:
    shown = [
        spec for spec in widget.options().values() if spec.choices is None or len(spec.choices) > 1
    ]
    rows = [f"| {s.label} | {s.text(s.default)} | {s.help} |" for s in shown]
    return (
        "\n".join(["## Settings\n\n| Setting | Default | Meaning |\n|---|---|---|", *rows])
        if rows
        else ""
    )


def pages() -> dict[str, str]:
    from orangecanvas.utils import name_lookup

    _, *parts = re.split(
        r"^## (.+)$", (DOCS / "widgets.md").read_text(encoding="utf-8"), flags=re.M
    )
    sections, render = (
        dict(zip(parts[::2], parts[1::2], strict=True)),
        MarkdownIt().enable("table").render,
    )
    found, links = {}, ""
    for entry in canvas.registry().widgets("Swarm SVM"):
        widget, name = name_lookup(entry.qualified_name), entry.name
        signals = [
            f"**{side.capitalize()}:** "
            f"{', '.join(s.name for s in widget.get_signals(side)) or 'none'}"
            for side in ("inputs", "outputs")
        ]
        shared = (
            f"## Every trainer\n{sections['Every trainer']}" if hasattr(widget, "SOLVERS") else ""
        )
        text = [
            f"# {name}",
            entry.description,
            *signals,
            f"![{name}]({slug(name)}.png)",
            sections[name],
            shared,
            _settings(widget),
        ]
        found[f"{slug(name)}.html"] = _page(name, render("\n\n".join(text)))
        links += (
            f'<li><a href="{slug(name)}.html">{name}</a>: {html.escape(entry.description)}</li>\n'
        )
    return found | {
        "index.html": _page(
            "Swarm SVM", f'<h1>Swarm SVM</h1>\n<div id="widgets"><ul>\n{links}</ul></div>\n'
        )
    }


if __name__ == "__main__":
    canvas.isolate()
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8")
