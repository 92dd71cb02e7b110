import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "orangecontrib" / "swarmsvm"
LAYERS = [
    "base",
    "encoding",
    "loops",
    "kernels",
    "gram",
    "optimizers",
    "solvers",
    "estimators",
    "checks",
    "card",
    "search",
    "evaluation",
    "learners",
    "presenters",
    "widgets",
]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        depth = len(path.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                used = (
                    [node.module.split(".")[0]]
                    if node.module
                    else [alias.name for alias in node.names]
                )
                assert set(used) <= set(LAYERS[: LAYERS.index(layer)]), path


def loaded_after(code):
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True
    )
    return {name.split(".")[0] for name in listing.split()}


def test_the_core_needs_neither_orange_nor_qt():
    loaded = loaded_after("import orangecontrib.swarmsvm.evaluation.statistics")
    assert "sklearn" in loaded and not loaded & {"Orange", "AnyQt", "PyQt5", "PyQt6", "numba"}


def test_discovery_doesnt_import_numba():
    names = [path.stem for path in (PACKAGE / "widgets").glob("ow*.py")]
    loaded = loaded_after(
        "\n".join(f"import orangecontrib.swarmsvm.widgets.{name}" for name in names)
    )
    assert "Orange" in loaded and "numba" not in loaded
