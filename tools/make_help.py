"""Writes the pages that F1 opens, from the manual's Markdown and each widget's declared settings.

A widget's text is docs/widgets/NAME.md. There, a line that is only a link into shared/ stands for
that file's text. make_screenshots.py numbers the controls as its "Controls" list does.
"""

import html
import re
from pathlib import Path
from typing import Any

import canvas
from markdown_it import MarkdownIt

DOCS = Path(__file__).parent.parent / "docs"
FOLDER = DOCS / "help"
GENERAL = {"manual": "From a spreadsheet to predictions", "glossary": "Glossary"}
STYLE = (
    "body{font-family:sans-serif;max-width:52em;margin:1em auto;padding:0 1em;line-height:1.45}"
    "img{max-width:100%;border:1px solid #bbb}"
    "td,th{padding:.2em .7em .2em 0;text-align:left;vertical-align:top}"
)


def slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def widgets() -> dict[str, Any]:
    """The add-on's widget classes by name, in the toolbox's order."""
    from orangecanvas.utils import name_lookup

    return {w.name: name_lookup(w.qualified_name) for w in canvas.registry().widgets("Swarm SVM")}


def text_of(name: str) -> str:
    """A widget's Markdown, with the shared parts written out."""
    folder = DOCS / "widgets"
    return re.sub(
        r"^\[.+\]\((shared/.+\.md)\)$",
        lambda link: (folder / link[1]).read_text(encoding="utf-8"),
        (folder / f"{slug(name)}.md").read_text(encoding="utf-8"),
        flags=re.M,
    )


def section(text: str, heading: str) -> str:
    """What stands under a second-level heading."""
    found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", text, flags=re.M | re.S)
    return found[1] if found else ""


def controls(name: str) -> list[str]:
    """The bold words that open each item of a widget's numbered list of controls."""
    return re.findall(r"^\d+\. \*\*(.+?)\*\*", section(text_of(name), "Controls"), flags=re.M)


def _settings(widget: Any) -> str:
    specs = widget.options().values()
    shown = [spec for spec in specs if spec.choices is None or len(spec.choices) > 1]
    rows = [f"| {spec.label} | {spec.text(spec.default)} | {spec.help} |" for spec in shown]
    head = "## Every setting\n\n| Setting | Default | Meaning |\n|---|---|---|"
    return "\n".join([head, *rows]) if rows else ""


def _page(title: str, body: str) -> str:
    head = f'<meta charset="utf-8"/><title>{title}</title><style>{STYLE}</style>'
    links = [f'<a href="{page}.html">{words}</a>' for page, words in GENERAL.items()]
    footer = " · ".join([*links, '<a href="index.html">All the widgets</a>'])
    body = f"{body}<hr/><p>{footer}</p>\n"
    return f"<!DOCTYPE html>\n<html><head>{head}</head><body>\n{body}</body></html>\n"


def _rendered(text: str, shipped: set[str]) -> str:
    """As HTML in one flat folder. A link to a page that isn't `shipped` keeps only its words."""

    def relinked(link: re.Match[str]) -> str:
        words, target = link[1], Path(link[2].partition("#")[0])
        if target.suffix == ".png":
            return f"[{words}]({target.name})"
        return f"[{words}]({target.stem}.html)" if target.stem in shipped else words

    flat = re.sub(r"\[([^]]*)\]\((?!https?:)([^)]+)\)", relinked, text)
    return MarkdownIt().enable("table").render(flat)


def pages() -> dict[str, str]:
    """Each file's name and its HTML."""
    texts = {name: f"{text_of(name)}\n\n{_settings(kind)}" for name, kind in widgets().items()}
    shipped = {*map(slug, texts), *GENERAL}
    found = {slug(name): _page(name, _rendered(text, shipped)) for name, text in texts.items()}
    for page, title in GENERAL.items():
        text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
        found[page] = _page(title, _rendered(text, shipped))
    links = "".join(
        f'<li><a href="{slug(name)}.html">{name}</a>: {html.escape(kind.description)}</li>\n'
        for name, kind in widgets().items()
    )
    index = f'<h1>Swarm SVM</h1>\n<div id="widgets"><ul>\n{links}</ul></div>\n'
    found["index"] = _page("Swarm SVM", index)
    return {f"{page}.html": text for page, text in found.items()}


if __name__ == "__main__":
    canvas.isolate()
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8")
