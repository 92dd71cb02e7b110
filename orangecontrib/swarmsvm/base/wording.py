"""Numbers and lists as people write them."""

import math
from collections.abc import Sequence

import numpy as np

# Beyond these sizes the zeros are harder to read than an exponent is.
SMALLEST_PLAIN = 1e-6
LARGEST_PLAIN = 1e15


def number(value: float, digits: int = 4) -> str:
    """`value` to so many significant digits: 139,200 or 0.00025, and "?" if it is unknown."""
    if math.isnan(value):
        return "?"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    text = f"{value:.{digits}g}"
    if not SMALLEST_PLAIN <= abs(float(text)) < LARGEST_PLAIN:
        return text
    whole, point, decimals = np.format_float_positional(abs(float(text)), trim="-").partition(".")
    sign = "-" if value < 0 else ""
    return f"{sign}{int(whole):,}{point}{decimals}"


def percent(share: float, decimals: int = 1) -> str:
    """A share as 98.6% or 5%. It reads 0% or 100% only if it is exactly that."""
    if math.isnan(share):
        return "?"
    step = 10.0**-decimals
    rounded = round(100 * share, decimals)
    if rounded == 0 and share > 0:
        return f"under {number(step)}%"
    if rounded == 100 and share < 1:
        return f"over {number(100 - step, 15)}%"
    return f"{number(rounded, 15)}%"


def counted(count: float, singular: str, plural: str = "") -> str:
    """A count with its noun: "1 row", "1,200 rows". Give `plural` if an s doesn't make it."""
    whole = round(count)
    noun = singular if whole == 1 else plural or f"{singular}s"
    return f"{whole:,} {noun}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """Names as "a, b and c". Past `most` of them, the rest are counted: "a, b and 7 more"."""
    shown = list(names)
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"
