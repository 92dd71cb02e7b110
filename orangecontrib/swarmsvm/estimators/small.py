"""Fitting small subproblems together, with their folds, through `solvers.batch`."""

from functools import partial

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..gram.matrix import Gram, StoredGram
from ..solvers import Decomposition, DualProblem, Form
from ..solvers.batch import BATCH_VARIABLES, Batch, BatchSolution, solve_batch
from .folds import Fold
from .parts import HeldDecisions, Models, Solved
from .recipe import Recipe
from .subproblem import FOLD_TOLERANCE, Point, SubproblemFit, levelled, require_model
from .tasks import Bundle, Subproblem, Task
from .threshold import SMALL_SUM, is_nearly_diagonal
from .training_set import TrainingSet

MOST_CURVES = 45  # with more subproblems than ten classes have, each gets only its last point
# The batch doesn't follow its rounding error as the driver does, so that must be far under the
# tolerance even at this many times the largest |K| and cost.
WORST_ROUNDING = 1e-11


def small_bundles(data: TrainingSet, recipe: Recipe, stiffness: float) -> list[Bundle]:
    """The subproblems to solve in batches, if their kernel is exact and needs no repair."""
    is_usual = type(recipe.solver) is Decomposition and recipe.solver.iterations is None
    if not is_usual or data.task.form is not Form.ZERO_SUM or monitor.current().replay:
        return []
    if WORST_ROUNDING * stiffness > data.task.tolerance(recipe.tol, data.y):
        return []
    return data.task.bundles(data.y, BATCH_VARIABLES)


def _held_decisions(
    task: Task,
    bundle: Bundle,
    problem: DualProblem,
    batch: Batch,
    found: BatchSolution,
    costs: Array,
    folds: list[Fold],
) -> HeldDecisions:
    """Each fold is the same batch with narrower bounds, started from the full solution."""
    rows, sizes, count = bundle.rows[bundle.places], bundle.sizes, len(bundle.places)
    starts, tol = sizes.cumsum() - sizes, task.tolerance(FOLD_TOLERANCE, bundle.targets)
    full = found.points
    own = (full.gradient - batch.linear)[:count] + full.figures.bias.repeat(sizes)
    found_decisions, shares = np.empty((2, len(folds), count))
    for number, fold in enumerate(folds):
        monitor.checkpoint()
        trained = fold.trained[rows]
        kept = trained if batch.ends[-1] == count else trained[problem.rows]
        narrowed = batch._replace(lower=batch.lower * kept, upper=batch.upper * kept)
        refit = narrowed.advance(tol, batch.budgets, full.beta * kept)
        decisions = levelled((refit.gradient - batch.linear)[:count], own, trained * costs, sizes)
        # If a class has no other row to learn from, the full model's decisions stand in.
        is_lopsided = np.add.reduceat(narrowed.upper, starts) == 0
        is_lopsided |= np.add.reduceat(narrowed.lower, starts) == 0
        if is_lopsided.any():
            decisions = np.where(is_lopsided.repeat(sizes), own, decisions)
        found_decisions[number], shares[number] = decisions, fold.held[rows]
    places, turns = (shares > 0).T.nonzero()
    return HeldDecisions(
        counts=np.diff(places.searchsorted(starts), append=len(places)),
        folds=turns,
        rows=rows[places],
        shares=shares[turns, places],
        targets=bundle.targets[places],
        decisions=found_decisions[turns, places],
    )


def _part(models: Models, targets: Array, found: BatchSolution, place: int) -> SubproblemFit:
    end = models.sizes[: place + 1].sum()
    own = slice(end - models.sizes[place], end)
    final = Point(models.alpha[own], models.coefficients[own], float(models.biases[place]), None)
    subproblem = Subproblem(models.rows[own], targets[own])
    return SubproblemFit(subproblem, found.solution(place), final, [], [])


def fit_bundle(
    data: TrainingSet, bundle: Bundle, gram: Gram, costs: Array, recipe: Recipe, folds: list[Fold]
) -> Solved | None:
    """`gram`, `costs` and `folds` are on all the training rows.

    None if the subproblems may each need a threshold, which only `fit_subproblem` finds.
    """
    task, rows = data.task, bundle.rows[bundle.places]
    matrix = gram.dense() if task.subproblem_count == 1 else gram.block(bundle.rows, bundle.rows)
    # The subproblems share no variable, so the task builds them all as one dual.
    view = StoredGram(matrix, gram.magnitude, bundle.places)
    problem = task.dual(view, bundle.targets, costs[rows], True)
    sizes = bundle.sizes * (problem.size // len(rows))
    places = bundle.places if problem.size == len(rows) else bundle.places[problem.rows]
    bounds = problem.linear, problem.lower, problem.upper
    batch = Batch(matrix, gram.magnitude, places, sizes.cumsum(), sizes, *bounds)

    draws_curves = monitor.current().trace and task.subproblem_count <= MOST_CURVES
    tol = task.tolerance(recipe.tol, bundle.targets)
    with monitor.quietly(trace=draws_curves):
        found = solve_batch(batch, tol, recipe.deadline, draws_curves)
    solution = found.solution()
    require_model(solution, recipe)

    figures, held = found.points.figures, None
    if folds:
        held = _held_decisions(task, bundle, problem, batch, found, costs[rows], folds)
        sums = held.decisions - figures.bias.repeat(held.counts)
        has_small_sums = recipe.probability and np.mean(np.abs(sums) < SMALL_SUM) > 0.5
        if has_small_sums and is_nearly_diagonal(StoredGram(matrix, gram.magnitude)):
            return None
    beta = problem.by_row(found.points.beta)
    models = Models(bundle.numbers, bundle.sizes, figures.bias, rows, np.abs(beta), beta)
    part = partial(_part, models, bundle.targets, found)
    return Solved(models, held, solution, figures.iterations.astype(np.int64), found.traces, part)
