"""The part of a table that is drawn: two features, and the rows that have values for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import contourpy
import numpy as np
from Orange.data import Domain, Table, Variable

from ...base.arrays import Array, Matrix, spaced
from ...learners.model import SVMModel

GRID = 130  # points along each axis at which the model is asked
MOST_ROWS = 5000
BORDER = 0.06  # of an axis's range, left free at each end


def axis_count(target: Variable | None) -> int:
    """How many features are drawn. A numeric target takes the second axis itself."""
    return 1 if target is not None and target.is_continuous else 2


def at_typical_values(model: SVMModel, features: list[Variable], values: Array) -> Matrix:
    """Rows as the predictor reads them, with these `values` and every other feature typical."""
    domain = model.original_domain
    X = np.full((len(values), len(domain.attributes)), np.nan)  # the model fills in the rest
    X[:, [domain.index(feature) for feature in features]] = values
    return model.encoded(Table.from_numpy(Domain(domain.attributes), X), mark_gaps=False)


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
