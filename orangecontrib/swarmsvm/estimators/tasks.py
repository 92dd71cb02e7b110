"""What is being learnt. A task owns all that differs between formulations.

Training, calibration and the search ask the task, and never test which kind it is in order to
build a problem. To add a formulation, subclass the nearest task and give it another `dual`.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from .. import solvers
from ..base.arrays import Array
from ..base.storage import stored
from ..gram.matrix import Gram
from .classes import class_pairs, class_support, least_margins

TARGET_BANDS = 8  # a numeric target's strata


class Subproblem(NamedTuple):
    """The rows of one dual problem, which gives one column of the decisions."""

    rows: Array
    targets: Array  # for a pair of classes, +1 for the first and −1 for the second


class Bundle(NamedTuple):
    """Small subproblems on few enough rows to share one matrix, laid end to end."""

    numbers: Array  # of the subproblems
    sizes: Array  # their numbers of rows
    rows: Array  # of the matrix
    places: Array  # each subproblem's rows, as places in `rows`
    targets: Array


@dataclass(frozen=True)
class Task:
    """By default there is one subproblem, on all the rows, whose decision is the output."""

    form: ClassVar[solvers.Form] = solvers.Form.ZERO_SUM  # of its duals
    ignores_offsets: ClassVar[bool] = True  # whether a linear model is blind to the origin

    def require_feasible(self, y: Array, weights: Array, importance: Array) -> None:
        """Refuse settings that the rows can't meet. `importance` includes the class weights."""

    def subproblems(self, y: Array) -> list[Subproblem]:
        """The dual problems to solve, in the order of the decisions' columns."""
        return [Subproblem(np.arange(len(y)), y)]

    @property
    def subproblem_count(self) -> int:
        """The number of columns of the decisions."""
        return 1

    def bundles(self, y: Array, most: int, shared_rows: int, run_rows: int) -> list[Bundle]:
        """The subproblems that have at most `most` rows. Up to `shared_rows`, in one."""
        if self.largest_subproblem(y)[0] > most:
            return []
        rows, targets = self.subproblems(y)[0]
        return [Bundle(np.zeros(1, np.int64), np.array([len(rows)]), rows, rows, targets)]

    def largest_subproblem(self, y: Array) -> tuple[int, int]:
        """Its numbers of rows and of variables."""
        return len(y), len(y)

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> solvers.DualProblem:
        """A subproblem's dual. `costs` is C times each row's weight."""
        raise NotImplementedError

    def tolerance(self, tol: float, targets: Array) -> float:
        """The KKT tolerance for a subproblem, given the user's."""
        return tol

    def gradient_scale(self, y: Array) -> float:
        """About the largest |q| of its duals."""
        return 1.0

    def has_both_sides(self, targets: Array) -> bool:
        """Whether a subproblem can be learnt from rows with these targets."""
        return len(targets) > 0

    def strata(self, y: Array) -> Array:
        """Numbers from 0 for kinds of rows, of which each fold and sample gets its share."""
        return np.zeros(len(y), np.int64)

    def output(self, decisions: Array) -> Array:
        """The prediction for each row of `decisions`."""
        return decisions[:, 0]

    def margins(self, decisions: Array, y: Array) -> Array:
        """How each row stands against the model."""
        raise NotImplementedError

    def losses(self, decisions: Array, y: Array) -> Array:
        """Each row's loss, for choosing between fits on held-out rows."""
        raise NotImplementedError

    def coefficient_table(self, y: Array, numbers: Array, rows: Array, values: Array) -> Array:
        """A column for each training row, from each coefficient's subproblem, row and value."""
        table = np.zeros((1, len(y)))
        table[0, rows] = values
        return table

    def arranged(self, y: Array, support: Array) -> tuple[Array, Array]:
        """The support vectors in the order that an `Expansion` keeps, and its `counts`."""
        return support, np.array([len(support)])


@stored("task/classification")
@dataclass(frozen=True)
class Classification(Task):
    """The hinge loss, on each pair of classes. The targets are class numbers from 0."""

    classes: int

    def subproblems(self, y: Array) -> list[Subproblem]:
        if self.classes == 2:
            return [Subproblem(np.arange(len(y)), 1.0 - 2.0 * y)]
        members = [np.flatnonzero(y == c) for c in range(self.classes)]
        found = []
        for first, second in zip(*class_pairs(self.classes), strict=True):
            rows = np.sort(np.concatenate([members[first], members[second]]), kind="stable")
            found.append(Subproblem(rows, np.where(y[rows] == first, 1.0, -1.0)))
        return found

    @property
    def subproblem_count(self) -> int:
        return self.classes * (self.classes - 1) // 2

    def bundles(self, y: Array, most: int, shared_rows: int, run_rows: int) -> list[Bundle]:
        """Classes are cut into runs of `run_rows`. The pairs between two runs make a bundle."""
        if self.classes == 2 and self.form is solvers.Form.ZERO_SUM:  # ν needs its rows by class
            return super().bundles(y, most, shared_rows, run_rows)
        counts = np.bincount(y, minlength=self.classes)
        first, second = class_pairs(self.classes)
        small = (counts[first] + counts[second] <= most).nonzero()[0]
        bundle = partial(self._bundle, y.argsort(kind="stable"), counts)
        if len(y) <= shared_rows or not len(small):
            return [bundle(small)] if len(small) else []
        runs = (counts.cumsum() - counts) // run_rows
        keys = runs[first[small]] * (runs[-1] + 1) + runs[second[small]]
        order = keys.argsort(kind="stable")
        cuts = np.diff(keys[order]).nonzero()[0] + 1
        return list(map(bundle, np.split(small[order], cuts)))

    def _bundle(self, by_class: Array, counts: Array, numbers: Array) -> Bundle:
        sides = np.column_stack([side[numbers] for side in class_pairs(self.classes)]).ravel()
        used_counts = np.zeros_like(counts)
        used_counts[sides] = counts[sides]
        rows = by_class[(used_counts > 0).repeat(counts)]
        # Each side of each pair is then one stretch of the matrix's rows.
        lengths = counts[sides]
        shifts = used_counts.cumsum()[sides] - lengths.cumsum()
        places = np.arange(lengths.sum()) + shifts.repeat(lengths)
        targets = np.tile([1.0, -1.0], len(numbers)).repeat(lengths)
        return Bundle(numbers, lengths[::2] + lengths[1::2], rows, places, targets)

    def largest_subproblem(self, y: Array) -> tuple[int, int]:
        if self.classes == 2:
            return len(y), len(y)
        rows = int(np.sort(np.bincount(y))[-2:].sum())
        return rows, rows

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> solvers.DualProblem:
        return solvers.classification(gram, targets > 0, costs, convex)

    def has_both_sides(self, targets: Array) -> bool:
        return bool((targets > 0).any() and (targets < 0).any())

    def strata(self, y: Array) -> Array:
        return y

    def output(self, decisions: Array) -> Array:
        return class_support(decisions, self.classes).argmax(axis=1)

    def margins(self, decisions: Array, y: Array) -> Array:
        """The least decision in favour of the row's class: under 0 is an error."""
        return least_margins(decisions, y, self.classes)

    def losses(self, decisions: Array, y: Array) -> Array:
        """The error. A little of the hinge loss breaks ties between equal counts."""
        first, second = (side == y[:, None] for side in class_pairs(self.classes))
        hinge = np.clip(1 - decisions * (1.0 * first - second), 0, 2) * (first | second)
        return (self.output(decisions) != y) + 0.25 * hinge.sum(axis=1) / (self.classes - 1)

    def coefficient_table(self, y: Array, numbers: Array, rows: Array, values: Array) -> Array:
        """As in LIBSVM, a row has one coefficient against each of the other classes."""
        if self.classes == 2:
            return super().coefficient_table(y, numbers, rows, values)
        own = y[rows]
        rivals = np.add(*class_pairs(self.classes))[numbers] - own
        table = np.zeros((self.classes - 1, len(y)))
        table.ravel()[(rivals - (rivals > own)) * len(y) + rows] = values
        return table

    def arranged(self, y: Array, support: Array) -> tuple[Array, Array]:
        by_class = support[y[support].argsort(kind="stable")]
        return by_class, np.bincount(y[support], minlength=self.classes)


@stored("task/regression")
@dataclass(frozen=True)
class Regression(Task):
    """The ε-insensitive loss: errors smaller than `epsilon` are free."""

    epsilon: float = 0.1

    def largest_subproblem(self, y: Array) -> tuple[int, int]:
        return len(y), 2 * len(y)

    def dual(self, gram: Gram, targets: Array, costs: Array, convex: bool) -> solvers.DualProblem:
        return solvers.regression(gram, targets, costs, self.epsilon, convex)

    def tolerance(self, tol: float, targets: Array) -> float:
        # A target in thousandths would meet an absolute tolerance before anything was learnt.
        return tol * (min(float(targets.std()), 1.0) or 1.0)

    def gradient_scale(self, y: Array) -> float:
        return float(np.abs(y).max()) + self.epsilon

    def strata(self, y: Array) -> Array:
        edges = np.quantile(y, np.arange(1, TARGET_BANDS) / TARGET_BANDS)
        return np.unique(np.searchsorted(edges, y), return_inverse=True)[1]

    def margins(self, decisions: Array, y: Array) -> Array:
        """The residuals."""
        return y - decisions[:, 0]

    def losses(self, decisions: Array, y: Array) -> Array:
        return self.margins(decisions, y) ** 2
