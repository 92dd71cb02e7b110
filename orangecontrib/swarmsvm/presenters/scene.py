"""A model seen on two features: all that SVM Explorer draws."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import contourpy
import numpy as np
from Orange.data import Domain, Table

from ..base import monitor
from ..base.arrays import Array, Matrix, dense, spaced
from ..estimators.classes import class_support, least_margins
from ..estimators.fit import Fit
from ..estimators.predictor import Predictor
from ..estimators.training_set import content_keys
from ..kernels import BaseKernel, Kernel, Precomputed
from ..learners.base import BaseLearner
from ..learners.model import SVMModel
from ..learners.prepared import require_target
from ..learners.svm import SVMLearner

GRID = 110
MOST_ROWS = 5000


def narrowed(kernel: Kernel, factor: float) -> Kernel:
    """The fitted kernel with every γ multiplied, and every σ divided, by `factor`."""

    def change(one: BaseKernel) -> BaseKernel:
        if gamma := getattr(one, "gamma", None):
            return one.replace(gamma=gamma * factor)
        return one.replace(sigma=sigma / factor) if (sigma := getattr(one, "sigma", None)) else one

    return kernel.map(change)


def axes_of(data: Table, names: list[str]) -> list[Any]:
    """The features to draw, of those that the user named."""
    require_target(data.domain)
    names = names[: 2 if data.domain.has_discrete_class else 1]
    if not all(names) or len(set(names)) < len(names):
        raise ValueError("Drawing needs two different numeric features, or one for regression.")
    return [data.domain[name] for name in names]


@dataclass(frozen=True, eq=False)
class Frame:
    """The model at one moment of its training."""

    regions: Array | None  # the predicted class on the grid, as [x, y]
    boundaries: list[Array]
    margins: list[Array]
    alpha: Array
    bounded: Array
    wrong: Array  # misclassified; all false in regression
    moved: Array  # whose α has changed since the frame before
    iteration: int


@dataclass(frozen=True, eq=False)
class Scene:
    """For regression, the second axis is the target."""

    model: SVMModel
    table: Table  # the rows that are drawn
    rows: Array  # their places in the input
    axes: list[Any]
    caption: str
    alpha: Array
    epsilon: float = 0.0
    fit: Fit | None = None  # for a replay

    @staticmethod
    def _drawn(data: Table, axes: list[Any]) -> tuple[Array, str]:
        columns = np.array([data.get_column(v) for v in (*axes, data.domain.class_var)], float)
        if np.isinf(columns).any():
            raise ValueError("A chosen feature or the target has an infinite value.")
        known = ~np.isnan(columns).any(axis=0) & (data.W > 0 if data.has_weights() else True)
        if not known.any():
            raise ValueError("No row has values for both the chosen features and the target.")
        rows = np.flatnonzero(known)[spaced(int(known.sum()), MOST_ROWS)]
        return rows, f" {len(rows):,} of {len(data):,} rows are shown." * (len(rows) < len(data))

    @classmethod
    def of_learner(
        cls, learner: BaseLearner, data: Table, axes: list[Any], cost: float, narrowing: float,
        replay: bool,
    ) -> "Scene":  # fmt: skip
        """Trains on the drawn features alone, with C and γ multiplied by `cost` and `narrowing`."""
        rows, note = cls._drawn(data, axes)
        table = data[rows].transform(Domain(axes, data.domain.class_var))
        if isinstance(kernel := learner.params["kernel"], Kernel):
            if any(isinstance(factor, Precomputed) for factor in kernel.factors):
                raise ValueError(
                    "A kernel on your own matrix has no values between the rows to draw."
                )
            learner = learner.changed(
                kernel=kernel.map(lambda factor: factor.replace(columns=None))
            )
        learner = learner.changed(preprocessors=None)
        if isinstance(learner, SVMLearner):
            prepared = learner.prepare(table)
            fitted = prepared.kernel(learner.kernel()).fit(prepared.X, prepared.y).kernel
            # Without probabilities, the boundary lies midway between the margins.
            learner = learner.changed(
                C=learner.cost * cost, kernel=narrowed(fitted, narrowing), probability=False,
                log2_C=None, log2_gamma=None,
            )  # fmt: skip
        with monitor.watching(replace(monitor.current(), replay=replay)):
            trained = learner.train(table)
        estimator, others = trained.estimator, len(data.domain.attributes) - len(axes)
        if isinstance(learner, SVMLearner):
            caption, epsilon = (
                f"C = {learner.cost:.3g}, kernel {estimator.kernel_}.",
                learner.params["epsilon"],
            )
        else:
            caption, epsilon = (
                f"Auto-SVM's pick: {estimator.best_kernel_}.",
                estimator.best_epsilon_,
            )
        if others:
            names = " and ".join(axis.name for axis in axes)
            caption += f" Trained on {names} alone; the other features ({others}) are left out."
        epsilon = (epsilon or 0.0) * trained.model.target_units[1]
        fit = trained.fit if replay else None
        return cls(trained.model, table, rows, axes, caption + note, estimator.alpha_, epsilon, fit)

    @classmethod
    def of_model(cls, model: SVMModel, data: Table, axes: list[Any]) -> "Scene":
        rows, note = cls._drawn(data, axes)
        if data.domain.class_var != model.domain.class_var:
            raise ValueError("The model was trained for another target than this data's.")
        if missing := [axis.name for axis in axes if axis not in model.original_domain]:
            raise ValueError(f"The model doesn't use the feature '{missing[0]}'.")
        table, alpha = data[rows].transform(model.original_domain), np.zeros(len(rows))
        X = model.encoded(table)
        keys = content_keys(dense(X) if X.shape[1] < 1000 else X).astype(np.float32).tolist()
        for member in model.predictor.members:
            if member.kernel and any(
                isinstance(f, Precomputed) for f in member.kernel.kernel.factors
            ):
                raise ValueError(
                    "A kernel on your own matrix has no values between the rows to draw."
                )
            own = content_keys(member.vectors).astype(np.float32).tolist()
            sizes = dict(zip(own, np.abs(member.coefficients).max(axis=0), strict=True))
            alpha += [sizes.get(key, 0.0) for key in keys]
        caption, epsilon = "The connected model.", 0.0
        if others := len(model.original_domain.attributes) - len(axes):
            caption = (
                f"A slice of the connected model, with its other features ({others}) held at their "
                "typical values. A point's mark comes from all its features, so it may seem "
                "misplaced."
            )
        if (
            not model.domain.has_discrete_class and alpha.any()
        ):  # the tube passes through the free vectors
            epsilon = float(np.abs(model(table) - table.Y)[alpha > 0].min())
        return cls(model, table, rows, axes, caption + note, alpha, epsilon)

    @cached_property
    def points(self) -> Array:
        target = [self.table.domain.class_var] * (not self.model.domain.has_discrete_class)
        return np.array([self.table.get_column(v) for v in (*self.axes, *target)], float).T

    @cached_property
    def ticks(self) -> Array:
        """The grid's coordinates, a row for each axis."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        room = np.where(high > low, 0.06 * (high - low), 1.0)
        return np.linspace(low - room, high + room, GRID).T

    def encoded(self, points: Array) -> Matrix:
        """Points in the plane, as the predictor reads them."""
        domain = self.model.original_domain
        X = np.full((len(points), len(domain.attributes)), np.nan)  # the model fills in the rest
        X[:, [domain.index(axis) for axis in self.axes]] = points[:, : len(self.axes)]
        y = np.full(len(points), np.nan)
        return self.model.encoded(
            Table.from_numpy(Domain(domain.attributes, domain.class_var), X, y)
        )

    @cached_property
    def _grid(self) -> Matrix:
        if not self.model.domain.has_discrete_class:
            return self.encoded(self.ticks[0][:, None])
        return self.encoded(np.stack(np.meshgrid(*self.ticks, indexing="ij"), -1).reshape(-1, 2))

    @cached_property
    def _own(self) -> Matrix:
        return self.model.encoded(self.table)

    @property
    def length(self) -> int:
        """The number of frames."""
        return self.fit.frame_count if self.fit else 1

    def frame(self, number: int = -1) -> Frame:
        predictor, alpha, before, iteration = self.model.predictor, self.alpha, self.alpha, 0
        if fit := self.fit:
            number %= self.length
            now, iteration = fit.at(number)
            predictor = Predictor([now.expansion], predictor.task)
            alpha = fit.data.to_input(now.alpha)
            before = fit.data.to_input(fit.at(number - 1)[0].alpha) if number else 0 * alpha
        y = np.asarray(self.table.Y, float)
        if self.model.domain.has_discrete_class:
            regions, boundaries, margins = self._classified(predictor)
            own = np.minimum(np.searchsorted(self.model.classes, y), len(self.model.classes) - 1)
            wrong = self.model.classes[predictor.predict(self._own)] != y
            inside = predictor.margins(self._own, own) < 1 - 2e-3
        else:
            shift, scale = self.model.target_units
            curve = np.column_stack([self.ticks[0], shift + scale * predictor.predict(self._grid)])
            regions, boundaries = None, [curve]
            margins = [curve + (0, self.epsilon), curve - (0, self.epsilon)]
            inside = (
                np.abs(shift + scale * predictor.predict(self._own) - y)
                > self.epsilon + 2e-3 * scale
            )
            wrong = np.zeros(len(y), bool)
        if fit:  # in mid-training, the margin doesn't yet say which α are at their limit
            inside = fit.data.to_input(fit.costs) * (1 - 1e-9) <= alpha
        return Frame(
            regions,
            boundaries,
            margins,
            alpha,
            inside & (alpha > 0),
            wrong,
            alpha != before,
            iteration,
        )

    def _classified(self, predictor: Predictor) -> tuple[Array, list[Array], list[Array]]:
        decisions = predictor.decisions(self._grid)
        count = len(self.model.classes)
        support = class_support(decisions, count)
        if predictor.calibration is not None:
            support = predictor.calibration(decisions)
            support = support if predictor.costs is None else support * predictor.costs
        boundaries, margins = [], []

        def contours(values: Array, level: float) -> Any:
            across, up = self.ticks
            return contourpy.contour_generator(across, up, values.reshape(GRID, GRID).T).lines(
                level
            )

        classes = range(count)
        leads = np.column_stack(
            [least_margins(decisions, np.full(GRID**2, c), count) for c in classes]
        )
        smooth = leads if predictor.calibration is None else support  # votes would give a staircase
        for c in classes:
            margins += contours(leads[:, c], 1)
            if c or count > 2:
                boundaries += contours(smooth[:, c] - np.delete(smooth, c, 1).max(axis=1), 0)
        return self.model.classes[support.argmax(axis=1)].reshape(GRID, GRID), boundaries, margins
