"""The pictures in a trainer's window."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize
from AnyQt.QtGui import QIcon
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QWidget

from ...presenters.assessment import ClassResults, NumberResults, Results
from ...presenters.linear import LinearModel
from ...solvers.solution import TracePoint
from ..common.forms import plain_label
from ..common.plots import Plot, colour
from .held_out import HeldOutView

MOST_CURVES = 10
MOST_BARS = 15
FLOOR = 1e-6  # a logarithmic axis can't show a distance of 0
SKETCH_SIZE = QSize(160, 100)


def idea_panel(sketch: str, words: str) -> QWidget:
    """A trainer's idea: the path of a small picture, and a few lines to go beside it."""
    picture = QLabel(toolTip="A sketch. The rings are the landscape's contours.")
    picture.setPixmap(QIcon(sketch).pixmap(SKETCH_SIZE))
    panel = QWidget()
    layout = QHBoxLayout(panel)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(picture)
    layout.addWidget(plain_label(words), 1)
    return panel


def convergence(plot: Plot, traces: Mapping[str, Sequence[TracePoint]]) -> None:
    """A curve for each named trace. An indefinite kernel has no gap, so its violation is drawn."""
    has_gaps = all(np.isfinite(point.gap) for trace in traces.values() for point in trace)
    title = "Distance from the optimum (%)" if has_gaps else "KKT violation (0 at an optimum)"
    plot.begin("Iteration", title, log_y=True)
    plot.getAxis("bottom").is_whole = True
    for number, (name, trace) in enumerate(islice(traces.items(), MOST_CURVES)):
        iterations = [point.iterations for point in trace]
        distances = np.maximum([100 * p.gap if has_gaps else p.violation for p in trace], FLOOR)
        if has_gaps and distances[0] < 100:  # from no model, so that one iteration draws a line
            iterations, distances = [0, *iterations], np.r_[100, distances]
        plot.line(iterations, distances, number, name if len(traces) > 1 else "")
        plot.dots(iterations[-1:], distances[-1:], number)


def held_out(view: HeldOutView, results: Results) -> None:
    """The confusion matrix or the scatter plot, whichever `results` holds."""
    if isinstance(results, ClassResults):
        view.show_classes(results.names, results.confusion)
    elif isinstance(results, NumberResults):
        view.show_numbers(results.target, results.actual, results.predicted)
    else:
        view.forget()


def importances(plot: Plot, model: LinearModel) -> None:
    """The features that weigh most, coloured by the way that they push."""
    plot.begin("Effect of one standard deviation of the feature", "")
    top = np.argsort(-model.importances, kind="stable")[:MOST_BARS]
    is_negative = model.coefficients[0, top] < 0
    sides = is_negative.astype(int) if model.sides else 0
    plot.bars([model.features[i] for i in top], model.importances[top], sides)
    for number, words in enumerate(model.sides or ()):
        plot.name_in_legend(pg.ScatterPlotItem(symbol="s", pen=None, brush=colour(number)), words)
