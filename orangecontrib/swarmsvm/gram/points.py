"""An RBF kernel's rows in the form that the float32 loops read; see `loops.float32`."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp

from .. import loops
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

KernelArrays: TypeAlias = tuple[Array, Array | None, int]  # a `Points`' values, columns and width


class Points(NamedTuple):
    """Scaled rows x, each followed by h = −‖x‖²/2, so that the kernel is 2^(x·z + hₓ + h_z)."""

    values: Array  # in float32
    columns: Array | None  # of the values, if only non-zero ones are listed; then their number
    width: int  # of a whole row, with its h
    exact: Array  # the values in float64
    error_bounds: Array  # for each point, how wrong its kernel values may be in float32

    @property
    def kernel(self) -> KernelArrays:
        """As the loops take it, in float32."""
        return self.values, self.columns, self.width

    @property
    def exact_kernel(self) -> KernelArrays:
        """The same in float64."""
        return self.exact, self.columns, self.width


def _listed(rows: Rows, width: int, scale: float) -> tuple[Array, Array] | None:
    """Each point's non-zero values and their columns, if few enough; see `Points`."""
    most, sample = min(LISTED_SHARE * width, width - FEWEST_SPARED), rows.filled[:SAMPLED_ROWS]
    if most <= 0 or rows.count < FEWEST_LISTED_ROWS:
        return None
    centre = np.sort(sample, axis=0)[len(sample) // 2]  # the commonest value, if most rows have it
    sparse = sp.csr_matrix((rows.count, 0)) if rows.sparse is None else rows.sparse
    if np.count_nonzero(sample != centre) / len(sample) + sparse.nnz / rows.count > most:
        return None
    in_sparse = np.diff(sparse.indptr)
    counts = in_sparse.astype(np.int64)
    loops.points.count_others(rows.filled, centre, counts)
    if counts.max() > MOST_LISTED:
        return None
    values = np.zeros((rows.count, counts.max() + 1))
    columns = np.zeros(values.shape, np.int32)
    if sparse.nnz:
        is_used = np.arange(values.shape[1]) < in_sparse[:, None]
        values[is_used], columns[is_used] = scale * sparse.data, len(centre) + sparse.indices
        columns[:, -1] = in_sparse
    loops.points.listed(rows.filled, centre, scale, values, columns)
    return values, columns


def points_of(rows: Rows, gamma: float, entry_cost: float) -> Points | None:
    """None unless float32 is quicker and has the digits. `entry_cost` is that of float64."""
    width, scale = FeatureMatrix(rows.filled, rows.sparse).width, (2 * gamma / math.log(2)) ** 0.5
    if width > WIDEST:
        return None
    columns: Array | None = None
    if listed := _listed(rows, width, scale):
        exact, columns = listed
    elif rows.sparse is not None or (entry_cost >= COSTLY and rows.count <= STORED_WIDE_ROWS):
        return None
    else:
        exact, sampled = np.empty((rows.count, width + 1)), min(rows.count, SAMPLED_ROWS)
        loops.points.centred(rows.filled, sampled, scale, np.zeros(width), exact)
    values, error_bounds = np.empty(exact.shape, np.float32), np.empty(rows.count)
    if loops.points.complete(exact, values, error_bounds) >= FURTHEST:
        return None
    return Points(values, columns, width + 1, exact, error_bounds)
