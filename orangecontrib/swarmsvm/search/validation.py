"""Cross-validating a candidate. Scalings and rankings see a fold's training rows only."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import loops
from ..base import limits, monitor
from ..base.arrays import Array
from ..estimators import folds as splits
from ..estimators.classes import class_pairs
from ..estimators.recipe import Recipe
from ..estimators.tasks import Regression
from ..estimators.training import train
from ..estimators.training_set import TrainingSet
from ..gram.matrix import StoredGram
from ..kernels import Kernel, Linear
from ..kernels.evaluator import combine
from ..kernels.fitted import FittedKernel
from ..solvers import SPPO, Decomposition, Solver
from .candidates import Candidate, Trial, class_count, class_weights
from .scores import Scorer
from .selection import ranked_features

INNER_SWARM = SPPO(iterations=60)
TOL = 0.02  # enough to rank candidates
STEPS_PER_VARIABLE = 12
KEPT_ROWS = 2600  # up to here, each fold's distances are computed once and kept


def with_epsilon(data: TrainingSet, candidate: Candidate) -> TrainingSet:
    """The rows, with the candidate's formulation."""
    return data if class_count(data) else replace(data, task=Regression(candidate.epsilon))


@dataclass(frozen=True, eq=False)
class Fold:
    data: TrainingSet  # the training rows, with the held-out share taken off their weights
    train: Array
    test: Array
    seed: int

    @cached_property
    def ranking(self) -> Array:
        data = self.data.part(self.data.sample(KEPT_ROWS))
        return ranked_features(data.X, data.y, data.weights, class_count(data), self.seed)

    @cached_property
    def variables(self) -> tuple[Array, Array, Array, Array]:
        """For the compiled loop: each problem's end; each variable's row, sign and memory slot."""
        data, count = self.data, len(self.train)
        if not class_count(data):
            rows, positive = np.tile(np.arange(count), 2), np.arange(2 * count) < count
            return np.array([2 * count]), rows, positive, 2 * self.train[rows] + positive
        pairs = data.task.subproblems(data.y)
        rows = np.concatenate([own for own, _ in pairs])
        positive = np.concatenate([targets > 0 for _, targets in pairs])
        ends = np.cumsum([len(own) for own, _ in pairs])
        first, second = np.repeat(class_pairs(class_count(data)), np.diff(ends, prepend=0), axis=1)
        return (
            ends,
            rows,
            positive,
            class_count(data) * self.train[rows] + np.where(positive, second, first),
        )


class Validation:
    """`inner` is the trainer, or None for the automatic choice. At most `used` folds are scored."""

    def __init__(
        self, data: TrainingSet, folds: int, used: int, scoring: str, smooth: bool,
        inner: Solver | None, seed: int,
    ) -> None:  # fmt: skip
        self.data, self.inner, self.seed = data, inner, seed
        self.folds: list[Fold] = []
        weights = []
        everything = np.ones(len(data))
        for trained, held in (data.folds(folds, seed) or [splits.Fold(everything, everything)])[
            :used
        ]:
            # With one row for each of two classes, nothing can be held out.
            rows, part = data.share(trained if np.count_nonzero(trained) > 1 else everything)
            test = held.nonzero()[0]
            self.folds.append(Fold(part, rows, test, seed))
            weights.append((data.weights * held)[test])
        tested = np.concatenate([fold.test for fold in self.folds])
        self.scorer = Scorer(
            scoring, data.y[tested], np.concatenate(weights), class_count(data), smooth
        )
        self.forget()

    def forget(self) -> None:
        self._measures: OrderedDict[Any, Array] = OrderedDict()
        self._lock, self._room = threading.Lock(), 0

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.forget()

    def solver_for(self, kernel: Kernel) -> Solver:
        return self.inner or (Decomposition() if kernel.is_psd else INNER_SWARM)

    def recipe(self, candidate: Candidate, data: TrainingSet, **more: Any) -> Recipe:
        solver, weights = self.solver_for(candidate.kernel), class_weights(data, candidate.balance)
        needs_repair = solver.needs_convexity and candidate.repair == "as-is"
        repair = "flip" if needs_repair else candidate.repair
        return Recipe(candidate.C, weights, solver, indefinite=repair, seed=self.seed, **more)

    def _matrix(self, number: int, kernel: Kernel) -> Array:
        """The kernel from a fold's training rows, then its held-out rows, to its training rows."""
        fold, measures, prepared = self.folds[number], [], None
        for place, factor in enumerate(kernel.factors):
            view = factor.columns, factor.scaling, factor.row_form
            key = number, factor.measure, factor.instruction().inner_gamma, view
            if (found := self._measures.get(key)) is None:
                if prepared is None:
                    data = fold.data
                    fitted = FittedKernel.fit(kernel, data.X, data.weights, data.strata)[0]
                    prepared = fitted.prepare(self.data.X[np.concatenate([fold.train, fold.test])])
                found = fitted.measures(prepared, len(fold.train), place)
                with self._lock:
                    self._room = self._room or limits.cache_bytes()
                    self._measures[key] = found
                    while len(self._measures) * found.nbytes > self._room:
                        self._measures.popitem(last=False)
            measures.append(found)
        return combine(kernel, measures)

    def _decisions(
        self, number: int, candidate: Candidate, memory: Array, deadline: float
    ) -> Array:
        fold, kernel = self.folds[number], candidate.kernel
        data, size = with_epsilon(fold.data, candidate), len(fold.train)
        if candidate.features:
            kernel = kernel.on(np.sort(fold.ranking[: candidate.features]))
        # Unscaled, a linear kernel's matrix may have lost the digits of its smaller columns.
        is_raw = isinstance(kernel, Linear) and kernel.scaling in (None, "none")
        is_kept = len(self.data) <= KEPT_ROWS and not is_raw
        if is_kept and self.inner is None and kernel.is_psd:
            ends, rows, positive, slots = fold.variables
            weights = class_weights(data, candidate.balance)
            costs = candidate.C * (
                data.weights if weights is None else data.weights * weights[data.y]
            )
            costs, signs = costs[rows], 2.0 * positive - 1
            linear = -signs if class_count(data) else signs * candidate.epsilon - data.y[rows]
            upper, out = costs * positive, np.empty((len(fold.test), len(ends)))
            loops.folds.held_out(
                self._matrix(number, kernel),
                ends,
                rows,
                linear,
                upper - costs,
                upper,
                slots,
                memory,
                TOL,
                STEPS_PER_VARIABLE,
                out,
            )
            return out
        recipe = self.recipe(candidate, data, tol=TOL, deadline=deadline)
        if recipe.solver.name == Decomposition.name:
            recipe = replace(recipe, solver=Decomposition(iterations=3 * STEPS_PER_VARIABLE * size))
        if not is_kept:
            return train(kernel, data, recipe).expansion.decisions(self.data.X[fold.test])
        K, positions = self._matrix(number, kernel), replace(data, X=np.arange(size)[:, None])
        fit = train(StoredGram(K[:size]), positions, recipe, kernel.is_psd)
        return fit.expansion.decisions(K[size:])

    def trial(self, job: tuple[Candidate, Array | None, float]) -> Trial | None:
        """The job is a candidate, a rival's row losses and a deadline on the clock `time.time`.

        None means that time ran out. A candidate far behind the rival is dropped early.
        """
        candidate, rival, deadline = job
        scorer, began, done = self.scorer, time.perf_counter(), 0
        parts: list[Array] = []
        memory = np.zeros(len(self.data) * max(class_count(self.data), 2))
        watcher, own_deadline = monitor.current(), deadline - time.time() + time.monotonic()

        def ended(fitness: float, score: float = np.nan, *held_out: Array) -> Trial:
            seconds = (time.perf_counter() - began) / max(len(parts), 1)
            return Trial(candidate, fitness, score, len(self.data), seconds, *held_out)

        for number, fold in enumerate(self.folds):
            monitor.checkpoint()
            if time.time() > deadline or (deadline < np.inf and watcher.should_finish()):
                return None
            with monitor.quietly():
                parts.append(self._decisions(number, candidate, memory, own_deadline))
            done += len(fold.test)
            if not np.isfinite(parts[-1]).all():
                return ended(np.inf)
            if rival is not None and 60 <= done <= 0.45 * len(scorer.y):
                behind = scorer.row_losses(np.concatenate(parts), slice(done)) - rival[:done]
                if behind.mean() > 0.15 * rival.mean() + 2.5 * behind.std() / np.sqrt(done):
                    return ended(2 + behind.mean() + rival.mean())
        if time.time() > deadline:
            return None
        decisions, weights = np.concatenate(parts), scorer.weights[None]
        losses = scorer.row_losses(decisions)
        # Of two equally good candidates, the one with fewer features wins.
        fitness = scorer.fitness(decisions, losses, weights)[0] * (1 + 1e-4 * candidate.features)
        score = scorer.score(decisions, weights)[0]
        return ended(float(fitness), float(score), decisions.astype(np.float32), losses)
