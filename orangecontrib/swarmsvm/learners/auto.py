"""`AutoSVMLearner`: the whole search as a learner, so that it is repeated inside every fold."""

from typing import Any

from ..kernels import Kernel
from ..search import AutoSVC, AutoSVR
from .base import BaseLearner, Trained
from .prepared import Prepared


class AutoSVMLearner(BaseLearner):
    """Takes `AutoSVC`'s arguments, for a class or a numeric target."""

    name = "auto-svm"

    def __init__(
        self, *, effort: str = "standard", time_limit: float | None = None, random_state: Any = 0,
        scoring: str | None = None, select_features: bool = False, kernel: Kernel | None = None,
        inner: Any = "auto", space: str = "families", evaluations: int | None = None,
        folds: int | None = None, scaling: str = "standard", rank: int | None = None,
        preprocessors: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            preprocessors,
            effort=effort,
            time_limit=time_limit,
            random_state=random_state,
            scoring=scoring,
            select_features=select_features,
            kernel=kernel,
            inner=inner,
            space=space,
            evaluations=evaluations,
            folds=folds,
            scaling=scaling,
            rank=rank,
        )

    def _estimator(self, prepared: Prepared) -> Any:
        kind, kernel = (
            AutoSVC if prepared.domain.has_discrete_class else AutoSVR,
            self.params["kernel"],
        )
        kernel = prepared.kernel(kernel) if isinstance(kernel, Kernel) else kernel
        return kind(**self._arguments(kind, prepared, kernel=kernel, scaling=prepared.scaling))

    def resume(self, earlier: Trained) -> Trained:
        return self._trained(earlier.estimator.resume(), earlier.source, earlier.prepared)
