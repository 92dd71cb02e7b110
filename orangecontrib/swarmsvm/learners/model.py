"""The Orange model. It holds its support vectors and no other training rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table
from Orange.util import dummy_callback

from ..base.arrays import Array, Matrix
from ..base.storage import Fields, migration, stored
from ..estimators.predictor import Predictor
from ..estimators.summary import FitSummary
from .encoding import TableEncoding, schema_of


@stored("orange/model")
class SVMModel(Model):
    def __init__(
        self, domain: Domain, original_domain: Domain, encoding: TableEncoding,
        predictor: Predictor, classes: Array, target_units: tuple[float, float],
        outcome: FitSummary, name: str,
    ) -> None:  # fmt: skip
        """The predictor knows the values `classes`. `target_units` are a shift and a scale."""
        super().__init__(domain, original_domain)
        self.encoding, self.predictor, self.classes = encoding, predictor, classes
        self.target_units, self.outcome, self.name = target_units, outcome, name
        self.used_vals, self.original_data = [classes], None

    def stored_fields(self) -> dict[str, Any]:
        names = "domain", "original_domain", "encoding", "predictor", "classes", "target_units"
        return {name: getattr(self, name) for name in (*names, "outcome", "name")}

    def data_to_model_domain(
        self, data: Table, progress_callback: Callable[..., object] = dummy_callback
    ) -> Table:
        """The rows with this model's columns, and its numbering of their categories."""
        data = super().data_to_model_domain(data, progress_callback)
        # Orange calls domains equal, and converts nothing, even if their categories differ.
        pairs = zip(data.domain.variables, self.domain.variables, strict=True)
        if any(theirs.is_discrete and theirs.values != ours.values for theirs, ours in pairs):
            return data.transform(self.domain)
        return data

    def encoded(self, data: Table, mark_gaps: bool = True) -> Matrix:
        """The rows as the predictor reads them. Without `mark_gaps`, a gap is a typical value."""
        return self.encoding(self.data_to_model_domain(data).X, self.domain, mark_gaps)

    def predict(self, X: Matrix) -> Any:
        X, predictor = self.encoding(X, self.domain), self.predictor
        if not self.domain.has_discrete_class:
            shift, scale = self.target_units
            return shift + scale * predictor.predict(X) if X.shape[0] else np.zeros(0)
        probabilities = np.zeros((X.shape[0], len(self.domain.class_var.values)))
        if not X.shape[0]:
            return np.zeros(0), probabilities
        if predictor.calibration is None:
            chosen = predictor.predict(X)
            probabilities[np.arange(len(chosen)), self.classes[chosen]] = 1
        else:
            probabilities[:, self.classes] = found = predictor.probabilities(X)
            chosen = predictor.choose(found)
        return self.classes[chosen].astype(float), probabilities

    def __repr__(self) -> str:
        return f"SVMModel({self.name!r})"


@migration("orange/model", 2)
def _with_predictor(fields: Fields) -> Fields:
    fields["predictor"] = fields.pop("machine")
    fields["encoding"] = replace(fields["encoding"], schema=schema_of(fields["domain"]))
    return fields
