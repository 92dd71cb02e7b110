"""A data set, and the ways of splitting it into training and test rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import model_selection

from ..base.arrays import Array
from ..base.settings import SEED, Settings, setting
from ..estimators.folds import Design, forward_folds, stratified_folds
from ..estimators.scores import SCORES, default_class_score

Split = tuple[Array, Array]  # training and test rows


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` is anything that an index array selects rows from. Classes in `y` count from 0."""

    name: str
    X: Any
    y: Array
    classes: int  # how many there are; none for a numeric target
    test: "Dataset | None" = None
    given_design: Design = field(default_factory=Design)

    @classmethod
    def of(cls, name: str, X: Any, y: Any, groups: Any = None, times: Any = None) -> "Dataset":
        """Whole numbers or strings in `y` are classes; floats are a numeric target.

        Rows with equal `groups` are held out together. With `times`, tests are on later rows.
        """
        design = Design.of(len(y), groups, times)
        if np.asarray(y).dtype.kind == "f":
            return cls(name, X, np.asarray(y), 0, None, design)
        labels, codes = np.unique(y, return_inverse=True)
        return cls(name, X, codes, len(labels), None, design)

    @property
    def has_classes(self) -> bool:
        """Whether the target is a class, and not a number."""
        return self.classes > 0

    @property
    def design(self) -> Design:
        """Which rows must be held out together, or in order."""
        return self.given_design

    @property
    def notes(self) -> tuple[str, ...]:
        """Why its rows are not simply held out at random, if they aren't."""
        return ()

    @property
    def usual_measure(self) -> str:
        """The score that Auto-SVM would choose."""
        name = default_class_score(np.bincount(self.y, minlength=1)) if self.has_classes else "rmse"
        return SCORES[name].title

    def rows(self, index: Array) -> Any:
        """Those rows, as a learner is given them."""
        return self.X[index]


@dataclass(frozen=True, kw_only=True)
class Protocol(Settings):
    """How rows are held out. A data set's groups and dates are respected."""

    sampling: str = setting(
        "folds",
        "Sampling",
        "Every learner gets the same rows. Without groups or dates, folds are Test and Score's.",
        choices={"folds": "Cross-validation", "split": "Percentage split", "test": "Test data"},
    )
    folds: int = setting(10, "Folds", "Silva's thesis uses 20.", low=2, high=100, whole=True)
    train_percent: int = setting(
        80, "Training %", "Bello's thesis uses 80.", low=5, high=95, whole=True
    )
    repeats: int = setting(1, "Repeats", "Each with other folds.", low=1, high=100, whole=True)
    seed: int = SEED.field()

    def tested_on(self, data: Dataset) -> Dataset:
        """The data set that the test rows of `splits` belong to."""
        return data.test if self.sampling == "test" and data.test else data

    def splits(self, data: Dataset) -> list[Split]:
        """Training and test rows; with test data, the latter are rows of `data.test`."""
        if self.sampling == "test":
            if data.test is None:
                raise ValueError(f"There is no test data with the same target as '{data.name}'.")
            return [(np.arange(len(data.y)), np.arange(len(data.test.y)))]
        if len(data.y) < (self.folds if self.sampling == "folds" else 4):
            raise ValueError(
                f"'{data.name}' has only {len(data.y)} labelled rows. Use fewer folds."
            )
        design = data.design
        if design.times is not None:
            splits = self._in_time(design.times, design.groups)
        elif design.groups is not None:
            splits = self._by_groups(data, design.groups)
        else:
            splits = self._at_random(data)
        if not (splits := [split for split in splits if all(map(len, split))]):
            raise ValueError(f"'{data.name}' has too few groups or dates to hold any rows out.")
        return splits

    def _in_time(self, times: Array, groups: Array | None) -> list[Split]:
        """There is only one order, so there are no repeats."""
        shares = {} if self.sampling == "folds" else {"shares": [self.train_percent / 100]}
        folds = forward_folds(times, groups, self.seed, **shares)
        return [(fold.trained.nonzero()[0], fold.held.nonzero()[0]) for fold in folds]

    def _by_groups(self, data: Dataset, groups: Array) -> list[Split]:
        if self.sampling == "split":
            splitter = model_selection.GroupShuffleSplit(
                self.repeats, train_size=self.train_percent / 100, random_state=self.seed
            )
            return list(splitter.split(data.y, groups=groups))
        strata = data.y if data.has_classes else np.zeros(len(groups))
        return [
            (fold.trained.nonzero()[0], fold.held.nonzero()[0])
            for seed in range(self.seed, self.seed + self.repeats)
            for fold in stratified_folds(groups, strata, np.ones(len(groups)), self.folds, seed)
        ]

    def _at_random(self, data: Dataset) -> list[Split]:
        sizes = np.bincount(data.y) if data.has_classes else np.zeros(1, int)
        if self.sampling == "folds":
            stratified = sizes.max() >= self.folds
            kind = (
                model_selection.RepeatedStratifiedKFold
                if stratified
                else model_selection.RepeatedKFold
            )
            splitter = kind(n_splits=self.folds, n_repeats=self.repeats, random_state=self.seed)
        else:
            trained = int(np.clip(len(data.y) * self.train_percent // 100, 1, len(data.y) - 1))
            stratified = 1 not in sizes and 0 < data.classes <= min(trained, len(data.y) - trained)
            kind = (
                model_selection.StratifiedShuffleSplit
                if stratified
                else model_selection.ShuffleSplit
            )
            splitter = kind(self.repeats, train_size=trained, random_state=self.seed)
        return list(splitter.split(data.y, data.y))
