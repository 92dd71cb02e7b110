"""Auto-SVM's model, which has a card."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from Orange.data import Table

from ..base.arrays import Array
from ..base.storage import stored
from ..card import Card
from ..card.decisions import Costs, Wishes
from .model import SVMModel


@stored("orange/tuned-model")
class TunedModel(SVMModel):
    """A model with a `card`, which says what it is worth and why.

    The card is made when it is first read or saved, so Test and Score never pays for it.
    """

    def __init__(self, card: Card | Callable[[], Card], **fields: Any) -> None:
        super().__init__(**fields)
        self._card = card

    @cached_property
    def card(self) -> Card:
        """The score to expect, the features that matter, and what looks wrong."""
        if not isinstance(self._card, Card):
            self._card = self._card()  # which also lets go of the training rows
        return self._card

    def stored_fields(self) -> dict[str, Any]:
        return super().stored_fields() | {"card": self.card}

    def predict_interval(self, data: Table, coverage: float = 0.9) -> tuple[Array, Array]:
        """For a numeric target, each row's low and high end. They hold that share of new rows."""
        if self.card.intervals is None:
            raise ValueError("Intervals are for a numeric target; a class has probabilities.")
        return self.card.intervals.around(self.encoded(data), self(data), coverage)

    def deciding(
        self, costs: Costs = None, follow_up: float | None = None, target_class: str | None = None
    ) -> Self:
        """The same model, deciding by other wishes. They are those of `AutoSVMLearner`."""
        wishes, target = Wishes(costs, follow_up, target_class), self.domain.class_var
        wishes.check(target.values if target.is_discrete else ())
        if not target.is_discrete:
            return self
        by_class = wishes.class_costs(self.card.results, self.card.classes)
        changes: dict[str, Any] = {
            "predictor": replace(self.predictor, costs=by_class),
            "card": self.card.under(by_class),
        }
        return type(self)(**self.stored_fields() | changes)
