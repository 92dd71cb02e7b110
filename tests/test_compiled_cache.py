"""Compiled code is reused only while it is right, and its files can't stop a fit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from orangecontrib.swarmsvm import loops

SOURCES = {
    "__init__.py": "",
    "codes.py": "STEP = 1\n",
    "loops/__init__.py": "",
    "loops/inner.py": """
from ..codes import STEP
from .cache import cached_jit

@cached_jit()
def inner(x):
    return x + 10 * STEP
""",
    "loops/outer.py": """
from .cache import cached_jit
from .inner import inner

@cached_jit()
def outer(x):
    return inner(x)
""",
}
RUN = "from toy.loops.outer import outer; print(outer(1), len(outer.stats.cache_misses))"


@pytest.fixture
def toy(tmp_path):
    """A package of two loops, one of which calls the other."""
    (tmp_path / "toy" / "loops").mkdir(parents=True)
    for name, source in SOURCES.items():
        (tmp_path / "toy" / name).write_text(source)
    shutil.copy(Path(loops.__file__).with_name("cache.py"), tmp_path / "toy" / "loops")
    return tmp_path / "toy"


def run(toy, before=""):
    """The outer loop's result in a new process, and whether it was compiled there."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(toy.parent / "cache")}
    command = [sys.executable, "-B", "-c", f"{before}\n{RUN}"]
    result, misses = subprocess.check_output(command, cwd=toy.parent, env=environment).split()
    return int(result), bool(int(misses))


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def files(toy):
    return list((toy.parent / "cache").rglob("*.nb?"))


def test_a_caller_is_compiled_again_when_what_it_calls_changes(toy):
    assert run(toy) == (11, True)
    edit(toy / "loops" / "inner.py", "    return", '    """Words."""\n    # More.\n    return')
    edit(toy / "codes.py", "STEP = 1", "STEP = 1\nUNUSED = 2")
    assert run(toy) == (11, False)
    edit(toy / "loops" / "inner.py", "10", "20")
    assert run(toy) == (21, True)
    edit(toy / "codes.py", "STEP = 1", "STEP = 2")
    assert run(toy) == (41, True)
    assert len(files(toy)) == 4  # an index and the code, for each loop


def test_truncated_files_are_replaced(toy):
    run(toy)
    for path in files(toy):
        if path.name.startswith("outer") == (path.suffix == ".nbi"):
            path.write_bytes(path.read_bytes()[:40])
    assert [run(toy), run(toy)] == [(11, True), (11, False)]


@pytest.mark.parametrize("refusing", ["makedirs", "replace"], ids=["no folder", "full disk"])
def test_without_a_place_to_write(toy, refusing):
    refuse = f"import os, numba\ndef no(*_, **__): raise OSError\nos.{refusing} = no"
    assert run(toy, refuse) == (11, True) and not files(toy)


def test_every_loop_uses_this_cache():
    for path in Path(loops.__file__).parent.glob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert path.name == "cache.py" or "cache=True" not in source and '"cache"' not in source
