"""A view: the columns that a kernel term reads, scaled as fitted on the training rows.

No rule here depends on whether the rows are stored dense or sparse.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata
from sklearn.preprocessing import normalize

from .. import encoding  # noqa: F401  # registers its stored classes
from ..base import limits
from ..base.arrays import Array, Matrix, column_moments, column_range, column_share, dense
from ..base.linalg import eigh
from ..base.storage import stored

SCALINGS = {
    "standard": "Standardised",
    "range": "Scaled to [−1, 1]",
    "none": "Not scaled",
    "rank": "Ranks",
    "relevance": "Relevance-weighted",
    "whitened": "Whitened within classes",
}
RANK_KNOTS = np.linspace(0, 1, 65)


def _filled(X: Matrix) -> Array:
    limits.require_memory(3 * X.shape[0] * X.shape[1], "This kernel term", "Use fewer features.")
    return dense(X)


def _centred(X: Array) -> Array:
    return normalize(X - X.mean(axis=1, keepdims=True))


def _root(X: Matrix) -> Matrix:
    if X.min() < 0:
        raise ValueError("The Bhattacharyya distance needs features that are never negative.")
    shares = normalize(X, "l1")
    return shares.sqrt() if sp.issparse(shares) else np.sqrt(shares)


ROW_FORMS: dict[str, Callable[[Matrix], Matrix]] = {
    "unit": normalize,
    "binary": lambda X: (X != 0).astype(float),
    "centred": lambda X: _centred(_filled(X)),
    "ranked": lambda X: _centred(rankdata(_filled(X), axis=1)),
    "root": _root,
}


@stored("view")
@dataclass(frozen=True, eq=False)
class FeatureMap:
    """The steps, in order. Any may be absent."""

    columns: Array | None = None
    knots: list[tuple[Array, Array]] | None = None  # each column's values and their ranks
    shift: Array | None = None
    factor: Array | None = None
    rotation: Array | None = None
    row_form: str = ""

    def __call__(self, X: Matrix) -> Matrix:
        if self.columns is not None:
            X = X[:, self.columns]
        if self.knots is not None:
            pairs = zip(_filled(X).T, self.knots, strict=True)
            X = np.column_stack([np.interp(column, *knots) for column, knots in pairs])
        if self.shift is not None and self.shift.any():
            if sp.issparse(X):
                X = X - sp.csr_matrix(np.ones((X.shape[0], 1))) @ sp.csr_matrix(self.shift)
            else:
                X = X - self.shift
        if self.factor is not None:
            X = X.multiply(self.factor).tocsr() if sp.issparse(X) else X * self.factor
        if self.rotation is not None:
            X = X @ self.rotation
        return ROW_FORMS[self.row_form](X) if self.row_form else X


def _kept_sparse(X: Matrix, weights: Array) -> Array:
    """Columns that are scaled but not shifted: in a table with many, the mostly zero ones."""
    if X.shape[1] <= 20:
        return np.zeros(X.shape[1], bool)
    mostly_zero = column_share(X != 0, weights) <= 0.2
    return mostly_zero & (mostly_zero.sum() > 20)


def _is_indicator(X: Matrix) -> Array:
    return np.asarray((X != 0).sum(axis=0) == (X == 1).sum(axis=0)).ravel()


def _reciprocal(size: Array) -> Array:
    """A constant column gets 0: the training rows say nothing about its other values."""
    return np.divide(1.0, size, out=np.zeros_like(size), where=size > 0)


def _standardised(X: Matrix, weights: Array, every_column: bool) -> tuple[Array, Array]:
    """Unless `every_column`, 0/1 columns keep their size: a rare category would be blown up."""
    mean, variance = column_moments(X, weights)
    deviation = np.sqrt(variance) * (variance > (1e-14 * mean) ** 2)
    if not every_column:
        deviation[_is_indicator(X) & (deviation > 0)] = 1.0
    return mean * ~_kept_sparse(X, weights), _reciprocal(deviation)


def _rank_knots(column: Array, weights: Array) -> tuple[Array, Array]:
    values, places = np.unique(column, return_inverse=True)
    mass = np.bincount(places, weights) / weights.sum()
    ranks = np.cumsum(mass) - mass / 2
    kept = np.unique(np.minimum(np.searchsorted(ranks, RANK_KNOTS - 1e-9), len(values) - 1))
    return values[kept], ranks[kept]


def _class_means(X: Matrix, weights: Array, groups: Array) -> tuple[Array, Array]:
    """Each class's share of the weight, and its mean row."""
    mass = np.bincount(groups, weights)
    members = sp.csr_matrix((weights / mass[groups], (groups, np.arange(len(groups)))))
    return mass / mass.sum(), dense(members @ X)


def _whitening(deviations: Array, weights: Array, shrinkage: float) -> Array:
    columns = deviations.shape[1]
    limits.require_at_most(columns, 5000, "features to whiten", "Choose another scaling.")
    values, vectors = eigh((deviations.T * weights) @ deviations / weights.sum())
    values = (1 - shrinkage) * values + shrinkage * values.mean()
    return vectors * _reciprocal(np.sqrt(values * (values > 1e-12 * values.max())))


def fit_view(
    X: Matrix,
    weights: Array,
    groups: Array | None,
    columns: Array | None,
    scaling: str | None,
    row_form: str,
) -> FeatureMap:
    """`groups` are the rows' classes, which the last two SCALINGS need."""
    view = FeatureMap(columns)
    X = view(X)
    if row_form == "whitened":  # Mahalanobis's distance, which no rescaling changes
        shift, factor = _standardised(X, weights, True)
        deviations = (_filled(X) - column_moments(X, weights)[0]) * factor
        unbiased = np.sqrt(max(1 - 1 / weights.sum(), 0.5))
        return FeatureMap(
            columns, None, shift, factor, unbiased * _whitening(deviations, weights, 0)
        )
    if scaling == "rank":
        knots = [_rank_knots(column, weights) for column in _filled(X).T]
        view, X = replace(view, knots=knots), FeatureMap(knots=knots)(X)
    if scaling == "range":
        low, high = column_range(X)
        shift = (low + high) / 2 * ~_kept_sparse(X, weights)
        view = replace(view, shift=shift, factor=2 * _reciprocal(high - low))
    elif scaling == "centred":  # for the linear kernel, whose sums would lose a far offset's digits
        mean, variance = column_moments(X, weights)
        view = replace(view, shift=mean * (mean**2 > 100 * variance))
    elif scaling not in (None, "none"):
        shift, factor = _standardised(X, weights, scaling in ("relevance", "whitened"))
        view = replace(view, shift=shift, factor=factor)
    if scaling in ("relevance", "whitened"):
        if groups is None:
            raise ValueError(f"The scaling {scaling!r} needs the rows' classes.")
        X = FeatureMap(shift=view.shift, factor=view.factor)(X)
        shares, means = _class_means(X, weights, groups)
        if scaling == "relevance":  # the correlation ratio
            ratio = np.sqrt(shares @ (means - shares @ means) ** 2)
            view = replace(view, factor=view.factor * ratio / (np.sqrt(np.mean(ratio**2)) or 1.0))
        else:
            view = replace(view, rotation=_whitening(_filled(X) - means[groups], weights, 0.2))
    return replace(view, row_form=row_form)
