"""The page on the search itself: its progress, its swarms and its leaders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QTabWidget, QVBoxLayout, QWidget
from pyqtgraph import InfiniteLine, mkPen

from ...base.wording import number
from ...estimators.scores import SCORES
from ..common.forms import plain_label
from ..common.plots import Grid, Plot, colour

History = Sequence[Mapping[str, Any]]
MOST_DOTS = 1000
LEADERS = 20
LEAST_SPAN = 0.04  # of the score axis, relative for an error, so that luck doesn't look like a leap


def draw_progress(plot: Plot, history: History, scoring: str, chosen: Sequence[int]) -> None:
    """`chosen` are the places of the model's members in the history."""
    score = SCORES[scoring]
    plot.begin("Candidates tried", f"{score.title} on held-out rows")
    scores = np.array([entry["score"] for entry in history])
    if not len(shown := np.flatnonzero(np.isfinite(scores))):
        return
    sign, tried = -1 if score.is_error else 1, np.arange(1, len(scores) + 1)
    latest = shown[-MOST_DOTS:]
    plot.dots(tried[latest], scores[latest], 7, "Candidates", size=5, alpha=130)
    # Scores on different numbers of rows can't be compared, so the best starts again with each.
    rows = np.array([entry["rows"] for entry in history])
    for stage in np.split(shown, np.flatnonzero(np.diff(rows[shown])) + 1):
        best = sign * np.maximum.accumulate(sign * scores[stage])
        plot.steps(tried[stage], best, 0, "Best so far" if stage[0] == shown[0] else "")
        if stage[0] != shown[0]:
            look = {"position": 0.15, "color": plot.ink, "rotateAxis": (1, 0)}
            pen, label = mkPen(plot.ink, style=Qt.DotLine), f"{rows[stage[0]]:,} rows"
            plot.addItem(InfiniteLine(stage[0] + 0.5, pen=pen, label=label, labelOpts=look))
    first = scores[shown[0]]
    dashes = mkPen(colour(1), width=2, style=Qt.DashLine)
    plot.line([1, len(scores)], [first, first], name="First guess", pen=dashes)
    if places := list(chosen):
        plot.dots(tried[places], scores[places], 3, "In the model", size=13)
    # Hopeless candidates would squeeze the interesting range flat.
    ends = [first, *scores[places], *np.percentile(scores[shown], [50 - 35 * sign, 50 + 50 * sign])]
    missing = max(LEAST_SPAN * (max(ends) if score.is_error else 1) - np.ptp(ends), 0)
    plot.setYRange(min(ends) - missing, max(ends), padding=0.1)


def draw_swarm(plot: Plot, history: History, across: str, up: str) -> None:
    """Where each family's particles have been, on two of their axes."""
    plot.begin(across, up, title="Large marks are the latest positions" if history else "")
    families: dict[str, list[tuple[float, float]]] = {}
    for entry in history:
        point = entry["parameters"]
        if across in point and up in point:
            families.setdefault(entry["family"], []).append((point[across], point[up]))
    latest = 7 if len(families) > 1 else 20
    for place, (name, points) in enumerate(families.items()):
        x, y = np.transpose(points[-MOST_DOTS // 4 :])
        plot.dots(x[:-latest], y[:-latest], place, size=5, alpha=90)
        plot.dots(x[-latest:], y[-latest:], place, name, size=11)


def fill_leaderboard(grid: Grid, history: History, scoring: str, chosen: Sequence[int]) -> None:
    """The best candidates, those on the most rows first. The model's members are marked."""
    score = SCORES[scoring]
    finished = [place for place, entry in enumerate(history) if np.isfinite(entry["score"])]
    finished.sort(key=lambda place: (-history[place]["rows"], history[place]["fitness"]))
    listed = [p for rank, p in enumerate(finished) if rank < LEADERS or p in chosen]
    rows = [
        [
            "✓" if place in chosen else "",
            score.text(entry["score"]),
            number(entry["fitness"]),
            entry["family"],
            number(entry["C"], 3),
            f"{entry['rows']:,}",
            entry["kernel"],
        ]
        for place, entry in ((place, history[place]) for place in listed)
    ]
    grid.fill(["Used", score.title, "Loss", "Family", "C", "Rows", "Kernel"], rows)


class SearchPage(QWidget):
    """Only the tab that is showing is drawn, since a running search redraws it often."""

    def __init__(self) -> None:
        super().__init__()
        self.winner, self.tabs = plain_label(), QTabWidget(tabPosition=QTabWidget.South)
        self.progress, self.swarm, self.leaderboard = Plot(), Plot(), Grid()
        self._shown: tuple[History, str, Sequence[int]] = [], "accuracy", []
        self.axis_boxes, swarm_tab, chooser = (QComboBox(), QComboBox()), QWidget(), QHBoxLayout()
        for title, combo in zip(("Across:", "Up:"), self.axis_boxes, strict=True):
            chooser.addWidget(QLabel(title))
            chooser.addWidget(combo, 1)
            combo.activated.connect(lambda _: self._draw())
        QVBoxLayout(swarm_tab).addLayout(chooser)
        swarm_tab.layout().addWidget(self.swarm)
        self.tabs.addTab(self.progress, "Best so far")
        self.tabs.addTab(swarm_tab, "Swarm")
        self.tabs.addTab(self.leaderboard, "Leaderboard")
        self.tabs.currentChanged.connect(lambda _: self._draw())
        layout = QVBoxLayout(self)
        layout.addWidget(self.winner)
        layout.addWidget(self.tabs, 1)

    def show_history(self, history: History, scoring: str, chosen: Sequence[int] = ()) -> None:
        """`chosen` are the places of the model's members in the history."""
        self._shown = history, scoring, chosen
        labels = list(dict.fromkeys(label for entry in history for label in entry["parameters"]))
        for place, combo in enumerate(self.axis_boxes):
            if labels != [combo.itemText(i) for i in range(combo.count())]:
                combo.clear()
                combo.addItems(labels)
                combo.setCurrentIndex(min(place, len(labels) - 1))
        self._draw()

    def _draw(self) -> None:
        tab = self.tabs.currentWidget()
        if tab is self.progress:
            draw_progress(self.progress, *self._shown)
        elif tab is self.leaderboard:
            fill_leaderboard(self.leaderboard, *self._shown)
        else:
            draw_swarm(self.swarm, self._shown[0], *(box.currentText() for box in self.axis_boxes))

    @property
    def picture(self) -> Any:
        """What Save Image takes."""
        tab = self.tabs.currentWidget()
        if tab is self.leaderboard:
            return self.leaderboard.whole()
        return (self.progress if tab is self.progress else self.swarm).plotItem
