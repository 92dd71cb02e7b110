"""The rows that the checks look at."""

from dataclasses import dataclass, replace

import numpy as np

from ..base.arrays import Array, Matrix
from ..estimators.tasks import Classification, Task
from .columns import Column
from .probe import Probe


@dataclass(frozen=True, eq=False)
class Rows:
    """Distinct input rows, in an order that their content fixes, so any first part is a sample."""

    X: Matrix  # of the whole input
    places: Array  # in the input
    y: Array
    task: Task
    left_out: tuple[Column, ...] = ()  # features that the model will not read

    def __len__(self) -> int:
        return len(self.places)

    @property
    def class_count(self) -> int:
        """1 for a numeric target."""
        return self.task.classes if isinstance(self.task, Classification) else 1

    def without(self, *columns: Column) -> "Rows":
        """The same rows, with more features left out."""
        return replace(self, left_out=(*self.left_out, *columns))

    def probe(self, sample: Array) -> Probe:
        """A probe on some of these rows."""
        is_read = np.ones(self.X.shape[1], bool)
        for column in self.left_out:
            is_read[column.encoded] = False
        return Probe.of(self.X[self.places[sample]][:, is_read], self.y[sample], self.task)
