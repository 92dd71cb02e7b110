"""The fits of all the subproblems, kept end to end.

Many classes make many thousands of pairs, so whatever reads them all reads whole arrays. One pair's
own objects are made only when someone asks for that pair.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple, overload

import numpy as np

from ..base.arrays import Array
from ..solvers import Solution
from .folds import Fold
from .subproblem import Point, SubproblemFit
from .threshold import Threshold


class Models(NamedTuple):
    """The models of some subproblems, with their rows end to end."""

    numbers: Array  # of those subproblems
    sizes: Array
    biases: Array
    rows: Array
    alpha: Array
    coefficients: Array

    @classmethod
    def of(cls, number: int, rows: Array, point: Point) -> "Models":
        """Of one subproblem."""
        own = np.array([number]), np.array([len(rows)]), np.array([point.bias])
        return cls(*own, rows, point.alpha, point.coefficients)

    def supports(self) -> "Models":
        """Without the rows that have no part in them. With many classes, most have none."""
        kept = ((self.alpha != 0) | (self.coefficients != 0)).nonzero()[0]
        sizes = np.diff(kept.searchsorted(self.sizes.cumsum()), prepend=0)
        of_rows = self.rows[kept], self.alpha[kept], self.coefficients[kept]
        return Models(self.numbers, sizes, self.biases, *of_rows)


class HeldDecisions(NamedTuple):
    """Decisions on held-out rows, each from a refit of one subproblem, in runs by subproblem."""

    counts: Array  # for each subproblem
    folds: Array
    rows: Array
    shares: Array  # of those rows' weights
    targets: Array
    decisions: Array


def joined(parts: Sequence[tuple[Array, ...]]) -> Iterable[Array]:
    """The fields of several tuples of arrays, end to end."""
    return parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))


class Solved(NamedTuple):
    """Subproblems that were solved together, or one that was solved alone."""

    models: Models
    held: HeldDecisions | None
    solution: Solution  # of them all as one problem
    iterations: Array
    traces: list[Array]
    part: Callable[[int], SubproblemFit]  # from a place in `models.numbers`
    thresholds: dict[int, Threshold]  # of the subproblems that have one
    weights: Array | None = None  # only a subproblem that was solved alone can have them
    nu_raised: bool = False

    @classmethod
    def alone(cls, number: int, fit: SubproblemFit, folds: list[Fold]) -> "Solved":
        """`folds` are those that `fit.held_out` is of."""
        (rows, targets), held = fit.subproblem, None
        if folds:
            shares = np.array([fold.held[rows] for fold in folds])
            turns, places = shares.nonzero()
            held = HeldDecisions(
                counts=np.array([len(places)]),
                folds=turns,
                rows=rows[places],
                shares=shares[turns, places],
                targets=targets[places],
                decisions=np.concatenate(fit.held_out),
            )
        return cls(
            Models.of(number, rows, fit.final),
            held,
            fit.solution,
            np.array([fit.solution.iterations]),
            [np.array(fit.solution.trace).reshape(-1, 6)],
            partial(list.__getitem__, [fit]),
            {number: fit.threshold} if fit.threshold else {},
            fit.final.weights,
            fit.nu_raised,
        )


class Parts(Sequence[SubproblemFit]):
    """Each subproblem's fit, in the order of the decisions' columns."""

    def __init__(self, solved: list[Solved]) -> None:
        self.solved = solved
        self.models = Models(*joined([group.models for group in solved]))
        self._order = self.models.numbers.argsort()

    def __len__(self) -> int:
        return len(self._order)

    @cached_property
    def _homes(self) -> list[tuple[Solved, int]]:
        homes = [(group, place) for group in self.solved for place in range(len(group.traces))]
        return [homes[place] for place in self._order]

    @overload
    def __getitem__(self, number: int) -> SubproblemFit: ...
    @overload
    def __getitem__(self, number: slice) -> list[SubproblemFit]: ...
    def __getitem__(self, number: int | slice) -> SubproblemFit | list[SubproblemFit]:
        if isinstance(number, slice):
            return [group.part(place) for group, place in self._homes[number]]
        group, place = self._homes[number]
        return group.part(place)

    @property
    def iterations(self) -> Array:
        """Of each subproblem."""
        return np.concatenate([group.iterations for group in self.solved])[self._order]

    @property
    def traces(self) -> list[Array]:
        """For each subproblem, a row for each `TracePoint`."""
        traces = [trace for group in self.solved for trace in group.traces]
        return [traces[place] for place in self._order.tolist()]

    @property
    def watching_seconds(self) -> float:
        """Spent only on the traces."""
        return sum(group.solution.watching_seconds for group in self.solved)

    @property
    def thresholds(self) -> dict[int, Threshold]:
        """Of the subproblems that have one."""
        return dict(item for group in self.solved for item in group.thresholds.items())

    @property
    def weights(self) -> dict[int, Array]:
        """Of the linear models that keep them."""
        return {int(g.models.numbers[0]): g.weights for g in self.solved if g.weights is not None}
