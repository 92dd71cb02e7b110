import re

import make_help
import pytest


def test_the_pages_are_current():
    """If this fails, run tools/make_help.py."""
    pages = make_help.pages()
    assert set(pages) == {path.name for path in make_help.FOLDER.glob("*.html")}
    for name, text in pages.items():
        assert (make_help.FOLDER / name).read_text(encoding="utf-8") == text
        for target in re.findall(r'(?:src|href)="(?!https?:)([^"]+)"', text):
            assert (make_help.FOLDER / target).is_file()


@pytest.mark.parametrize("name", make_help.widgets())
def test_a_page_describes_its_widget(name):
    text = make_help.text_of(name)
    for side in ("Inputs", "Outputs"):
        described = re.findall(r"^- \*\*(.+?)\*\*", make_help.section(text, side), flags=re.M)
        signals = make_help.widgets()[name].get_signals(side.lower())
        assert sorted(described) == sorted(signal.name for signal in signals)
    assert make_help.controls(name) and make_help.section(text, "Example")
    assert f"{make_help.slug(name)}.png" in text
    assert f"widgets/{make_help.slug(name)}.md" in (make_help.DOCS / "widgets.md").read_text(
        "utf-8"
    )
