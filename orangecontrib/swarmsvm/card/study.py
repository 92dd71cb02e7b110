"""All that a card is made from. Making it is put off until someone asks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..base import monitor
from ..base.arrays import Array, without_columns
from ..base.threads import serial_blas
from ..base.wording import listed
from ..checks import Findings
from ..encoding import Encoding
from ..estimators.training_set import TrainingSet
from . import giveaways, references
from .card import Card, quoted
from .importance import Outputs, Refit, effect_of, permutation_importances
from .intervals import Intervals
from .learning_curve import error_ratio
from .results import Results

EFFECTS = 8  # of the most important columns
SPREAD_COLUMNS = 12  # encoded ones, the most important, that an interval's width may depend on


@dataclass(frozen=True, eq=False)
class Study:
    """A finished search, with its training rows."""

    data: TrainingSet
    usable_rows: Array  # all but those with wild targets
    encoding: Encoding
    findings: Findings
    held_rows: Array  # of `data`, for each row of `results`
    fold_share: float  # of the final model's training rows, that the folds had
    results: Results
    outputs: Outputs  # of the final model
    refit: Refit  # the same settings, on other rows
    quick_search: Callable[[TrainingSet], float]  # the score that one finds on other rows
    target: str
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()  # about the table, before the findings'
    reads_features: bool = True  # a kernel on the user's own matrix doesn't

    @cached_property
    def card(self) -> Card:
        """It takes a few small refits."""
        with monitor.quietly(), serial_blas:
            return self._card()

    def _card(self) -> Card:
        data, findings, results = self.data.part(self.usable_rows), self.findings, self.results
        importances, linear = {}, np.nan
        if self.reads_features:
            importances = permutation_importances(data, self.encoding, self.refit, seed=0)
            linear = references.linear_score(data, results)
        leading = [name for name, importance in importances.items() if importance > 0][:EFFECTS]
        effects = {name: effect_of(name, data, self.encoding, self.outputs) for name in leading}
        given_away, score_without = self._giveaways(importances)
        notes = [*self.notes, *findings.notes]
        if given_away:
            notes.insert(0, _giveaway_note(given_away))
        familiar = None
        if findings.is_cautious:
            familiar = references.familiar_score(data, self.quick_search)
        return Card(
            results=results,
            target=self.target,
            classes=self.classes,
            baseline=references.constant_score(results),
            linear=linear,
            importances=importances,
            effects=effects,
            notes=notes,
            new_rows=findings.new_rows,
            familiar_rows=findings.familiar_rows,
            familiar_score=familiar,
            giveaways=given_away,
            score_without=score_without,
            intervals=None if results.has_classes else self._intervals(data, leading),
        )

    def _giveaways(self, importances: dict[str, float]) -> tuple[list[str], float | None]:
        results = self.results
        names = giveaways.suspects(self.data, self.encoding, importances, results.has_classes)
        names = [name for name in names if name != self.findings.time_column]
        if not names or len(names) + len(self.findings.left_out) >= len(importances):
            return [], None
        part = self.data.share(self.data.thinning(references.SEARCHED_ROWS))[1]
        X = without_columns(part.X, self.encoding.columns_of(names))
        without = self.quick_search(replace(part, X=X))
        is_real = giveaways.is_far_worse(results.scoring, without, results.score)
        return (names, without) if is_real else ([], None)

    def _intervals(self, usable: TrainingSet, leading: list[str]) -> Intervals:
        # Errors that grew with the date did so by the folds' making, and not the model's.
        names = [name for name in leading if name != self.findings.time_column]
        by_name = [self.encoding.columns_of([name])[:3] for name in names]
        columns = np.concatenate([np.zeros(0, int), *by_name])[:SPREAD_COLUMNS]
        results, rows = self.results, self.held_rows
        evidence = results.weights * self.data.evidence[rows].sum() / results.weights.sum()
        held = self.data.part(rows)
        intervals = Intervals.fit(held.X, columns, results.outputs, results.actual, evidence)
        if self.findings.is_cautious:  # a random sample would know the groups, or the future
            return intervals
        errors = np.abs(results.outputs - results.actual)
        ratio = error_ratio(usable, held, errors, self.fold_share, self.refit)
        return replace(intervals, ratios=ratio * intervals.ratios)


def _giveaway_note(names: list[str]) -> str:
    if len(names) == 1:
        return (
            f"{quoted(names[0])} nearly gives the answer away by itself. If it isn't known yet "
            "when you need a prediction, remove it."
        )
    return (
        f"{listed([quoted(name) for name in names])} each nearly give the answer away. If they "
        "aren't known yet when you need a prediction, remove them."
    )
