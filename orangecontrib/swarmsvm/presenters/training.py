"""All that a trainer widget shows and sends after a fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from Orange.data import Table

from ..base.wording import percent
from ..estimators.summary import FitSummary
from ..learners.svm import SVMLearner
from ..solvers.solution import TracePoint
from . import tables
from .assessment import NoResults, Results, held_out_results, results_of
from .cautious import cautious_predictions, findings_of
from .kernel_fit import kernel_caution
from .linear import LinearModel


@dataclass(frozen=True, eq=False)
class Training:
    """Made on the worker's thread, so that the window only has to draw it."""

    outputs: dict[str, Any]  # by the names of the widget's outputs
    summary: FitSummary
    results: Results
    scope: str  # which new rows the results hold for; empty for just any
    traces: dict[str, list[TracePoint]]  # for each pair of classes
    linear: LinearModel | None
    kernel_caution: str
    warnings: list[str]  # about the data, which the user should act on
    notes: list[str]

    @classmethod
    def of(cls, learner: SVMLearner, data: Table) -> Self:
        """Train on `data`, and score on held-out rows."""
        trained = learner.train(data, validate=True)
        assert trained.fit is not None
        linear = LinearModel.of(trained)
        outputs = {
            "model": trained.model,
            "support_vectors": tables.support_vectors(trained),
            "convergence": tables.convergence(trained),
            "coefficients": linear.table() if linear else None,
        }
        traces = [part.solution.trace for part in trained.fit.parts]
        results, scope = held_out_results(trained, learner.params["time_limit"]), ""
        if not isinstance(results, NoResults) and (findings := findings_of(trained)).is_cautious:
            results = results_of(trained, cautious_predictions(learner, trained, findings))
            scope = f"The score is for {findings.new_rows}, not for {findings.familiar_rows}."
        return cls(
            outputs,
            trained.model.outcome,
            results,
            scope,
            dict(zip(tables.pair_names(trained), traces, strict=True)),
            linear,
            kernel_caution(trained.fit),
            trained.prepared.warnings,
            [note for note in trained.prepared.notes if note not in trained.prepared.warnings],
        )


def gains_sentence(gains: Mapping[str, float]) -> str:
    """How a swarm's gain in dual value is shared among its parts; empty for other trainers."""
    total = sum(gains.values())
    if total <= 0:
        return ""
    ranked = sorted(gains.items(), key=lambda item: -item[1])
    shares = ", ".join(f"{part.lower()} {percent(gain / total)}" for part, gain in ranked)
    return f"Where the gain in dual value came from: {shares}."
