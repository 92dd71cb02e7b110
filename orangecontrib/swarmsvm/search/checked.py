"""The search between its checks and its card: all that makes its score one to rely on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import check_cv

from .. import solvers
from ..base.arrays import Array, Matrix, Seed, without_columns
from ..base.wording import counted
from ..card import Card, Results, Study
from ..card.decisions import Costs, Wishes
from ..card.importance import Outputs
from ..checks import AUTO, Column, Findings, examine
from ..encoding import Encoding, Schema
from ..estimators.folds import Design, Fold
from ..estimators.predictor import Predictor
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel, Precomputed
from .record import Record
from .result import SearchResult
from .tuner import Tuner

RECORD_VERSION = 1  # raise it when a record would no longer give the committee that it gave


@dataclass(frozen=True)
class TableFacts:
    """What a table knows of its rows, and an array doesn't."""

    encoding: Encoding | None = None  # by which the rows were encoded
    extras: Sequence[Column] = ()  # columns that are not features
    groups: str | None = AUTO
    time: str | None = AUTO
    target: str = "y"
    class_names: Sequence[str] | None = None  # for classes that are given as numbers from 0
    notes: tuple[str, ...] = ()


def _outputs(predictor: Predictor) -> Outputs:
    return predictor.predict if predictor.calibration is None else predictor.probabilities


class CheckedTuner(Tuner):
    """`manual` describes the settings and attributes."""

    def __init__(
        self, *, effort: str = "standard", time_limit: float | None = None, random_state: Seed = 0,
        scoring: str | None = None, select_features: bool = False, kernel: Kernel | None = None,
        inner: str | solvers.Solver = "auto", space: str = "families",
        evaluations: int | None = None, folds: int | None = None, scaling: str = "standard",
        rank: int | None = None, cv: Any = None, costs: Costs = None,
        follow_up: float | None = None, target_class: object = None,
    ) -> None:  # fmt: skip
        super().__init__(
            effort=effort, time_limit=time_limit, random_state=random_state, scoring=scoring,
            select_features=select_features, kernel=kernel, inner=inner, space=space,
            evaluations=evaluations, folds=folds, scaling=scaling, rank=rank,
        )  # fmt: skip
        self.cv = cv
        self.costs = costs
        self.follow_up = follow_up
        self.target_class = target_class

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Check the rows, search, and train the best committee on all of them.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
            A DataFrame may have categories, text, dates and gaps.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Only their proportions matter, except as counts in a table of a few categories.
        groups : array of shape (rows,), optional
            Rows with equal labels, such as a patient's, are held out together.
        times : array of shape (rows,), optional
            Dates or numbers. The model is then tuned and scored on later rows.
        """
        self.fit_in_detail(X, y, sample_weight, groups=groups, times=times)
        return self

    def fit_in_detail(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        record: Record | None = None,
        *,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
        facts: TableFacts | None = None,
    ) -> None:
        """`fit`. An earlier `record_` spares the search, if rows and settings are the same."""
        deadline = self._deadline()
        facts = facts or TableFacts(target=str(getattr(y, "name", None) or "y"))
        X, y = self._checked_input(X, y)
        given = self._given_design(X, y, groups, times)
        data = self._training_set(X, y, sample_weight, given)
        self._facts = replace(facts, encoding=facts.encoding or self.encoding_ or _plain(X))
        self._wishes.check(self._labels)
        self._findings = findings = self._examine(X, data, given)
        if findings.left_out or findings.design is not given:
            X = without_columns(X, findings.ignored)
            data = self._training_set(X, y, sample_weight, findings.design)
        self._key = self._fingerprint(data)
        self._tune(data, deadline, record if record and record.get("key") == self._key else None)

    def _setting(self, name: str) -> Any:
        if name == "folds" and isinstance(self.cv, Integral):
            return check_cv(self.cv).get_n_splits()
        return super()._setting(name)

    @property
    def _wishes(self) -> Wishes:
        return Wishes(self.costs, self.follow_up, self.target_class)

    @property
    def _labels(self) -> list[object]:
        """What the user calls the classes, including any without rows."""
        if not is_classifier(self):
            return []
        names = self._facts.class_names
        return self.classes_.tolist() if names is None else list(names)

    @property
    def _reads_features(self) -> bool:
        factors = self.kernel.factors if isinstance(self.kernel, Kernel) else []
        return not any(isinstance(factor, Precomputed) for factor in factors)

    def _given_design(self, X: Matrix, y: Array, groups: object, times: object) -> Design:
        design = Design.of(len(y), groups, times)
        if self.cv is None or isinstance(self.cv, Integral):
            return design
        splits = check_cv(self.cv).split(X, y, groups)
        rows = np.arange(len(y))
        given = [Fold(*(1.0 * np.isin(rows, rows[side]) for side in split)) for split in splits]
        if any((fold.trained * fold.held).any() for fold in given):
            raise ValueError("'cv' has a split that tests on some of its own training rows.")
        return replace(design, given=given)

    def _examine(self, X: Matrix, data: TrainingSet, given: Design) -> Findings:
        facts = self._facts
        assert facts.encoding is not None

        def choice(asked: str | None, known: Array | None) -> str | None:
            is_settled = known is not None or self.cv is not None or not self._reads_features
            return None if is_settled and asked == AUTO else asked

        groups, time = choice(facts.groups, given.groups), choice(facts.time, given.times)
        return examine(
            X, data, facts.encoding, facts.extras, groups, time, given, self._reads_features
        )

    def _fingerprint(self, data: TrainingSet) -> str:
        """Of all that a search depends on. No row can be read back from it."""
        settings = {name: getattr(self, name) for name in Tuner._get_param_names()}
        X, design = data.X, data.design
        parts = [X.data, X.indices, X.indptr] if sp.issparse(X) else [X]
        parts += [data.y, data.weights, design.groups, design.times]
        if not self._reads_features:
            parts += [getattr(factor, "matrix", None) for factor in settings["kernel"].factors]
        digest = hashlib.sha256(repr((RECORD_VERSION, X.shape, self.cv, settings)).encode())
        for part in parts:
            digest.update(b"none" if part is None else np.ascontiguousarray(part, float).data)
        return digest.hexdigest()

    def _keep(self, result: SearchResult, cut_short: bool, evaluations: int) -> None:
        super()._keep(result, cut_short, evaluations)
        self.record_["key"] = self._key
        self.__dict__.pop("card_", None)
        classes = []
        if is_classifier(self):
            has_names = self._facts.class_names is not None
            places = self.classes_[self.trained_classes_] if has_names else self.trained_classes_
            classes = [self._labels[place] for place in places]
        results = _results(result)
        if self._wishes.are_given:
            results = results.under(self._wishes.class_costs(results, classes))
        ignored = self._findings.ignored if self._findings.left_out else None
        self.predictor_ = replace(result.predictor, costs=results.costs, ignored=ignored)
        self.estimated_score_, self.score_interval_ = results.score, results.interval
        if ignored is not None:
            own = ignored if self.encoding_ is None else self.encoding_.owners[ignored]
            self.selected_features_ = np.setdiff1d(self.selected_features_, own)
        self.study_ = self._study(result, results, tuple(map(str, classes)))

    def _study(self, result: SearchResult, results: Results, classes: tuple[str, ...]) -> Study:
        facts, data = self._facts, result.problem.given
        assert facts.encoding is not None
        notes = facts.notes
        if wild := len(result.wild_rows):
            notes += (
                f"Left out of training and of the score, for a target that is far from all the "
                f"others: {counted(wild, 'row')}.",
            )
        scaling = self.scaling
        kernel = None if self._reads_features else self.kernel

        def quick_search(rows: TrainingSet) -> float:
            quick = Tuner(effort="quick", scoring=results.scoring, kernel=kernel, scaling=scaling)
            quick.encoding_ = None
            quick._tune(rows, np.inf)
            return quick.estimated_score_

        return Study(
            data=data,
            usable_rows=result.problem.kept,
            encoding=facts.encoding,
            findings=self._findings,
            held_rows=result.held_out.rows,
            fold_share=1.0 if self.cv is not None else result.fold_share,
            results=results,
            outputs=_outputs(self.predictor_),
            refit=lambda part: _outputs(result.refit(part)),
            quick_search=quick_search,
            target=facts.target,
            classes=classes,
            notes=notes,
            reads_features=self._reads_features,
        )

    @cached_property
    def card_(self) -> Card:
        """What the model is worth, and why. It is made when it is first read or saved."""
        if "study_" not in vars(self):
            raise NotFittedError("There is no card until the model is fitted by this version.")
        return self.study_.card

    def __getstate__(self) -> dict[str, Any]:
        card = {"card_": self.card_} if "study_" in vars(self) else {}
        with_rows = "study_", "_facts", "_findings"
        return {k: v for k, v in super().__getstate__().items() if k not in with_rows} | card

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = dict.fromkeys(("cv", "costs", "follow_up", "target_class"))  # since format 2
        super().__setstate__(added | state)


def _plain(X: Matrix) -> Encoding:
    """For an array, which is its own encoding."""
    count = X.shape[1]
    return Encoding(Schema.of_numbers(count), np.zeros(count), np.zeros(count, bool))


def _results(result: SearchResult) -> Results:
    data, (rows, shares, found) = result.problem.given, result.held_out
    weights = data.weights[rows] * shares
    weights *= (data.repeats[rows] @ shares) / weights.sum()
    outputs = found.predicted if found.probabilities is None else found.probabilities
    scoring, costs = result.problem.plan.scoring, result.predictor.costs
    results = Results(
        found.actual, outputs, weights, scoring, result.score, result.interval, costs, costs
    )
    times = data.design.times
    return results if times is None else results.over_periods(times[rows])
