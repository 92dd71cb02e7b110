"""A trained model: all that prediction needs, and nothing else.

With several classes there is one decision for each pair, positive for the pair's first class. As
in LIBSVM, the vectors are grouped by class, and each has a coefficient against every other class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ..base.arrays import Array, Matrix, without_columns
from ..base.storage import Fields, migration, stored
from ..base.threads import each, serial_blas
from ..gram.matrix import FeatureMatrix
from ..kernels import Linear
from ..kernels.evaluator import Rows
from ..kernels.fitted import FittedKernel
from .calibration import Calibration
from .classes import class_pairs
from .tasks import Classification, Regression, Task

BLOCK_NUMBERS = 2**22  # held at a time while predicting
SHARED_ROWS = 512  # with several pairs of classes, blocks of this size go one to a thread


@stored("expansion")
@dataclass(frozen=True, eq=False)
class Expansion:
    """Σ coefficient·k(vector, x) + intercept, for each pair of classes."""

    kernel: FittedKernel | None  # None: the rows to predict are kernel values against `vectors`
    vectors: Matrix
    counts: Array  # of each class's vectors; one count for regression
    coefficients: Array
    intercepts: Array
    weights: Array | None  # a linear model's, a column for each pair, if the sum would lose them

    @cached_property
    def _rows(self) -> Rows:
        assert self.kernel is not None
        return self.kernel.prepare(self.vectors)

    @property
    def is_linear(self) -> bool:
        """Whether it has a weight for each feature."""
        return self.kernel is not None and isinstance(self.kernel.kernel, Linear)

    def by_pair(self, summed: Callable[[Array, Array], Array]) -> Array:
        """Put together `summed(vectors, their coefficients)`, called once for each class."""
        ends = self.counts.cumsum()
        parts = [
            summed(np.arange(end - count, end), self.coefficients[:, end - count : end].T)
            for count, end in zip(self.counts, ends, strict=True)
        ]
        if len(parts) == 1:
            return parts[0]
        first, second = class_pairs(len(parts))
        table = np.stack([part.T for part in parts])
        return (table[first, second - 1] + table[second, first]).T

    @cached_property
    def _linear_weights(self) -> Array:
        """For the prepared columns: the dense ones, then the sparse."""
        if self.weights is not None:
            return self.weights
        factor = FeatureMatrix(self._rows.filled, self._rows.sparse)
        return self.by_pair(lambda own, weights: factor[own].matrix().T @ weights)

    def in_units(self, shift: float, scale: float) -> "Expansion":
        """The model of shift + scale·target."""
        return replace(
            self,
            coefficients=scale * self.coefficients,
            intercepts=shift + scale * self.intercepts,
            weights=None if self.weights is None else scale * self.weights,
        )

    def linear_form(self) -> tuple[Array, Array]:
        """A linear model's weights, a row for each pair, and intercepts, in the input's units."""
        assert self.kernel is not None
        view, width = self.kernel.views[0], self.vectors.shape[1]
        if not view.is_affine:
            raise AttributeError("A model on ranks or bent scales has no coefficients.")
        weights, is_sparse = self._linear_weights, self.kernel.sparse_columns[0]
        if is_sparse is not None:
            weights = weights[is_sparse.argsort(kind="stable").argsort()]
        weights = weights if view.rotation is None else view.rotation @ weights
        weights = weights if view.factor is None else view.factor[:, None] * weights
        full = np.zeros((width, weights.shape[1]))
        np.add.at(full, np.arange(width) if view.columns is None else view.columns, weights)
        return full.T, self.intercepts - (0.0 if view.shift is None else view.shift @ weights)

    def decisions(self, X: Matrix) -> Array:
        """A column for each subproblem."""
        if not self.counts.any():
            return np.tile(self.intercepts, (X.shape[0], 1))
        if self.kernel is None:
            return self.by_pair(lambda own, w: X[:, self.vectors[own]] @ w) + self.intercepts
        rows, program = self.kernel.prepare(X), self.kernel.program
        if self.is_linear:
            return (
                FeatureMatrix(rows.filled, rows.sparse).times(self._linear_weights)
                + self.intercepts
            )
        index, vectors = np.arange(rows.count), self._rows
        if len(self.counts) <= 2:
            sums = program.product(
                rows, index, vectors, np.arange(vectors.count), self.coefficients.T
            )
        else:
            sums = self.by_pair(lambda own, w: program.product(rows, index, vectors, own, w))
        return sums + self.intercepts


@migration("expansion", 1)
def _without_weights(fields: Fields) -> Fields:
    return fields | {"weights": None}


@stored("machine")
@dataclass(frozen=True, eq=False)
class Predictor:
    """One expansion, or a committee of them whose decisions are averaged."""

    members: list[Expansion]
    task: Task
    calibration: Calibration | None = None
    costs: Array | None = None  # of missing each class; needs a calibration
    ignored: Array | None = None  # columns that were all zeros in training, and must be so again

    def _in_blocks(self, X: Matrix, finish: Callable[[Array], Array]) -> Array:
        def predict(start: int) -> Array:
            block = X if size >= X.shape[0] else X[start : start + size]
            if self.ignored is not None:
                block = without_columns(block, self.ignored)
            decisions = self.members[0].decisions(block)
            for member in self.members[1:]:
                decisions += member.decisions(block)
            if not np.isfinite(decisions).all():
                raise ValueError("The kernel overflows on these rows, far from the training rows.")
            return finish(decisions / len(self.members))

        columns = len(self.members[0].intercepts)
        width = 100 if sp.issparse(X) else X.shape[1]
        size = max(BLOCK_NUMBERS // (width + 4 * columns), 16)
        if columns == 1 or X.shape[0] < SHARED_ROWS:
            return np.concatenate(each(predict, range(0, max(X.shape[0], 1), size), False))
        # Sorting out many pairs' decisions costs as much as the kernel, so that is split too.
        size = min(size, SHARED_ROWS)
        with serial_blas:
            return np.concatenate(each(predict, range(0, X.shape[0], size)))

    def decisions(self, X: Matrix, then: Callable[[Array], Array] = np.asarray) -> Array:
        """A column for each subproblem. `then` reduces them a block at a time, to spare memory."""
        return self._in_blocks(X, then)

    def probabilities(self, X: Matrix) -> Array:
        """True frequencies, whatever the costs are."""
        assert self.calibration is not None
        return self._in_blocks(X, self.calibration)

    def choose(self, probabilities: Array) -> Array:
        """The class of least expected cost; without costs, the most probable."""
        return (probabilities if self.costs is None else probabilities * self.costs).argmax(axis=1)

    def output(self, decisions: Array) -> Array:
        """What `predict` gives for rows with these decisions."""
        if self.calibration is None:
            return self.task.output(decisions)
        return self.choose(self.calibration(decisions))

    def predict(self, X: Matrix) -> Array:
        """Targets, or class numbers."""
        return self._in_blocks(X, self.output)

    def margins(self, X: Matrix, y: Array) -> Array:
        """How each row stands against the model; for regression, the residuals."""
        return self.task.margins(self.decisions(X), y)


@migration("machine", 2)
def _with_task(fields: Fields) -> Fields:
    classes, sigmoids = fields["classes"], fields["sigmoids"]
    return {
        "members": fields["members"],
        "task": Classification(classes) if classes else Regression(),
        "calibration": None if sigmoids is None else Calibration(sigmoids),
    }
