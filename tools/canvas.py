"""Runs workflows without a person: for the tests, the screenshots and the benchmarks."""

import inspect
import os
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

QUIET = """[startup]
check-updates=false
[notifications]
check-notifications=false
[reporting]
send-statistics=false
permission-requested=true
"""


def isolate() -> None:
    """Give Orange a scratch home, in which it makes no network call. Call it before importing
    Qt.
    """
    home = Path(tempfile.mkdtemp(prefix="swarmsvm-"))
    for kind in ("CONFIG", "DATA", "CACHE"):
        os.environ[f"XDG_{kind}_HOME"] = str(home / kind.lower())
    settings = home / "config" / "biolab.si" / "Orange.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(QUIET)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@cache
def application() -> Any:
    import Orange.widgets.utils.webview  # noqa: F401  (must come before the application)
    from AnyQt.QtWidgets import QApplication

    return QApplication.instance() or QApplication(["swarmsvm"])


@cache
def registry() -> Any:
    from Orange.canvas.config import Config
    from orangecanvas import config
    from orangecanvas.registry import WidgetRegistry

    application()
    config.set_default(Config())
    found = WidgetRegistry()
    config.widget_discovery(found).run(config.widgets_entry_points())
    return found


def wait_until(done: Callable[[], bool], seconds: float = 300, turns: int = 3) -> None:
    """Run the event loop until `done()` has held for a few turns."""
    from AnyQt.QtCore import QEvent

    deadline, streak = time.monotonic() + seconds, 0
    while streak < turns:
        if time.monotonic() > deadline:
            raise TimeoutError
        application().processEvents()
        application().sendPostedEvents(None, QEvent.DeferredDelete)
        time.sleep(0.002)
        streak = streak + 1 if done() else 0


class Workflow:
    """Opened as the canvas opens it; whatever would raise its pickle prompt raises an error."""

    def __init__(self, path: Path) -> None:
        from orangecanvas import config

        def refuse(problem: Exception) -> None:
            raise problem

        widgets = registry()
        self.scheme = config.workflow_constructor()
        self.scheme.signal_manager.pause()
        with path.open("rb") as file:
            self.scheme.load_from(
                file,
                registry=widgets,
                error_handler=refuse,
                **_restricted(refuse),
            )
        self.widgets = {node.title: self.scheme.widget_for_node(node) for node in self.scheme.nodes}
        self.scheme.signal_manager.resume()
        self.settle()

    def settle(self) -> None:
        signals = self.scheme.signal_manager

        def idle() -> bool:
            busy = (signals.is_active(n) or signals.is_invalidated(n) for n in self.scheme.nodes)
            return not (signals.has_pending() or any(busy))

        wait_until(idle, turns=25)

    def errors(self) -> list[str]:
        messages = ((node, m) for node in self.scheme.nodes for m in node.state_messages())
        return [
            f"{node.title}: {m.contents}"
            for node, m in messages
            if m.contents and m.severity == m.Error
        ]

    def __enter__(self) -> "Workflow":
        return self

    def __exit__(self, *_: object) -> None:
        self.scheme.clear()
        wait_until(lambda: True)


def _restricted(refuse: Callable[[Exception], None]) -> dict[str, Any]:
    from orangecanvas.scheme import readwrite

    policy = getattr(readwrite, "PickleFallback", None)  # older canvases have no such prompt
    options = {"pickle_fallback": policy.RESTRICTED} if policy else {}
    if "warning_handler" in inspect.signature(readwrite.scheme_load).parameters:
        options["warning_handler"] = refuse
    return options
