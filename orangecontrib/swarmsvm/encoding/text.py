"""Values that arrive in another type than they had in training, or than was meant."""

import re
from collections.abc import Iterable, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from ..base.arrays import Array

DIGIT = re.compile(r"\d")
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}([. ]\d{3})+),\d+")
THOUSANDS_COMMA = re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?")
WITH_UNIT = re.compile(r"[$€£¥]\s?[-+]?[\d.,]+|[-+]?[\d.,]+\s?[%$€£¥]")
FEWEST_NUMBERS = 10  # fewer different ones are as likely to be codes, such as 1, 2, 3 and "4+"
NUMERIC_SHARE = 0.8  # of a column's different values, for it to be meant as numbers


def value_name(value: object) -> str:
    """A category's name. 1 and 1.0 are one value, as a gap turns whole numbers into floats."""
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def numbers_in(texts: Iterable[object]) -> Array:
    """Each text as a number; NaN where it isn't one."""
    return pd.to_numeric(np.fromiter(texts, object), errors="coerce").astype(float)


def why_not_numbers(values: Sequence[str]) -> str | None:
    """If these different texts were meant as numbers, what kept them from being read so."""
    texts = [value.strip() for value in values]
    if not DIGIT.search("".join(texts)):  # as for most categories, at next to no cost
        return None
    odd = [text for text, number in zip(texts, numbers_in(texts), strict=True) if np.isnan(number)]
    marks = {
        "a comma between thousands": THOUSANDS_COMMA,
        "a decimal comma": DECIMAL_COMMA,
        "a unit": WITH_UNIT,
    }
    marked = {cause: list(filter(mark.fullmatch, odd)) for cause, mark in marks.items()}
    words = set(odd).difference(*marked.values())
    if not odd or len(words) > (1 - NUMERIC_SHARE) * len(texts):
        return None
    cause = max(marked, key=lambda cause: len(marked[cause]))
    if marked[cause]:
        return f"its numbers have {cause}, as in '{marked[cause][0]}'"
    return f"it has '{odd[0]}' among its numbers" if len(texts) >= FEWEST_NUMBERS else None
