"""`SVC` and `SVR`, which stand in for scikit-learn's by a change of import."""

import warnings
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from .. import solvers
from ..base.arrays import Array, Matrix, column_moments, dense, plain
from ..base.settings import Settings, Spec, specs
from ..gram.matrix import Gram, StoredGram
from ..kernels import BaseKernel, Kernel
from ..kernels.algebra import KINDS
from ..kernels.distances import checked_matrix
from .base import Estimator
from .classes import class_scores
from .fit import Fit
from .recipe import Recipe
from .tasks import Regression, Task
from .training import train
from .training_set import TrainingSet

_GAMMA = Spec(None, "γ", "", 0)
_SHAPE = Spec("ovr", "", "", choices={"ovr": "", "ovo": ""})


def named_kernel(name: str, gamma: float | None, degree: int, coef0: float) -> BaseKernel:
    if not isinstance(name, str) or name not in KINDS or name == "matrix":
        known = ", ".join(kind for kind in KINDS if kind != "matrix")
        raise ValueError(f"There is no kernel {name!r}; there are: {known}, precomputed.")
    given = {"gamma": gamma, "degree": degree, "coef0": coef0}
    return KINDS[name](**{key: given[key] for key in given if key in specs(KINDS[name])})  # type: ignore[arg-type]


class _SVM(Estimator):
    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    solver: Any
    max_iter: int

    def _as_settings(self, name: str) -> Settings:
        return solvers.named(self.solver) if name == "solver" else super()._as_settings(name)

    def _kernel(self, data: TrainingSet) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self._with_positions(self.kernel)
        columns = data.X.shape[1]
        if self.gamma == "scale" and self.kernel not in (
            "linear",
            "laplacian",
            "anova",
            "distance",
        ):
            mean, variance = column_moments(data.X, data.weights)
            overall = (variance.sum() + ((mean - mean.sum() / columns) ** 2).sum()) or 1.0
            gamma = 1 / overall
        elif self.gamma in ("scale", "auto"):
            gamma = 1 / columns if self.gamma == "auto" else None
        else:
            gamma = _GAMMA.check("gamma", self.gamma) or 1e-300
        return named_kernel(self.kernel, gamma, self.degree, self.coef0)

    @property
    def _is_function(self) -> bool:
        return callable(self.kernel) and not isinstance(self.kernel, Kernel)

    def _recipe(self) -> Recipe:
        solver = solvers.named(self.solver)
        if self.max_iter != -1:
            solver = solver.replace(iterations=self.max_iter)
        options = {name: self._option(name) for name in ("C", "tol", "indefinite", "rank")}
        return Recipe(solver=solver, seed=self._seed(), deadline=self._deadline(), **options)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        summary = self.fit_in_detail(X, y, sample_weight).summary
        if not (summary.solved or solvers.named(self.solver).ends_early):
            warnings.warn(f"{summary} {summary.advice}", ConvergenceWarning, stacklevel=2)
        if summary.is_checked:
            warnings.warn(f"{summary.notes[-1]} Set rank=0 for an exact fit.", stacklevel=2)
        return self

    def fit_in_detail(
        self, X: Any, y: Any, sample_weight: Any = None, validate: bool = False
    ) -> Fit:
        """`fit`, returning its whole result in place of warnings about it.

        `validate` asks for held-out decisions even where no probabilities need them.
        """
        X, y = self._checked_input(X, y)
        kernel: Kernel | Gram
        if self._is_function or self.kernel == "precomputed":
            matrix = checked_matrix(dense(self.kernel(X, X) if self._is_function else X))
            if len(matrix) != len(y):
                raise ValueError(f"The kernel matrix has {len(matrix)} rows, but y has {len(y)}.")
            # Rows are ordered by what they hold, so that their given order doesn't matter.
            data = self._training_set(X if self._is_function else _ranks(matrix), y, sample_weight)
            places = np.zeros(len(data), np.int64)
            places[data.origin[data.origin >= 0]] = np.flatnonzero(data.origin >= 0)
            kernel = StoredGram(matrix).subset(places)
            if self._is_function:
                self._function_rows = data.X
                places = np.arange(len(data))
            data = replace(data, X=places[:, None], is_tally=data.is_tally and self._is_function)
        else:
            data = self._training_set(X, y, sample_weight)
            kernel = self._kernel(data)
        fit = train(kernel, data, replace(self._recipe(), validate=validate))
        self._keep(fit, X)
        return fit

    def _keep(self, fit: Fit, X: Matrix) -> None:
        expansion, data = fit.expansion, fit.data
        solutions = [part.solution for part in fit.parts]
        self.predictor_ = fit.predictor
        self.outcome_ = fit.summary
        self.status_ = fit.summary.status
        self.fit_status_ = int(not fit.summary.solved)
        self.shape_fit_ = X.shape
        self.kernel_ = expansion.kernel.kernel if expansion.kernel else self.kernel
        self.alpha_ = data.to_input(fit.alpha)
        self.traces_ = [np.array(solution.trace).reshape(-1, 6) for solution in solutions]
        self.tracing_seconds_ = sum(solution.watching_seconds for solution in solutions)
        iterations = np.array([solution.iterations for solution in solutions])
        self.n_iter_ = iterations if is_classifier(self) else int(iterations[0])

        place = np.full(len(data) + 1, -1)  # the last entry serves rows of weight 0
        place[fit.support] = np.arange(len(fit.support))
        support = (place[data.origin] >= 0).nonzero()[0]
        self.n_support_ = np.array([len(support)], np.int32)
        if is_classifier(self):
            classes = self.trained_classes_[data.y[data.origin[support]]]
            support = support[classes.argsort(kind="stable")]
            self.n_support_ = np.bincount(classes, minlength=len(self.classes_)).astype(np.int32)
        self.support_ = support.astype(np.int32)
        self._vector_places = place[data.origin[support]]
        self.__dict__.pop("support_vectors_", None)
        # Of two classes, scikit-learn's decision favours the second.
        self._sign = -1.0 if len(expansion.counts) == 2 else 1.0
        shared_out = expansion.coefficients[:, self._vector_places] * data.shares[support]
        self.dual_coef_ = self._sign * shared_out
        is_centred = expansion.is_linear and self.kernel_.factors[0].scaling in (None, "none")
        intercepts = expansion.linear_form()[1] if is_centred else expansion.intercepts
        self.intercept_ = self._sign * intercepts

    def _new_rows(self, X: Any) -> Matrix:
        X = super()._new_rows(X)
        return plain(dense(self.kernel(X, self._function_rows))) if self._is_function else X

    @cached_property
    def support_vectors_(self) -> Matrix:
        expansion = self.predictor_.members[0]
        vectors = expansion.vectors[self._vector_places]
        if expansion.kernel is not None:
            return vectors
        return self._function_rows[vectors] if self._is_function else np.empty((0, 0))

    @property
    def coef_(self) -> Array:
        if "predictor_" not in vars(self):
            raise NotFittedError("coef_ is only available after fitting.")
        if not self.predictor_.members[0].is_linear:
            raise AttributeError("coef_ is only available with a linear kernel.")
        return self._sign * self.predictor_.members[0].linear_form()[0]


def _ranks(matrix: Array) -> Array:
    return matrix.sum(axis=1).argsort(kind="stable").argsort()[:, None].astype(float)


class SVC(ClassifierMixin, _SVM):
    """Support vector classification; see docs/python.md.

    `shrinking`, `cache_size`, `verbose` and `break_ties` are accepted and have no effect.
    """

    def __init__(
        self, *, C: float = 1.0, kernel: Any = "rbf", degree: int = 3, gamma: Any = "scale",
        coef0: float = 0.0, shrinking: bool = True, probability: bool = False, tol: float = 1e-3,
        cache_size: float = 200, class_weight: Any = None, verbose: bool = False,
        max_iter: int = -1, decision_function_shape: str = "ovr", break_ties: bool = False,
        random_state: Any = 0, solver: Any = "decomposition", indefinite: str = "auto",
        rank: int | None = None, time_limit: float | None = None,
    ) -> None:  # fmt: skip
        self.C, self.kernel, self.degree, self.gamma, self.coef0 = C, kernel, degree, gamma, coef0
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose
        self.probability, self.class_weight = probability, class_weight
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state

    def _recipe(self) -> Recipe:
        _SHAPE.check("decision_function_shape", self.decision_function_shape)
        weights = self.class_weight_[self.trained_classes_]
        return replace(super()._recipe(), class_weights=weights, probability=bool(self.probability))

    def decision_function(self, X: Any) -> Array:
        X = self._new_rows(X)
        if len(self.classes_) == 2:
            return -self.predictor_.decisions(X)[:, 0]
        if self.decision_function_shape == "ovo":
            return self.predictor_.decisions(X)
        votes = partial(class_scores, classes=len(self.trained_classes_))
        return self._all_classes(self.predictor_.decisions(X, votes), -1.0)

    def _has_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("Probabilities are not available when probability=False.")
        return True

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> Array:
        if "predictor_" in vars(self) and self.predictor_.calibration is None:
            raise NotFittedError("This model was fitted with probability=False; fit it again.")
        return self._probabilities(X)

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class SVR(RegressorMixin, _SVM):
    """Support vector regression; see docs/python.md."""

    def __init__(
        self, *, kernel: Any = "rbf", degree: int = 3, gamma: Any = "scale", coef0: float = 0.0,
        tol: float = 1e-3, C: float = 1.0, epsilon: float = 0.1, shrinking: bool = True,
        cache_size: float = 200, verbose: bool = False, max_iter: int = -1, random_state: Any = 0,
        solver: Any = "decomposition", indefinite: str = "auto", rank: int | None = None,
        time_limit: float | None = None,
    ) -> None:  # fmt: skip
        self.C, self.kernel, self.degree, self.gamma, self.coef0 = C, kernel, degree, gamma, coef0
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.epsilon, self.random_state = epsilon, random_state

    def _task(self) -> Task:
        return Regression(self._option("epsilon"))
