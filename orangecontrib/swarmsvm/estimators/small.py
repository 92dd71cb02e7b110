"""Fitting small subproblems together, with their folds, through `solvers.batch`."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..gram.matrix import Gram, StoredGram
from ..solvers import Decomposition, DualProblem, Form, classification
from ..solvers.batch import BATCH_VARIABLES, Batch, BatchSolution, Points, solve_batch
from ..solvers.margin import batch_margins
from .folds import Fold
from .formulations import NuClassification
from .parts import HeldDecisions, Models, Solved
from .recipe import Recipe
from .subproblem import FOLD_TOLERANCE, Point, SubproblemFit, levelled, require_model
from .tasks import Bundle, Subproblem
from .threshold import SMALL_SUM, STANDARD_ERRORS, Threshold, choose_threshold, is_nearly_diagonal
from .training_set import TrainingSet

# Up to this many rows, one matrix serves all the pairs, so no entry is computed twice. It outgrows
# the cache, which matters less as entries cost more than CHEAP multiply-adds.
SHARED_ROWS, CHEAP = 1200, 35
MOST_CURVES = 45  # with more subproblems than ten classes have, each gets only its last point
# The batch doesn't follow its rounding error as the driver does, so that must be far under the
# tolerance even at this many times the largest |K| and cost.
WORST_ROUNDING = 1e-11


def small_bundles(data: TrainingSet, recipe: Recipe, gram: Gram, stiffness: float) -> list[Bundle]:
    """The subproblems to solve in batches, if their kernel is exact and needs no repair."""
    is_usual = type(recipe.solver) is Decomposition and recipe.solver.iterations is None
    has_nu_pairs = isinstance(data.task, NuClassification) and data.task.classes > 2
    if not is_usual or monitor.current().replay:
        return []
    if data.task.form is not Form.ZERO_SUM and not has_nu_pairs:
        return []
    if WORST_ROUNDING * stiffness > data.task.tolerance(recipe.tol, data.y):
        return []
    shared_rows = SHARED_ROWS * min(max(gram.cost / CHEAP, 1), 3)
    return data.task.bundles(data.y, BATCH_VARIABLES, int(shared_rows))


class _Refits(NamedTuple):
    """A row for each fold, and a column for each row of each subproblem."""

    decisions: Array
    shares: Array  # that are held out
    betas: list[Array]


def _refits(
    problem: DualProblem, batch: Batch, full: Points, bundle: Bundle, costs: Array, tol: float,
    folds: list[Fold],
) -> _Refits:  # fmt: skip
    """Each fold is the same batch with narrower bounds, started from the full solution."""
    rows, sizes, count = bundle.rows[bundle.places], bundle.sizes, len(bundle.places)
    starts = sizes.cumsum() - sizes
    own = (full.gradient - batch.linear)[:count] + full.figures.bias.repeat(sizes)
    found = _Refits(np.empty((len(folds), count)), np.empty((len(folds), count)), [])
    for number, fold in enumerate(folds):
        monitor.checkpoint()
        trained = fold.trained[rows]
        kept = trained if problem.size == count else trained[problem.rows]
        narrowed = batch._replace(lower=batch.lower * kept, upper=batch.upper * kept)
        refit = narrowed.advance(tol, batch.budgets, full.beta * kept)
        decisions = levelled((refit.gradient - batch.linear)[:count], own, trained * costs, sizes)
        # If a class has no other row to learn from, the full model's decisions stand in.
        is_lopsided = np.add.reduceat(narrowed.upper, starts) == 0
        is_lopsided |= np.add.reduceat(narrowed.lower, starts) == 0
        if is_lopsided.any():
            decisions = np.where(is_lopsided.repeat(sizes), own, decisions)
        found.decisions[number] = decisions
        found.shares[number] = fold.held[rows]
        found.betas.append(refit.beta)
    return found


def _thresholds(
    refits: _Refits, batch: Batch, biases: Array, bundle: Bundle, evidence: Array
) -> dict[int, Threshold]:
    """For the pairs that need one. Their decisions in `refits` become those to calibrate on."""
    starts, positive = batch.ends - batch.sizes, bundle.targets > 0
    is_small = np.abs(refits.decisions - biases.repeat(batch.sizes)) < SMALL_SUM
    is_wrong = (refits.decisions > 0) != positive
    small, judged, wrong = (
        np.add.reduceat((refits.shares * counted).sum(axis=0), starts)
        for counted in (is_small, 1.0, is_wrong * evidence)
    )
    # With fewer errors than this, no threshold could gain enough to be significant.
    candidates = ((2 * small >= judged) & (wrong > STANDARD_ERRORS**2)).nonzero()[0]
    if not len(candidates):
        return {}
    # Summed afresh, as in `with_threshold`.
    sums = np.array([batch.products(beta) for beta in refits.betas]) + biases.repeat(batch.sizes)
    found = {}
    for place in candidates.tolist():
        span = batch.span(place)
        turns, rows = refits.shares[:, span].nonzero()
        held = turns, rows + span.start
        weights = refits.shares[held] * evidence[held[1]]
        threshold = choose_threshold(sums[held], refits.decisions[held], positive[held[1]], weights)
        if threshold:
            found[int(bundle.numbers[place])] = threshold
            refits.decisions[held] = sums[held]
    return found


def _held_decisions(refits: _Refits, bundle: Bundle) -> HeldDecisions:
    places, turns = (refits.shares > 0).T.nonzero()
    ends = places.searchsorted(bundle.sizes.cumsum())
    return HeldDecisions(
        counts=np.diff(ends, prepend=0),
        folds=turns,
        rows=bundle.rows[bundle.places[places]],
        shares=refits.shares[turns, places],
        targets=bundle.targets[places],
        decisions=refits.decisions[turns, places],
    )


def _part(models: Models, targets: Array, found: BatchSolution, place: int) -> SubproblemFit:
    end = models.sizes[: place + 1].sum()
    own = slice(end - models.sizes[place], end)
    final = Point(models.alpha[own], models.coefficients[own], float(models.biases[place]), None)
    subproblem = Subproblem(models.rows[own], targets[own])
    return SubproblemFit(subproblem, found.solution(place), final, [], [])


def fit_bundle(
    data: TrainingSet, bundle: Bundle, gram: Gram, costs: Array, recipe: Recipe, folds: list[Fold]
) -> Solved:
    """`gram`, `costs` and `folds` are on all the training rows."""
    task, rows = data.task, bundle.rows[bundle.places]
    matrix = gram.dense() if task.subproblem_count == 1 else gram.block(bundle.rows, bundle.rows)
    # The subproblems share no variable, so the task builds them all as one dual.
    view = StoredGram(matrix, gram.magnitude, bundle.places)
    problem = task.dual(view, bundle.targets, costs[rows], True)
    if problem.has_free_margin:  # each pair has totals of its own, which are set below
        problem = classification(view, bundle.targets > 0, costs[rows])
    sizes = bundle.sizes * (problem.size // len(rows))
    places = bundle.places if problem.size == len(rows) else bundle.places[problem.rows]
    bounds = problem.linear, problem.lower, problem.upper
    batch = Batch(matrix, gram.magnitude, places, sizes.cumsum(), sizes, *bounds)

    draws_curves = monitor.current().trace and task.subproblem_count <= MOST_CURVES
    tol = task.tolerance(recipe.tol, bundle.targets)
    alpha_unit, nu_raised = np.ones(1), False
    with monitor.quietly(trace=draws_curves):
        if isinstance(task, NuClassification):
            equivalent = batch_margins(batch, task.nu, tol, recipe.deadline)
            batch, nu_raised = equivalent.batch, equivalent.any_missing
            alpha_unit = equivalent.margins.repeat(sizes)
            found = solve_batch(batch, tol, recipe.deadline, draws_curves, equivalent.start)
            found.count_earlier(equivalent.iterations)
        else:
            found = solve_batch(batch, tol, recipe.deadline, draws_curves)
    solution = found.solution()
    require_model(solution, recipe)

    figures, held, thresholds = found.points.figures, None, {}
    if folds:
        rough = task.tolerance(FOLD_TOLERANCE, bundle.targets)
        refits = _refits(problem, batch, found.points, bundle, costs[rows], rough, folds)
        if recipe.probability and is_nearly_diagonal(StoredGram(matrix, gram.magnitude)):
            thresholds = _thresholds(refits, batch, figures.bias, bundle, data.evidence[rows])
        held = _held_decisions(refits, bundle)
    beta = problem.by_row(found.points.beta)
    models = Models(
        bundle.numbers, bundle.sizes, figures.bias, rows, alpha_unit * np.abs(beta), beta
    )
    part = partial(_part, models, bundle.targets, found)
    iterations = figures.iterations.astype(np.int64)
    return Solved(
        models, held, solution, iterations, found.traces, part, thresholds, None, nu_raised
    )
