"""A view: the columns that a kernel term reads, scaled as fitted on the training rows.

No rule here depends on whether the rows are stored dense or sparse.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.stats import rankdata
from sklearn.preprocessing import normalize

from ..base import limits
from ..base.arrays import (
    Array,
    Matrix,
    column_moments,
    column_range,
    column_share,
    dense,
    reciprocal,
    shifted,
)
from ..base.linalg import eigh
from ..base.storage import stored
from .curves import Curves, Knots
from .standardise import Tails, indicators, kept_sparse, standardised, z_scores

RANK_KNOTS = np.linspace(0, 1, 65)  # the ranks that are stored; others are interpolated
FAR_OFFSET = 10  # standard deviations from 0, past which a linear kernel's column is centred
WHITENING_SHRINKAGE = 0.2  # towards a sphere, so that directions of little spread aren't blown up
CATEGORY_GAIN = 2.5  # of columns of 0 and 1, where they hold the signal
WHITENED_COLUMNS = 5000  # the most whose covariance is factorised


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
    knots: Sequence[Knots] | None = None  # each column's values and their ranks
    shift: Array | None = None
    factor: Array | None = None
    rotation: Array | None = None
    row_form: str = ""
    tails: Tails | None = None  # comes before the shift

    @property
    def is_affine(self) -> bool:
        """Whether a linear model after it is one of the input too, wild values aside."""
        is_bent = self.tails is not None and np.isfinite(self.tails.knees).any()
        return self.knots is None and not is_bent and not self.row_form

    @cached_property
    def _curves(self) -> Curves:
        assert self.knots is not None
        return self.knots if isinstance(self.knots, Curves) else Curves(self.knots)

    def __call__(self, X: Matrix) -> Matrix:
        if self.columns is not None:
            X = X[:, self.columns] if sp.issparse(X) else X.take(self.columns, 1)
        if self.knots is not None:
            X = self._curves(_filled(X))
        if self.tails is not None:
            X = self.tails(X)
        if self.shift is not None:
            X = shifted(X, self.shift)
        if self.factor is not None:
            X = X.multiply(self.factor).tocsr() if sp.issparse(X) else X * self.factor
        if self.rotation is not None:
            X = X @ self.rotation
        return ROW_FORMS[self.row_form](X) if self.row_form else X


def _rank_knots(column: Array, weights: Array) -> tuple[Array, Array]:
    values, places = np.unique(column, return_inverse=True)
    mass = np.bincount(places, weights) / weights.sum()
    ranks = np.cumsum(mass) - mass / 2
    kept = np.unique(np.minimum(np.searchsorted(ranks, RANK_KNOTS - 1e-9), len(values) - 1))
    return values[kept], ranks[kept]


def _class_means(X: Matrix, weights: Array, groups: Array | None) -> tuple[Array, Array]:
    """Each class's share of the weight, and its mean row."""
    if groups is None:
        raise ValueError("This scaling needs the rows' classes.")
    mass = np.bincount(groups, weights)
    members = sp.csr_matrix((weights / mass[groups], (groups, np.arange(len(groups)))))
    return mass / mass.sum(), dense(members @ X)


def _whitening(deviations: Array, weights: Array, shrinkage: float) -> Array:
    columns = deviations.shape[1]
    limits.require_at_most(
        columns, WHITENED_COLUMNS, "features to whiten", "Choose another scaling."
    )
    values, vectors = eigh((deviations.T * weights) @ deviations / weights.sum())
    values = (1 - shrinkage) * values + shrinkage * values.mean()
    return vectors * reciprocal(np.sqrt(values * (values > 1e-12 * values.max())))


def _unscaled(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    return FeatureMap()


def _near_origin(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    """For the linear kernel, whose sums would lose a far offset's digits."""
    mean, variance = column_moments(X, weights)
    return FeatureMap(shift=mean * (mean**2 > FAR_OFFSET**2 * variance))


def _standard(X: Matrix, weights: Array, groups: Array | None, bend: bool = False) -> FeatureMap:
    tails, shift, factor = standardised(X, weights, bend)
    return FeatureMap(tails=tails, shift=shift, factor=factor)


def _categories_first(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    tails, shift, factor = standardised(X, weights, bend=True)
    return FeatureMap(tails=tails, shift=shift, factor=factor * CATEGORY_GAIN ** indicators(X))


def _range(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    low, high = column_range(X)
    shift = (low + high) / 2 * ~kept_sparse(column_share(X != 0, weights))
    return FeatureMap(shift=shift, factor=2 * reciprocal(high - low))


def _ranks(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    knots = [_rank_knots(column, weights) for column in _filled(X).T]
    return replace(_standard(FeatureMap(knots=knots)(X), weights, groups), knots=knots)


def correlation_ratios(X: Matrix, weights: Array, groups: Array | None) -> Array:
    """For each column, the deviation of the groups' means, over its own."""
    shift, factor = z_scores(X, weights)
    shares, means = _class_means(FeatureMap(shift=shift, factor=factor)(X), weights, groups)
    return np.sqrt(shares @ (means - shares @ means) ** 2)


def _relevance(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    """Weighs each column by its correlation ratio with the classes."""
    (shift, factor), ratio = z_scores(X, weights), correlation_ratios(X, weights, groups)
    return FeatureMap(shift=shift, factor=factor * ratio / (np.sqrt(np.mean(ratio**2)) or 1.0))


def _whitened(X: Matrix, weights: Array, groups: Array | None) -> FeatureMap:
    """Makes the spread within a class the same in every direction."""
    shift, factor = z_scores(X, weights)
    view = FeatureMap(shift=shift, factor=factor)
    X = _filled(view(X))
    means = _class_means(X, weights, groups)[1]
    return replace(view, rotation=_whitening(X - means[groups], weights, WHITENING_SHRINKAGE))


def _mahalanobis(X: Matrix, weights: Array) -> FeatureMap:
    """Euclidean distance after this is Mahalanobis's, which no rescaling changes."""
    shift, factor = z_scores(X, weights)
    deviations = (_filled(X) - column_moments(X, weights)[0]) * factor
    unbiased = np.sqrt(max(1 - 1 / weights.sum(), 0.5))
    rotation = unbiased * _whitening(deviations, weights, 0)
    return FeatureMap(shift=shift, factor=factor, rotation=rotation)


class Scaling(NamedTuple):
    """One way to scale a term's columns. Users are offered those that have a title."""

    title: str
    fit: Callable[[Matrix, Array, Array | None], FeatureMap]  # from rows, weights and classes
    needs_classes: bool = False


_SCALINGS = {
    "standard": Scaling("Standardised", _standard),
    "robust": Scaling("Robustly standardised", partial(_standard, bend=True)),
    "categorical": Scaling("Robust, stressing categories", _categories_first),
    "range": Scaling("Scaled to [−1, 1]", _range),
    "none": Scaling("Not scaled", _unscaled),
    "rank": Scaling("Ranks", _ranks),
    "relevance": Scaling("Relevance-weighted", _relevance, needs_classes=True),
    "whitened": Scaling("Whitened within classes", _whitened, needs_classes=True),
    "centred": Scaling("", _near_origin),
}
SCALINGS = {name: scaling.title for name, scaling in _SCALINGS.items() if scaling.title}
BY_CLASS = {name for name, scaling in _SCALINGS.items() if scaling.needs_classes}


def fit_view(
    X: Matrix,
    weights: Array,
    groups: Array | None,
    columns: Array | None,
    scaling: str | None,
    row_form: str,
) -> FeatureMap:
    """Learn a scaling of `columns` from training rows, whose classes are `groups`."""
    if scaling in (None, "none") and row_form != "whitened":
        return FeatureMap(columns, row_form=row_form)
    X = FeatureMap(columns)(X)
    if row_form == "whitened":
        return replace(_mahalanobis(X, weights), columns=columns)
    view = _SCALINGS[scaling or "none"].fit(X, weights, groups)
    return replace(view, columns=columns, row_form=row_form)
