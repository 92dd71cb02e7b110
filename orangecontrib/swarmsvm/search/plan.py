"""A search's settings, checked and in the form that it uses."""

from dataclasses import dataclass

from ..kernels import Kernel
from .machines import Trainer
from .options import Effort


@dataclass(frozen=True)
class Plan:
    """With the rows, it decides the result."""

    effort: Effort
    scoring: str
    scaling: str
    space: str  # a key of `space.SPACES`
    kernel: Kernel | None  # the user's, whose numbers are to be tuned
    trainer: Trainer
    select_features: bool
    seed: int

    @property
    def committee_size(self) -> int:
        """The user's own kernel and the thesis's spaces give one SVM."""
        return self.effort.members if self.space == "families" else 1
