"""What the benchmarks share: the data folder, timing and tables."""

import argparse
import ctypes
import json
import platform
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import MinMaxScaler, StandardScaler

THESIS_SETS = ("credit", "diabetes", "ionosphere", "liver", "lupus", "musk", "sonar")


def arguments(description: str | None, parts: Iterable[str], **more: Any) -> argparse.Namespace:
    """`parts` are the tables that a benchmark can print; it prints all unless some are named."""
    parts = list(parts)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for name, default in more.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def find(folder: Path, name: str) -> Path:
    for ending in ("", ".gz", ".csv", ".csv.gz"):
        for path in folder.glob(f"*/{name}{ending}"):
            return path
    raise SystemExit(f"There is no set named {name} under {folder}; see docs/benchmarks.md.")


def load(folder: Path, name: str, scaling: str | None = None) -> tuple[Any, np.ndarray]:
    path = find(folder, name)
    if ".csv" in path.name:
        table = pd.read_csv(path)
        X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
        y = y if y.dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
    else:
        X, y = load_svmlight_file(str(path))
        X.indices, X.indptr, y = (
            X.indices.astype(np.int32),
            X.indptr.astype(np.int32),
            y.astype(int),
        )
        X = X.toarray() if scaling else X
    scaler = {"standard": StandardScaler(), "range": MinMaxScaler((-1, 1))}.get(scaling or "")
    return (np.ascontiguousarray(scaler.fit_transform(X)) if scaler else X), y


def timed(
    function: Callable[[], Any],
    enough: float = 0.5,
    clock: Callable[[], float] = time.perf_counter,
    rest: float = 0.15,
    longest: float = 3.0,
) -> tuple[float, Any]:
    """The best time of up to five calls, or as many as fit in `enough` seconds; and the result.

    A call that takes less than `longest` is made at least twice.
    """
    time.sleep(rest)  # the last contender's threads spin for a while
    times: list[float] = []
    while len(times) < 5 and (sum(times) < enough or (len(times) < 2 and times[0] < longest)):
        began = clock()
        result = function()
        times.append(clock() - began)
    return min(times), result


class Kept:
    """The processor seconds of peers that have one thread. A `path` keeps them for the next run."""

    def __init__(self, path: str) -> None:
        self._path = Path(path) if path else None
        is_there = self._path and self._path.exists()
        self._known = json.loads(self._path.read_text()) if is_there else {}

    def seconds(self, name: str, function: Callable[[], Any]) -> float:
        if name not in self._known:
            self._known[name] = timed(function, 0.2, time.process_time, rest=0, longest=0.2)[0]
            if self._path:
                self._path.write_text(json.dumps(self._known))
        return self._known[name]


def peak_megabytes(function: Callable[[], Any]) -> float:
    """How far resident memory rises during a call, sampled every millisecond."""
    if platform.libc_ver()[0] == "glibc":  # else memory that was freed earlier would hide the rise
        ctypes.CDLL(None).malloc_trim(0)
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.001):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        function()
    finally:
        finished.set()
        watcher.join()
    return (max(sizes) - sizes[0]) / 1e6


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: Any) -> None:
    def text(cell: Any) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if 1000 <= abs(cell) < 1e6 else f"{cell:.3g}"

    print(f"| {' | '.join(map(text, cells))} |", flush=True)
