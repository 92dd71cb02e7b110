"""`AutoSVMLearner`: the whole search as a learner, so that it is repeated inside every fold."""

from typing import Any

from Orange.data import Domain, Table

from ..base.arrays import Seed
from ..card.decisions import Costs
from ..checks import AUTO
from ..kernels import Kernel
from ..search import AutoSVC, AutoSVR
from ..search.checked import TableFacts
from ..search.record import Record
from .base import BaseLearner, Trained
from .metas import meta_columns
from .prepared import Prepared
from .tuned import TunedModel


class AutoSVMLearner(BaseLearner):
    """Tunes an SVM for a class or a numeric target. Its model has a `card`.

    It takes the arguments of `AutoSVC` but `cv`, with classes named as in the table, and these.

    Parameters
    ----------
    groups : str or None, default="auto"
        The feature or meta whose equal values mark rows that must be held out together. "auto"
        looks for one, and for near-copies; None says that there are no groups.
    time : str or None, default="auto"
        Likewise, the column that puts the rows in time order.
    preprocessors : list of Preprocess, optional

    Examples
    --------
    >>> model = AutoSVMLearner()(Table("heart_disease"))  # doctest: +SKIP
    >>> print(model.card)  # doctest: +SKIP
    """

    __returns__ = TunedModel
    name = "auto-svm"

    def __init__(
        self, *, effort: str = "standard", time_limit: float | None = None, random_state: Seed = 0,
        scoring: str | None = None, select_features: bool = False, kernel: Kernel | None = None,
        inner: Any = "auto", space: str = "families", evaluations: int | None = None,
        folds: int | None = None, scaling: str = "standard", rank: int | None = None,
        groups: str | None = AUTO, time: str | None = AUTO, costs: Costs = None,
        follow_up: float | None = None, target_class: str | None = None, preprocessors: Any = None,
    ) -> None:  # fmt: skip
        super().__init__(
            preprocessors, effort=effort, time_limit=time_limit, random_state=random_state,
            scoring=scoring, select_features=select_features, kernel=kernel, inner=inner,
            space=space, evaluations=evaluations, folds=folds, scaling=scaling, rank=rank,
            groups=groups, time=time, costs=costs, follow_up=follow_up, target_class=target_class,
        )  # fmt: skip

    def _estimator(self, prepared: Prepared) -> AutoSVC | AutoSVR:
        kind = AutoSVC if prepared.domain.has_discrete_class else AutoSVR
        kernel = self.params["kernel"]
        kernel = prepared.kernel(kernel) if isinstance(kernel, Kernel) else kernel
        return kind(**self._arguments(kind, prepared, kernel=kernel, scaling=prepared.scaling))

    def _facts(self, source: Table, prepared: Prepared) -> TableFacts:
        groups, time, target = self.params["groups"], self.params["time"], prepared.domain.class_var
        extras = meta_columns(source, prepared.origins, (groups, time), beside=prepared.domain)
        class_names = target.values if target.is_discrete else None
        notes = tuple(prepared.notes)
        return TableFacts(prepared.encoding, extras, groups, time, target.name, class_names, notes)

    def train(self, data: Table, record: Record | None = None) -> Trained:  # type: ignore[override]
        """An earlier search's `record` spares this one, if rows and settings are the same."""
        prepared = self.prepare(data)
        estimator, facts = self._estimator(prepared), self._facts(data, prepared)
        estimator.fit_in_detail(prepared.X, prepared.y, prepared.weights, record, facts=facts)
        return self._trained(estimator, data, prepared)

    def resume(self, earlier: Trained) -> Trained:
        """Search on from where `earlier` ended."""
        return self._trained(earlier.estimator.resume(), earlier.source, earlier.prepared)

    def _trained(self, estimator: AutoSVC | AutoSVR, source: Table, prepared: Prepared) -> Trained:
        plain, study = super()._trained(estimator, source, prepared).model, estimator.study_
        model = TunedModel(lambda: study.card, **plain.stored_fields())
        return Trained(model, estimator, source, prepared)

    def _importances(self, data: Table) -> tuple[dict[str, float], Domain]:
        trained = self.train(data)
        return trained.estimator.card_.importances, trained.prepared.domain
