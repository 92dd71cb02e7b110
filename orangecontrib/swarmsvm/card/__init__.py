"""The card: what a tuned model is worth, why it answers as it does, and how sure it is."""

from .card import Card
from .results import Results
from .study import Study

__all__ = ["Card", "Results", "Study"]
