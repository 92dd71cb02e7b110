"""What a view of SVM Evaluation is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....base.arrays import Array
from ....evaluation import Comparison, Contender, Dataset
from ....evaluation.experiment import CLASS_MEASURES, REGRESSION_MEASURES
from ...common.plots import Grid, Plot

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class View:
    """A comparison, the chosen data set and settings, and the plot and table to fill."""

    comparison: Comparison
    data: Dataset
    options: dict[str, Any]
    plot: Plot
    grid: Grid

    def measure(self, data: Dataset | None = None) -> str:
        """The chosen measure or, where none suits the target, the one that Auto-SVM would use."""
        data, chosen = data or self.data, self.options["measure"]
        own = CLASS_MEASURES if data.has_classes else REGRESSION_MEASURES
        return chosen if chosen in (*own, "Time") else data.usual_measure

    def score(self, data: Dataset | None = None) -> str:
        """`measure`, where the time won't do."""
        measure = self.measure(data)
        return (data or self.data).usual_measure if measure == "Time" else measure

    def number(self, contender: Contender) -> int:
        """Its colour's number, which is the same in every view."""
        return self.comparison.contenders.index(contender)

    @property
    def time(self) -> str:
        """What the times are of."""
        return "Solver time" if self.comparison.times_solvers else "Fit time"

    def keep_in_bounds(self, values: Array, set_range: Callable[[float, float], None]) -> None:
        """Give equal values a sensible axis. Left alone, errors of 0 get one from −5 to 5."""
        if np.ptp(values) < 1e-9:
            value = float(np.mean(values))
            set_range(min(value, 0), max(value, 0) or 0.1)

    def p_values(
        self, contenders: list[Contender], matrix: Array, level: float = SIGNIFICANCE
    ) -> int:
        """Show the matrix, and return how many pairs differ."""
        rows = [
            [
                f"{i + 1}. {c.name}",
                *("" if i == j else "<.001" if p < 1e-3 else f"{p:.3f}" for j, p in enumerate(row)),
            ]
            for i, (c, row) in enumerate(zip(contenders, matrix, strict=True))
        ]
        marked = [(i, j + 1) for i, j in np.argwhere(matrix < level).tolist()]
        self.grid.fill(["p-value", *map(str, range(1, len(rows) + 1))], rows, marked)
        return len(marked) // 2


def best_of(names: list[str], values: Any, lower: bool, tie: float = 1e-12) -> str:
    """The name with the best value, or how many share it."""
    values = np.asarray(values) * (1 if lower else -1)
    tied = [name for name, value in zip(names, values, strict=True) if value <= values.min() + tie]
    return tied[0] if len(tied) == 1 else f"{len(tied)} learners alike"
