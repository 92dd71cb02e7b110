"""`SVC` and `SVR`, which stand in for scikit-learn's by a change of import."""

from typing import Any

from sklearn.base import RegressorMixin

from ..base.arrays import Seed
from ..solvers import Solver
from .classifier import SingleClassifier
from .docstrings import with_shared_docs
from .formulations import SquaredClassification, SquaredRegression
from .options import CLASS_LOSS, NUMBER_LOSS
from .single import SingleSVM
from .tasks import Regression, Task


@with_shared_docs
class SVC(SingleClassifier):
    """Support vector classification. It doesn't scale the features, so do that first.

    Parameters
    ----------
    C : float, default=1.0
        The price of a training error. Higher fits the training rows more closely, and infinity
        asks for a hard margin.
    loss : "hinge" or "squared", default="hinge"
        "squared" is the least-squares SVM, which minimises ½‖w‖² + ½·C·Σ(y − f)² for y = ±1. It
        suits noisy classes, but every row is a support vector.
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
    >>> from orangecontrib.swarmsvm import SVC
    >>> model = SVC().fit([[0, 0], [0, 1], [3, 3], [3, 4]], ["a", "a", "b", "b"])
    >>> model.predict([[2.5, 3]]).tolist(), model.status_
    (['b'], 'optimal')
    """

    loss = "hinge"  # for pickles from before there was a choice

    def __init__(
        self, *, C: float = 1.0, loss: str = "hinge", kernel: Any = "rbf", degree: int = 3,
        gamma: float | str = "scale", coef0: float = 0.0, probability: bool | str = False,
        class_weight: dict[Any, float] | str | None = None, decision_function_shape: str = "ovr",
        break_ties: bool | None = None, tol: float = 1e-3, max_iter: int = -1,
        time_limit: float | None = None, solver: str | Solver = "decomposition",
        indefinite: str = "auto", rank: int | None = None, random_state: Seed = 0,
        shrinking: bool = True, cache_size: float = 200, verbose: bool = False,
    ) -> None:  # fmt: skip
        self.C = C
        self.loss = loss
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.probability, self.class_weight = probability, class_weight
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose

    def _task(self) -> Task:
        if CLASS_LOSS.check("loss", self.loss) == "squared":
            return SquaredClassification(len(self.trained_classes_))
        return super()._task()


@with_shared_docs
class SVR(RegressorMixin, SingleSVM):
    """Support vector regression. It scales neither the features nor the target.

    Parameters
    ----------
    C : float, default=1.0
        The price of a training error. Higher fits the training rows more closely.
    epsilon : float, default=0.1
        Errors smaller than this, in the target's units, are free.
    loss : "epsilon" or "squared", default="epsilon"
        "squared" is the least-squares SVM, which minimises ½‖w‖² + ½·C·Σ(y − f)² and ignores
        `epsilon`. Every row is then a support vector.
    {kernel}
    {training}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from orangecontrib.swarmsvm import SVR
    >>> model = SVR(kernel="linear", C=100, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(2).tolist()
    [7.0]
    """

    loss = "epsilon"  # for pickles from before there was a choice

    def __init__(
        self, *, C: float = 1.0, epsilon: float = 0.1, loss: str = "epsilon", kernel: Any = "rbf",
        degree: int = 3, gamma: float | str = "scale", coef0: float = 0.0, tol: float = 1e-3,
        max_iter: int = -1, time_limit: float | None = None, solver: str | Solver = "decomposition",
        indefinite: str = "auto", rank: int | None = None, random_state: Seed = 0,
        shrinking: bool = True, cache_size: float = 200, verbose: bool = False,
    ) -> None:  # fmt: skip
        self.C = C
        self.epsilon = epsilon
        self.loss = loss
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.max_iter, self.time_limit = tol, max_iter, time_limit
        self.solver, self.indefinite, self.rank = solver, indefinite, rank
        self.random_state = random_state
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose

    def _task(self) -> Task:
        if NUMBER_LOSS.check("loss", self.loss) == "squared":
            return SquaredRegression()
        return Regression(self._option("epsilon"))
