"""Set up an environment beside this file, and use it.

python run.py                  open the canvas on the first tutorial
python run.py test [ARGS]      run the tests; ARGS go to pytest
python3.11 run.py test-oldest  the same on PyQt5 and the oldest versions that we declare
python run.py lint             run ruff and mypy
python run.py wheel [FOLDER]   build the file that Options > Add-ons installs, in dist/
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = 3, 11


def oldest_requirements() -> list[str]:
    """Each dependency, held to the lowest version that we declare."""
    import tomllib

    if sys.version_info[:2] != OLDEST_PYTHON:
        raise SystemExit("The oldest dependencies need the oldest Python: run this with 3.11.")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [f"{requirement.replace('>=', '==')}.*" for requirement in project["dependencies"]]


def environment(name: str, extras: str, *more: str) -> str:
    """The Python of an environment with the add-on in it; installs only if something changed."""
    folder = ROOT / name
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    recipe = b"".join((ROOT / file).read_bytes() for file in ("pyproject.toml", "setup.py"))
    stamp = folder / f"installed-{hashlib.sha256(recipe + extras.encode()).hexdigest()[:16]}"
    if not stamp.exists():
        print("Installing; the first time, this takes a few minutes.", flush=True)
        if not Path(python).with_name("pip.exe" if os.name == "nt" else "pip").exists():
            venv.create(folder, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]", *more]
        subprocess.run(install, cwd=ROOT, check=True)
        stamp.touch()
    return python


def commands(action: str, arguments: list[str]) -> list[list[str]]:
    """What to run for an action, once its environment is ready."""
    tests = ["-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments]
    if action == "canvas":
        workflow = str(ROOT / "tutorials" / "01-first-svm.ows")
        return [[environment(".venv", "qt"), "-m", "Orange.canvas", "--no-welcome", workflow]]
    if action == "test":
        return [[environment(".venv", "qt,test,explain"), *tests]]
    if action == "test-oldest":
        return [
            [
                environment(
                    ".venv-oldest", "test", "PyQt5", "PyQtWebEngine", *oldest_requirements()
                ),
                *tests,
            ]
        ]
    if action == "lint":
        python = environment(".venv", "qt,lint")
        return [
            [python, "-m", *tool.split()] for tool in ("ruff check", "ruff format --check", "mypy")
        ]
    if action == "wheel":
        shutil.rmtree(ROOT / "build/lib", ignore_errors=True)  # or deleted files would be packed
        folder = str(Path(arguments[0]).resolve() if arguments else ROOT / "dist")
        return [[sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, "."]]
    raise SystemExit(__doc__)


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        raise SystemExit("Orange needs Python 3.11 or later.")
    try:
        for command in commands(sys.argv[1] if len(sys.argv) > 1 else "canvas", sys.argv[2:]):
            subprocess.run(command, cwd=ROOT, check=True)
    except subprocess.CalledProcessError as failure:
        raise SystemExit(failure.returncode) from None
