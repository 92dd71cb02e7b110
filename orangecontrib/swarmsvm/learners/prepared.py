"""A table made ready for an estimator, with what it takes to find the way back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.transformation import Normalizer

from ..base.arrays import Array, Matrix, column_moments, column_range, side_by_side
from ..encoding import Kind, missing_values
from ..kernels import BaseKernel, Kernel, Linear, Precomputed
from ..kernels.standardise import has_wild_values
from .encoding import TableEncoding, schema_of
from .notes import numbers_read_as_text, why_text, wild_target_note

UNIT_SIZE = 2.5  # spans or deviations within this factor of 1 count as scaled


def target_problem(domain: Domain) -> str | None:
    """Why a learner can't take this domain, if it can't."""
    if not domain.class_vars:
        return "The data has no target. Choose one with the Select Columns widget."
    if len(domain.class_vars) > 1:
        return "The data has several targets. Keep one with the Select Columns widget."
    return None


def require_target(domain: Domain) -> None:
    """Refuse a domain that hasn't exactly one target."""
    if problem := target_problem(domain):
        raise ValueError(problem)


def places_of(ids: Array, among: Array) -> Array:
    """Where each of Orange's row ids is; −1 if it isn't there."""
    if np.array_equal(ids, among):
        return np.arange(len(ids))
    places = dict(zip(among.tolist(), range(len(among)), strict=True))
    return np.array([places.get(row, -1) for row in ids.tolist()], int)


def _was_normalised(variable: Variable) -> bool:
    """Whether Preprocess shifted or scaled it, at any step."""
    while (step := variable.compute_value) is not None and not isinstance(step, Normalizer):
        if (variable := getattr(step, "variable", None)) is None:
            return False
    return step is not None


def _needs_no_scaling(X: Matrix, kinds: Array, weights: Array, domain: Domain) -> bool:
    """Whether the user has scaled the numbers in their own way, and that left them of unit size."""
    numeric = [feature for feature in domain.attributes if feature.is_continuous]
    if not numeric or not all(map(_was_normalised, numeric)):
        return False
    X = X[:, kinds == Kind.NUMBER]
    low, high = column_range(X)
    sizes = np.array([high - low, np.sqrt(column_moments(X, weights)[1])])[:, high > low]
    is_unit = (sizes >= 1 / UNIT_SIZE) & (sizes <= UNIT_SIZE)
    return bool(is_unit.all(axis=1).any()) and not has_wild_values(X, weights)


def _target_values(data: Table) -> Array:
    """With NaN for a gap; zeros if there is no target."""
    if (target := data.domain.class_var) is None:
        return np.zeros(len(data))
    y = np.asarray(data.get_column(target), float)
    if np.isinf(y).any():
        raise ValueError(f"The target '{target.name}' has an infinite value.")
    if np.isnan(y).all():
        raise ValueError("No row has a target value.")
    if (cause := why_text(data, target)) and len(target.values) > max(len(data) / 2, 10):
        raise ValueError(
            f"The target '{target.name}' was read as classes, not as numbers, because {cause}. "
            "Correct the file, or open it with CSV File Import."
        )
    return y


def _row_weights(data: Table) -> Array:
    weights = np.array(data.W, float) if data.has_weights() else np.ones(len(data))
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError("Row weights must be finite, not negative, and not all zero.")
    return weights


def _matrix_rows(kernel: object) -> Callable[[Table], Array] | None:
    """If the kernel has the user's own matrix, what finds a table's rows in it."""
    for factor in kernel.factors if isinstance(kernel, Kernel) else ():
        if isinstance(factor, Precomputed):
            if factor.rows is None:
                raise ValueError("Make a kernel on your own matrix with learners.matrix_kernel.")
            return factor.rows
    return None


@dataclass(frozen=True, eq=False)
class Prepared:
    """The encoded rows that have a target, and notes for the user on what was found in them."""

    domain: Domain
    encoding: TableEncoding
    X: Matrix
    y: Array
    weights: Array
    origins: Array  # each row's place in the input; −1 for one that a preprocessor made up
    scaling: str
    notes: list[str]
    warnings: list[str]  # those of the notes that the user should act on
    mistyped: list[str]  # those of the warnings that are about numbers read as text

    @classmethod
    def of(cls, source: Table, data: Table, kernel: object, scaling: str) -> "Prepared":
        """`data` is `source` after the user's preprocessors. It needn't have a target."""
        domain, matrix_rows = data.domain, _matrix_rows(kernel)
        if not len(data):
            raise ValueError("The data has no rows.")
        y, weights = _target_values(data), _row_weights(data)
        mistyped, notes = numbers_read_as_text(source), []
        warnings = list(mistyped)
        if not domain.attributes and matrix_rows is None:
            raise ValueError(" ".join(["The data has no features to learn from.", *warnings]))

        X, origins = data.X, places_of(data.ids, source.ids)
        if unlabelled := int(np.isnan(y).sum()):
            kept = np.flatnonzero(~np.isnan(y))
            X, y, weights, origins = X[kept], y[kept], weights[kept], origins[kept]
            notes.append(f"Rows left out for lack of a target value: {unlabelled:,}.")
        if not weights.any():
            raise ValueError("Every row that has a target value has a weight of 0.")
        if gaps := missing_values(X):
            notes.append(f"Missing values marked as such and filled in: {gaps:,}.")
        if domain.has_continuous_class:
            warnings += wild_target_note(domain.class_var, y, weights, origins)

        if matrix_rows is not None:
            place = ContinuousVariable(get_unique_names(domain, "Place"), compute_value=matrix_rows)
            domain = Domain((*domain.attributes, place), domain.class_vars, domain.metas)
            if (origins < 0).any():
                raise ValueError("The preprocessor made rows that are not in the kernel's matrix.")
            X = side_by_side([X, matrix_rows(source[origins])[:, None]])
        schema = schema_of(domain)
        encoding = TableEncoding.fit(X, schema, weights)
        X = encoding.transform(X, schema)
        features = X if matrix_rows is None else X[:, :-1]
        kinds = encoding.kinds[: features.shape[1]]
        if scaling != "none" and _needs_no_scaling(features, kinds, weights, data.domain):
            scaling = "none"
            notes.append("The features were normalised already, so they were not scaled again.")
        y = y.astype(int) if domain.has_discrete_class else y
        notes = warnings + notes
        return cls(domain, encoding, X, y, weights, origins, scaling, notes, warnings, mistyped)

    def kernel(self, kernel: Kernel) -> Kernel:
        """The kernel on the encoded columns, with the learner's scaling where it has none."""

        def scaled(factor: BaseKernel) -> BaseKernel:
            # A linear model must stay linear in the table's own columns.
            may_bend = self.scaling == "standard" and not isinstance(factor, Linear)
            return factor.scaled("robust" if may_bend else self.scaling).factors[0]

        return kernel.located(self.encoding).map(scaled)
