"""Try the add-on's wheel where its users are, from an x86-64 Linux.

    python tools/platforms.py [windows] [arm] [conda] [-- PYTEST_ARGUMENTS]

windows  the tests, but for a cluster's and a git install's, on Windows's Python under Wine
arm      the tests of the core, on Arm's Python under QEMU
conda    Orange's Add-ons dialog installs the wheel beside conda-forge's Orange, and the first
         tutorial runs there

With none named, it does all three. It needs micromamba, and Debian's wine, wine64,
qemu-user-static and libc6-arm64-cross. The environments stay in .venv-windows and so on.
Emulation shows whether results are right, not how fast they are.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON = "3.11"
ARM_TAGS = "manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64"
QEMU = "qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"
CORE = "numba", "pandas", "psutil", "scikit-learn", "threadpoolctl"
TESTING = "pytest", "hypothesis"
# pip judges a dependency's conditions by the system that it runs on, so it would leave these out.
WINDOWS_ONLY = "colorama", "tzdata"
WITHOUT_WHEELS = "python-louvain", "serverfiles"
# Dask's own local cluster doesn't start under Wine 8, and there is no git in it.
NOT_UNDER_WINE = "--ignore=test_cluster.py", "-k", "not git-1"
# An emulated Python can't start another one.
NOT_UNDER_QEMU = "-k", "not own_tests_pass"
CORE_TESTS = "solvers", "float32", "estimators", "formulations", "indefinite", "search"


def run(*command: object, **options: object) -> None:
    subprocess.run(list(map(str, command)), check=True, **options)


def pip(*arguments: object) -> None:
    run(sys.executable, "-m", "pip", "--quiet", *arguments)


def conda_environment(name: str, platform: str, *packages: str) -> Path:
    prefix = ROOT / f".venv-{name}" / "python"
    if not prefix.exists():
        options = "--quiet", "--yes", "--override-channels", "--channel", "conda-forge"
        run("micromamba", "create", *options, "--prefix", prefix, "--platform", platform, *packages)
    return prefix


def install(site: Path, tags: tuple[str, ...], wheel: Path, *packages: object) -> None:
    """Fill another system's site-packages: with `packages` once, and with the add-on each time."""
    options = ["--target", site, "--python-version", PYTHON, "--only-binary=:all:", "--no-compile"]
    options += [f"--platform={tag}" for tag in tags]
    if not (site / "pytest").exists():
        pip("install", *options, "--find-links", wheel.parent, *TESTING, *packages)
    for earlier in site.glob("orange3_swarmsvm-*"):
        shutil.rmtree(earlier)
    pip("install", *options, "--upgrade", "--no-deps", wheel)


def pytest(python: list[object], prefix: Path, arguments: list[str], **variables: str) -> None:
    """From tests/, so that the installed wheel is tested and not the checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"NUMBA_CACHE_DIR": str(prefix.parent / "compiled"), **variables}
    command = *python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments
    # Under Wine, Python can't start with a file as a standard stream, so all three are pipes.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT / "tests", env=environment, **pipes) as tests:
        while output := tests.stdout.read1():
            os.write(sys.stdout.fileno(), output)
    if tests.returncode:
        raise subprocess.CalledProcessError(tests.returncode, command)


def windows(wheel: Path, arguments: list[str]) -> None:
    prefix = conda_environment("windows", "win-64", f"python={PYTHON}")
    wine = {
        "WINEPREFIX": str(prefix.parent / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        "WINEPATH": str(prefix / "Library" / "bin"),
    }
    if not (prefix.parent / "wine").exists():
        run("winecfg", "-v", "win10", env=os.environ | wine)
        pip("wheel", "--no-deps", "--wheel-dir", wheel.parent, *WITHOUT_WHEELS)
    qt = "PyQt5", "PyQtWebEngine"  # Qt 6 doesn't load under Wine 8
    site = prefix / "Lib" / "site-packages"
    install(site, ("win_amd64",), wheel, f"{wheel}[test]", *qt, *WINDOWS_ONLY)
    pytest(["wine", prefix / "python.exe"], prefix, [*NOT_UNDER_WINE, *arguments], **wine)


def arm(wheel: Path, arguments: list[str]) -> None:
    prefix = conda_environment("arm", "linux-aarch64", f"python={PYTHON}")
    install(prefix / "lib" / f"python{PYTHON}" / "site-packages", ARM_TAGS, wheel, *CORE)
    files = [f"test_{name}.py" for name in CORE_TESTS]
    pytest([*QEMU, prefix / "bin" / "python"], prefix, [*NOT_UNDER_QEMU, *(arguments or files)])


def conda(wheel: Path, _arguments: list[str]) -> None:
    prefix = conda_environment("conda", "linux-64", "orange3", "pyqt", "pyqtwebengine", "pip")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python, options = prefix / "bin" / "python", {"cwd": prefix, "env": environment}
    run(python, "-m", "pip", "--quiet", "uninstall", "--yes", "Orange3-SwarmSVM", **options)
    run(python, ROOT / "tools" / "install_in_dialog.py", wheel, **options)
    run(python, ROOT / "tools" / "check_install.py", 1, **options)


PLATFORMS = {"windows": windows, "arm": arm, "conda": conda}


def main(words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    names, arguments, failed = words[:end] or list(PLATFORMS), words[end + 1 :], []
    if set(names) - set(PLATFORMS):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        run(sys.executable, ROOT / "run.py", "wheel", folder)
        wheel = next(Path(folder).glob("*.whl"))
        for name in names:
            try:
                PLATFORMS[name](wheel, arguments)
            except subprocess.CalledProcessError:
                failed.append(name)
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
