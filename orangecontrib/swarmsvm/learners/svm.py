"""`SVMLearner`: any trainer, on a table with a class or a numeric target."""

from typing import Any

from ..base.arrays import target_units
from ..estimators import SVC, SVR
from ..estimators.svm import named_kernel
from ..kernels import Kernel
from .base import BaseLearner
from .prepared import Prepared


class SVMLearner(BaseLearner):
    """Takes `SVC`'s and `SVR`'s arguments, and `scaling`: "standard", "range" or "none".

    `log2_C` and `log2_gamma` override C and γ; Parameter Fitter varies whole numbers only.
    """

    name = "svm"

    def __init__(
        self, *, C: float = 1.0, kernel: Any = "rbf", gamma: Any = "scale", degree: int = 3,
        coef0: float = 0.0, epsilon: float = 0.1, tol: float = 1e-3, class_weight: Any = None,
        probability: bool = True, solver: Any = "decomposition", indefinite: str = "auto",
        max_iter: int = -1, rank: int | None = None, time_limit: float | None = None,
        random_state: Any = 0, scaling: str = "standard", log2_C: int | None = None,
        log2_gamma: int | None = None, preprocessors: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            preprocessors, C=C, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0,
            epsilon=epsilon, tol=tol, class_weight=class_weight, probability=probability,
            solver=solver, indefinite=indefinite, max_iter=max_iter, rank=rank,
            time_limit=time_limit, random_state=random_state, scaling=scaling, log2_C=log2_C,
            log2_gamma=log2_gamma,
        )  # fmt: skip

    @property
    def cost(self) -> float:
        power = self.params["log2_C"]
        return self.params["C"] if power is None else 2.0**power

    @property
    def fitted_parameters(self) -> list[Any]:
        parameters = [self.FittedParameter("log2_C", "log₂ C", int, -8, 12)]
        if hasattr(self.kernel(), "gamma"):
            parameters.append(self.FittedParameter("log2_gamma", "log₂ γ", int, -14, 6))
        return parameters

    def kernel(self) -> Kernel:
        """With γ = "scale", the width is left automatic."""
        kernel, gamma, power = (self.params[name] for name in ("kernel", "gamma", "log2_gamma"))
        if kernel == "precomputed" or (callable(kernel) and not isinstance(kernel, Kernel)):
            raise ValueError(
                "A learner's kernel is a name or is made from `kernels`; for your own matrix, use "
                "learners.matrix_kernel."
            )
        if not isinstance(kernel, Kernel):
            gamma = None if isinstance(gamma, str) else gamma
            kernel = named_kernel(kernel, gamma, self.params["degree"], self.params["coef0"])
        has_gamma = power is not None and hasattr(kernel, "gamma")
        return kernel.replace(gamma=2.0**power) if has_gamma else kernel

    def _target_units(self, prepared: Prepared) -> tuple[float, float]:
        """C and ε have sensible defaults only for a target of about unit size."""
        if prepared.domain.has_discrete_class or self.params["scaling"] == "none":
            return 0.0, 1.0
        return target_units(prepared.y, prepared.weights)

    def _estimator(self, prepared: Prepared) -> Any:
        params, kernel = self.params, self.kernel()
        is_named = not isinstance(params["kernel"], Kernel) and params["log2_gamma"] is None
        if is_named and params["gamma"] == "auto" and hasattr(kernel, "gamma"):
            kernel = kernel.replace(gamma=1 / prepared.X.shape[1])
        kind = SVC if prepared.domain.has_discrete_class else SVR
        return kind(**self._arguments(kind, prepared, C=self.cost, kernel=prepared.kernel(kernel)))
