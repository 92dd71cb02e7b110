"""All that One-Class SVM shows and sends."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from Orange.data import ContinuousVariable, Table
from Orange.data.util import get_unique_names

from ..base.arrays import Array, column_moments, dense
from ..base.wording import counted, number, percent
from ..learners.base import Trained
from ..learners.one_class import OneClassLearner, OneClassModel
from .kernel_fit import kernel_caution

LISTED_ROWS = 100


def _extreme_values(trained: Trained, rows: Table) -> list[str]:
    """For each row, its value that lies the most standard deviations from its column's mean."""
    model, prepared = trained.model, trained.prepared
    mean, variance = column_moments(prepared.X, prepared.weights)
    deviation = np.where(variance > 0, np.sqrt(variance), np.inf)
    columns = (np.abs(dense(model.encoded(rows)) - mean) / deviation).argmax(axis=1)
    sources = model.encoding.sources
    names = [sources[column] for column in columns]
    return [
        f"{name} = {row[name]}" if name in rows.domain else name
        for name, row in zip(names, rows, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Outliers:
    """Made on the worker's thread, so that the window only has to draw it."""

    model: OneClassModel
    scores: Array  # of the input's rows; from 0 up, a row is an outlier
    annotated: Table
    titles: list[str]
    listing: list[list[str]]  # the outliers, the most unusual first
    caution: str
    notes: list[str]

    @classmethod
    def of(cls, learner: OneClassLearner, data: Table) -> Self:
        """Train on `data`, and score each of its rows."""
        trained = learner.train(data)
        model = trained.model
        assert isinstance(model, OneClassModel) and trained.fit is not None
        scores = model.scores(data)
        flag = model.domain.class_var.copy(name=get_unique_names(data.domain, "Outlier"))
        score = ContinuousVariable(get_unique_names(data.domain, "Outlier score"))
        annotated = data.add_column(flag, 1.0 * (scores >= 0), to_metas=True)
        annotated = annotated.add_column(score, scores, to_metas=True)

        top = np.argsort(-scores, kind="stable")[: min(LISTED_ROWS, np.sum(scores >= 0))]
        names = data.domain.metas[:1]  # often what the user knows a row by
        extremes = _extreme_values(trained, data[top]) if len(top) else []
        listing = [
            [f"{row + 1:,}", *(str(data[row][n]) for n in names), number(scores[row], 3), extreme]
            for row, extreme in zip(top.tolist(), extremes, strict=True)
        ]
        titles = ["Row", *(name.name for name in names), "Score", "Its most extreme value"]
        summary = model.outcome
        caution = kernel_caution(trained.fit)
        if not summary.solved:
            caution = f"The optimum was not reached. {summary.advice}"
        warnings = trained.prepared.warnings
        caution = " ".join([*warnings, caution]).strip()
        notes = [note for note in (*trained.prepared.notes, *summary.notes) if note not in warnings]
        return cls(model, scores, annotated, titles, listing, caution, notes)

    def outputs(self) -> dict[str, Table | OneClassModel | None]:
        """By the names of the widget's outputs. An empty table is sent as None."""
        found = {"model": self.model, "data": self.annotated}
        for name, rows in (("inliers", self.scores < 0), ("outliers", self.scores >= 0)):
            if rows.any():
                found[name] = self.annotated[rows]
                found[name].name = name.capitalize()
        return found

    @property
    def sentence(self) -> str:
        """How many rows were flagged."""
        flagged, rows = int(np.sum(self.scores >= 0)), len(self.scores)
        return f"Outliers: {flagged:,} of {counted(rows, 'row')} ({percent(flagged / rows)})."
