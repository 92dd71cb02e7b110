"""An RBF kernel's rows in the form that the float32 loops read; see `loops.float32`."""

from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array
from ..kernels.evaluator import Rows
from .matrix import COSTLY, FeatureMatrix

WIDEST = 512  # features; past this, cached float64 rows are quicker
STORED_WIDE_ROWS = 3000  # up to here, costly entries are best computed once, in float64
FURTHEST = 1e4  # γ‖x‖² from the centre; beyond it, a dot product leaves too few digits
SAMPLED_ROWS = 256  # that place the centre
# Points list their non-zero columns if that leaves at most this share, and saves enough to pay for
# the listing. Categories do, even if their 0/1 columns have been standardised.
LISTED_SHARE, FEWEST_SPARED, FEWEST_LISTED_ROWS = 0.4, 25, 1000
MOST_LISTED = 128  # for any one point, since all get as much room

KernelArrays: TypeAlias = tuple[
    Array, Array | None, int
]  # the values, columns and width of `Points`


class Points(NamedTuple):
    """Scaled rows x, each followed by h = −‖x‖²/2, so that the kernel is 2^(x·z + hₓ + h_z)."""

    values: Array  # in float32
    columns: Array | None  # of the values, if only non-zero ones are listed; then their number
    width: int  # of a whole row, with its h
    exact: Array  # the values in float64

    @property
    def kernel(self) -> KernelArrays:
        """As the loops take it, in float32."""
        return self.values, self.columns, self.width

    @property
    def exact_kernel(self) -> KernelArrays:
        """The same in float64."""
        return self.exact, self.columns, self.width

    @property
    def error_bounds(self) -> Array:
        """For each point, how wrong its kernel values may be."""
        # A far point has a small kernel value unless this one is far too, so only its size counts.
        halves = -self.values[:, -1].astype(float)
        return 6e-8 * (3 + np.sqrt(self.values.shape[1] - 1)) * (2 + 2 * halves)


def _without(X: Array, centre: Array) -> sp.csr_matrix:
    """X − centre. scipy's own conversion takes several times as long."""
    places = np.flatnonzero(X != centre)
    columns, starts = places % max(X.shape[1], 1), np.arange(len(X) + 1) * X.shape[1]
    values = X.ravel()[places] - centre[columns]
    return sp.csr_matrix((values, columns, places.searchsorted(starts)), X.shape)


def _listed(rows: Rows, scale: float) -> tuple[Array, Array] | None:
    """Each point's non-zero values and their columns, if few enough."""
    width, sample = FeatureMatrix(rows.filled, rows.sparse).width, rows.filled[:SAMPLED_ROWS]
    most = min(LISTED_SHARE * width, width - FEWEST_SPARED)
    if most <= 0 or rows.count < FEWEST_LISTED_ROWS:
        return None
    centre = np.sort(sample, axis=0)[len(sample) // 2]  # the commonest value, if most rows have it
    in_sparse = 0 if rows.sparse is None else rows.sparse.nnz / rows.count
    if np.count_nonzero(sample != centre) / len(sample) + in_sparse > most:
        return None
    matrix = _without(rows.filled, centre)
    matrix = matrix if rows.sparse is None else sp.hstack([matrix, rows.sparse], format="csr")
    counts = np.diff(matrix.indptr)
    if counts.max() > MOST_LISTED:
        return None
    is_used = np.arange(counts.max() + 1) < counts[:, None]
    values, columns = np.zeros(is_used.shape), np.zeros(is_used.shape, np.int32)
    values[is_used], columns[is_used] = scale * matrix.data, matrix.indices
    columns[:, -1] = counts
    return values[:, :-1], columns


def points_of(rows: Rows, gamma: float, entry_cost: float) -> Points | None:
    """None unless float32 is quicker and has the digits. `entry_cost` is that of float64."""
    width, scale = FeatureMatrix(rows.filled, rows.sparse).width, np.sqrt(2 * gamma / np.log(2))
    if width > WIDEST:
        return None
    columns: Array | None = None
    if listed := _listed(rows, scale):
        scaled, columns = listed
    elif rows.sparse is not None or (entry_cost >= COSTLY and rows.count <= STORED_WIDE_ROWS):
        return None
    else:
        scaled = rows.filled - rows.filled[:SAMPLED_ROWS].mean(axis=0)
        scaled *= scale
    halves = np.einsum("ij,ij->i", scaled, scaled) / 2
    if not halves.max() < FURTHEST:
        return None
    values = np.empty((rows.count, scaled.shape[1] + 1))
    values[:, :-1] = scaled
    values[:, -1] = -halves
    return Points(values.astype(np.float32), columns, width + 1, values)
