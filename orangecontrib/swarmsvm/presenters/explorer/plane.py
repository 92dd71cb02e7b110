"""The part of a table that is drawn: two features, and the rows that have values for them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import contourpy
import numpy as np
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable

from ...base import monitor
from ...base.arrays import Array, spaced
from ...estimators.predictor import BLOCK_NUMBERS, Predictor
from ...learners.model import SVMModel

GRID = 130  # points along each axis at which the model is asked
MOST_ROWS = 5000
BORDER = 0.06  # of an axis's range, left free at each end


def axis_count(target: Variable | None) -> int:
    """How many features are drawn. A numeric target takes the second axis itself."""
    return 1 if target is not None and target.is_continuous else 2


def slice_decisions(
    model: SVMModel, predictor: Predictor, features: list[Variable], values: Array, sparse: bool
) -> Array:
    """The decisions on rows with these `values`, and every other feature typical.

    In a `sparse` table, such as one of words, the typical value is 0.
    """
    domain = model.original_domain
    places = [domain.index(feature) for feature in features]
    width = len(domain.attributes)

    def decide(block: Array) -> Array:
        monitor.checkpoint()
        if sparse:
            rows, columns = np.indices(block.shape).reshape(2, -1)
            X = sp.csr_matrix(
                (block.ravel(), (rows, np.take(places, columns))), (len(block), width)
            )
        else:
            X = np.full((len(block), width), np.nan)  # the model fills in the rest
            X[:, places] = block
        targets = np.full((len(block), len(domain.class_vars)), np.nan)
        metas = np.full((len(block), len(domain.metas)), np.nan, object)
        table = Table.from_numpy(domain, X, targets, metas)
        return predictor.decisions(model.encoded(table, mark_gaps=False))

    blocks = 1 if sparse else math.ceil(len(values) * width / BLOCK_NUMBERS)
    return np.concatenate([decide(block) for block in np.array_split(values, blocks)])


@dataclass(frozen=True, eq=False)
class Plane:
    """There is no `target` when the model looks for unusual rows."""

    data: Table  # the whole input
    rows: Array  # those that are drawn
    axes: list[Variable]
    target: Variable | None

    @classmethod
    def of(cls, data: Table, names: list[str], target: Variable | None) -> Self:
        """The plane of the first features that are named."""
        count = axis_count(target)
        if len(set(names[:count])) < count:
            raise ValueError("Drawing needs two different numeric features, or one for regression.")
        axes = [data.domain[name] for name in names[:count]]
        needed = axes if target is None else [*axes, target]
        columns = np.array([data.get_column(variable) for variable in needed], float)
        if np.isinf(columns).any():
            raise ValueError("A chosen feature or the target has an infinite value.")
        known = ~np.isnan(columns).any(axis=0)
        if data.has_weights():
            known &= data.W > 0
        if not known.any():
            raise ValueError("No row has values for both the chosen features and the target.")
        rows = np.flatnonzero(known)
        return cls(data, rows[spaced(len(rows), MOST_ROWS)], axes, target)

    @cached_property
    def table(self) -> Table:
        """The drawn rows, with only the drawn features and the target."""
        return self.data[self.rows].transform(Domain(self.axes, self.target))

    @property
    def coordinates(self) -> list[Variable]:
        """What runs across, and what runs up."""
        return self.axes if len(self.axes) == 2 else [*self.axes, self.target]

    @cached_property
    def points(self) -> Array:
        """Where each drawn row is."""
        return np.array([self.table.get_column(v) for v in self.coordinates], float).T

    @cached_property
    def ticks(self) -> Array:
        """The grid's coordinates, a row for each axis."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        room = np.where(high > low, BORDER * (high - low), 1.0)
        return np.linspace(low - room, high + room, GRID).T

    @property
    def grid(self) -> Array:
        """The drawn features' values at every point of the grid."""
        mesh = np.meshgrid(*self.ticks[: len(self.axes)], indexing="ij")
        return np.stack(mesh, -1).reshape(-1, len(self.axes))

    def contours(self, values: Array, level: float) -> list[Array]:
        """The lines along which `values`, one for each point of the grid, equal `level`."""
        across, up = self.ticks
        tracer = contourpy.contour_generator(across, up, values.reshape(GRID, GRID).T)
        return [np.asarray(line) for line in tracer.lines(level)]

    @property
    def note(self) -> str:
        """Empty if every row is drawn."""
        if len(self.rows) == len(self.data):
            return ""
        return f"{len(self.rows):,} of {len(self.data):,} rows are shown."
