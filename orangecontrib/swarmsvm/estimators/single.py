"""What the estimators of one SVM share: their kernel argument, `fit` and fitted attributes."""

import math
import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from .. import loops, solvers
from ..base.arrays import Array, Matrix, column_moments, dense, plain
from ..base.settings import Settings, Spec, specs
from ..gram.matrix import Gram, StoredGram
from ..kernels import BaseKernel, Kernel
from ..kernels.algebra import KINDS
from ..kernels.distances import checked_matrix
from .base import Estimator
from .fit import Fit
from .options import OPTIONS
from .predictor import Expansion
from .recipe import Recipe
from .summary import NU_RAISED
from .training import train
from .training_set import TrainingSet

HARD_MARGIN = 1e10  # stands for an infinite C
FEW_NUMBERS = 4_000_000  # on which the threaded moments of each column are slower
HUGE = 1e100  # past this, a square may overflow
_GAMMA = Spec(None, "γ", "", 0)
_OWN_WIDTHS = "linear", "laplacian", "anova", "distance"  # to which "scale" means their own rule


def named_kernel(name: str, gamma: float | None, degree: int, coef0: float) -> BaseKernel:
    """The kernel of this name, with those of the arguments that it has."""
    if not isinstance(name, str) or name not in KINDS or name == "matrix":
        known = ", ".join(kind for kind in KINDS if kind != "matrix")
        raise ValueError(f"There is no kernel {name!r}; there are: {known}, precomputed.")
    given: dict[str, Any] = {"gamma": gamma, "degree": degree, "coef0": coef0}
    return KINDS[name](**{key: given[key] for key in given if key in specs(KINDS[name])})


def _summed_variance(X: Matrix, weights: Array) -> float:
    """The variance of all X's numbers together, times its number of columns."""
    if isinstance(X, np.ndarray) and X.size <= FEW_NUMBERS:
        # Measured from a number of the heaviest row, the squares keep their digits.
        origin = float(X[weights.argmax(), 0])
        first, second = loops.points.moments_about(plain(X), origin, weights)
        if max(second, abs(origin)) < HUGE:
            return max(second - first**2 / X.shape[1], 0.0)
    mean, variance = column_moments(X, weights)
    return float(variance.sum() + ((mean - mean.mean()) ** 2).sum())


def _ranks(matrix: Array) -> Array:
    """Stand-ins for rows that are known only by their kernel values, whatever their order."""
    return matrix.sum(axis=1).argsort(kind="stable").argsort()[:, None].astype(float)


def _input_intercepts(expansion: Expansion) -> Array:
    """For the rows as they were given, although a linear kernel may have dropped far offsets."""
    fitted = expansion.kernel
    if fitted and expansion.is_linear and fitted.kernel.factors[0].scaling in (None, "none"):
        shift = fitted.views[0].shift
        if shift is not None and shift.any():
            return expansion.linear_form()[1]
    return expansion.intercepts


def _is_table(X: Any) -> bool:
    """Whether a kernel function's rows are plain numbers, so that equal ones can be merged."""
    if isinstance(X, list | tuple):
        try:
            X = np.array(X)
        except ValueError:  # rows of different lengths
            return False
    if isinstance(X, np.ndarray):
        return X.ndim == 2 and X.dtype.kind in "fiub" and bool(np.isfinite(X).all())
    return sp.issparse(X)


def _without_negatives(sample_weight: Any) -> Any:
    """scikit-learn leaves out a row of negative weight."""
    if sample_weight is None or not (np.asarray(sample_weight, float) < 0).any():
        return sample_weight
    warnings.warn("Rows with a negative weight were left out.", stacklevel=4)
    return np.maximum(np.asarray(sample_weight, float), 0)


class SingleSVM(Estimator):
    """A subclass declares its arguments, and chooses its formulation in `_task`."""

    kernel: Any
    gamma: Any
    degree: int
    coef0: float
    solver: Any
    max_iter: int
    _sparse = False  # whether the training rows were, which makes the coefficients so too
    _takes_objects = False  # whether the kernel function gets its rows as they were given

    def _as_settings(self, name: str) -> Settings:
        return solvers.named(self.solver) if name == "solver" else super()._as_settings(name)

    @property
    def _is_function(self) -> bool:
        return callable(self.kernel) and not isinstance(self.kernel, Kernel)

    def _kernel(self, data: TrainingSet) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return self._with_positions(self.kernel)
        columns = data.X.shape[1]
        if self.gamma == "auto":
            gamma = 1 / columns
        elif self.gamma != "scale":
            gamma = _GAMMA.check("gamma", self.gamma) or 1e-300
        elif self.kernel in _OWN_WIDTHS:
            gamma = None
        else:
            gamma = 1 / (_summed_variance(data.X, data.weights) or 1.0)
        return named_kernel(self.kernel, gamma, self.degree, self.coef0)

    def _recipe(self, **more: Any) -> Recipe:
        solver = solvers.named(self.solver)
        if self.max_iter != -1:
            solver = solver.replace(iterations=self.max_iter)
        cost = getattr(self, "C", 1.0)
        return Recipe(
            C=HARD_MARGIN if cost == math.inf else OPTIONS["C"].check("C", cost),
            solver=solver,
            seed=self._seed(),
            deadline=self._deadline(),
            can_finish=True,
            **{name: self._option(name) for name in ("tol", "indefinite", "rank")},
            **more,
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on the rows X. A fit that ends short of the optimum warns.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            With kernel="precomputed", the kernel matrix.
        y : array-like of shape (n_samples,)
            The classes or targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 equals three copies of the row, and a weight of 0 equals none.

        Returns
        -------
        self
        """
        summary = self.fit_in_detail(X, y, sample_weight).summary
        if not (summary.solved or solvers.named(self.solver).ends_early):
            warnings.warn(f"{summary} {summary.advice}", ConvergenceWarning, stacklevel=2)
        if summary.nu_raised:
            warnings.warn(NU_RAISED, stacklevel=2)
        if summary.is_checked:
            warnings.warn(f"{summary.notes[-1]} Set rank=0 for an exact fit.", stacklevel=2)
        return self

    def fit_in_detail(
        self, X: Any, y: Any, sample_weight: Any = None, validate: bool = False
    ) -> Fit:
        """`fit`, returning its whole result in place of warnings about it.

        `validate` asks for held-out decisions even where no probabilities need them.
        """
        sample_weight = _without_negatives(sample_weight)
        given = X
        self._takes_objects = self._is_function and not _is_table(X)
        X, y = self._checked_input(np.zeros((len(X), 1)) if self._takes_objects else X, y)
        kernel: Kernel | Gram
        if self._is_function or self.kernel == "precomputed":
            kernel, data = self._given_matrix(given if self._takes_objects else X, y, sample_weight)
        else:
            data = self._training_set(X, y, sample_weight)
            kernel = self._kernel(data)
        recipe = self._recipe(validate=validate)
        data.task.require_feasible(data.y, data.weights, recipe.importance(data))
        fit = train(kernel, data, recipe)
        self._sparse = sp.issparse(X) and isinstance(kernel, Kernel)
        self.shape_fit_ = X.shape
        if self._takes_objects:
            self.shape_fit_ = getattr(given, "shape", (len(y),))
            del self.n_features_in_
        self._keep(fit)
        return fit

    def _given_matrix(self, X: Any, y: Array, sample_weight: Any) -> tuple[Gram, TrainingSet]:
        """The user's matrix, and a training set whose X is each row's column at prediction."""
        matrix = checked_matrix(dense(self.kernel(X, X) if self._is_function else X))
        if len(matrix) != len(y):
            raise ValueError(f"The kernel matrix has {len(matrix)} rows, but y has {len(y)}.")
        has_features = self._is_function and not self._takes_objects
        data = self._training_set(X if has_features else _ranks(matrix), y, sample_weight)
        places = np.zeros(len(data), np.int64)
        places[data.origin[data.origin >= 0]] = np.flatnonzero(data.origin >= 0)
        if self._is_function:
            self._function_rows = data.X if has_features else X
        columns = np.arange(len(data)) if has_features else places
        data = replace(data, X=columns[:, None], whole=data.whole if has_features else None)
        return StoredGram(matrix).subset(places), data

    def _keep(self, fit: Fit) -> None:
        """Set the fitted attributes that are ours."""
        self.outcome_ = fit.summary
        self.status_ = fit.summary.status
        self.fit_status_ = int(not fit.summary.solved)
        self.kernel_ = fit.expansion.kernel.kernel if fit.expansion.kernel else self.kernel
        self.alpha_ = fit.data.to_input(fit.alpha)
        self.traces_ = fit.parts.traces
        self.tracing_seconds_ = fit.parts.watching_seconds
        iterations = fit.parts.iterations
        self.n_iter_ = iterations if self._has_classes else int(iterations[0])
        self._keep_support(fit)
        self.predictor_ = fit.predictor

    def _keep_support(self, fit: Fit) -> None:
        """Set scikit-learn's attributes, which speak of the input rows."""
        expansion, data = fit.expansion, fit.data
        numbers = np.zeros(len(data) + 1, np.int64)  # from 1; the last serves rows of weight 0
        numbers[fit.support] = np.arange(1, len(fit.support) + 1)
        numbers = numbers[data.origin]
        support = numbers.nonzero()[0]
        if self._has_classes:
            classes = self.trained_classes_[data.y[data.origin[support]]]
            support = support[classes.argsort(kind="stable")]
            self.n_support_ = np.bincount(classes, minlength=len(self.classes_)).astype(np.int32)
        else:
            self.n_support_ = np.array([len(support)], np.int32)
        self.support_ = support.astype(np.int32)
        self._vector_places = numbers[support] - 1
        self.__dict__.pop("support_vectors_", None)
        # Of two classes, scikit-learn's decision favours the second.
        self._sign = -1.0 if len(expansion.counts) == 2 else 1.0
        shared_out = expansion.coefficients.take(self._vector_places, 1) * data.shares[support]
        self.dual_coef_ = self._like_input(self._sign * shared_out)
        self.intercept_ = self._sign * _input_intercepts(expansion)

    def _like_input(self, values: Array) -> Matrix:
        return sp.csr_matrix(values) if self._sparse else values

    def _new_rows(self, X: Any) -> Matrix:
        if not self._is_function:
            return super()._new_rows(X)
        self._require_fitted()
        X = X if self._takes_objects else super()._new_rows(X)
        matrix = plain(dense(self.kernel(X, self._function_rows)))
        wanted = tuple(
            rows.shape[0] if sp.issparse(rows) else len(rows) for rows in (X, self._function_rows)
        )
        if matrix.shape != wanted:
            raise ValueError(f"The kernel function gave the shape {matrix.shape}, not {wanted}.")
        return matrix

    @cached_property
    def support_vectors_(self) -> Matrix:
        """The training rows `support_`; empty if they are known only by their kernel values."""
        expansion = self.predictor_.members[0]
        vectors = expansion.vectors[self._vector_places]
        if expansion.kernel is not None:
            return vectors
        has_features = self._is_function and not self._takes_objects
        return self._function_rows[vectors] if has_features else np.empty((0, 0))

    @property
    def coef_(self) -> Matrix:
        """A linear model's weights, with a row for each pair of classes. They are read-only."""
        if "predictor_" not in vars(self):
            raise NotFittedError("coef_ is only available after fitting.")
        if not self.predictor_.members[0].is_linear:
            raise AttributeError("coef_ is only available with a linear kernel.")
        weights = self._sign * self.predictor_.members[0].linear_form()[0]
        weights.flags.writeable = False
        return self._like_input(weights)

    @property
    def _gamma(self) -> float:
        """scikit-learn has no public name for the γ that was used, so programs read this one."""
        return getattr(self.kernel_, "gamma", 0.0)
