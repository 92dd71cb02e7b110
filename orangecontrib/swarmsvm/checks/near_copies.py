"""Finding rows that are nearly copies of each other, when no column says so.

Around a row of an ordinary table, neighbours pile up ever more slowly as the radius grows. With
near-copies they pause: first come the row's own few, then a gap, and then the rest of the table.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.stats import rankdata
from sklearn.metrics.pairwise import euclidean_distances

from ..base.arrays import Array, spaced
from ..base.monitor import checkpoint
from ..base.threads import abandonable
from .columns import Column
from .probe import standardised

FEWEST_COLUMNS, MOST_COLUMNS = 2, 40  # of measurements
FEWEST_ROWS = 40
PROBES = 150  # rows whose neighbours are counted
NEIGHBOURS = 2.0 ** np.arange(-3, 8)  # mean counts at which the radius is read off
PAUSE = 1.6  # how many times longer a step in log radius is than a later one, to be a pause
GIVEN_AWAY = 0.1  # of the target's variance
MOST_COPIES = 40  # of one row; larger clumps are kinds of rows, not copies
LARGEST_SPLIT = 4000  # rows in a chain of clumps that is still cut into its clumps


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The nearest rows of the table's first few, by their measurements."""

    points: Array
    neighbours: Array  # for each probe, nearest first, without itself
    distances: Array

    @classmethod
    def of(cls, columns: list[Column]) -> "Neighbourhoods | None":
        """None if there are too few measurements or rows to tell."""
        measured = [column for column in columns if column.is_feature and column.is_measurement]
        if not measured or len(measured[0].values) < FEWEST_ROWS:
            return None
        points = _points([measured[place] for place in spaced(len(measured), MOST_COLUMNS)])
        count = min(2 * int(NEIGHBOURS[-1]), len(points) - 1)
        probes = np.arange(min(PROBES, len(points)))
        found = [
            _nearest(points, part, count)
            for part in np.array_split(probes, min(1 + len(points) // 20_000, len(probes)))
        ]
        return cls(points, *map(np.concatenate, zip(*found, strict=True)))

    def gives_away(self, is_own: Array, targets: Array) -> bool:
        """Whether a row's nearest own neighbour tells its target far better than any other does.

        It is a quick screen, which spares most tables a validation.
        """
        probes = np.flatnonzero(is_own.any(axis=1) & ~is_own.all(axis=1))
        own, other = (
            np.square(
                targets[self.neighbours[probes, side[probes].argmax(axis=1)]] - targets[probes]
            )
            for side in (is_own, ~is_own)
        )
        return bool((other - own).sum() > GIVEN_AWAY * len(self.neighbours))

    def radius(self) -> float | None:
        """The distance within which rows are near-copies; None if there is no pause."""
        if self.points.shape[1] < FEWEST_COLUMNS:
            return None
        counts = NEIGHBOURS[NEIGHBOURS < len(self.points) / 3]
        pooled = np.sort(self.distances, axis=None)
        radii = pooled[(counts * len(self.distances)).astype(int)]
        radii = np.maximum(radii, 1e-3 * pooled[-1] + 1e-300)
        steps = np.diff(np.log(radii))
        later = np.minimum.accumulate(steps[::-1])[::-1]
        is_pause = (steps[:-1] > PAUSE * later[1:]) & (counts[:-2] <= MOST_COPIES)
        if not is_pause.any():
            return None
        pause = np.argmax(steps[:-1] * is_pause)
        return float(np.sqrt(radii[pause] * radii[pause + 1]))

    def clumps(self, radius: float) -> Array:
        """For every row of the table, a number that its near-copies share."""
        points = self.points
        query = partial(KDTree(points).query, k=MOST_COPIES, distance_upper_bound=radius)
        distances, neighbours = abandonable(query, points)
        rows, places = np.isfinite(distances).nonzero()
        links = sp.csr_matrix((np.ones(len(rows)), (rows, neighbours[rows, places])))
        count, clumps = connected_components(links, directed=False)
        # One close pair is enough to chain two clumps, so chains are cut again, by mean distance.
        sizes = np.bincount(clumps)
        for chain in np.flatnonzero((sizes > MOST_COPIES) & (sizes <= LARGEST_SPLIT)):
            checkpoint()
            members = np.flatnonzero(clumps == chain)
            parts = fcluster(linkage(points[members], "average"), 1.2 * radius, "distance")
            clumps[members] = count + parts
            count += parts.max() + 1
        return np.unique(clumps, return_inverse=True)[1]


def _nearest(points: Array, probes: Array, count: int) -> tuple[Array, Array]:
    """Each probe's nearest other rows, nearest first, and their distances."""
    checkpoint()
    squares = euclidean_distances(points[probes], points, squared=True)
    squares[np.arange(len(probes)), probes] = np.inf
    nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(squares, nearest, 1).argsort(axis=1, kind="stable")
    nearest = np.take_along_axis(nearest, order, 1)
    return nearest, np.sqrt(np.take_along_axis(squares, nearest, 1))


def _points(columns: list[Column]) -> Array:
    """Half ranks and half values: ranks tame long tails, and values keep the gaps."""
    values = np.column_stack([column.filled() for column in columns])
    clipped = np.clip(values, *np.quantile(values, [0.01, 0.99], axis=0))
    return standardised(rankdata(values, axis=0)) + standardised(clipped)
