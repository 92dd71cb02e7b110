"""How the widgets feel: frame rate, the longest freeze, time to stop, and the runner's overhead."""

import sys
import time
from pathlib import Path
from typing import Any

sys.path[:0] = [str(Path(__file__).parent.parent / folder) for folder in ("tools", "tests")]

import canvas  # noqa: E402

canvas.isolate()

import psutil  # noqa: E402
from common import heading, row  # noqa: E402
from harness import Bench, Driven  # noqa: E402
from helpers import table  # noqa: E402

from orangecontrib.swarmsvm import solvers  # noqa: E402
from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything  # noqa: E402
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic  # noqa: E402
from orangecontrib.swarmsvm.learners import SVMLearner  # noqa: E402


def generated(rows: int, features: int = 2, shape: str = "bello", seed: int = 0) -> Any:
    return table(
        *Synthetic(shape=shape, rows=rows, features=features, noise=5, seed=seed).generate()
    )


def longest_freeze(driven: Driven, seconds: float) -> float:
    """In milliseconds, until the work ends or `seconds` pass."""
    began = last = time.perf_counter()
    longest = 0.0
    while driven.it.task is not None and last - began < seconds:
        canvas.application().processEvents()
        now = time.perf_counter()
        longest = max(longest, now - last)
        time.sleep(0.002)
        last = time.perf_counter()
    return 1000 * longest


def explorer(bench: Bench) -> None:
    driven = bench("SVM Explorer").send("Data", generated(500, shape="spirals"))
    driven.it.show()
    began = time.perf_counter()
    for notch in [*range(-20, 20), *range(20, -20, -1)]:
        driven.it.cost.slider.setValue(notch)
        longest_freeze(driven, 10)
        driven.it.repaint()
    row("SVM Explorer, 500 points: refits and redraws a second", 80 / (time.perf_counter() - began))
    driven.delete()


def stopping(bench: Bench) -> None:
    sizes = {
        "Fast SVM": 100_000,
        "Predator-Prey SVM": 20_000,
        "SMO SVM": 15_000,
        "Interior Point SVM": 8000,
        "Auto-SVM": 50_000,
        "Kernel Builder": 5000,
    }
    for name, rows in sizes.items():
        driven, data = bench(name), generated(rows, 20)
        driven.it.show()
        driven.wait()
        freeze, began = (
            longest_freeze(driven.send("Data", data, wait=False), 2),
            time.perf_counter(),
        )
        driven.delete()  # waits for the worker
        row(
            f"{name}, {rows:,} rows: longest freeze, then time to stop (ms)",
            f"{freeze:.0f}, {1000 * (time.perf_counter() - began):.0f}",
        )
        time.sleep(1)


def refits(bench: Bench) -> None:
    driven, process = bench("Fast SVM").send("Data", generated(1000, 10)), psutil.Process()
    found = []
    for count in (800, 200):  # at first, the allocator's heap is still settling
        for number in range(count):
            driven.edit("C", 1.0 + number % 7)
        found.append((process.memory_info().rss / 1e6, process.num_threads()))
    row(
        "Growth over 200 refits: MB, threads",
        f"{found[1][0] - found[0][0]:.1f}, {found[1][1] - found[0][1]}",
    )


def evaluation(bench: Bench) -> None:
    driven = bench("SVM Evaluation", folds=20)
    for key, name in enumerate(solvers.SOLVERS):
        learner = SVMLearner(solver=name, max_iter=30 if name in ("pso", "es") else -1)
        learner.name = name
        driven.send("Learners", learner, key)
    driven.it.show()
    began = time.process_time()
    for key in range(10):
        driven.send("Data", generated(300 + 80 * key, 10, seed=key), key, wait=False)
    freeze, used = longest_freeze(driven, 3600), time.process_time() - began
    runs = driven.it.comparison.runs
    row(f"SVM Evaluation, {len(runs):,} runs: longest freeze (ms)", round(freeze))
    row(
        "Its processor time beyond the timed fits (%)",
        100 * (used / sum(run.seconds for run in runs) - 1),
    )


if __name__ == "__main__":
    warm_up_everything()
    heading("Widgets", ["Measure", "Result"])
    for part in (explorer, stopping, refits, evaluation):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with Bench() as own_bench:
                part(own_bench)
