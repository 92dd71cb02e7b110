"""`AutoSVC` and `AutoSVR`: data in, a tuned model and an honest score out."""

import time
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from .. import solvers
from ..base import limits, monitor
from ..base.arrays import Array, target_units
from ..base.threads import each, serial_blas
from ..estimators.base import Estimator
from ..estimators.calibration import calibrate
from ..estimators.fit import Fit
from ..estimators.predictor import Predictor
from ..estimators.training import require_fits, train
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from . import committee
from .candidates import Trial, class_count, class_weights
from .options import CLASS_SCORES, EFFORTS, REGRESSION_SCORES, SEARCH_OPTIONS
from .search import Plan, Search
from .validation import INNER_SWARM, with_epsilon

SEARCH_SHARE = 0.55  # of a time limit; the rest is for the final fits


class _Auto(Estimator):
    _scores: dict[str, str]

    def __init__(
        self, *, effort: str = "standard", time_limit: float | None = None, random_state: Any = 0,
        scoring: str | None = None, select_features: bool = False, kernel: Kernel | None = None,
        inner: Any = "auto", space: str = "families", evaluations: int | None = None,
        folds: int | None = None, scaling: str = "standard", rank: int | None = None,
    ) -> None:  # fmt: skip
        self.effort, self.time_limit, self.random_state = effort, time_limit, random_state
        self.scoring, self.select_features, self.kernel = scoring, select_features, kernel
        self.inner, self.space, self.evaluations, self.folds = inner, space, evaluations, folds
        self.scaling, self.rank = scaling, rank

    def _plan(self) -> Plan:
        checked = {
            name: spec.check(name, getattr(self, name))
            for name, spec in SEARCH_OPTIONS.items()
            if name != "inner"
        }
        scoring = checked["scoring"] or next(iter(self._scores))
        if scoring not in self._scores:
            name = (CLASS_SCORES | REGRESSION_SCORES)[scoring]
            raise ValueError(
                f"{name} doesn't suit this kind of target. Choose "
                f"{', '.join(self._scores.values())}."
            )
        if not (self.kernel is None or isinstance(self.kernel, Kernel)):
            raise ValueError("'kernel' must be None or be made from `kernels`.")
        published = self.effort == "published"
        inner: solvers.Solver | None
        if self.inner == "swarm" or (self.inner == "auto" and published):
            inner = solvers.SPPO(published=True, particles=20) if published else INNER_SWARM
        else:
            inner = None if self.inner == "auto" else solvers.named(self.inner)
        given = {name: checked[name] for name in ("evaluations", "folds") if checked[name]}
        return Plan(
            EFFORTS[self.effort]._replace(**given), scoring, self._option("scaling"),
            self.kernel is None and (published or self.space == "thesis"),
            self.kernel and self._with_positions(self.kernel), inner, checked["select_features"],
            self._seed(),
            self._score_unit,
        )  # fmt: skip

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.fit_in_detail(X, y, sample_weight)
        return self

    def fit_in_detail(self, X: Any, y: Any, sample_weight: Any = None) -> None:
        deadline = self._deadline()
        data = self._training_set(*self._checked_input(X, y), sample_weight)
        self._units = 0.0, 1.0
        if not class_count(data):
            self._units = mean, spread = target_units(data.y, data.weights)
            data = replace(data, y=(data.y - mean) / spread)
        plan, advice = self._plan(), "Merge some, or use Fast SVM."
        limits.require_at_most(
            class_count(data), limits.SEARCH_CLASSES, "classes to tune for", advice
        )
        if plan.inner:
            require_fits(data, plan.inner)
        with serial_blas:
            self._search = Search(data, plan)
        self._finish(deadline)

    def resume(self) -> Self:
        """Search on from where the last call ended, with the same budget again."""
        if "_search" not in vars(self):
            raise ValueError("Only a search that was fitted in this process can be resumed.")
        self._finish(self._deadline())
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_search"}

    @property
    def _score_unit(self) -> float:
        return 1.0 if self.scoring == "r2" else self._units[1]

    def _finish(self, deadline: float) -> None:
        search = self._search
        with monitor.stage(0, 0.85):
            search.run((deadline - time.monotonic()) * SEARCH_SHARE)
        trials, scorer, size = search.finalists, search.validation.scorer, search.committee_size
        members = committee.choose(trials, np.array([trial.fitness for trial in trials]), size)
        with serial_blas:
            estimate = committee.estimate(trials, scorer, size, search.plan.seed)
        rows, fits = self._final_fits(members, deadline)
        data, best, (shift, scale) = search.data, members[0].candidate, self._units

        expansions = [fit.expansion.in_units(shift, scale) for fit in fits]
        self.predictor_ = Predictor(expansions, data.task)
        if class_count(data):
            balance = float(np.mean([member.candidate.balance for member in members]))
            weights = class_weights(data, balance)
            evidence = scorer.weights * data.evidence.sum() / data.weights.sum()
            self.predictor_ = replace(
                self.predictor_,
                calibration=calibrate(
                    committee.mean_decisions(members), scorer.y, evidence, weights
                ),
                costs=None if scorer.scoring == "auc" else weights,
            )
        self.outcome_, self.scoring_ = fits[0].summary, scorer.scoring
        self.best_kernel_, self.best_C_ = best.kernel, scale * best.C
        self.best_epsilon_ = None if class_count(data) else scale * best.epsilon
        self.committee_ = [(m.candidate.kernel, scale * m.candidate.C) for m in members]
        self.estimated_score_, low, high = (self._score_unit * value for value in estimate)
        self.score_interval_, self.best_score_ = (low, high), self._score_unit * members[0].score
        self.history_, self.cut_short_ = list(search.history), search.cut_short
        self.target_scale_ = scale
        self.trained_share_ = len(rows) / len(data)
        alpha = np.zeros(len(data))
        alpha[rows] = scale * np.mean([fit.alpha for fit in fits], axis=0)
        self.alpha_ = data.to_input(alpha)
        self.support_ = np.flatnonzero(self.alpha_)
        everything = range(self.n_features_in_)
        used = [f.columns or everything for m in members for f in m.candidate.kernel.factors]
        self.selected_features_ = np.unique(np.concatenate([np.array(columns) for columns in used]))

    def _final_fits(self, members: list[Trial], deadline: float) -> tuple[Array, list[Fit]]:
        """On all rows or, if those would take longer than the time left, on as many as fit."""
        data: TrainingSet = self._search.data
        validation, left = self._search.validation, max(deadline - time.monotonic(), 0.0)
        cost = sum(member.seconds for member in members)  # it grows about as the rows squared
        affordable = members[0].rows * max((left / cost) ** 0.5, 1.0)
        rows = data.sample(int(min(affordable, len(data))))
        part = data if len(rows) == len(data) else data.part(rows)
        backstop = deadline + max(0.15 * (self.time_limit or 0), 4 * cost, 1.0)

        def fit(member: Trial) -> Fit:
            recipe = validation.recipe(
                member.candidate, part, rank=self._option("rank"), deadline=backstop
            )
            return train(member.candidate.kernel, with_epsilon(part, member.candidate), recipe)

        with monitor.quietly(), serial_blas:
            return rows, each(fit, members, 300 < len(part) < 3000)


class AutoSVC(ClassifierMixin, _Auto):
    """A classifier that tunes itself; see docs/auto-svm.md."""

    _scores = CLASS_SCORES

    def predict_proba(self, X: Any) -> Array:
        return self._probabilities(X)

    def decision_function(self, X: Any) -> Array:
        """Log-odds for two classes, else log-probabilities. Any costs are included, so that it
        agrees with `predict`.
        """
        logs = np.log(np.maximum(self._probabilities(X), 1e-300))
        if self.predictor_.costs is not None:
            logs[:, self.trained_classes_] += np.log(self.predictor_.costs)
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs


class AutoSVR(RegressorMixin, _Auto):
    """A regressor that tunes itself; see docs/auto-svm.md."""

    _scores = REGRESSION_SCORES
