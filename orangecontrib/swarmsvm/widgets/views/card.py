"""The pages of Auto-SVM's card."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from ...base.arrays import spaced
from ...base.wording import percent
from ...card import Card
from ...card.card import quoted
from ...estimators.scores import SCORES
from ..common.forms import plain_label
from ..common.plots import Plot
from .held_out import HeldOutView

MOST_BARS = 10
REPORTED_SHARE = 0.02  # of the importance, under which a feature is not worth a line
NOTE_LINES = 7  # past which the notes scroll
MOST_CURVE_POINTS = 500
OWN, OTHER, MARK = 0, 7, 1  # colours: of the model, of what it is compared with, and of a choice


def _dashed(plot: Plot) -> Any:
    return pg.mkPen(plot.ink, style=Qt.DashLine)


def draw_comparison(plot: Plot, card: Card) -> None:
    """The score with its interval, beside the simpler models'."""
    score = SCORES[card.scoring]
    simplest = "Commonest class" if card.results.has_classes else "The mean"
    figures = {"This model": card.score, "Linear model": card.linear, simplest: card.baseline}
    figures = {name: value for name, value in figures.items() if not np.isnan(value)}
    unit = 100 if score.is_share else 1
    direction = "lower" if score.is_error else "higher"
    plot.begin(f"{score.title}{' (%)' if score.is_share else ''}: {direction} is better", "")
    values = unit * np.array(list(figures.values()))
    plot.bars(list(figures), values, [OWN, *[OTHER] * (len(figures) - 1)])
    low, high = unit * np.array(card.interval)
    plot.line([low, high], [0, 0], pen=pg.mkPen(plot.ink, width=2), symbol="|", symbolPen=plot.ink)
    ends = np.maximum([high, *values[1:]], 0)
    for place, (end, value) in enumerate(zip(ends, figures.values(), strict=True)):
        plot.text(f" {card.text(value)}", end, place, (0, 0.5))
    room = 1.1 + 0.06 * max(len(card.text(value)) for value in figures.values())  # for the labels
    plot.setXRange(min(0, low, values.min()), room * (ends.max() or 1), padding=0)


def draw_importances(plot: Plot, card: Card) -> None:
    """The columns that the model leans on most."""
    leading = [item for item in card.importance_shares.items() if item[1] > 0][:MOST_BARS]
    plot.begin("Importance (% of the total)", "")
    plot.bars([name for name, _ in leading], [100 * share for _, share in leading], OWN)
    plot.setXRange(0, max([1, *(105 * share for _, share in leading)]), padding=0)


def draw_effect(plot: Plot, card: Card, name: str, wanted: int) -> None:
    """What one column does to the answer."""
    effect, outputs, answer = card.effects[name], card.effects[name].outputs, card.target
    if card.results.has_classes:
        outputs, answer = 100 * outputs[:, wanted], f"Chance of {quoted(card.classes[wanted])} (%)"
    if isinstance(effect.values, tuple):
        plot.begin(answer, "", title=name)
        plot.bars(effect.values, outputs, MARK)
        return
    plot.begin(name, answer)
    plot.line(effect.values, outputs, MARK)
    plot.dots(effect.values, outputs, MARK, size=6)
    if card.results.has_classes:
        plot.setYRange(0, max(outputs.max(), 1))
    if effect.is_date:
        places = [len(effect.values) // 5, len(effect.values) * 4 // 5]
        plot.name_ticks("bottom", effect.values[places], [effect.label(i) for i in places])


def draw_calibration(plot: Plot, card: Card, wanted: int) -> None:
    """Whether a stated chance is the real one."""
    stated, real = (100 * shares for shares in card.results.calibration(wanted))
    name = quoted(card.classes[wanted])
    plot.begin(f"Stated chance of {name} (%)", "Real share (%)", title="On the dashes is right")
    ends = [0, max(stated.max(), real.max())]
    plot.line(ends, ends, pen=_dashed(plot))
    plot.line(stated, real, OWN)
    plot.dots(stated, real, OWN, size=8)


def draw_gains(plot: Plot, card: Card, wanted: int) -> None:
    """What following up the riskiest rows catches, and where the model stops now."""
    rows, found = card.results.gains(wanted)
    shown = np.append(spaced(len(rows), MOST_CURVE_POINTS), len(rows) - 1)
    name, catch = quoted(card.classes[wanted]), card.results.catch(wanted)
    plot.begin("Rows followed up, riskiest first (%)", f"{name} rows caught (%)")
    plot.line(100 * rows[shown], 100 * found[shown], OWN, "This model")
    plot.line([0, 100], [0, 100], name="At random", pen=_dashed(plot))
    now = [100 * catch.flagged / catch.rows], [100 * catch.caught / (catch.wanted or 1)]
    plot.dots(*now, MARK, "As it decides now", size=14)


class Page(QWidget):
    """A tab of the card. `wanted` is the place of the class that the user is after."""

    def show_card(self, card: Card | None, wanted: int) -> None:
        """Draw the card, or nothing."""
        raise NotImplementedError

    @property
    def picture(self) -> Any:
        """What Save Image takes."""
        return self


class SummaryPage(Page):
    """The score beside the simpler models', the main features, and what looks wrong."""

    def __init__(self) -> None:
        super().__init__()
        self.comparison, self.importances, self.notes = Plot(), Plot(), plain_label()
        self._notes_area = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        self._notes_area.setWidget(self.notes)
        self.notes.setAlignment(Qt.AlignTop)
        self.notes.setAutoFillBackground(False)
        self._notes_area.viewport().setAutoFillBackground(False)
        plots, layout = QHBoxLayout(), QVBoxLayout(self)
        plots.addWidget(self.comparison)
        plots.addWidget(self.importances)
        layout.addWidget(self._notes_area)
        layout.addLayout(plots, 1)

    def show_card(self, card: Card | None, wanted: int) -> None:
        for plot in (self.comparison, self.importances):
            plot.begin("", "")
            plot.setVisible(card is not None)
        notes = card.notes if card else []
        self.notes.setText("\n".join(f"• {note}" for note in notes))
        self._notes_area.setVisible(bool(notes))
        lines = min(sum(1 + len(note) // 85 for note in notes), NOTE_LINES)
        self._notes_area.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 6)
        if card is not None:
            draw_comparison(self.comparison, card)
            draw_importances(self.importances, card)


class HeldOutPage(Page):
    """A confusion matrix and a calibration curve; for numbers, predicted against actual."""

    def __init__(self) -> None:
        super().__init__()
        self.view, self.calibration = HeldOutView(), Plot()
        layout = QHBoxLayout(self)
        layout.addWidget(self.view, 3)
        layout.addWidget(self.calibration, 2)

    def show_card(self, card: Card | None, wanted: int) -> None:
        self.calibration.setVisible(card is not None and card.results.has_classes)
        if card is None:
            self.view.forget()
        elif card.results.has_classes:
            self.view.show_classes(card.classes, card.results.confusion())
            draw_calibration(self.calibration, card, wanted)
        else:
            self.view.show_numbers(card.target, card.results.actual, card.results.outputs)


class FeaturesPage(Page):
    """The ranking, and the effect of one chosen feature."""

    def __init__(self) -> None:
        super().__init__()
        self.importances, self.effect, self.chooser = Plot(), Plot(), QComboBox()
        self.chooser.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.chooser.activated.connect(lambda _: self._draw_effect())
        self.importances.scene().sigMouseClicked.connect(self._choose_bar)
        self._shown: tuple[Card, int] | None = None
        choice, right, plots = QHBoxLayout(), QVBoxLayout(), QHBoxLayout()
        choice.addWidget(QLabel("Effect of:"))
        choice.addWidget(self.chooser, 1)
        right.addLayout(choice)
        right.addWidget(self.effect)
        plots.addWidget(self.importances, 1)
        plots.addLayout(right, 1)
        layout = QVBoxLayout(self)
        layout.addLayout(plots, 1)
        layout.addWidget(
            plain_label(
                "Importance is what the model loses on held-out rows when a feature is shuffled. "
                "An effect shows how the model answers, which need not be what causes what."
            )
        )

    def show_card(self, card: Card | None, wanted: int) -> None:
        self._shown = None if card is None else (card, wanted)
        chosen = self.chooser.currentText()
        self.chooser.clear()
        self.importances.begin("", "")
        if card is not None:
            self.chooser.addItems(card.effects)
            self.chooser.setCurrentText(chosen)
            draw_importances(self.importances, card)
        self._draw_effect()

    def _choose_bar(self, click: Any) -> None:
        place = round(self.importances.plotItem.vb.mapSceneToView(click.scenePos()).y())
        if 0 <= place < self.chooser.count():
            self.chooser.setCurrentIndex(place)
            self._draw_effect()

    def _draw_effect(self) -> None:
        self.effect.begin("", "")
        if self._shown and self.chooser.count():
            card, wanted = self._shown
            draw_effect(self.effect, card, self.chooser.currentText(), wanted)


class DecisionsPage(Page):
    """What the present way of deciding catches, among all the others."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.gains = plain_label(), Plot()
        layout = QVBoxLayout(self)
        layout.addWidget(self.words)
        layout.addWidget(self.gains, 1)

    def show_card(self, card: Card | None, wanted: int) -> None:
        self.words.setText("")
        self.gains.begin("", "")
        if card is not None and card.results.has_classes:
            self.words.setText(f"{card.catches(wanted)} Change this under Decisions, on the left.")
            draw_gains(self.gains, card, wanted)


def report_card(widget: Any, card: Card, wanted: int | None) -> None:
    """One page for a reader who wasn't there: the answer, what to beware of, and why."""
    widget.report_raw(f"<p><b>{html.escape(card.headline)}</b></p>")
    widget.report_raw(f"<p>{html.escape(' '.join(card.summary(wanted)))}</p>")
    _report_list(widget, "Worth knowing", card.notes)
    if wanted is None and card.results.has_classes:
        wanted = card.results.rarest
    shares = card.importance_shares
    features = [
        f"{name}, {percent(shares[name], 0)} of the importance: {card.trend(name, wanted)}."
        for name in card.effects
        if shares[name] >= REPORTED_SHARE
    ]
    _report_list(widget, "What matters", features)


def _report_list(widget: Any, title: str, sentences: list[str]) -> None:
    if sentences:
        items = "".join(f"<li>{html.escape(sentence)}</li>" for sentence in sentences)
        widget.report_raw(title, f"<ul>{items}</ul>")
