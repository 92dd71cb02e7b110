"""`SVMLearner`: any trainer, on a table with a class or a numeric target."""

from dataclasses import replace
from typing import Any

from ..base.arrays import Seed, target_units
from ..estimators import SVC, SVR, NuSVC, NuSVR
from ..estimators.single import named_kernel
from ..kernels import Kernel
from .balance import BALANCE_NOTE, categories_need_weight
from .base import BaseLearner
from .prepared import Prepared
from .units import is_automatic, tamed


class KernelLearner(BaseLearner):
    """A learner whose kernel is an object, or a name with `gamma`, `degree` and `coef0`."""

    def kernel(self) -> Kernel:
        """With γ = "scale", the width is left automatic."""
        kernel, gamma = self.params["kernel"], self.params["gamma"]
        if kernel == "precomputed" or (callable(kernel) and not isinstance(kernel, Kernel)):
            raise ValueError(
                "A learner's kernel is a name or is made from `kernels`; for your own matrix, use "
                "learners.matrix_kernel."
            )
        if not isinstance(kernel, Kernel):
            gamma = None if isinstance(gamma, str) else gamma
            kernel = named_kernel(kernel, gamma, self.params["degree"], self.params["coef0"])
        power = self.params.get("log2_gamma")
        if power is not None and hasattr(kernel, "gamma"):
            return kernel.replace(gamma=2.0**power)
        return kernel

    def _kernel_for(self, prepared: Prepared) -> Kernel:
        """The kernel, with γ = "auto" set by the number of encoded columns."""
        params, kernel = self.params, self.kernel()
        is_named = not isinstance(params["kernel"], Kernel) and params.get("log2_gamma") is None
        if is_named and params["gamma"] == "auto" and hasattr(kernel, "gamma"):
            kernel = kernel.replace(gamma=1 / prepared.X.shape[1])
        return kernel


class SVMLearner(KernelLearner):
    """An SVM for an Orange table with a class or a numeric target.

    Parameters
    ----------
    nu : float, default=None
        Train the ν-SVM: ν takes the place of C for classes, and of ε for numbers.
    loss : None or "squared", default=None
        "squared" is the least-squares SVM. None is the hinge or the ε-insensitive loss.
    scaling : "standard", "range" or "none", default="standard"
        Of the features. Unless it is "none", a numeric target is standardised too.
    log2_C, log2_gamma : int, default=None
        Override C and γ, for Parameter Fitter, which varies whole numbers only.
    preprocessors : list, default=None
        Orange's, applied first.
    **others
        As for `SVC` and `SVR`, except that `probability` is on.

    Examples
    --------
    >>> from Orange.data import Table
    >>> iris = Table("iris")
    >>> SVMLearner(C=10)(iris)(iris[:2]).tolist()
    [0.0, 0.0]
    """

    name = "svm"

    def __init__(
        self, *, C: float = 1.0, kernel: Any = "rbf", gamma: Any = "scale", degree: int = 3,
        coef0: float = 0.0, epsilon: float = 0.1, tol: float = 1e-3, class_weight: Any = None,
        probability: bool = True, solver: Any = "decomposition", indefinite: str = "auto",
        max_iter: int = -1, rank: int | None = None, time_limit: float | None = None,
        random_state: Seed = 0, scaling: str = "standard", log2_C: int | None = None,
        log2_gamma: int | None = None, nu: float | None = None, loss: str | None = None,
        preprocessors: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            preprocessors, C=C, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0,
            epsilon=epsilon, tol=tol, class_weight=class_weight, probability=probability,
            solver=solver, indefinite=indefinite, max_iter=max_iter, rank=rank,
            time_limit=time_limit, random_state=random_state, scaling=scaling, log2_C=log2_C,
            log2_gamma=log2_gamma, nu=nu, loss=loss,
        )  # fmt: skip

    @property
    def cost(self) -> float:
        """The C in use."""
        power = self.params["log2_C"]
        return self.params["C"] if power is None else 2.0**power

    @property
    def fitted_parameters(self) -> list[Any]:
        """What Parameter Fitter may vary."""
        parameters = [self.FittedParameter("log2_C", "log₂ C", int, -8, 12)]
        if hasattr(self.kernel(), "gamma"):
            parameters.append(self.FittedParameter("log2_gamma", "log₂ γ", int, -14, 6))
        return parameters

    def _target_units(self, prepared: Prepared) -> tuple[float, float]:
        """C and ε have sensible defaults only for a target of about unit size."""
        if prepared.domain.has_discrete_class or self.params["scaling"] == "none":
            return 0.0, 1.0
        return target_units(prepared.y, prepared.weights)

    def _balanced(self, prepared: Prepared) -> Prepared:
        kernel = self._kernel_for(prepared)
        if prepared.scaling != "standard" or not is_automatic(kernel) or kernel.factors[0].scaling:
            return prepared
        targets = prepared.y
        if not prepared.domain.has_discrete_class:
            targets = tamed(targets, self._target_units(prepared))
        if not categories_need_weight(prepared.kernel(kernel), prepared, targets):
            return prepared
        return replace(prepared, scaling="categorical", notes=[*prepared.notes, BALANCE_NOTE])

    def _estimator(self, prepared: Prepared) -> Any:
        has_classes, loss = prepared.domain.has_discrete_class, self.params["loss"]
        usual_loss = "hinge" if has_classes else "epsilon"
        kind: type = SVC if has_classes else SVR
        if self.params["nu"] is not None:
            if loss not in (None, usual_loss):
                raise ValueError(f"ν can't be combined with loss={loss!r}. Leave one of them out.")
            kind = NuSVC if has_classes else NuSVR
        kernel = prepared.kernel(self._kernel_for(prepared))
        return kind(
            **self._arguments(kind, prepared, C=self.cost, kernel=kernel, loss=loss or usual_loss)
        )
