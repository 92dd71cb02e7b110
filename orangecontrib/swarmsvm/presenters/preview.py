"""A kernel on a table: all that Kernel Builder shows and sends."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Domain, Table
from Orange.misc import DistMatrix
from sklearn.metrics.pairwise import euclidean_distances

from ..base import limits
from ..base.arrays import Array, spaced
from ..estimators.tasks import Classification, Regression
from ..estimators.training_set import TrainingSet
from ..gram.computed import gram_of
from ..gram.diagnosis import Diagnosis, induced_distances
from ..kernels import Kernel, Learnt, Linear, Precomputed
from ..kernels.fitted import FittedKernel
from ..learners.conversion import with_same_features
from ..learners.prepared import Prepared

SHOWN_ROWS = 500


@dataclass(frozen=True, eq=False)
class Preview:
    """A kernel's matrix on some rows, with its diagnosis."""

    kernel: Kernel  # with its widths set
    matrix: Array  # of the rows shown, sorted by target
    groups: list[tuple[str, int]]  # each class's name and number of rows there
    diagnosis: Diagnosis
    shape: tuple[Array, Array]  # distances, and kernel values, of some pairs
    distances: DistMatrix | None
    notes: list[str]
    warnings: list[str]  # those of the notes that the user should act on

    @classmethod
    def of(cls, kernel: Kernel, data: Table, scaling: str) -> "Preview":
        target, usable = data.domain.class_var, data
        if target is None or np.isnan(data.Y).all():
            target = None
            usable = with_same_features(
                data, Domain(data.domain.attributes, None, data.domain.metas)
            )
        prepared = Prepared.of(usable, usable, kernel, scaling)
        classes = len(target.values) if target is not None and target.is_discrete else 0
        y = np.unique(prepared.y, return_inverse=True)[1] if classes else prepared.y
        task = Classification(int(y.max()) + 1) if classes else Regression()
        rows = TrainingSet.of(prepared.X, y, prepared.weights, task)
        groups, targets = (None, None) if target is None else (rows.strata, rows.y)
        fitted = FittedKernel.fit(
            prepared.kernel(kernel), rows.X, rows.weights, groups, targets=targets
        )[0]
        shown = np.argsort(prepared.y, kind="stable")[spaced(len(y), SHOWN_ROWS)]
        X, y = prepared.X[shown], prepared.y[shown]
        matrix, notes = gram_of(fitted.program, fitted.prepare(X)).dense(), list(prepared.notes)
        ideal = None if target is None else (y[:, None] == y) * 1.0 if classes else np.outer(y, y)
        if any(isinstance(factor, Learnt) for factor in kernel.factors):
            notes.append(
                "The widths were learnt from these rows, which flatters the alignment. A trainer "
                "learns them again from its own training rows."
            )
        if len(shown) < len(prepared.y):
            notes.append(f"The pictures show {len(shown)} of {len(prepared.y):,} rows.")

        own = next((f for f in fitted.kernel.factors if isinstance(f, Precomputed)), None)
        if own is None:
            apart = euclidean_distances(Linear(scaling=prepared.scaling).fit(X).views[0](X))
        else:
            places = np.ravel(X[:, [-1]].sum(axis=1)).astype(int)
            apart = own.matrix[np.ix_(places, places)]
        first, second = np.random.default_rng(0).integers(len(shown), size=(2, 1500))

        distances = None
        if len(data) <= limits.DISTANCE_ROWS:
            everything = prepared.encoding(data.transform(prepared.domain).X, prepared.domain)
            distances = DistMatrix(induced_distances(fitted(everything)), row_items=data)
        else:
            notes.append(f"Distances are sent for up to {limits.DISTANCE_ROWS:,} rows.")
        counts = np.bincount(y, minlength=classes) if classes else np.zeros(0)
        return cls(
            fitted.kernel.named(prepared.encoding),
            matrix,
            [(target.values[c], int(n)) for c, n in enumerate(counts) if n],
            Diagnosis.of(matrix, ideal),
            (apart[first, second], matrix[first, second]),
            distances,
            notes,
            prepared.warnings,
        )
