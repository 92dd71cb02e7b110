"""An axis whose numbers read as people write them."""

import math
from collections.abc import Sequence

import numpy as np
from Orange.widgets.visualize.utils.plotutils import AxisItem

from ...base import wording

PIXELS_A_LABEL = {"left": 30, "bottom": 70}
LEAST_LABELS = 4
LARGEST_EXPONENT = 300  # a float holds no more
LARGEST_UNGROUPED = 9999  # so that years stay years
LOG_RUNGS = ((1,), (1, 2, 5))


def log_ticks(low: float, high: float, room: int) -> list[float]:
    """Round values between 10**low and 10**high: `LEAST_LABELS` or more, and about `room` at most.

    Powers of ten if the range holds enough of them, then 1, 2 and 5, then even steps.
    """
    powers = range(math.floor(low), math.ceil(high) + 1)
    for rungs in LOG_RUNGS:
        values = [float(f"{rung}e{power}") for power in powers for rung in rungs]
        inside = [value for value in values if 10**low <= value <= 10**high]
        if len(inside) >= LEAST_LABELS:
            return inside[:: math.ceil(len(inside) / max(room, LEAST_LABELS))]
    span = 10**high - 10**low
    if span <= 0:
        return []
    unit = 10 ** math.floor(math.log10(span / LEAST_LABELS))
    step = max(unit * rung for rung in (1, 2, 5) if unit * rung <= span / LEAST_LABELS or rung == 1)
    return list(np.arange(math.ceil(10**low / step), math.floor(10**high / step) + 1) * step)


class PlainAxis(AxisItem):
    """Writes 250,000 for 2.5e+05, and labels a logarithmic axis however short it is."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.is_whole = False  # whether it counts something, so that fractions get no label

    def logTickValues(
        self, low: float, high: float, size: float, _: object
    ) -> list[tuple[float, list[float]]]:
        low, high = np.clip(sorted((low, high)), -LARGEST_EXPONENT, LARGEST_EXPONENT)
        room = int(size / PIXELS_A_LABEL[self.orientation])
        return [(1.0, [math.log10(value) for value in log_ticks(low, high, room)])]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [wording.number(10.0**value, 6) for value in values]
        if self.is_whole:
            return [f"{value:,.0f}" if value == round(value) else "" for value in values]
        if max(map(abs, values), default=0) > LARGEST_UNGROUPED:
            return [wording.number(value, 12) for value in values]
        return super().tickStrings(values, scale, spacing)
