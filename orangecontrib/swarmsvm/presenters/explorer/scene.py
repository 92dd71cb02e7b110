"""A model on a plane, at the end of its training or on the way."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ...base.arrays import Array, Matrix
from ...estimators.classes import class_support, least_margins
from ...estimators.fit import Fit
from ...estimators.predictor import Predictor
from ...kernels import Kernel
from ...learners.model import SVMModel
from .plane import GRID, Plane, slice_decisions

SLACK = 2e-3  # twice the solvers' tolerance: a row this close to the margin is on it


class Drawing(NamedTuple):
    """What a predictor looks like on the plane, and how the drawn rows stand against it."""

    regions: Array | None  # the predicted class on the grid, as [x, y]
    boundaries: list[Array]
    margins: list[Array]
    crossed: Array  # the misclassified rows, or the outliers; none in regression
    past_margin: Array


@dataclass(frozen=True, eq=False)
class Frame:
    """The model at one moment of its training."""

    drawing: Drawing
    alpha: Array
    bounded: Array  # whose α is at its limit
    moved: Array  # whose α has changed since the frame before
    iteration: int


@dataclass(frozen=True, eq=False)
class Scene:
    """A trained model, with what it takes to draw it."""

    model: SVMModel
    plane: Plane
    caption: str
    alpha: Array | None  # of the drawn rows; None if the model has no margin for them to mark
    epsilon: float = 0.0  # in the target's units
    kernel: Kernel | None = None  # with its widths set, if the sliders made it
    fit: Fit | None = None  # for a replay

    def _on_grid(self, predictor: Predictor) -> Array:
        plane = self.plane
        return slice_decisions(
            self.model, predictor, plane.axes, plane.grid, sp.issparse(plane.data.X)
        )

    @cached_property
    def _own(self) -> Matrix:
        return self.model.encoded(self.plane.data[self.plane.rows])

    @property
    def length(self) -> int:
        """The number of frames."""
        return self.fit.frame_count if self.fit else 1

    def frame(self, number: int = -1) -> Frame:
        """By default, the last."""
        number %= self.length
        predictor, iteration = self.model.predictor, 0
        if fit := self.fit:
            now, iteration = fit.at(number)
            predictor = Predictor([now.expansion], predictor.task)
        drawing = self._drawing(predictor)
        nobody = np.zeros(len(self.plane.rows), bool)
        if self.alpha is None:
            return Frame(drawing._replace(margins=[]), 0.0 * nobody, nobody, nobody, iteration)
        if not fit:
            return Frame(drawing, self.alpha, drawing.past_margin & (self.alpha > 0), nobody, 0)
        alpha = fit.data.to_input(now.alpha)
        before = fit.data.to_input(fit.at(number - 1)[0].alpha) if number else 0 * alpha
        # In mid-training, the margin doesn't yet say which α are at their limit.
        bounded = (alpha > 0) & (alpha >= fit.data.to_input(fit.costs) * (1 - 1e-9))
        return Frame(drawing, alpha, bounded, alpha != before, iteration)

    def _drawing(self, predictor: Predictor) -> Drawing:
        if (target := self.plane.target) is None:
            return self._region(predictor)
        return self._classes(predictor) if target.is_discrete else self._tube(predictor)

    def _region(self, predictor: Predictor) -> Drawing:
        decisions = self._on_grid(predictor)
        regions = predictor.output(decisions).reshape(GRID, GRID)
        outliers = predictor.predict(self._own) == 1
        return Drawing(regions, self.plane.contours(decisions[:, 0], 0), [], outliers, outliers)

    def _tube(self, predictor: Predictor) -> Drawing:
        shift, scale = self.model.target_units
        heights = shift + scale * predictor.output(self._on_grid(predictor))
        curve = np.column_stack([self.plane.ticks[0], heights])
        edges = [curve + (0, self.epsilon), curve - (0, self.epsilon)]
        errors = np.abs(shift + scale * predictor.predict(self._own) - self.plane.table.Y)
        outside = errors > self.epsilon + SLACK * scale
        return Drawing(None, [curve], edges, np.zeros_like(outside), outside)

    def _classes(self, predictor: Predictor) -> Drawing:
        classes, y = self.model.classes, self.plane.table.Y
        count = len(classes)
        decisions = self._on_grid(predictor)
        leads = np.column_stack(
            [least_margins(decisions, np.full(GRID**2, c), count) for c in range(count)]
        )
        if predictor.calibration is None:
            support = class_support(decisions, count)
            smooth = leads  # votes would give a staircase
        else:
            costs = 1.0 if predictor.costs is None else predictor.costs
            support = smooth = predictor.calibration(decisions) * costs
        boundaries, margins = [], []
        for c in range(count):
            margins += self.plane.contours(leads[:, c], 1)
            if c or count > 2:  # two classes share their one boundary
                rivals = np.delete(smooth, c, 1).max(axis=1)
                boundaries += self.plane.contours(smooth[:, c] - rivals, 0)
        own_class = np.minimum(np.searchsorted(classes, y), count - 1)
        on_rows = predictor.decisions(self._own)
        return Drawing(
            classes[support.argmax(axis=1)].reshape(GRID, GRID),
            boundaries,
            margins,
            classes[predictor.output(on_rows)] != y,
            predictor.task.margins(on_rows, own_class) < 1 - SLACK,
        )
