"""Cross-validating a candidate. Scalings, rankings and widths see a fold's training rows only."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import loops
from ..base import limits, monitor
from ..base.arrays import Array
from ..estimators.classes import class_pairs
from ..estimators.folds import Fold
from ..estimators.tasks import Classification
from ..estimators.training import train
from ..estimators.training_set import TrainingSet
from ..gram.matrix import Gram, StoredGram
from ..kernels import Kernel, Linear
from ..kernels.evaluator import combine
from ..kernels.fitted import FittedKernel
from ..kernels.scaling import FeatureMap
from .candidates import Candidate, Loss, Trial
from .landmarks import FEWEST_LANDMARKS
from .machines import (
    ROUGH_TOLERANCE,
    ROWS_FOR_A_LANDMARK,
    STEPS_PER_VARIABLE,
    Machine,
    Trainer,
    as_trained_on,
    has_classes,
    solve_smooth,
)
from .sampling import thinned
from .scores import Scorer, order_of_appearance
from .selection import ranked_features

KEPT_ROWS = 2100  # of training; up to here, each fold's distances are computed once and kept
UNSOLVED = 0.2  # of the margin: with this violation left, a fit says little about its optimum


class _Variables(NamedTuple):
    """All of a fold's dual problems, laid end to end for the compiled loop."""

    ends: Array
    rows: Array  # of the fold, for each variable
    linear: Array
    lower: Array
    upper: Array
    slots: Array  # where each variable is remembered from fold to fold
    signs: Array  # of each problem's decisions


@dataclass(frozen=True, eq=False)
class Split:
    """A fold's two sides, perhaps thinned."""

    data: TrainingSet  # the training rows, with their share of the weights
    train: Array  # those rows in the whole set
    test: Array
    shares: Array  # of the test rows' weights that they stand for; over 1 if they were thinned
    seed: int

    @cached_property
    def ranking(self) -> Array:
        """The columns, most useful first."""
        return ranked_features(self.data.part(self.data.sample(KEPT_ROWS)), self.seed)


class Validation:
    """Scores candidates on folds of `data` that are thinned to at most `rows` and `held_rows`.

    A swarm's candidate that needs many steps just loses its place to another. In a race there may
    be no other, so it is solved to the end.
    """

    def __init__(
        self,
        data: TrainingSet,
        folds: Sequence[Fold],
        rows: int,
        held_rows: int,
        trainer: Trainer,
        scoring: str,
        counts_errors: bool = False,
        is_race: bool = False,
    ) -> None:
        self.data, self.trainer, self.rows, self.is_race = data, trainer, rows, is_race
        self.splits: list[Split] = []
        for fold in folds:
            trained = thinned(data, fold.trained, rows)
            held = thinned(data, fold.held, held_rows // len(folds), keep_total=True)
            train_rows, part = data.share(trained)
            self.splits.append(
                Split(part, train_rows, held.nonzero()[0], held[held > 0], trainer.seed)
            )
        self.is_whole = all(np.count_nonzero(fold.trained) <= rows for fold in folds)
        self.size = max(len(split.train) for split in self.splits)
        self.tested = np.concatenate([split.test for split in self.splits])
        self.shares = np.concatenate([split.shares for split in self.splits])
        classes = data.task.classes if isinstance(data.task, Classification) else None
        weights = data.weights[self.tested] * self.shares
        self.scorer = Scorer(scoring, data.y[self.tested], weights, classes, counts_errors)
        self.forget()

    def units_and_draws(self) -> tuple[Array, Array]:
        """For each held-out row: a number shared by dependent rows, and its observations."""
        data, tested = self.data, self.tested
        units = data.units[tested]
        is_counted = data.is_counted[tested] & (data.design.groups is None)
        draws = data.observations[tested] * np.minimum(self.shares, 1)
        own_units = units.max() + is_counted.cumsum()
        return np.where(is_counted, own_units, units), np.where(is_counted, draws, 1.0)

    def forget(self) -> None:
        """Let go of the kept distances and scalings."""
        self._measures: OrderedDict[Hashable, Array] = OrderedDict()
        self._scalings: list[dict[Hashable, FeatureMap]] = [{} for _ in self.splits]
        self._layouts: dict[int, tuple[Array, ...]] = {}
        self._lock, self._room = threading.Lock(), 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.forget()

    def _matrix(self, number: int, kernel: Kernel) -> Array:
        """The kernel from a fold's training rows, then its held-out rows, to its training rows."""
        split, measures, prepared = self.splits[number], [], None
        for place, factor in enumerate(kernel.factors):
            key = number, factor.measure, factor.instruction().inner_gamma, factor.view_key
            if (found := self._measures.get(key)) is None:
                if prepared is None:
                    data = split.data
                    scalings = self._scalings[number]
                    fitted, _ = FittedKernel.fit(
                        kernel, data.X, data.weights, data.strata, scalings=scalings
                    )
                    prepared = fitted.prepare(self.data.X[np.r_[split.train, split.test]])
                found = fitted.measures(prepared, len(split.train), place)
                with self._lock:
                    self._room = self._room or limits.cache_bytes() // 2
                    self._measures[key] = found
                    while len(self._measures) * found.nbytes > self._room:
                        self._measures.popitem(last=False)
            measures.append(found)
        return combine(kernel, measures)

    def _layout(self, number: int) -> tuple[Array, ...]:
        """A fold's pairs of classes end to end: each one's end and sign, and each variable's row,
        target and rival class. The class that appears first is +1, whatever the names are.
        """
        if number not in self._layouts:
            data, classes = self.splits[number].data, self.scorer.classes
            assert classes is not None
            subproblems, (first, second) = data.task.subproblems(data.y), class_pairs(classes)
            turn = order_of_appearance(self.data.y, classes).argsort()
            signs = np.where(turn[first] < turn[second], 1.0, -1.0)
            sizes = [len(own.rows) for own in subproblems]
            rows, targets = map(np.concatenate, zip(*subproblems, strict=True))
            rivals = np.repeat(first + second, sizes) - data.y[rows]
            targets = targets * np.repeat(signs, sizes)
            self._layouts[number] = np.cumsum(sizes), signs, rows, targets, rivals
        return self._layouts[number]

    def _variables(self, number: int, data: TrainingSet, costs: Array) -> _Variables:
        """The pairs' problems are separable, so the task builds them all as one dual."""
        if has_classes(data):
            ends, signs, rows, targets, kinds = self._layout(number)
        else:
            rows, targets, signs = np.arange(len(data)), data.y, np.ones(1)
        unread = Gram()
        unread.size, unread.magnitude = len(rows), 1.0
        dual = data.task.dual(unread, targets, costs[rows], True)
        rows = rows[dual.rows]
        if not has_classes(data):
            ends, kinds = np.array([dual.size]), dual.upper > 0
        slots = (self.scorer.classes or 2) * self.splits[number].train[rows] + kinds
        return _Variables(ends, rows, dual.linear, dual.lower, dual.upper, slots, signs)

    def _from_matrix(
        self, number: int, candidate: Candidate, kernel: Kernel, memory: Array
    ) -> Array:
        data, K = as_trained_on(candidate, self.splits[number].data), self._matrix(number, kernel)
        size, costs = len(data), candidate.costs(data)
        if candidate.loss is Loss.SMOOTH:
            subproblems, gram = data.task.subproblems(data.y), StoredGram(K[:size], 1.0)
            table, biases = np.zeros((size, len(subproblems))), np.zeros(len(subproblems))
            for column, own in enumerate(subproblems):
                model = solve_smooth(gram, data, own, costs, rank=0).model
                table[own.rows, column], biases[column] = model.beta, model.bias
            return K[size:] @ table + biases
        if self.trainer.inner is None and (kernel.is_psd or candidate.repair == "as-is"):
            *problems, signs = self._variables(number, data, costs)
            out = np.empty((len(K) - size, len(signs)))
            effort = ROUGH_TOLERANCE, STEPS_PER_VARIABLE
            violation = loops.folds.held_out(K, *problems, memory, *effort, out)
            if violation < UNSOLVED or not self.is_race:
                return out * signs
        positions = replace(data, X=np.arange(size)[:, None])
        recipe = self.trainer.recipe(candidate, data, is_rough=True)
        fit = train(StoredGram(K[:size]), positions, recipe, kernel.is_psd)
        return fit.expansion.decisions(K[size:])

    def _kernel(self, number: int, candidate: Candidate) -> Kernel:
        kernel = candidate.kernel_in(number)
        if candidate.features:
            return kernel.on(np.sort(self.splits[number].ranking[: candidate.features]).tolist())
        return kernel

    def machine(self, candidate: Candidate, number: int = 0) -> Machine:
        """The candidate, trained on one fold's training rows."""
        kernel, data = self._kernel(number, candidate), self.splits[number].data
        return self.trainer.fit(candidate, kernel, data, is_rough=True)

    def trial_and_machine(self, candidate: Candidate) -> tuple[Trial, Machine | None]:
        """Where the rows are many, also the first fold's model, for a search that is cut short."""
        parts, machines = [], []
        # A race tries a kernel only once, and landmarks may spare it most of the matrix.
        is_spared = self.is_race and candidate.loss is Loss.SMOOTH
        most_kept = ROWS_FOR_A_LANDMARK * FEWEST_LANDMARKS if is_spared else KEPT_ROWS
        memory = np.zeros(len(self.data) * (self.scorer.classes or 2))
        for number, split in enumerate(self.splits):
            monitor.checkpoint()
            kernel = self._kernel(number, candidate)
            # Unscaled, a linear kernel's matrix may have lost the digits of its smaller columns.
            is_raw = isinstance(kernel, Linear) and kernel.scaling in (None, "none")
            with monitor.quietly():
                if self.size <= most_kept and not is_raw and not self.trainer.rank:
                    found = self._from_matrix(number, candidate, kernel, memory)
                    parts.append(candidate.power.inverse(found) if candidate.power else found)
                else:
                    machines.append(self.machine(candidate, number))
                    parts.append(machines[-1].expansion.decisions(self.data.X[split.test]))
        trial = self.scorer.trial(candidate, self.size, np.concatenate(parts))
        return trial, machines[0] if machines else None
