"""A pandas DataFrame as a matrix and its schema."""

from collections import Counter

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.api.types import infer_dtype, is_numeric_dtype

from ..base.arrays import Array, Matrix
from .schema import Schema
from .text import numbers_in, value_name

# What pandas infers of a column's values -> what they are to us. All else is a category.
TYPES = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal", "boolean"), "number"),
    **dict.fromkeys(("datetime64", "datetime", "date", "period"), "date"),
    **dict.fromkeys(("timedelta64", "timedelta"), "duration"),
    "complex": "complex",
}


def _type_of(column: pd.Series) -> str:
    known = column.dropna()
    # An empty column teaches nothing, and as a category it will take whatever new rows hold.
    return TYPES.get(infer_dtype(known), "category") if len(known) else "category"


def _codes(column: pd.Series) -> tuple[Array, tuple[str, ...]]:
    """Each row's place among the column's values, and their names."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise TypeError(
            f"The column '{column.name}' holds lists or the like. An argument must be a string or "
            "a real number."
        ) from None
    places, names = pd.factorize(np.array([value_name(value) for value in values], object))
    return np.append(places, np.nan)[codes], tuple(names)  # a gap's code is −1


def seconds_in(column: pd.Series) -> Array:
    """Dates as seconds since 1970, as in Orange; NaN for others. No zone counts as UTC."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    moments = pd.to_datetime(column.astype(object) if column.dtype == "category" else column,
                             utc=True, errors="coerce", format="mixed")  # fmt: skip
    elapsed = moments.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return elapsed / np.timedelta64(1, "s")


def _numbers(column: pd.Series, is_date: bool) -> Array:
    found = _type_of(column)
    if found == "complex":
        raise ValueError(f"Complex data not supported: the column '{column.name}' has some.")
    if found == "duration":
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(float, na_value=np.nan)
    if is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    numbers = seconds_in(column) if is_date or found == "date" else numbers_in(column)
    if (unread := np.isnan(numbers) & column.notna().to_numpy()).any():
        raise ValueError(
            f"The column '{column.name}' held {'dates' if is_date else 'numbers'} in training, "
            f"but here it has '{column[unread].iloc[0]}'."
        )
    return numbers


def _in_order_of(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    places = {str(name): place for place, name in enumerate(frame.columns)}
    if lacking := [name for name in names if name not in places]:
        raise ValueError(f"The data lacks columns that the model was trained on: {lacking[:10]}.")
    return frame.iloc[:, [places[name] for name in names]]


def read_frame(frame: pd.DataFrame, like: Schema | None = None) -> tuple[Matrix, Schema]:
    """A DataFrame's values as numbers, and what they stand for.

    Categorical and text columns are categories. Booleans, dates and durations are numbers.
    With `like`, its columns are taken by name, and each is read as the type that it has there.
    """
    names = tuple(map(str, frame.columns))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Several columns are named '{repeated[0]}'. Rename them.")
    if like is not None and like.names != names:
        frame, names = _in_order_of(frame, like.names), like.names
    if names and not (like and like.values) and all(map(_is_sparse, frame.dtypes)):
        return sp.csr_matrix(frame.sparse.to_coo(), dtype=float), Schema(names)
    X, values, dates = np.empty(frame.shape), {}, []
    for place, (_, column) in enumerate(frame.items()):
        if like is None:
            found = _type_of(column)
            is_category, is_date = found == "category", found == "date"
        else:
            is_category, is_date = place in like.values, place in like.dates
        if is_category:
            X[:, place], values[place] = _codes(column)
        else:
            X[:, place] = _numbers(column, is_date)
        if is_date:
            dates.append(place)
    return X, Schema(names, values, tuple(dates))


def _is_sparse(dtype: object) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0
