"""What both learners share: from a table, through an estimator, to a model."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Instance, Table, Variable
from Orange.preprocess.score import LearnerScorer

from ..base import monitor
from ..base.arrays import Array
from ..estimators.fit import Fit
from ..estimators.options import OPTIONS
from .conversion import DataWarning
from .importance import refit_importances
from .model import SVMModel
from .prepared import Prepared, require_target, target_problem
from .units import NARROWED_NOTE, checked_units

OWN_UNITS = 0.0, 1.0  # a target that is neither shifted nor scaled


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, with everything about its training that a model doesn't keep."""

    model: SVMModel
    estimator: Any
    source: Table
    prepared: Prepared
    fit: Fit | None = None  # of a single SVM; a search has its own results


class BaseLearner(Learner, LearnerScorer):
    """An Orange learner around an estimator, which a subclass makes in `_estimator`."""

    __returns__: type[SVMModel] = SVMModel
    supports_weights = True
    feature_type = class_type = Variable  # what it can score, for the Rank widget
    name: str

    def __init__(self, preprocessors: Any, **params: Any) -> None:
        super().__init__(preprocessors)
        self.params = {"preprocessors": preprocessors, **params}

    def changed(self, **params: Any) -> Self:
        """A copy with other settings."""
        learner = type(self)(**(self.params | params))
        learner.name = self.name
        return learner

    def incompatibility_reason(self, domain: Domain) -> str | None:
        """Why this learner can't take the domain, if it can't."""
        return target_problem(domain)

    def _estimator(self, prepared: Prepared) -> Any:
        raise NotImplementedError

    def _arguments(self, estimator: type, prepared: Prepared, **changes: Any) -> dict[str, Any]:
        """This learner's settings that `estimator` takes."""
        names = estimator._get_param_names()  # type: ignore[attr-defined]
        arguments = {
            name: value for name, value in (self.params | changes).items() if name in names
        }
        if isinstance(weights := arguments.get("class_weight"), dict):
            values = prepared.domain.class_var.values
            places = {value: place for place, value in enumerate(values)}
            if unknown := [
                key for key in weights if places.get(key, key) not in range(len(values))
            ]:
                raise ValueError(f"class_weight names {unknown}, which are not among the classes.")
            given = {places.get(key, key): weight for key, weight in weights.items()}
            arguments["class_weight"] = {place: given.get(place, 1.0) for place in places.values()}
        return arguments

    def _target_units(self, prepared: Prepared) -> tuple[float, float]:
        """The shift and spread by which the estimator's target differs from the table's."""
        return OWN_UNITS

    def _checked_units(
        self, usual: tuple[float, float], estimator: Any, prepared: Prepared
    ) -> tuple[float, float]:
        return usual if usual == OWN_UNITS else checked_units(usual, estimator.kernel, prepared)

    def prepare(self, data: Table) -> Prepared:
        """The table after the preprocessors, checked and encoded."""
        require_target(data.domain)
        scaling = OPTIONS["scaling"].check("scaling", self.params["scaling"])
        processed = self.preprocess(data) if len(data) else data
        return self._balanced(Prepared.of(data, processed, self.params["kernel"], scaling))

    def _balanced(self, prepared: Prepared) -> Prepared:
        """With the scaling that suits the learner's kernel on these rows."""
        return prepared

    def train(self, data: Table, **options: bool) -> Trained:
        """`options` are those of the estimator's `fit_in_detail`, such as `validate`."""
        prepared = self.prepare(data)
        estimator = self._estimator(prepared)
        usual = self._target_units(prepared)
        units = self._checked_units(usual, estimator, prepared)
        y = prepared.y if prepared.domain.has_discrete_class else (prepared.y - units[0]) / units[1]
        fit = estimator.fit_in_detail(prepared.X, y, prepared.weights, **options)
        if units[1] < usual[1]:
            prepared = replace(prepared, notes=[*prepared.notes, NARROWED_NOTE])
        trained = self._trained(estimator, data, prepared)
        trained.model.target_units = units
        return replace(trained, fit=fit)

    def _trained(self, estimator: Any, source: Table, prepared: Prepared) -> Trained:
        classes: Array = np.zeros(0, int)
        if prepared.domain.has_discrete_class:
            classes = estimator.classes_[estimator.trained_classes_]
        model = SVMModel(
            prepared.domain, source.domain, prepared.encoding, estimator.predictor_, classes,
            OWN_UNITS, estimator.outcome_, self.name,
        )  # fmt: skip
        return Trained(model, estimator, source, prepared)

    def __call__(
        self, data: Table, progress_callback: Callable[..., Any] | None = None
    ) -> SVMModel:
        if isinstance(data, Instance):
            data = Table.from_list(data.domain, [data])
        watcher = monitor.current()
        with monitor.watching(
            replace(watcher, on_progress=progress_callback or watcher.on_progress)
        ):
            trained = self.train(data)
        for note in trained.prepared.mistyped:  # a widget shows `Prepared.notes` instead
            warnings.warn(note, DataWarning, stacklevel=2)
        return trained.model

    def _importances(self, data: Table) -> tuple[dict[str, float], Domain]:
        prepared = self.prepare(data)
        estimator = self._estimator(prepared)
        units = self._checked_units(self._target_units(prepared), estimator, prepared)
        return refit_importances(estimator, prepared, units), prepared.domain

    def score(self, data: Table) -> tuple[Array, tuple[Variable, ...]]:
        """For the Rank widget: how much a model loses on held-out rows without each feature."""
        importances, domain = self._importances(data)
        return np.array(
            [importances.get(a.name, 0.0) for a in domain.attributes]
        ), domain.attributes

    def fit_storage(self, data: Table) -> SVMModel:
        """What Orange's meta-learners call."""
        return self.train(data).model

    def __repr__(self) -> str:
        defaults = type(self)(preprocessors=None).params
        changed = [f"{k}={v!r}" for k, v in self.params.items() if v is not defaults.get(k)]
        return f"{type(self).__name__}({', '.join(changed)})"
