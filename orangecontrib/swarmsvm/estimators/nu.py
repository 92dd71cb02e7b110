"""`NuSVC`, `NuSVR` and `OneClassSVM`, in which a share ν of the rows sets the fit."""

from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import OutlierMixin, RegressorMixin

from ..base.arrays import Array, MatrixLike, Seed
from ..solvers import Solver
from .classifier import SingleClassifier
from .docstrings import with_shared_docs
from .fit import Fit
from .formulations import NuClassification, NuRegression, OneClass
from .options import NU
from .single import SingleSVM
from .tasks import Task


@with_shared_docs
class NuSVC(SingleClassifier):
    """Support vector classification with a share of errors in place of their price.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the rows is inside the margin, and at least this share are support
        vectors. It can't exceed twice the smaller class's share of any pair. If the classes
        overlap so much that it leaves no margin, about the least ν that does is used, with a
        warning.
    {kernel}
    {classes}
    {training}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    {attributes}

    Examples
    --------
    >>> from orangecontrib.swarmsvm import NuSVC
    >>> NuSVC(nu=0.3).fit([[0], [1], [3], [4]], [0, 0, 1, 1]).predict([[2.5]]).tolist()
    [1]
    """

    def __init__(
        self, *, nu: float = 0.5, kernel: Any = "rbf", degree: int = 3,
        gamma: float | str = "scale", coef0: float = 0.0, probability: bool | str = False,
        class_weight: dict[Any, float] | str | None = None, decision_function_shape: str = "ovr",
        break_ties: bool | None = None, tol: float = 1e-3, max_iter: int = -1,
        time_limit: float | None = None, solver: str | Solver = "decomposition",
        indefinite: str = "auto", rank: int | None = None, random_state: Seed = 0,
        shrinking: bool = True, cache_size: float = 200, verbose: bool = False,
    ) -> None:  # fmt: skip
        self.nu = nu
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.probability, self.class_weight = probability, class_weight
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose

    def _task(self) -> Task:
        return NuClassification(len(self.trained_classes_), NU.check("nu", self.nu))


@with_shared_docs
class NuSVR(RegressorMixin, SingleSVM):
    """Support vector regression that finds its own ε.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the rows is outside the tube, and at least this share are support
        vectors.
    C : float, default=1.0
        The price of a training error. Higher fits the training rows more closely.
    {kernel}
    {training}

    Attributes
    ----------
    epsilon_ : float
        The tube's half width that was found, in the target's units.
    {attributes}

    Examples
    --------
    >>> from orangecontrib.swarmsvm import NuSVR
    >>> model = NuSVR(kernel="linear", C=100).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(2).tolist()
    [7.0]
    """

    def __init__(
        self, *, nu: float = 0.5, C: float = 1.0, kernel: Any = "rbf", degree: int = 3,
        gamma: float | str = "scale", coef0: float = 0.0, tol: float = 1e-3, max_iter: int = -1,
        time_limit: float | None = None, solver: str | Solver = "decomposition",
        indefinite: str = "auto", rank: int | None = None, random_state: Seed = 0,
        shrinking: bool = True, cache_size: float = 200, verbose: bool = False,
    ) -> None:  # fmt: skip
        self.nu = nu
        self.C = C
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose

    def _task(self) -> Task:
        return NuRegression(0.0, NU.check("nu", self.nu))

    def _keep(self, fit: Fit) -> None:
        self.epsilon_ = max(-fit.parts[0].solution.certificate.margin, 0.0)
        super()._keep(fit)


@with_shared_docs
class OneClassSVM(OutlierMixin, SingleSVM):
    """Finds the region in which most rows lie, so that unusual rows fall outside it.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the training rows is outside, and at least this share are support
        vectors.
    {kernel}
    {training}

    Attributes
    ----------
    offset_ : ndarray of shape (1,)
        `score_samples` minus `decision_function`.
    {attributes}

    Examples
    --------
    >>> from orangecontrib.swarmsvm import OneClassSVM
    >>> model = OneClassSVM(gamma=0.1).fit([[0], [1], [2], [3], [4]])
    >>> model.predict([[2], [9]]).tolist()
    [1, -1]
    """

    def __init__(
        self, *, nu: float = 0.5, kernel: Any = "rbf", degree: int = 3,
        gamma: float | str = "scale", coef0: float = 0.0, tol: float = 1e-3, max_iter: int = -1,
        time_limit: float | None = None, solver: str | Solver = "decomposition",
        indefinite: str = "auto", rank: int | None = None, random_state: Seed = 0,
        shrinking: bool = True, cache_size: float = 200, verbose: bool = False,
    ) -> None:  # fmt: skip
        self.nu = nu
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose

    def _task(self) -> Task:
        return OneClass(NU.check("nu", self.nu))

    def fit(self, X: MatrixLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn the region of the rows X; `y` is ignored. A weight of 3 equals three copies."""
        return super().fit(X, y, sample_weight)

    def fit_in_detail(
        self, X: Any, y: Any = None, sample_weight: Any = None, validate: bool = False
    ) -> Fit:
        """`fit`, returning its whole result in place of warnings about it."""
        rows = X.shape[0] if sp.issparse(X) else len(X if hasattr(X, "__len__") else np.asarray(X))
        return super().fit_in_detail(X, np.zeros(rows), sample_weight, validate)

    @property
    def offset_(self) -> Array:
        """`score_samples` minus `decision_function`."""
        return -self.intercept_

    def decision_function(self, X: MatrixLike) -> Array:
        """For each row of X, a value that is positive inside the region and negative outside."""
        X = self._new_rows(X)
        return self.predictor_.decisions(X)[:, 0]

    def score_samples(self, X: MatrixLike) -> Array:
        """For each row of X, how usual it is: the decision without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: MatrixLike) -> Array:
        """For each row of X, 1 for an inlier and −1 for an outlier."""
        return 1 - 2 * super().predict(X)
