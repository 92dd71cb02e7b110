"""Generated tables whose rows are, or are not, independent, each with truly new rows to match."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
)

DAY = 86_400
NEW_ROWS = 3000


class Case(NamedTuple):
    data: Table
    new: Table


def table_of(frame, y, metas=(), weights=None):
    """Columns named "date" are dates, and booleans in `y` are two classes."""

    def variable(name):
        if frame[name].dtype.kind in "fi":
            return TimeVariable(name, have_date=1) if name == "date" else ContinuousVariable(name)
        if name in metas:
            return StringVariable(name)
        return DiscreteVariable(name, sorted(set(frame[name])))

    def values(variable):
        column = frame[variable.name]
        return column.map(variable.values.index) if variable.is_discrete else column

    features = [variable(name) for name in frame if name not in metas]
    extras = [variable(name) for name in metas]
    target = DiscreteVariable("y", ["no", "yes"]) if y.dtype == bool else ContinuousVariable("y")
    X = np.array([values(v) for v in features], float).T.copy()
    M = np.array([values(v) for v in extras], object).T.reshape(len(y), len(extras)).copy()
    return Table.from_numpy(Domain(features, target, extras), X, y * 1.0, M, weights)


def _split(table, rows):
    return Case(table[:rows], table[rows:])


def _features(X):
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])])


def _signal(X, rng):
    weights = rng.normal(size=X.shape[1]) * (np.arange(X.shape[1]) < 3)
    return X @ weights / np.linalg.norm(weights) + rng.random() * np.sin(2 * X[:, 0]) * X[:, 1] / 2


def _target(signal, rng, offset=0.0):
    """Classes or numbers, at random."""
    noisy = signal + rng.uniform(0.3, 1) * rng.normal(size=len(signal))
    return noisy > offset if offset or rng.random() < 0.5 else 100 + 20 * noisy


def _everyday(rng, rows):
    """With a year, a region, a skewed amount and a name: all innocent."""
    X = rng.normal(size=(rows, rng.integers(2, 8)))
    frame, region = _features(X), rng.integers(rng.integers(3, 25), size=rows)
    frame["region"] = [f"R{r}" for r in region]
    frame["year"] = rng.integers(1960, 2020, rows)
    frame["income"] = np.exp(10 + X[:, 0] / 2 + rng.normal(size=rows) / 2).round()
    frame["name"] = [f"N{i}" for i in range(rows)]
    effects = rng.normal(size=25)[region] / 2 + (frame["year"] - 1990).to_numpy() / 50
    return frame, _signal(X, rng) + effects


def plain(rng):
    rows = rng.integers(150, 700)
    frame, signal = _everyday(rng, rows + NEW_ROWS)
    if rng.random() < 0.5:  # a date that says nothing
        frame["date"] = 1.7e9 + DAY * rng.integers(900, size=len(frame))
    return _split(table_of(frame, _target(signal, rng), ["name"]), rows)


def rare(rng):
    rows = rng.integers(600, 1500)
    frame, signal = _everyday(rng, rows + 4 * NEW_ROWS)
    y = _target(signal, rng, offset=signal.std() * rng.uniform(1.9, 2.5))
    return _split(table_of(frame, y, ["name"]), rows)


def weighted(rng):
    rows = rng.integers(200, 700)
    frame, signal = _everyday(rng, rows + NEW_ROWS)
    weights = np.exp(rng.normal(size=len(frame)) * 0.7) * rng.choice([1e-3, 1, 400])
    return _split(table_of(frame, _target(signal, rng), ["name"], weights), rows)


def grouped(rng, named=None):
    """Visits of patients. `named` is "meta", "feature", "number" or "nowhere"."""
    named = named or rng.choice(["meta", "feature", "number", "nowhere"])
    patients, visits = rng.integers(40, 120), rng.integers(3, 10)
    who = np.repeat(np.arange(patients + NEW_ROWS // 3), visits)
    own = rng.normal(size=(who[-1] + 1, rng.integers(4, 10)))
    frame = _features(own[who] + rng.uniform(0.05, 0.2) * rng.normal(size=own[who].shape))
    y = _target(_signal(own, rng) * rng.random(), rng)[who]
    if y.dtype != bool:
        y = y + 3 * rng.normal(size=len(y))
    if named != "nowhere":
        frame["Patient"] = 1000 + who if named == "number" else [f"P{w}" for w in who]
    metas = ["Patient"] if named == "meta" else []
    return _split(table_of(frame, y, metas), patients * visits)


def dated(rng, kind=None):
    """`kind` is "trend", "walk" or "turn". The new rows are the next third."""
    kind = kind or rng.choice(["trend", "walk", "turn"])
    rows = rng.integers(300, 800)
    count = rows + rows // 3
    X, elapsed = rng.normal(size=(count, rng.integers(2, 6))), np.arange(count) / rows
    signal = _signal(X, rng)
    if kind == "trend":
        signal += rng.uniform(1, 3) * (elapsed - 0.7)
    elif kind == "walk":
        signal += np.cumsum(rng.normal(size=count)) * rng.uniform(0.7, 1.5) / np.sqrt(rows)
    else:  # what predicts the target changes
        angle = rng.uniform(1, 2) * elapsed
        signal = 1.5 * (np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1])
    frame = _features(X)
    frame["date"] = 1.7e9 + DAY * np.arange(count)
    return _split(table_of(frame, _target(signal, rng), ["date"] * (rng.random() < 0.3)), rows)


KINDS = {"plain": plain, "grouped": grouped, "dated": dated, "weighted": weighted, "rare": rare}
