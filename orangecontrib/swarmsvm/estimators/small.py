"""Fitting small subproblems together, with their folds, through `solvers.batch`."""

import math
from functools import partial

import numpy as np

from .. import loops
from ..base import monitor
from ..base.arrays import Array
from ..gram.matrix import Gram
from ..solvers import Form, classification
from ..solvers.batch import WORST_ROUNDING, Batch, BatchSolution, solve_batch
from ..solvers.batch_method import (
    FLOAT32_ROWS,
    STORED_BATCH_ROWS,
    Method,
    pair_method,
    primal_method,
)
from ..solvers.certificate import THIN_MARGIN
from ..solvers.margin import batch_margins
from .batch_folds import batch_decisions, batch_refits, batch_thresholds
from .folds import Fold
from .formulations import NuClassification
from .parts import Models, Solved
from .recipe import Recipe
from .subproblem import Point, SubproblemFit, require_model
from .tasks import Bundle, Subproblem
from .threshold import is_nearly_diagonal
from .training_set import TrainingSet

# Up to this many rows, one matrix serves all the pairs, so no entry is computed twice. It outgrows
# the cache, which matters less as entries cost more than CHEAP multiply-adds.
SHARED_ROWS, CHEAP = 1200, 35
MOST_CURVES = 45  # with more subproblems than ten classes have, each gets only its last point
# The rows of the classes on each side of a bundle: for a stored matrix that stays in cache, and for
# the methods that have none.
BUNDLE_ROWS, UNSTORED_ROWS = 400, 4000


def small_bundles(
    data: TrainingSet, recipe: Recipe, gram: Gram, largest_cost: float
) -> tuple[list[Bundle], Method]:
    """The subproblems to solve in batches, and how, for an exact kernel that needs no repair."""
    task, tol = data.task, data.task.tolerance(recipe.tol, data.y)
    has_nu = isinstance(task, NuClassification)
    is_batched = recipe.allows_batches and (task.form is Form.ZERO_SUM or has_nu)
    if not is_batched or WORST_ROUNDING * gram.magnitude * largest_cost > tol:
        return [], Method()
    is_lone = task.subproblem_count == 1
    typical, scale = len(data) / task.subproblem_count**0.5, task.gradient_scale(data.y)
    # A ν may stand for any C.
    method = primal_method(gram, typical, math.inf if has_nu else largest_cost / scale)
    if method is None:
        # `solve_alone` is quicker for ν, but it leaves the folds to the driver.
        most_for_nu = STORED_BATCH_ROWS if recipe.has_folds else 0
        if is_lone and len(data) > (most_for_nu if has_nu else FLOAT32_ROWS):
            return [], Method()
        finest = tol * THIN_MARGIN if has_nu else tol
        method = pair_method(gram, typical, finest, scale, largest_cost)
    if method.is_stored:
        shared_rows = int(SHARED_ROWS * min(max(gram.cost / CHEAP, 1), 3))
        return task.bundles(data.y, method.most_rows, shared_rows, BUNDLE_ROWS), method
    return task.bundles(data.y, method.most_rows, 2 * UNSTORED_ROWS, UNSTORED_ROWS), method


def _part(models: Models, targets: Array, found: BatchSolution, place: int) -> SubproblemFit:
    end = models.sizes[: place + 1].sum()
    own = slice(end - models.sizes[place], end)
    final = Point(models.alpha[own], models.coefficients[own], float(models.biases[place]), None)
    subproblem = Subproblem(models.rows[own], targets[own])
    return SubproblemFit(subproblem, found.solution(place), final, [], [])


def fit_bundle(
    data: TrainingSet, gram: Gram, method: Method, costs: Array, recipe: Recipe,
    bundle: Bundle, folds: list[Fold],
) -> Solved:  # fmt: skip
    """The matrices, `costs` and `folds` are on all the training rows."""
    task, rows = data.task, bundle.rows[bundle.places]
    if task.subproblem_count > 1 or isinstance(task, NuClassification):
        gram, method = gram.subset(bundle.rows), method.subset(bundle.rows)
    elif method.float32 and folds and gram.size <= loops.working_sets.KEPT_ROWS:
        method = Method(method.float32.held())  # the folds read the same rows again
    gram = gram.held() if method.is_stored else gram
    # The subproblems share no variable, so the task builds them all as one dual.
    view = gram.subset(bundle.places)
    problem = task.dual(view, bundle.targets, costs[rows], True)
    if problem.has_free_margin:  # each pair has totals of its own, which are set below
        problem = classification(view, bundle.targets > 0, costs[rows])
    copies = problem.size // len(rows)
    sizes = bundle.sizes * copies
    places = bundle.places if copies == 1 else bundle.places[problem.rows]
    duals = problem.linear, problem.lower, problem.upper, np.zeros((len(sizes), 1))
    batch = Batch(gram, method, places, sizes.cumsum(), sizes, *duals, copies)

    draws_curves = monitor.current().trace and task.subproblem_count <= MOST_CURVES
    tol = task.tolerance(recipe.tol, bundle.targets)
    alpha_unit, nu_raised = np.ones(1), False
    limits = tol, recipe.deadline, recipe.can_finish
    with monitor.quietly(draws_curves, recipe.can_finish):
        if isinstance(task, NuClassification):
            equivalent = batch_margins(batch, task.nu, tol, recipe.deadline)
            batch, nu_raised = equivalent.batch, equivalent.any_missing
            alpha_unit = equivalent.margins.repeat(sizes)
            start = equivalent.start, equivalent.iterations
            found = solve_batch(batch, *limits, draws_curves, *start)
        else:
            found = solve_batch(batch, *limits, draws_curves)
    solution = found.solution()
    require_model(solution, recipe)

    figures, held, thresholds = found.points.figures, None, {}
    if folds:
        if task.subproblem_count == 1:
            batch = batch.for_refits(found.points.beta)
        refits = batch_refits(task, batch, found, bundle, costs[rows], folds, recipe)
        solution.status = refits.status
        if recipe.probability and is_nearly_diagonal(gram):
            thresholds = batch_thresholds(refits, batch, figures.bias, bundle, data.evidence[rows])
        held = batch_decisions(refits, bundle)
    beta = problem.by_row(found.points.beta)
    models = Models(
        bundle.numbers, bundle.sizes, figures.bias, rows, alpha_unit * np.abs(beta), beta
    )
    part = partial(_part, models, bundle.targets, found)
    models = models if len(sizes) == 1 else models.supports()
    iterations = figures.iterations.astype(np.int64)
    return Solved(
        models, held, solution, iterations, found.traces, part, thresholds, None, nu_raised
    )
