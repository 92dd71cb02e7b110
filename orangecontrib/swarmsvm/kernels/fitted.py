"""A kernel fitted to training rows: widths set, scalings learnt, ready to evaluate."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array
from sklearn.utils.multiclass import type_of_target

from ..base import codes
from ..base.arrays import Array, Matrix, column_moments, dense, plain, side_by_side, spaced
from ..base.storage import stored
from .algebra import BaseKernel, Instruction, Kernel, Spread
from .distances import Precomputed, checked_matrix
from .evaluator import NO_TABLE, Program, Rows
from .learnt import Learnt, with_learnt_terms
from .library import Linear
from .scaling import FeatureMap, fit_view


def checked_rows(X: Any) -> Matrix:
    """A user's rows as finite float64, dense or CSR."""
    return canonical(check_array(X, accept_sparse="csr", dtype=np.float64))


def canonical(X: Matrix) -> Matrix:
    """Sparse rows as CSR with sorted, distinct columns; dense ones as they are."""
    if sp.issparse(X):
        X = sp.csr_matrix(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    return X


def _columns(factor: BaseKernel, count: int, has_matrix: bool) -> tuple[int, ...] | None:
    if factor.measure == codes.LOOKUP:
        return (count - 1,)
    count -= has_matrix
    if factor.columns is None:
        return tuple(range(count)) if has_matrix else None
    for column in factor.columns:
        if isinstance(column, str) or not 0 <= column < count:
            raise ValueError(f"The kernel reads the column {column!r}, which the data lacks.")
    return tuple(map(int, factor.columns))


def _sparse_columns(Z: Matrix, measure: int) -> Array | None:
    """The columns to evaluate as sparse, if that pays."""
    rows, count = Z.shape
    if sp.issparse(Z):
        filled = np.bincount(Z.indices, minlength=count) / rows
        huge = np.bincount(Z.indices[np.abs(Z.data) > 1e4], minlength=count) > 0
    elif count >= 32 and rows >= 500 and np.count_nonzero(Z[:: rows // 50]) < 25 * count:
        filled, huge = np.count_nonzero(Z, axis=0) / rows, np.abs(Z).max(axis=0) > 1e4
    else:
        return None
    # Sparse distances subtract squares, so a few columns of huge values are safer dense.
    sparse = (filled < 0.25) & ~(huge & (huge.sum() <= 64))
    return sparse if sparse.sum() >= 16 and measure != codes.LOOKUP else None


@stored("fitted-kernel")
@dataclass(frozen=True, eq=False)
class FittedKernel:
    """Call it on rows for their kernel matrix. Factors that see the rows alike share a view."""

    kernel: Kernel
    views: list[FeatureMap]
    view_of: list[int]  # for each factor
    sparse_columns: list[Array | None]  # for each view
    widths: list[int]  # each view's number of columns

    @classmethod
    def of_input(cls, kernel: Kernel, X: Any, y: Array | None) -> "FittedKernel":
        """Fitted to rows that have not been checked yet."""
        X = checked_rows(X)
        groups = None if y is None else np.unique(y, return_inverse=True)[1]
        is_numeric = y is not None and type_of_target(y) == "continuous"
        targets = np.asarray(y, float) if is_numeric else groups
        return cls.fit(kernel, X, np.ones(X.shape[0]), groups, targets=targets)[0]

    @classmethod
    def fit(
        cls,
        kernel: Kernel,
        X: Matrix,
        weights: Array,
        groups: Array | None,
        centre: bool = False,
        targets: Array | None = None,
        scalings: dict[Hashable, FeatureMap] | None = None,
    ) -> tuple["FittedKernel", Rows]:
        """Also returns X prepared. `centre` lets a linear kernel drop far offsets.

        `groups` are the rows' strata, for scalings that need them. `Learnt` needs `targets`.
        `scalings` keeps those that are fitted, for other kernels on the same rows.
        """
        factors = kernel.factors
        has_matrix = any(isinstance(factor, Precomputed) for factor in factors)
        if any(isinstance(factor, Learnt) for factor in factors):
            read = (_columns(factor, X.shape[1], has_matrix) for factor in factors)
            own = [np.array(columns or range(X.shape[1])) for columns in read]
            kernel = with_learnt_terms(kernel, X, weights, targets, own)
        known = {} if scalings is None else scalings
        places: dict[Hashable, int] = {}
        views: list[FeatureMap] = []
        viewed, masks, view_of = [], [], []

        def scaled(columns: tuple[int, ...] | None, scaling: str | None, form: str) -> FeatureMap:
            if (key := (columns, scaling, form)) not in known:
                chosen = None if columns is None else np.array(columns, int)
                known[key] = fit_view(X, weights, groups, chosen, scaling, form)
            return known[key]

        def fit_factor(factor: BaseKernel) -> BaseKernel:
            columns, scaling = _columns(factor, X.shape[1], has_matrix), factor.scaling
            if centre and isinstance(kernel, Linear) and scaling in (None, "none"):
                scaling = "centred"
            if isinstance(factor, Precomputed):
                factor, scaling = factor.replace(matrix=_table(factor, kernel)), None
            place = places.setdefault((columns, scaling, factor.view_key), len(places))
            if place == len(views):
                views.append(factor.own_view() or scaled(columns, scaling, factor.row_form))
                viewed.append(views[place](X))
                masks.append(_sparse_columns(viewed[place], factor.measure))
            view_of.append(place)
            Z, mask = viewed[place], masks[place]

            def mean_square(instruction: Instruction) -> float:
                alone = cls(factor, [FeatureMap()], [0], [mask], [Z.shape[1]])
                return alone._mean_square(Z, weights, instruction)

            return factor.with_width(Spread(lambda: column_moments(Z, weights)[1], mean_square))

        fitted = cls(kernel.map(fit_factor), views, view_of, masks, [Z.shape[1] for Z in viewed])
        return fitted, fitted._arrange(viewed)

    def _mean_square(self, Z: Matrix, weights: Array, instruction: Instruction) -> float:
        sample = spaced(Z.shape[0], 400)
        measure = self.measures(self.prepare(Z[sample]), len(sample))
        if instruction.shape == codes.GAUSS_OF_LOG:
            distances = np.log(np.maximum(measure, 1e-3))
        else:
            size = np.abs(measure) if instruction.shape == codes.GAUSS_OF_ABS else measure
            distances = instruction.a * size + instruction.b
        share = weights[sample] / weights[sample].sum()
        return float(share @ distances**2 @ share)

    def measures(self, rows: Rows, columns: int, factor: int = 0) -> Array:
        """A factor's measure between all `rows` and the first `columns` of them."""
        program, index = self.program, np.arange(rows.count)
        code, number = program.codes[[factor]], program.numbers[[factor]]
        code[0, [codes.SHAPE, codes.REUSES]] = codes.AFFINE, 0
        number[0, [codes.A, codes.B, codes.P, codes.WEIGHT]] = 1, 0, 1, 1
        return Program(code, number, program.table).block(rows, index, rows, index[:columns])

    def prepare(self, X: Matrix) -> Rows:
        """The rows as the evaluator reads them: every view, side by side."""
        return self._arrange([view(X) for view in self.views])

    def _arrange(self, viewed: list[Matrix]) -> Rows:
        for factor, place in zip(self.kernel.factors, self.view_of, strict=True):
            # The evaluator checks no bounds.
            is_matrix = isinstance(factor, Precomputed)
            if (
                is_matrix
                and not np.isin(dense(viewed[place]), range(len(self.program.table))).all()
            ):
                raise ValueError("Some rows are not in the kernel's matrix.")
        pairs = list(zip(viewed, self.sparse_columns, strict=True))
        filled = [dense(Z if mask is None else Z[:, ~mask]) for Z, mask in pairs]
        sparse = [sp.csr_matrix(Z)[:, mask] for Z, mask in pairs if mask is not None]
        return Rows(side_by_side(filled), side_by_side(sparse) if sparse else None)

    @cached_property
    def program(self) -> Program:
        """The kernel as the evaluator's instructions."""
        spans, filled, sparse = [], 0, 0
        for width, mask in zip(self.widths, self.sparse_columns, strict=True):
            extra = 0 if mask is None else int(mask.sum())
            spans.append((filled, filled + width - extra, sparse, sparse + extra))
            filled, sparse = filled + width - extra, sparse + extra
        code, numbers, table, previous = [], [], NO_TABLE, None
        places = iter(self.view_of)
        for weight, factors in self.kernel.terms:
            for i, factor in enumerate(factors):
                shape, a, b, p, inner_gamma = factor.instruction()
                span = spans[next(places)]
                reuses, previous = (same := (factor.measure, span, inner_gamma)) == previous, same
                code.append((factor.measure, shape, *span, reuses, i == 0, i == len(factors) - 1))
                numbers.append((a, b, p, weight, inner_gamma))
                if isinstance(factor, Precomputed):
                    table = plain(factor.matrix)
        return Program(np.array(code, np.int64), np.array(numbers, np.float64), table)

    def __call__(self, X: Any, Z: Any = None) -> Array:
        a = self.prepare(checked_rows(X))
        a_index = np.arange(a.count)
        if Z is None:
            return self.program.block(a, a_index, a, a_index)
        if np.shape(X)[1] != np.shape(Z)[1]:
            raise ValueError("The two sets of rows have different numbers of columns.")
        b = self.prepare(checked_rows(Z))
        return self.program.block(a, a_index, b, np.arange(b.count))


def _table(factor: Precomputed, kernel: Kernel) -> Array:
    if factor.matrix is None:
        raise ValueError("The kernel has a term for your own matrix, but no matrix.")
    others = [f.matrix for f in kernel.factors if isinstance(f, Precomputed)]
    if not all(m is factor.matrix or np.array_equal(m, factor.matrix) for m in others):
        raise ValueError("A kernel can use only one precomputed matrix.")
    # One that comes with its rows was checked then; a search would read all of it for every fit.
    is_checked = factor.rows is not None and np.shape(factor.matrix) == (len(factor.rows),) * 2
    return factor.matrix if is_checked else checked_matrix(factor.matrix)
