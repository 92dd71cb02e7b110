"""Solving one dual problem, and solving it again without each fold's held-out rows."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..gram.matrix import KernelOperator
from ..gram.spectrum import RepairedGram
from ..solvers import Decomposition, DualProblem, Form, Solution, Status, margin, solve
from ..solvers.alone import solve_alone
from ..solvers.decomposition import form_for_refits
from ..solvers.gradient import Gradient
from ..solvers.population import PopulationSolver
from .folds import Fold
from .recipe import Recipe
from .tasks import Classification, Subproblem, Task
from .threshold import Threshold, with_threshold

FOLD_TOLERANCE = 0.03  # a held-out decision needs no more digits
# A refit first gets few steps. If those leave it this many tolerances away, its decisions are
# mostly error, which would flatten the probabilities and lower the score; so it is then finished.
SPOILT = 10
UNLIKE = 1.5  # a ratio of spreads; matching nearer ones gains next to nothing


class Point(NamedTuple):
    """A subproblem's model, at the end of training or on the way."""

    alpha: Array
    coefficients: Array  # on the original kernel
    bias: float
    weights: Array | None  # a linear model's, if the coefficients would lose their digits


class SubproblemFit(NamedTuple):
    """All that is kept of solving one subproblem."""

    subproblem: Subproblem
    solution: Solution
    final: Point
    frames: list[Point]  # each iterate, in a replay
    held_out: list[Array]  # for each fold, the decisions on the subproblem's held-out rows
    nu_raised: bool = False  # ν left no margin, so the thinnest one took its place
    threshold: Threshold | None = None  # for the probabilities, if the kernel is nearly diagonal


def _without(
    fold: Fold, problem: DualProblem, solution: Solution, recipe: Recipe, tol: float,
    quicker: KernelOperator | None,
) -> Solution:  # fmt: skip
    """A fold is the same problem with narrower bounds, so it starts from the full solution."""
    narrowed = problem.reweighted(fold.trained)
    deadline = -math.inf if solution.status is Status.STOPPED else recipe.deadline
    is_rough = isinstance(recipe.solver, PopulationSolver) and not solution.status.solved
    if is_rough or solution.weights is not None:
        return solve(narrowed, recipe.solver, seed=recipe.seed, deadline=deadline)
    start = solution.gradient.copy(quicker)
    start(narrowed.nearest_feasible(solution.beta * fold.trained[problem.rows]))
    exact = Decomposition(iterations=min(10 * problem.size, 2 * solution.iterations) + 5000)
    resume = partial(solve, narrowed, tol=tol, deadline=deadline, can_finish=recipe.can_finish)
    refit = resume(exact, start=start)
    if solution.status.solved and refit.certificate.violation > SPOILT * tol:
        return resume(Decomposition(), start=refit.gradient)
    return refit


def with_refit(status: Status, refit: Solution, tol: float) -> Status:
    """A fit's status once it has this refit: not optimal if a stop left that one mostly error."""
    is_cut_short = refit.status in (Status.OUT_OF_TIME, Status.STOPPED)
    is_spoilt = is_cut_short and refit.certificate.violation > SPOILT * tol
    return refit.status if status.solved and is_spoilt else status


def _decisions(problem: DualProblem, solution: Solution, rows: int) -> Array:
    """The gradient is Kβ + q, and a row's first variable has the row's own number."""
    return (solution.gradient(solution.beta) - problem.linear)[:rows] + solution.certificate.bias


def levelled(task: Task, decisions: Array, own: Array, weights: Array, sizes: Array) -> Array:
    """Refits' decisions, each moved to the weighted mean of the full model's, `own`.

    At a small C, one row more or less throws the bias from one margin to the other, which would
    drown the decisions. At a large C, a few rows can so change the margin between classes that a
    sigmoid from the refits would not suit the full model; those get its spread too. The
    subproblems have `sizes` rows, end to end.
    """
    starts, both = sizes.cumsum() - sizes, np.array([decisions, own])
    totals = np.maximum(np.add.reduceat(weights, starts), 1e-300)
    means = (np.add.reduceat(both * weights, starts, axis=1) / totals).repeat(sizes, axis=1)
    both -= means
    if not isinstance(task, Classification):
        return both[0] + means[1]
    spread, own_spread = np.sqrt(np.add.reduceat(both * both * weights, starts, axis=1))
    is_unlike = (spread > UNLIKE * own_spread) | (own_spread > UNLIKE * spread)
    stretch = np.divide(own_spread, spread, out=np.ones(len(sizes)), where=is_unlike & (spread > 0))
    return both[0] * stretch.repeat(sizes) + means[1]


def require_model(solution: Solution, recipe: Recipe) -> None:
    """Raise an error that says why, if no model can be made from this solution."""
    if solution.status is Status.CANCELLED:
        raise monitor.Cancelled("Stopped before it finished.")
    if solution.status is Status.FAILED:
        raise ValueError(
            f"{recipe.solver.title} broke down: the problem is too ill-conditioned or overflows. "
            "Scale the features, or lower C, γ or the degree."
        )


def _solved(
    problem: DualProblem, recipe: Recipe, tol: float, start: Gradient | None = None
) -> Solution:
    solution = None
    if problem.form is Form.TOTALS and problem.convex and recipe.allows_batches:
        solution = solve_alone(problem, tol, recipe.deadline, recipe.can_finish)
    solution = solution or solve(
        problem,
        recipe.solver,
        tol,
        seed=recipe.seed,
        deadline=recipe.deadline,
        start=start,
        can_finish=recipe.can_finish,
    )
    require_model(solution, recipe)
    return solution


def _restart(problem: DualProblem, near: Solution, recipe: Recipe) -> Gradient | None:
    """A start at `near` for Fast SVM's pair steps. Its primal steps gain nothing from one."""
    if not recipe.allows_batches or problem.gram.factor() is not None:
        return None
    # Computed afresh, since a thin margin has magnified the errors in the one that `near` has.
    start = Gradient.of(replace(problem, gram=recipe.solver.storage(problem)))
    start(near.beta)
    return start


def fit_subproblem(
    task: Task,
    subproblem: Subproblem,
    repaired: RepairedGram,
    costs: Array,
    recipe: Recipe,
    folds: list[Fold],
    evidence: Array | None = None,
) -> SubproblemFit:
    """`repaired` is on the subproblem's rows. The other arrays are on all training rows.

    `evidence` is given when the held-out decisions are for probabilities.
    """
    rows, targets = subproblem
    problem = task.dual(repaired.gram, targets, costs[rows], repaired.convex)
    tol = task.tolerance(recipe.tol, targets)
    solution = _solved(problem, recipe, tol)
    alpha_unit, nu_raised = 1.0, False
    if problem.has_free_margin:  # from here on, it is the C-SVM with the same solution
        alpha_unit = solution.certificate.margin
        if not margin.has_margin(problem, solution, tol):
            alpha_unit, nu_raised = margin.thinnest_margin(problem), solution.status.solved
        problem = margin.with_margin(problem, alpha_unit)
        solution = margin.divided(solution, alpha_unit, problem)
        if nu_raised:
            solution = _solved(problem, recipe, tol, _restart(problem, solution, recipe))

    held_out, betas, folds = [], [], [fold.part(rows) for fold in folds]
    status = solution.status
    own = _decisions(problem, solution, len(rows)) if folds else np.zeros(0)
    rough = task.tolerance(FOLD_TOLERANCE, targets)
    quicker = form_for_refits(problem, rough, solution.gradient) if folds else None
    for fold in folds:
        decisions, refit = own, solution  # if a class has no other row to learn from
        if fold.held.any() and task.has_both_sides(targets[fold.trained > 0]):
            with monitor.quietly(can_finish=recipe.can_finish):
                refit = _without(fold, problem, solution, recipe, rough, quicker)
            monitor.checkpoint()
            status = with_refit(status, refit, rough)
            weights, sizes = fold.trained * costs[rows], np.array([len(rows)])
            decisions = levelled(task, _decisions(problem, refit, len(rows)), own, weights, sizes)
        held_out.append(decisions[fold.held > 0])
        betas.append(refit.beta)
    threshold, bias = None, solution.certificate.bias
    if evidence is not None:
        threshold, held_out = with_threshold(
            repaired.gram, folds, betas, bias, held_out, targets > 0, evidence[rows]
        )
    # Lets go of a matrix or cache before the next one is made.
    solution = replace(solution, status=status, gradient=solution.gradient.detached())

    def point(beta: Array, bias: float, weights: Array | None) -> Point:
        beta = problem.by_row(beta)
        return Point(alpha_unit * np.abs(beta), repaired.coefficients(beta), bias, weights)

    final = point(solution.beta, bias, solution.weights)
    frames = [point(*iterate) for iterate in solution.iterates]
    return SubproblemFit(subproblem, solution, final, frames, held_out, nu_raised, threshold)
