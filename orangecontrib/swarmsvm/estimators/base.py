"""What all estimators share: input checks, nested settings and prediction."""

import math
import time
from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils import validation as sklearn_validation
from sklearn.utils.multiclass import check_classification_targets

from ..base import limits
from ..base.arrays import Array, Matrix, Seed
from ..base.settings import Settings
from ..kernels import BaseKernel, Kernel
from ..kernels.fitted import canonical
from .classes import balanced_weights
from .folds import Design
from .options import OPTIONS
from .predictor import Predictor
from .tasks import Classification, Regression, Task
from .training_set import TrainingSet

# scikit-learn 1.6 moved this from a method to a function.
_validate = getattr(sklearn_validation, "validate_data", None) or BaseEstimator._validate_data


def _is_clean(values: Any, dimensions: int) -> bool:
    """Whether scikit-learn's checks would pass it unchanged; they cost more than a small fit."""
    if type(values) is sp.csr_matrix:
        return dimensions == 2 and values.dtype == np.float64 and _is_clean(values.data, 1)
    return (
        type(values) is np.ndarray
        and values.ndim == dimensions
        and values.size > 0
        and (values.dtype == np.float64 or (dimensions == 1 and values.dtype.kind in "iub"))
        and math.isfinite(values.sum())
    )


def _checked_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.array(sample_weight, float)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {rows} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("Row weights must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
    return weights


def _numbered(y: Array) -> tuple[Array, Array]:
    """The sorted labels, and each row's place among them. Small whole numbers need no sort."""
    if y.dtype.kind != "i" or int(y.max()) - (least := int(y.min())) > len(y):
        return np.unique(y, return_inverse=True)
    above = y.astype(np.int64) - least
    is_label = np.bincount(above) > 0
    return (is_label.nonzero()[0] + least).astype(y.dtype), (is_label.cumsum() - 1)[above]


def require_learnable(classes: int, rows: int) -> None:
    """Refuse a target with one class, or with too many."""
    if classes < 2:
        raise ValueError("The rows have only one class; an SVM needs at least two.")
    if classes > 10 and classes > 0.8 * rows:
        raise ValueError(
            f"The target has {classes:,} classes in {rows:,} rows, so it looks like an ID. "
            "Choose another target."
        )
    limits.require_at_most(classes, limits.CLASSES, "classes", "Merge some, or check the target.")


class Estimator(BaseEstimator):
    """The base of every estimator. A fitted one has a `predictor_`."""

    predictor_: Predictor
    random_state: Seed
    time_limit: float | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "machine_" in state:
            state["predictor_"] = state.pop("machine_")
            if "break_ties" in state:  # it had no effect in those releases
                state["break_ties"] = None
        super().__setstate__(state)

    @property
    def _has_classes(self) -> bool:
        """As scikit-learn's `is_classifier`, which takes as long as a small fit's steps."""
        return isinstance(self, ClassifierMixin)

    def __sklearn_is_fitted__(self) -> bool:
        return "predictor_" in vars(self)

    def set_params(self, **params: Any) -> Self:
        """Kernels and solvers are immutable, so a nested setting makes a new one."""
        nested: dict[str, dict[str, Any]] = {}
        for key in [key for key in params if "__" in key]:
            owner, _, name = key.partition("__")
            nested.setdefault(owner, {})[name] = params.pop(key)
        super().set_params(**params)
        for owner, changes in nested.items():
            setattr(self, owner, self._as_settings(owner).replace(**changes))
        return self

    def _as_settings(self, name: str) -> Settings:
        if not isinstance(value := getattr(self, name, None), Settings):
            raise ValueError(f"Invalid parameter {name!r}: it has no nested settings.")
        return value

    def _option(self, name: str) -> Any:
        return OPTIONS[name].check(name, getattr(self, name))

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return abs(int(self.random_state))
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _deadline(self) -> float:
        return time.monotonic() + (self._option("time_limit") or math.inf)

    def _checked_input(self, X: Any, y: Any) -> tuple[Matrix, Array]:
        """The start of a fit. If the rest fails, no earlier model is left beside new classes."""
        self.__dict__.pop("predictor_", None)
        if _is_clean(X, 2) and _is_clean(y, 1) and X.shape[0] == len(y):
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            numeric = not self._has_classes
            X, y = _validate(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=numeric)
        return canonical(X), y

    def _task(self) -> Task:
        """The formulation. A classifier's classes are known by the time that it is asked."""
        return Classification(len(self.trained_classes_)) if self._has_classes else Regression()

    def _training_set(
        self, X: Matrix, y: Array, sample_weight: Any, design: Design | None = None
    ) -> TrainingSet:
        weights = _checked_weights(sample_weight, len(y))
        if self._has_classes:
            y, weights = self._class_numbers(y, weights)
        else:
            y = y.astype(np.float64)
        return TrainingSet.of(X, y, weights, self._task(), design)

    def _class_numbers(self, y: Array, weights: Array) -> tuple[Array, Array]:
        """Numbers from 0 for the classes that have any weight, and 0 weight for the others' rows.

        A class without weight keeps its place among the columns, but is never predicted.
        """
        if y.dtype.kind not in "iub":
            check_classification_targets(y)
        self.classes_, codes = _numbered(y)
        mass = np.bincount(codes, weights)
        self.class_weight_ = self._class_weights(mass)
        present = mass * self.class_weight_ > 0
        self.trained_classes_ = present.nonzero()[0]
        require_learnable(len(self.trained_classes_), max(len(y), int(weights.sum())))
        return (present.cumsum() - 1)[codes], weights * present[codes]

    def _class_weights(self, mass: Array) -> Array:
        wanted = getattr(self, "class_weight", None)
        if not isinstance(wanted, Mapping):
            if OPTIONS["class_weight"].check("class_weight", wanted) is None:
                return np.ones(len(mass))
            return balanced_weights(mass)
        labels = self.classes_.tolist()
        if (unknown := wanted.keys() - set(labels)) and set(labels) - wanted.keys():
            raise ValueError(
                f"class_weight names {sorted(unknown)}, which are not among the classes."
            )
        weights = np.array([wanted.get(label, 1.0) for label in labels], float)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("Class weights must be finite and not negative.")
        return weights

    def _with_positions(self, kernel: Kernel) -> Kernel:
        """The kernel with its columns' names turned into positions."""
        places = {name: i for i, name in enumerate(getattr(self, "feature_names_in_", ()))}

        def locate(factor: BaseKernel) -> BaseKernel:
            columns = factor.columns and tuple(places.get(c, c) for c in factor.columns)
            return factor.replace(columns=columns)

        return kernel.map(locate) if places else kernel

    def _require_fitted(self) -> None:
        if "predictor_" not in vars(self):
            sklearn_validation.check_is_fitted(self)

    def _new_rows(self, X: Any) -> Matrix:
        self._require_fitted()
        unnamed = "feature_names_in_" not in vars(self)
        if unnamed and _is_clean(X, 2) and X.shape[1] == self.n_features_in_:
            return canonical(X)
        return canonical(_validate(self, X, accept_sparse="csr", dtype=np.float64, reset=False))

    def _all_classes(self, columns: Array, absent: float) -> Array:
        if len(self.trained_classes_) == len(self.classes_):
            return columns
        result = np.full((len(columns), len(self.classes_)), absent)
        result[:, self.trained_classes_] = columns
        return result

    def _probabilities(self, X: Any) -> Array:
        X = self._new_rows(X)
        return self._all_classes(self.predictor_.probabilities(X), 0.0)

    def predict(self, X: Any) -> Array:
        """The class or target of each row of X."""
        X = self._new_rows(X)
        predicted = self.predictor_.predict(X)
        return self.classes_[self.trained_classes_[predicted]] if self._has_classes else predicted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._more_tags()["pairwise"]
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"pairwise": getattr(self, "kernel", None) == "precomputed"}
