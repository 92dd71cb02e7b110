"""`OneClassLearner`: which rows of a table are unusual, and a model that says so of new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from ..base.arrays import Array, Seed
from ..base.storage import stored
from ..estimators import OneClassSVM
from ..estimators.options import NU, OPTIONS
from .base import Trained
from .conversion import with_same_features
from .model import SVMModel
from .prepared import Prepared
from .svm import KernelLearner

# A small ν draws its boundary through the outliers, where all rows have one score. With half of the
# rows outside, the score ranks them well, and the boundary is then moved to the share asked for.
LEAST_NU = 0.5


@stored("orange/one-class-model")
class OneClassModel(SVMModel):
    """Predicts the category "Outlier", "No" or "Yes", whatever target the table has."""

    def scores(self, data: Table) -> Array:
        """How unusual each row is. From 0 up it is an outlier."""
        return -self.predictor.decisions(self.encoded(data))[:, 0] if len(data) else np.zeros(0)

    def get_backmappers(self, data: Table) -> tuple[None, list[int]]:
        """Orange would match the predictions to the table's own target."""
        return None, []

    def __repr__(self) -> str:
        return f"OneClassModel({self.name!r})"


def _threshold(decisions: Array, weights: Array, share: float) -> float:
    """The decision below which the weight is nearest to `share`. Equal rows stay together."""
    levels, level_of = np.unique(decisions, return_inverse=True)
    below = np.append(0, np.bincount(level_of, weights).cumsum())
    beyond = 1e-3 * (np.ptp(levels) or np.abs(levels).max() or 1.0)
    cuts = np.r_[levels[0] - beyond, (levels[:-1] + levels[1:]) / 2, levels[-1] + beyond]
    return float(cuts[np.abs(below - share * below[-1]).argmin()])


class OneClassLearner(KernelLearner):
    """Finds the unusual rows of an Orange table with a one-class SVM. A target is ignored.

    Parameters
    ----------
    nu : float, default=0.05
        The share of the training rows to call outliers.
    scaling : "standard", "range" or "none", default="standard"
        Of the features.
    preprocessors : list, default=None
        Orange's, applied first.
    **others
        As for `OneClassSVM`.

    Examples
    --------
    >>> from Orange.data import Table
    >>> iris = Table("iris")
    >>> int(OneClassLearner(nu=0.1)(iris)(iris).sum())
    15
    """

    __returns__ = OneClassModel
    name = "one-class svm"

    def __init__(
        self, *, nu: float = 0.05, kernel: Any = "rbf", gamma: Any = "scale", degree: int = 3,
        coef0: float = 0.0, tol: float = 1e-3, solver: Any = "decomposition",
        indefinite: str = "auto", max_iter: int = -1, rank: int | None = None,
        time_limit: float | None = None, random_state: Seed = 0, scaling: str = "standard",
        preprocessors: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            preprocessors, nu=nu, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0, tol=tol,
            solver=solver, indefinite=indefinite, max_iter=max_iter, rank=rank,
            time_limit=time_limit, random_state=random_state, scaling=scaling,
        )  # fmt: skip

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return None

    def prepare(self, data: Table) -> Prepared:
        scaling = OPTIONS["scaling"].check("scaling", self.params["scaling"])
        processed = self.preprocess(data) if len(data) else data
        features = with_same_features(processed, Domain(processed.domain.attributes))
        return Prepared.of(data, features, self.params["kernel"], scaling)

    def _estimator(self, prepared: Prepared) -> OneClassSVM:
        # Scaled here, since the usual scaling draws in the very tails that are being looked for.
        kernel = prepared.kernel(self._kernel_for(prepared).scaled(prepared.scaling))
        return OneClassSVM(**self._arguments(OneClassSVM, prepared, kernel=kernel))

    def train(self, data: Table, **options: bool) -> Trained:
        """The model and its `fit` have their boundary where it leaves out the share `nu`."""
        share = NU.check("nu", self.params["nu"])
        prepared = self.prepare(data)
        estimator = self._estimator(prepared).set_params(nu=min(max(2 * share, LEAST_NU), 1.0))
        fit = estimator.fit_in_detail(prepared.X, None, prepared.weights)
        cut = _threshold(fit.predictor.decisions(fit.data.X)[:, 0], fit.data.weights, share)
        predictor = replace(fit.predictor, members=[fit.expansion.in_units(-cut, 1.0)])
        flag = DiscreteVariable(get_unique_names(prepared.domain, "Outlier"), ("No", "Yes"))
        model = OneClassModel(
            Domain(prepared.domain.attributes, flag), data.domain, prepared.encoding, predictor,
            np.arange(2), (0.0, 1.0), fit.summary, self.name,
        )  # fmt: skip
        return Trained(model, estimator, data, prepared, replace(fit, predictor=predictor))
