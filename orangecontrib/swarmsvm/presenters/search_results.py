"""What a search found, as tables and as a sentence."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from Orange.data import Domain, Table

from ..base.wording import counted, percent
from ..estimators.scores import SCORES
from ..kernels import Kernel
from ..learners.base import Trained
from .tables import table_of


def best_kernel(trained: Trained) -> Kernel:
    """The leading member's, on the table's own columns."""
    return trained.estimator.best_kernel_.named(trained.prepared.encoding)


def history_table(trained: Trained) -> Table:
    """A row for each candidate."""
    history: list[dict[str, Any]] = trained.estimator.history_
    titles = {"evaluation": "Evaluation", "family": "Family", "C": "C", "rows": "Rows"}
    titles |= {
        "score": SCORES[trained.estimator.scoring_].title,
        "fitness": "Fitness",
        "kernel": "Kernel",
    }
    columns = {title: [entry[key] for entry in history] for key, title in titles.items()}
    columns["Fitness"] = [e["fitness"] if np.isfinite(e["score"]) else np.nan for e in history]
    for label in dict.fromkeys(label for entry in history for label in entry["parameters"]):
        columns[label] = [entry["parameters"].get(label, np.nan) for entry in history]
    return table_of("Search history", columns, text=["Kernel"])


def selected_features(trained: Trained) -> Table:
    """The data, with only the features that the model uses."""
    prepared, source = trained.prepared, trained.source
    places = np.unique(prepared.encoding.owners[trained.estimator.selected_features_])
    used = [prepared.domain.attributes[place] for place in places]
    factors = best_kernel(trained).factors
    if any(variable.compute_value is getattr(f, "rows", 0) for variable in used for f in factors):
        return source  # the user's matrix stands in for features
    return source.transform(Domain(used, source.domain.class_vars, source.domain.metas))


def search_notes(trained: Trained) -> list[str]:
    """What the user should know about how the search ended, and how its model was trained."""
    search, summary = trained.estimator, trained.model.outcome
    notes = replace(summary, rank=summary.rank * summary.is_checked).notes
    if summary.rank and not summary.is_checked:
        notes.append(
            f"To save time, the model's main part compares new rows with {summary.rank:,} typical "
            "ones, and not with all. The score was measured that way too."
        )
    if search.cut_short_:
        notes.append("The search was cut short, by Stop or the time limit.")
    if search.cut_short_ and search.trained_share_ < 1:
        notes.append(f"There was time to train on {percent(search.trained_share_, 0)} of the rows.")
    return notes


def chosen_entries(trained: Trained) -> list[int]:
    """The places in the history of the model's members."""
    search = trained.estimator
    places = {(e["fitness"], e["C"], e["family"]): i for i, e in enumerate(search.history_)}
    members = (trial for trial, _ in search.result_.committee.members)
    return [places[t.fitness, t.candidate.C, t.candidate.family] for t in members]


def winner(trained: Trained) -> str:
    """What the model is made of."""
    search, shares = trained.estimator, Counter[str]()
    for trial, weight in search.result_.committee.members:
        shares[trial.candidate.family] += weight
    parts = "; ".join(f"{family} ({percent(share, 0)})" for family, share in shares.most_common())
    tried = counted(search.evaluations_, "candidate")
    return f"Of {tried}, the model uses {len(search.committee_)}: {parts}."
