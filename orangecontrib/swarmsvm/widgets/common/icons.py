"""Where the pictures are."""

from importlib.resources import files
from pathlib import Path


def icon(name: str) -> str:
    """An absolute path: in an editable install, the icons are not under the package."""
    return str(files("orangecontrib.swarmsvm.icons") / f"{name}.svg")


def sketch_beside(widget_icon: str) -> str:
    """The picture of a study trainer's idea, which is named after its icon."""
    return icon(f"idea-{Path(widget_icon).stem}")
