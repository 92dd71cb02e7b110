"""The add-on as users get it: built, installed elsewhere, and run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TUTORIALS = sorted(path.name for path in (ROOT / "tutorials").glob("*.ows"))
WIDGETS = list((ROOT / "orangecontrib" / "swarmsvm" / "widgets").glob("ow*.py"))
NEIGHBOUR = {
    "orangecontrib/neighbour/__init__.py": "NAME = 'Neighbour'",
    "orangecontrib/neighbour/owone.py": "from Orange.widgets import widget\n"
    "class OWOne(widget.OWWidget):\n    name = 'One'",
    "neighbour-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: neighbour\nVersion: 1",
    "neighbour-1.dist-info/entry_points.txt": "[orange.widgets]\n"
    "Neighbour = orangecontrib.neighbour",
}


def pip(*arguments):
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            *map(str, arguments),
            "-q",
            "--no-deps",
            "--no-build-isolation",
            "--no-index",
        ],
        check=True,
    )


@pytest.mark.parametrize(("source", "count"), [("wheel", len(TUTORIALS)), ("git", 1)])
def test_tutorials_help_and_icons_beside_another_add_on(tmp_path, source, count):
    copy, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    )
    if source == "wheel":
        pip("wheel", copy, "--wheel-dir", tmp_path)
        pip("install", next(tmp_path.glob("*.whl")), "--target", site)
    else:
        for command in (
            "init -q",
            "add -A",
            "-c user.name=test -c user.email=test@example.invalid commit -qm test",
        ):
            subprocess.run(["git", *command.split()], cwd=copy, check=True)
        pip("install", f"git+{copy.as_uri()}", "--target", site)
    for name, text in NEIGHBOUR.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)

    command = [sys.executable, str(ROOT / "tools" / "check_install.py"), str(count)]
    printed = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True
    )
    found = json.loads(printed.splitlines()[-1])
    assert found["errors"] == {name: [] for name in TUTORIALS[:count]}
    assert not found["network"]
    assert {"Swarm SVM", "Neighbour"} <= set(found["categories"])
    assert len(found["files"]) == 1 + 2 * len(WIDGETS) + len(TUTORIALS)
    assert all(Path(file).is_file() and Path(file).is_relative_to(site) for file in found["files"])


def test_compiled_code_is_cached_when_the_install_folder_is_read_only(tmp_path):
    site, cache = tmp_path / "site", tmp_path / "cache"
    shutil.copytree(
        ROOT / "orangecontrib", site / "orangecontrib", ignore=shutil.ignore_patterns("__pycache__")
    )
    (site / "orangecontrib/swarmsvm/loops/__pycache__").touch()  # a file stops even the superuser
    code = (
        "from orangecontrib.swarmsvm.loops.tiles import dot, np; dot(np.ones(2), np.ones(2));"
        "print(len(dot.stats.cache_hits))"
    )
    environment = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(cache)}
    hits = [
        subprocess.check_output([sys.executable, "-c", code], cwd=site, env=environment)
        for _ in range(2)
    ]
    assert list(map(int, hits)) == [0, 1]
