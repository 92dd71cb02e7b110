"""Choosing what to do with an indefinite kernel."""

from dataclasses import replace

import numpy as np

from ..base import limits, monitor
from ..base.arrays import Array
from ..base.threads import each
from ..gram.matrix import Gram
from ..gram.spectrum import Spectrum, is_semidefinite
from ..solvers import Decomposition, Form
from .folds import Fold
from .recipe import Recipe
from .subproblem import fit_subproblem
from .training_set import TrainingSet

TRIAL_ROWS = 600
TRIAL_FOLDS = 5
FEWEST_ROWS = 6  # for cross-validation to say anything


def choose_repair(gram: Gram, data: TrainingSet, recipe: Recipe) -> tuple[str | None, bool]:
    """The repair, or None if the kernel needs none; and whether cross-validation chose it."""
    if is_semidefinite(gram):
        return None, False
    if recipe.indefinite != "auto":
        return recipe.indefinite, False
    if recipe.solver.is_published and not recipe.solver.needs_convexity:
        return "as-is", False
    return _best_repair(gram, data, recipe), True


def _best_repair(gram: Gram, data: TrainingSet, recipe: Recipe) -> str:
    repairs = ["clip", "flip"]
    if len(data) <= limits.FULL_SPECTRUM_ROWS:  # else a sample says little about these two
        needs_convexity = recipe.solver.needs_convexity or data.task.form is Form.LEAST_SQUARES
        repairs += ["shift"] if needs_convexity else ["shift", "as-is"]
    if len(data) < FEWEST_ROWS:
        return repairs[0]
    rows = data.sample(TRIAL_ROWS)
    sample, sample_gram = data.part(rows, X=rows), gram.subset(rows).stored()
    trial = replace(
        recipe,
        C=recipe.C * len(data) / len(rows),
        solver=Decomposition(iterations=100_000),
        tol=0.01,
    )
    with monitor.quietly():
        losses = each(
            lambda fold: _fold_losses(sample_gram, sample, trial, repairs, fold),
            sample.folds(TRIAL_FOLDS, recipe.seed),
        )
    return repairs[int(np.argmin(np.sum(losses, axis=0)))]


def _fold_losses(
    gram: Gram, data: TrainingSet, recipe: Recipe, repairs: list[str], fold: Fold
) -> Array:
    """Each repair's loss on one fold's held-out rows."""
    task = data.task
    train, trained = data.share(fold.trained)
    test, held = data.share(fold.held)
    costs = recipe.C * recipe.importance(trained)
    subproblems = task.subproblems(trained.y)
    decisions = np.zeros((len(repairs), len(test), len(subproblems)))
    for column, subproblem in enumerate(subproblems):
        if not task.has_both_sides(subproblem.targets):
            decisions[..., column] = subproblem.targets.max(initial=-1.0)
            continue
        own = train[subproblem.rows]
        spectrum, cross = Spectrum(gram.subset(own)), gram.block(test, own)
        for place, repair in enumerate(repairs):
            fit = fit_subproblem(task, subproblem, spectrum.repair_by(repair), costs, recipe, [])
            decisions[place, :, column] = cross @ fit.final.coefficients + fit.final.bias
    return np.array([task.losses(found, held.y) @ recipe.importance(held) for found in decisions])
