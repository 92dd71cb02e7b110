"""What `AutoSVC` and `AutoSVR` share: from their settings, through a search, to attributes."""

import time
from typing import Any, Self

import numpy as np
import pandas as pd

from .. import solvers
from ..base import limits, monitor
from ..base.arrays import Array, Matrix, Seed
from ..base.threads import serial_blas
from ..encoding import Encoding
from ..estimators.base import Estimator
from ..estimators.scores import CLASS_SCORES, NUMBER_SCORES, SCORES, default_class_score
from ..estimators.training import require_fits
from ..estimators.training_set import TrainingSet
from ..kernels import BaseKernel, Kernel, Learnt
from . import committee
from .candidates import Candidate, Loss
from .machines import Trainer, has_classes
from .options import EFFORTS, EVOLVED_TIMES, SEARCH_OPTIONS
from .plan import Plan
from .problem import Problem
from .record import Record, record_of, replay
from .result import SearchResult, conclude
from .search import Search, history_entry

SEARCH_SHARE = 0.7  # of a time limit; the rest is for the final fits


class Tuner(Estimator):
    """An estimator that searches. `manual` describes its settings and attributes."""

    def __init__(
        self, *, effort: str = "standard", time_limit: float | None = None, random_state: Seed = 0,
        scoring: str | None = None, select_features: bool = False, kernel: Kernel | None = None,
        inner: str | solvers.Solver = "auto", space: str = "families",
        evaluations: int | None = None, folds: int | None = None, scaling: str = "standard",
        rank: int | None = None,
    ) -> None:  # fmt: skip
        self.effort, self.time_limit, self.random_state = effort, time_limit, random_state
        self.scoring, self.select_features, self.kernel = scoring, select_features, kernel
        self.inner, self.space, self.evaluations, self.folds = inner, space, evaluations, folds
        self.scaling, self.rank = scaling, rank

    def _setting(self, name: str) -> Any:
        return SEARCH_OPTIONS[name].check(name, getattr(self, name))

    def _scoring(self, data: TrainingSet) -> str:
        suitable, default = NUMBER_SCORES, "rmse"
        if has_classes(data):
            suitable, default = CLASS_SCORES, default_class_score(np.bincount(data.y, data.weights))
        scoring: str = self._setting("scoring") or default
        if scoring not in suitable:
            titles = ", ".join(score.title for score in suitable.values())
            raise ValueError(
                f"{SCORES[scoring].title} doesn't suit this kind of target. Choose {titles}."
            )
        return scoring

    def _inner(self) -> solvers.Solver | None:
        if self.effort == "published" and self.inner in ("auto", "swarm"):
            return solvers.SPPO(published=True, particles=20)
        if self.inner == "swarm":
            return solvers.SPPO(published=True)
        return None if self.inner == "auto" else solvers.named(self.inner)

    def _plan(self, data: TrainingSet) -> Plan:
        if not (self.kernel is None or isinstance(self.kernel, Kernel)):
            raise ValueError("'kernel' must be None or be made from `kernels`.")
        space, kernel = self._setting("space"), self.kernel
        if self._setting("effort") == "published":
            space = "thesis"
        if kernel == Learnt():  # which is what the usual search is made of
            kernel = None
        if kernel is not None and any(isinstance(factor, Learnt) for factor in kernel.factors):
            raise ValueError(
                "Auto-SVM learns the widths by itself. Give it no kernel, or one without that term."
            )
        given = {name: self._setting(name) for name in ("evaluations", "folds")}
        seed, effort = self._seed(), EFFORTS[self.effort]
        if self._setting("select_features"):  # one more axis, which a few starts can't cover
            least = EFFORTS["standard"]
            effort = effort._replace(
                evaluations=max(effort.evaluations, least.evaluations // 2),
                particles=max(effort.particles, least.particles),
            )
        if space == "evolved" and kernel is None:
            effort = effort._replace(evaluations=EVOLVED_TIMES * effort.evaluations)
        return Plan(
            effort._replace(**{name: n for name, n in given.items() if n}),
            self._scoring(data),
            self._option("scaling"),
            space if kernel is None else "kernel",
            kernel and self._with_positions(kernel),
            Trainer(self._inner(), self._option("rank"), seed),
            self._setting("select_features"),
            seed,
        )

    def _checked_input(self, X: Any, y: Any) -> tuple[Matrix, Array]:
        self.encoding_ = None
        if not isinstance(X, pd.DataFrame):
            return super()._checked_input(X, y)
        encoding = Encoding.of_frame(X)
        checked = super()._checked_input(encoding.transform_frame(X), y)
        self.encoding_, self.n_features_in_ = encoding, X.shape[1]
        if all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, object)
        return checked

    def _with_positions(self, kernel: Kernel) -> Kernel:
        return kernel if self.encoding_ is None else kernel.located(self.encoding_)

    def _new_rows(self, X: Any) -> Matrix:
        encoding: Encoding | None = vars(self).get("encoding_")
        if encoding is None:
            return super()._new_rows(X)
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(super()._new_rows(X), columns=encoding.schema.names)
        return encoding.transform_frame(X)

    def _tune(self, data: TrainingSet, deadline: float, record: Record | None = None) -> None:
        plan = self._plan(data)
        if has_classes(data):
            advice = "Merge some, or use Fast SVM."
            classes = int(data.y.max()) + 1
            limits.require_at_most(classes, limits.SEARCH_CLASSES, "classes to tune for", advice)
        if plan.trainer.inner:
            require_fits(data, plan.trainer.inner)
        problem = Problem.of(data, plan)
        self._search = Search(problem)
        if record is None:
            self._search_on(deadline)
            return
        result = replay(problem, record)
        self.history_ = [
            history_entry(number, trial, problem.score_unit, {})
            for number, trial in enumerate(result.committee.trials, 1)
        ]
        self._keep(result, record["cut_short"], record["evaluations"])

    def resume(self) -> Self:
        """Search on from where the last call ended, with the same budget again."""
        if "_search" not in vars(self):
            raise ValueError("Only a search that was fitted in this process can be resumed.")
        self._search_on(self._deadline())
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state if name not in ("_search", "result_")}

    def _search_on(self, deadline: float) -> None:
        search = self._search
        with monitor.stage(0, 0.85):
            search.run((deadline - time.monotonic()) * SEARCH_SHARE)
        problem, validation = search.problem, search.validation
        with serial_blas:
            chosen = committee.choose(search.finalists, validation, problem.plan.committee_size)
        result = conclude(problem, chosen, validation, search.machines, deadline)
        self.history_ = list(search.history)
        self._keep(result, search.cut_short or not result.is_whole, len(search.history))

    def _keep(self, result: SearchResult, cut_short: bool, evaluations: int) -> None:
        """Set the fitted attributes."""
        problem, members = result.problem, result.committee.members
        best, found = members[0][0], result.held_out.predictions
        self.result_, self.cut_short_, self.evaluations_ = result, cut_short, evaluations
        self.record_ = record_of(result) | {"cut_short": cut_short, "evaluations": evaluations}
        self.predictor_, self.outcome_ = result.predictor, result.summary
        self.scoring_, self.best_score_ = problem.plan.scoring, problem.score_unit * best.score
        self.estimated_score_, self.score_interval_ = result.score, result.interval
        self.target_scale_ = scale = problem.target.scale
        error = max(SCORES["rmse"].of(found), 1e-3 * scale)

        def margin_settings(candidate: Candidate) -> tuple[float, float | None]:
            """C and ε for `SVC` or `SVR`. A squared error pulls about as hard as it is large."""
            if has_classes(problem.data):
                return candidate.C * (0.25 if candidate.loss is Loss.SMOOTH else 1), None
            if candidate.loss is Loss.SMOOTH:
                return error * candidate.C, 0.1 * error
            return scale * candidate.C, scale * candidate.epsilon

        self.best_kernel_ = best.candidate.kernel
        self.best_C_, self.best_epsilon_ = margin_settings(best.candidate)
        self.committee_ = [
            (t.candidate.kernel, margin_settings(t.candidate)[0]) for t, _ in members
        ]
        self.committee_weights_ = np.array([weight for _, weight in members])
        self.trained_share_ = result.trained_rows / len(problem.data)
        self.alpha_ = problem.given.to_input(result.alpha)
        self.support_ = np.flatnonzero(self.alpha_)
        everything = range(problem.data.X.shape[1])
        factors: list[BaseKernel] = [f for kernel, _ in self.committee_ for f in kernel.factors]
        used = np.concatenate([factor.columns or everything for factor in factors])
        self.selected_features_ = np.unique(self.encoding_.owners[used] if self.encoding_ else used)
