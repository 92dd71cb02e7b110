"""The Orange model. It holds its support vectors and no other training rows."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Instance, Table
from Orange.data.table import DomainTransformationError
from Orange.util import dummy_callback

from ..base.arrays import Array, Matrix
from ..base.storage import Fields, migration, stored
from ..base.wording import listed
from ..encoding.text import numbers_in
from ..estimators.predictor import Predictor
from ..estimators.summary import FitSummary
from .conversion import DataWarning, conformed, same_columns, with_same_features
from .encoding import TableEncoding, schema_of


@stored("orange/model")
class SVMModel(Model):
    """A trained SVM, or a committee of them, that predicts Orange's tables."""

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
        """What a saved model holds."""
        names = "domain", "original_domain", "encoding", "predictor", "classes", "target_units"
        return {name: getattr(self, name) for name in (*names, "outcome", "name")}

    def data_to_model_domain(
        self, data: Table, progress_callback: Callable[..., object] = dummy_callback
    ) -> Table:
        """The rows with this model's columns, and its numbering of their categories."""
        if data.is_sparse() and same_columns(data.domain, self.domain):
            return with_same_features(data, self.domain)
        data, notes = self._conformed(data)
        try:
            data = super().data_to_model_domain(data, progress_callback)
        except DomainTransformationError:
            names = listed([f"'{feature.name}'" for feature in self.original_domain.attributes])
            raise DomainTransformationError(
                f"This data has no values for any of the model's features: {names}."
            ) from None
        for note in notes:
            warnings.warn(note, DataWarning, stacklevel=3)
        # Orange calls domains equal, and converts nothing, even if their categories differ.
        pairs = zip(data.domain.variables, self.domain.variables, strict=True)
        if any(theirs.is_discrete and theirs.values != ours.values for theirs, ours in pairs):
            return data.transform(self.domain)
        return data

    def _conformed(self, data: Table) -> tuple[Table, list[str]]:
        if same_columns(data.domain, self.domain):  # it has been through the preprocessors
            return data, []
        return conformed(data, self.original_domain)

    def notes_on(self, data: Table) -> list[str]:
        """Sentences on the features that new rows lack, or hold in a form that can't be read."""
        return self._conformed(data)[1]

    def _has_target_retyped(self, data: object) -> bool:
        """Whether one of the model and the data has the target as classes, and one as numbers."""
        if not isinstance(data, Table | Instance) or (theirs := data.domain.class_var) is None:
            return False
        ours = self.domain.class_var
        return ours.name == theirs.name and ours.is_discrete != theirs.is_discrete

    def get_backmappers(self, data: Table) -> tuple[Any, list[int]]:
        """Orange's maps to the data's classes. It would refuse a target that changed its type."""
        return (None, []) if self._has_target_retyped(data) else super().get_backmappers(data)

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        """Predict, as any Orange model does.

        Where the data has as numbers what the model knows as classes, the values are those numbers.
        """
        result = super().__call__(data, ret)
        target = self.domain.class_var
        if ret == Model.Probs or not (target.is_discrete and self._has_target_retyped(data)):
            return result
        numbers = numbers_in(target.values)
        if np.isnan(numbers).any():  # as when the column is empty, which File reads as numbers
            return result
        if ret == Model.Value:
            return numbers[result.astype(int)]
        return numbers[result[0].astype(int)], result[1]

    def predict_proba(self, data: Table | Matrix) -> Array:
        """Each row's probabilities, a column for each class."""
        return self(data, Model.Probs)

    def encoded(self, data: Table, mark_gaps: bool = True) -> Matrix:
        """The rows as the predictor reads them. Without `mark_gaps`, a gap is a typical value."""
        return self.encoding(self.data_to_model_domain(data).X, self.domain, mark_gaps)

    def predict(self, X: Matrix) -> Any:
        """From rows of the model's own domain: numbers, or classes and probabilities."""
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
