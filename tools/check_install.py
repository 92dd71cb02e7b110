"""Runs the installed add-on's tutorials with the network shut off, and prints what it finds as
JSON.
"""

import json
import socket
import sys
import time
from pathlib import Path
from typing import Any

import canvas


def main(count: int) -> dict[str, Any]:
    canvas.isolate()
    calls: list[Any] = []
    socket.socket.connect = lambda _, address: calls.append(address)  # type: ignore[assignment]
    registry = canvas.registry()
    from orangecanvas.application.examples import workflows
    from orangecanvas.help import HelpManager

    import orangecontrib.swarmsvm

    ours, helper = registry.widgets("Swarm SVM"), HelpManager()
    helper.set_registry(registry)
    helper.get_provider(ours[0].project_name)
    canvas.wait_until(lambda: True, turns=50)  # the index loads in the event loop
    pages = [helper.search({"id": widget.qualified_name}).toLocalFile() for widget in ours]
    paths = [
        Path(w.abspath()) for w in workflows() if "swarmsvm" in getattr(w.package, "__name__", "")
    ]
    errors, seconds = {}, {}
    for path in paths[:count]:
        began = time.perf_counter()
        with canvas.Workflow(path) as workflow:
            errors[path.name], seconds[path.name] = workflow.errors(), time.perf_counter() - began
            scored = [w for w in workflow.widgets.values() if w.name == "Test and Score"]
            errors[path.name] += [
                s.learner.name
                for w in scored
                for s in w.learners.values()
                if not (s.results and s.results.success)
            ]
    return {
        "files": [
            orangecontrib.swarmsvm.__file__,
            *pages,
            *(widget.icon for widget in ours),
            *map(str, paths),
        ],
        "categories": [category.name for category in registry.categories()],
        "errors": errors,
        "seconds": seconds,
        "network": calls,
    }


if __name__ == "__main__":
    found = main(int(sys.argv[1]))
    print(json.dumps(found))
    if not found["errors"] or any(found["errors"].values()):
        raise SystemExit(f"No tutorial ran, or one failed: {found['errors']}")
