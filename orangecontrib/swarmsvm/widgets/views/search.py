"""Three pictures of a search's history."""

from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from pyqtgraph import mkPen

from ...presenters.search_results import SCORE_TITLES, score_text
from ..common.plots import Grid, Plot, colour

History = list[dict[str, Any]]
MOST_DOTS = 1000


def progress(plot: Plot, history: History, scoring: str) -> None:
    plot.begin("Candidates tried", f"{SCORE_TITLES[scoring]} in cross-validation")
    scores = np.array([entry["score"] for entry in history])
    if not np.isfinite(scores).any():
        return
    sign, tried = -1 if scoring in ("rmse", "mae") else 1, np.arange(1, len(scores) + 1)
    best, shown = sign * np.fmax.accumulate(sign * scores), np.flatnonzero(np.isfinite(scores))
    untuned = scores[shown[0]]
    plot.dots(
        tried[shown[-MOST_DOTS:]], scores[shown[-MOST_DOTS:]], 7, "Candidates", size=5, alpha=130
    )
    plot.steps(tried[shown[0] :], best[shown[0] :], 0, "Best so far")
    plot.line(
        [1, len(scores)],
        [untuned] * 2,
        name="Untuned SVM",
        pen=mkPen(colour(1), width=2, style=Qt.DashLine),
    )
    # Hopeless candidates would squeeze the interesting range flat.
    ends = [untuned, best[-1], np.percentile(scores[shown], 50 - 35 * sign)]
    if np.ptp(ends) > 0:
        plot.setYRange(min(ends), max(ends), padding=0.1)


def swarm(plot: Plot, history: History, across: str, up: str) -> None:
    plot.begin(across, up, title="Large marks are the latest positions" if history else "")
    families: dict[str, History] = {}
    for entry in history:
        if across in entry["parameters"] and up in entry["parameters"]:
            families.setdefault(entry["family"], []).append(entry)
    for number, (name, entries) in enumerate(families.items()):
        x, y = np.array(
            [(e["parameters"][across], e["parameters"][up]) for e in entries[-MOST_DOTS // 4 :]]
        ).T
        latest = 7 if len(families) > 1 else 20
        plot.dots(x[:-latest], y[:-latest], number, size=5, alpha=90)
        plot.dots(x[-latest:], y[-latest:], number, name, size=11)


def leaderboard(grid: Grid, history: History, scoring: str) -> None:
    finished = [entry for entry in history if np.isfinite(entry["score"])]
    best = sorted(finished, key=lambda entry: (-entry["rows"], entry["fitness"]))[:20]
    rows = [
        [
            str(place),
            score_text(scoring, e["score"]),
            f"{e['fitness']:.4f}",
            f"{e['C']:.3g}",
            e["kernel"],
            f"{e['rows']:,}",
        ]
        for place, e in enumerate(best, 1)
    ]
    grid.fill(["#", SCORE_TITLES[scoring], "Loss", "C", "Kernel", "Rows"], rows)
