"""A table made ready for an estimator, with what it takes to find the way back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.transformation import Normalizer

from ..base.arrays import Array, Matrix, side_by_side
from ..encoding import missing_values
from ..kernels import Kernel, Precomputed
from .encoding import TableEncoding, schema_of


def target_problem(domain: Domain) -> str | None:
    if not domain.class_vars:
        return "The data has no target. Choose one with the Select Columns widget."
    if len(domain.class_vars) > 1:
        return "The data has several targets. Keep one with the Select Columns widget."
    return None


def require_target(domain: Domain) -> None:
    if problem := target_problem(domain):
        raise ValueError(problem)


def places_of(ids: Array, among: Array) -> Array:
    """Where each of Orange's row ids is; −1 if it isn't there."""
    if np.array_equal(ids, among):
        return np.arange(len(ids))
    places = dict(zip(among.tolist(), range(len(among)), strict=True))
    return np.array([places.get(row, -1) for row in ids.tolist()], int)


def _is_normalised(variable: Variable) -> bool:
    while (step := variable.compute_value) is not None and not isinstance(step, Normalizer):
        if (variable := getattr(step, "variable", None)) is None:
            return False
    return step is not None


def _matrix_rows(kernel: Any) -> Any:
    for factor in kernel.factors if isinstance(kernel, Kernel) else ():
        if isinstance(factor, Precomputed):
            if factor.rows is None:
                raise ValueError("Make a kernel on your own matrix with learners.matrix_kernel.")
            return factor.rows
    return None


@dataclass(frozen=True, eq=False)
class Prepared:
    domain: Domain
    encoding: TableEncoding
    X: Matrix
    y: Array
    weights: Array
    origins: Array  # each row's place in the input; −1 for one that a preprocessor made up
    scaling: str
    notes: list[str]

    @classmethod
    def of(cls, source: Table, data: Table, kernel: Any, scaling: str) -> "Prepared":
        """`data` is `source` after the user's preprocessors. A table without a target is
        allowed.
        """
        domain, notes, matrix_rows = data.domain, [], _matrix_rows(kernel)
        if not len(data):
            raise ValueError("The data has no rows.")
        if not domain.attributes and matrix_rows is None:
            raise ValueError("The data has no features to learn from.")
        y = (
            np.asarray(data.get_column(domain.class_var), float)
            if domain.class_var
            else np.zeros(len(data))
        )
        if np.isinf(y).any():
            raise ValueError(f"The target '{domain.class_var.name}' has an infinite value.")
        if np.isnan(y).all():
            raise ValueError("No row has a target value.")
        X, origins = data.X, places_of(data.ids, source.ids)
        weights = np.array(data.W, float) if data.has_weights() else np.ones(len(data))
        if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
            raise ValueError("Row weights must be finite, not negative, and not all zero.")
        if unlabelled := int(np.isnan(y).sum()):
            kept = np.flatnonzero(~np.isnan(y))
            X, y, weights, origins = X[kept], y[kept], weights[kept], origins[kept]
            notes.append(f"Rows left out for lack of a target value: {unlabelled:,}.")
        if gaps := missing_values(X):
            notes.append(f"Missing values marked as such and filled in: {gaps:,}.")
        numeric = [a for a in domain.attributes if a.is_continuous]
        if scaling != "none" and numeric and all(map(_is_normalised, numeric)):
            scaling = "none"
            notes.append("The features were normalised already, so they were not scaled again.")
        if matrix_rows is not None:
            place = ContinuousVariable(get_unique_names(domain, "Place"), compute_value=matrix_rows)
            domain = Domain((*domain.attributes, place), domain.class_vars, domain.metas)
            if (origins < 0).any():
                raise ValueError("The preprocessor made rows that are not in the kernel's matrix.")
            X = side_by_side([X, matrix_rows(source[origins])[:, None]])
        encoding = TableEncoding.fit(X, schema_of(domain), weights)
        y = y.astype(int) if domain.has_discrete_class else y
        return cls(domain, encoding, encoding(X, domain), y, weights, origins, scaling, notes)

    def kernel(self, kernel: Kernel) -> Kernel:
        return self.encoding.locate(kernel).scaled(self.scaling)
