"""From a chosen committee to a model, with what is known of how it does on new rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..base.threads import each, serial_blas
from ..estimators.calibration import Calibration
from ..estimators.predictor import Expansion, Predictor
from ..estimators.scores import Predictions
from ..estimators.summary import FitSummary
from ..estimators.training_set import TrainingSet
from .candidates import Trial
from .committee import Committee
from .estimate import calibration_for, costs_for, score_and_interval
from .machines import SHARED_ROWS, Machine, has_classes
from .problem import Problem
from .skill import Doubt, doubt_about
from .stopping import interruptible
from .validation import Validation

Members = list[tuple[Trial, float]]  # with their weights, weightiest first


class HeldOutRows(NamedTuple):
    """Predictions by models, widths and committees that never saw the row's target."""

    rows: Array  # of the given set; one that stands for many observations may repeat
    shares: Array  # of those rows' weights
    predictions: Predictions  # calibrated probabilities, or values in the target's units


def _expansions(problem: Problem, members: Members, machines: list[Machine]) -> list[Expansion]:
    """Scaled so that their mean is the committee's output.

    For classes, that is kept in units of the margin, and the calibration does the rest.
    """
    target, slope = problem.target, sum(weight * trial.slope for trial, weight in members)
    found = []
    for (trial, weight), machine in zip(members, machines, strict=True):
        share = len(members) * weight
        if has_classes(problem.data):
            found.append(machine.expansion.in_units(0.0, share * trial.slope / slope))
        else:
            scaled = machine.expansion.in_units(share * trial.offset, share * trial.slope)
            found.append(scaled.in_units(target.shift, target.scale))
    return found


def _from_margins(calibration: Calibration, members: Members) -> Calibration:
    """A calibration of the committee's log-odds, as one of its `_expansions`."""
    slope = sum(weight * trial.slope for trial, weight in members)
    offset = sum(weight * trial.offset for trial, weight in members)
    slopes, intercepts = calibration.sigmoids.T
    sigmoids = np.column_stack([slopes * slope, intercepts + slopes * offset])
    return replace(calibration, sigmoids=sigmoids)


def _trained(problem: Problem, members: Members, data: TrainingSet) -> list[Machine]:
    def fit(member: tuple[Trial, float]) -> Machine:
        candidate = member[0].candidate
        return problem.plan.trainer.fit(candidate, candidate.kernel, data)

    with monitor.quietly(), serial_blas:
        return each(fit, members, len(data) <= SHARED_ROWS)


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What a search found. Rows are those of `problem.given`."""

    problem: Problem
    committee: Committee
    rung: int  # the most training rows in the folds that judged the committee
    is_whole: bool  # whether the model has all the rows, or only those of that rung's first fold
    predictor: Predictor
    summary: FitSummary  # of the weightiest member
    alpha: Array  # each row's, as the members' weighted mean
    trained_rows: int
    held_out: HeldOutRows
    score: float
    interval: tuple[float, float]

    @property
    def wild_rows(self) -> Array:
        """Those left out of training and of the score, since their targets look like errors."""
        return np.setdiff1d(np.arange(len(self.problem.given)), self.problem.kept)

    @property
    def fold_share(self) -> float:
        """Of the model's training rows, the most that a fold had."""
        return min(self.rung, self.problem.fold_rows) / self.trained_rows

    def refit(self, part: TrainingSet) -> Predictor:
        """The same committee and calibration, trained on a `part` or `share` of the given rows."""
        members = self.committee.members
        machines = _trained(self.problem, members, self.problem.likewise(part))
        return replace(self.predictor, members=_expansions(self.problem, members, machines))


def _final_machines(
    problem: Problem,
    members: Members,
    validation: Validation,
    ready: Mapping[Trial, Machine],
    deadline: float | None,
) -> tuple[bool, Array, list[Machine]]:
    """Whether they have all the rows, which those are, and the machines."""
    everything = np.arange(len(problem.data))
    if problem.sample_rows == problem.fold_rows:  # few rows, so it takes next to no time
        return True, everything, _trained(problem, members, problem.data)
    if validation.is_whole and deadline is not None:
        with interruptible(deadline):
            return True, everything, _trained(problem, members, problem.data)
    with monitor.quietly(), serial_blas:
        machines = each(lambda m: ready.get(m[0]) or validation.machine(m[0].candidate), members)
    return False, validation.splits[0].train, machines


def _classifier(outputs: Array, validation: Validation, candidates: int) -> tuple[Predictor, Doubt]:
    """One without members, for a committee's held-out log-odds; and the doubt about its skill."""
    scorer, task = validation.scorer, validation.data.task
    calibration = calibration_for(outputs, scorer)
    probabilities = calibration(outputs)
    trusting = Predictions(scorer.y, probabilities.argmax(axis=1), probabilities)
    doubt = doubt_about(trusting, scorer.weights, *validation.units_and_draws(), candidates)
    sizes = np.bincount(validation.data.y, validation.data.weights, scorer.classes or 0)
    calibration = calibration.doubted(doubt.belief, sizes)
    return Predictor([], task, calibration, costs_for(calibration(outputs), scorer)), doubt


def conclude(
    problem: Problem,
    committee: Committee,
    validation: Validation,
    ready: Mapping[Trial, Machine],
    deadline: float | None = math.inf,
) -> SearchResult:
    """Train the committee on all the rows.

    If that is stopped, or `deadline` is None or passes, the model is the one that `validation`'s
    first fold judged, so the score still holds. `ready` has any of those that were kept.
    """
    scorer, members = validation.scorer, committee.members
    outputs, rows = committee.held_out(validation), problem.kept[validation.tested]
    evidence = scorer.weights, *validation.units_and_draws()
    candidates = problem.plan.effort.evaluations
    with serial_blas:
        if has_classes(problem.data):
            predictor, doubt = _classifier(outputs, validation, candidates)
            assert predictor.calibration is not None
            probabilities = predictor.calibration(outputs)
            predictions = Predictions(scorer.y, predictor.choose(probabilities), probabilities)
            predictor = replace(
                predictor, calibration=_from_margins(predictor.calibration, members)
            )
        else:
            predictor = Predictor([], problem.data.task)
            values = problem.target.shift + problem.target.scale * outputs[:, 0]
            predictions = Predictions(problem.given.y[rows], values)
            doubt = doubt_about(predictions, *evidence, candidates)
        score, interval = score_and_interval(
            scorer.scoring, predictions, *evidence, doubt, problem.plan.seed
        )

    is_whole, trained, machines = _final_machines(problem, members, validation, ready, deadline)
    alpha = np.zeros(len(problem.given))
    for (_, weight), machine in zip(members, machines, strict=True):
        alpha[problem.kept[trained]] += problem.target.scale * weight * machine.alpha
    return SearchResult(
        problem,
        committee,
        validation.rows,
        is_whole,
        replace(predictor, members=_expansions(problem, members, machines)),
        machines[0].summary,
        alpha,
        len(trained),
        HeldOutRows(rows, validation.shares, predictions),
        score,
        interval,
    )
