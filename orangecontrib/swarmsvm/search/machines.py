"""Training one candidate, with whichever method its loss and size call for."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..base.threads import clock
from ..estimators.fit import assemble
from ..estimators.predictor import Expansion
from ..estimators.recipe import Recipe
from ..estimators.subproblem import Point
from ..estimators.summary import FitSummary
from ..estimators.tasks import Classification, Regression, Subproblem
from ..estimators.training import train
from ..estimators.training_set import TrainingSet
from ..gram.computed import gram_of
from ..gram.matrix import Gram
from ..kernels import Kernel
from ..kernels.fitted import FittedKernel
from ..solvers import Decomposition, Solver, Status
from . import smooth
from .candidates import Candidate, Loss
from .landmarks import (
    MOST_ENTRIES,
    MOST_LANDMARKS,
    LandmarkRidge,
    enough_landmarks,
    landmarks_among,
)
from .sampling import telling_rows, thinned
from .target import PoweredExpansion

# Past this many rows, fits go one at a time and share the threads, which also bounds the memory.
SHARED_ROWS = 5000
EXACT_SMOOTH_ROWS = 22_000  # past this, most of the matrix is computed again at every step
ROWS_FOR_A_LANDMARK = 6  # with more landmarks, an exact fit is as quick
MOST_SMOOTH_ROWS = 150_000  # past this, more rows would leave room for too few landmarks
ROUGH_TOLERANCE = 0.02  # enough to rank candidates
UNLIMITED_ROWS = 600  # on which even a slow fit is soon over
STEPS_PER_VARIABLE = 12  # in a rough fit; a candidate that needs many more is a poor one


class Machine(NamedTuple):
    """A trained candidate."""

    expansion: Expansion
    alpha: Array  # for each training row
    summary: FitSummary


def has_classes(data: TrainingSet) -> bool:
    """Whether the target is a class."""
    return isinstance(data.task, Classification)


def as_trained_on(candidate: Candidate, data: TrainingSet) -> TrainingSet:
    """The rows with the candidate's formulation and its transform of the target."""
    if has_classes(data):
        return data
    y = data.y if candidate.power is None else candidate.power(data.y)
    return replace(data, y=y, task=Regression(candidate.epsilon))


def _landmarks(
    gram: Gram, targets: Array, costs: Array, is_logistic: bool, rank: int | None
) -> Array | None:
    """None for an exact fit."""
    rows, sides = gram.size, targets > 0
    if gram.factor() is not None:
        return None
    if rank is not None:
        return landmarks_among(sides, rank) if 0 < rank < rows else None
    affordable, precisions = min(MOST_ENTRIES // rows, MOST_LANDMARKS), costs
    if is_logistic:  # its curvature where nothing is known but the classes' shares
        share = costs @ sides / costs.sum()
        precisions = costs * smooth.MARGIN * share * (1 - share)
    most = min(rows / ROWS_FOR_A_LANDMARK, affordable / 2)
    if (landmarks := enough_landmarks(gram, sides, precisions, most)) is not None:
        return landmarks
    return landmarks_among(sides, affordable) if rows > EXACT_SMOOTH_ROWS else None


def solve_smooth(
    gram: Gram, data: TrainingSet, own: Subproblem, costs: Array, rank: int | None = None
) -> smooth.Solved:
    """One subproblem with the smooth loss. `gram` and `costs` are on all the rows of `data`."""
    rows, targets = own
    if not data.task.has_both_sides(targets):
        constant = smooth.Smooth(np.zeros(len(rows)), float(np.sign(targets.sum())), targets, 0.0)
        return smooth.Solved(constant, 0.0, 0, 0.0)
    gram = gram if len(rows) == gram.size else gram.subset(rows)
    ridge: smooth.Ridge
    if (landmarks := _landmarks(gram, targets, costs[rows], has_classes(data), rank)) is None:
        ridge = smooth.ridge_for(gram, costs[rows].max(), has_classes(data))
    else:
        ridge = LandmarkRidge(gram, landmarks)
    solved = (smooth.logistic if has_classes(data) else smooth.squared)(ridge, targets, costs[rows])
    return solved if landmarks is None else solved._replace(rank=len(landmarks))


@dataclass(frozen=True)
class Trainer:
    """The user's choices about training. `inner` is their solver, or None for the usual one."""

    inner: Solver | None = None
    rank: int | None = None
    seed: int = 0

    def recipe(self, candidate: Candidate, data: TrainingSet, is_rough: bool) -> Recipe:
        """For the margin loss."""
        solver = self.inner or Decomposition()
        # Small problems are solved together, which a limit on iterations would prevent.
        is_large = data.task.largest_subproblem(data.y)[0] > UNLIMITED_ROWS
        if is_rough and is_large and solver.name == Decomposition.name:
            solver = Decomposition(iterations=3 * STEPS_PER_VARIABLE * len(data))
        needs_repair = solver.needs_convexity and candidate.repair == "as-is"
        recipe = Recipe(
            candidate.C,
            candidate.class_weights(data),
            solver,
            indefinite="flip" if needs_repair else candidate.repair,
            rank=self.rank,
            seed=self.seed,
        )
        return replace(recipe, tol=ROUGH_TOLERANCE) if is_rough else recipe

    def fit(
        self, candidate: Candidate, kernel: Kernel, data: TrainingSet, is_rough: bool = False
    ) -> Machine:
        """Train the candidate with `kernel`, which is its own or a fold's version of it."""
        alpha, rows = np.zeros(len(data)), np.arange(len(data))
        data, most = as_trained_on(candidate, data), telling_rows(data)
        if candidate.loss is Loss.SMOOTH:
            most = min(most, MOST_SMOOTH_ROWS)
        if most < len(data) and self.rank != 0:
            rows, data = data.share(thinned(data, np.ones(len(data)), most, keep_total=True))
        if candidate.loss is Loss.SMOOTH:
            machine = self._fit_smooth(kernel, data, candidate.costs(data))
        else:
            fit = train(kernel, data, self.recipe(candidate, data, is_rough))
            machine = Machine(fit.expansion, fit.alpha, fit.summary)
        alpha[rows] = machine.alpha
        machine = machine._replace(alpha=alpha)
        if candidate.power is None:
            return machine
        return machine._replace(expansion=PoweredExpansion.of(machine.expansion, candidate.power))

    def _fit_smooth(self, kernel: Kernel, data: TrainingSet, costs: Array) -> Machine:
        began = clock()
        fitted, prepared = FittedKernel.fit(kernel, data.X, data.weights, data.strata)
        gram, subproblems = gram_of(fitted.program, prepared), data.task.subproblems(data.y)
        solved = [solve_smooth(gram, data, own, costs, self.rank) for own in subproblems]
        points = [Point(np.abs(s.model.beta), s.model.beta, s.model.bias, None) for s in solved]
        expansion, support, alpha = assemble(
            fitted, data, [own.rows for own in subproblems], points
        )
        steps, gain = sum(s.steps for s in solved), max(s.last_gain for s in solved)
        status = Status.OPTIMAL if gain <= smooth.CLOSE_ENOUGH else Status.OUT_OF_ITERATIONS
        objective = sum(s.objective for s in solved)
        summary = FitSummary(
            status.value, steps, steps, objective, gain, gain, len(support), clock() - began
        )
        rank = max(s.rank for s in solved)
        return Machine(expansion, alpha, replace(summary, rank=rank))
