"""From a table's columns to numbers: gaps filled, and an indicator column for each category."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from Orange.data import Domain

from ..base.arrays import Array, Matrix, dense
from ..base.storage import stored
from ..kernels import BaseKernel, Kernel
from ..kernels.fitted import canonical

WIDEST_DENSE = 200  # indicator columns, past which they are stored sparse


def _entries(X: Matrix) -> Array:
    return X.data if sp.issparse(X) else X


def _as_numbers(X: Matrix) -> Matrix:
    return canonical(X).astype(float) if sp.issparse(X) else np.asarray(X, float)


def missing_values(X: Matrix) -> int:
    return int(np.isnan(_entries(_as_numbers(X))).sum())


def _require_finite(X: Matrix, domain: Domain) -> None:
    if (infinite := np.isinf(_entries(X))).any():
        column = X.indices[infinite][0] if sp.issparse(X) else infinite.any(axis=0).argmax()
        raise ValueError(
            f"The feature '{domain.attributes[column].name}' has an infinite value. "
            "Remove or replace it."
        )


def _map_entries(X: Matrix, entries: Array) -> Matrix:
    return sp.csr_matrix((entries, X.indices, X.indptr), X.shape) if sp.issparse(X) else entries


@stored("orange/encoding")
@dataclass(frozen=True, eq=False)
class Encoding:
    """The result has the categorical columns' indicators first, then the numeric columns."""

    categories: Array  # for each column; 0 if it is numeric
    fills: Array  # the mean or commonest value; NaN for a column that had none, which is ignored

    @classmethod
    def fit(cls, X: Matrix, domain: Domain, weights: Array) -> "Encoding":
        X = _as_numbers(X)
        _require_finite(X, domain)
        categories = np.array([len(a.values) if a.is_discrete else 0 for a in domain.attributes])
        gaps = np.isnan(_entries(X))
        filled = _map_entries(X, np.where(gaps, 0.0, _entries(X))) if gaps.any() else X
        known = weights.sum() - (weights @ _map_entries(X, gaps * 1.0) if gaps.any() else 0.0)
        fills = weights @ filled / np.where(known > 1e-9 * weights.sum(), known, np.nan)
        columns = dense(X[:, categories > 0]).T
        for place, column in zip(np.flatnonzero(categories), columns, strict=True):
            if not np.isnan(fills[place]):
                seen = ~np.isnan(column)
                fills[place] = np.bincount(column[seen].astype(int), weights[seen]).argmax()
        return cls(categories, fills)

    @cached_property
    def owners(self) -> Array:
        """The table's column behind each column of the result."""
        places = np.arange(len(self.categories))
        return np.concatenate([np.repeat(places, self.categories), places[self.categories == 0]])

    def names(self, domain: Domain) -> list[str]:
        attributes = domain.attributes
        indicators = [
            f"{a.name}={value}" for a in attributes if a.is_discrete for value in a.values
        ]
        return indicators + [
            a.name for a, n in zip(attributes, self.categories, strict=True) if not n
        ]

    def __call__(self, X: Matrix, domain: Domain) -> Matrix:
        X = _as_numbers(X)
        _require_finite(X, domain)
        fills = self.fills[X.indices] if sp.issparse(X) else self.fills
        if (gaps := np.isnan(_entries(X)) | np.isnan(fills)).any():
            X = _map_entries(X, np.where(gaps, np.nan_to_num(fills), _entries(X)))
        if not self.categories.any():
            return X
        is_categorical = self.categories > 0
        sizes, numeric = self.categories[is_categorical], X[:, ~is_categorical]
        places = dense(X[:, is_categorical]).astype(np.int64) + sizes.cumsum() - sizes
        starts = np.arange(X.shape[0] + 1) * len(sizes)
        indicators = sp.csr_matrix(
            (np.ones(places.size), places.ravel(), starts), (X.shape[0], sizes.sum())
        )
        if sp.issparse(X) or sizes.sum() > WIDEST_DENSE:
            return sp.hstack([indicators, sp.csr_matrix(numeric)], format="csr")
        return np.hstack([indicators.toarray(), numeric])

    def locate(self, kernel: Kernel, domain: Domain) -> Kernel:
        """A kernel on the table's columns, as one on the result's."""
        places = {attribute.name: i for i, attribute in enumerate(domain.attributes)}

        def change(factor: BaseKernel) -> BaseKernel:
            if factor.columns is None:
                return factor
            for column in factor.columns:
                if column not in places and column not in range(len(places)):
                    raise ValueError(
                        f"The kernel reads the column '{column}', which the data lacks."
                    )
            chosen = [places.get(column, column) for column in factor.columns]
            return factor.replace(columns=tuple(np.flatnonzero(np.isin(self.owners, chosen))))

        return kernel.map(change)

    def named(self, kernel: Kernel, domain: Domain) -> Kernel:
        """The reverse of `locate`."""

        def change(factor: BaseKernel) -> BaseKernel:
            if factor.columns is None:
                return factor
            owners = np.unique(self.owners[np.array(factor.columns)])
            return factor.replace(columns=tuple(domain.attributes[i].name for i in owners))

        return kernel.map(change)
