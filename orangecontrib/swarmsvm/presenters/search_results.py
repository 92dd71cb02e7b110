"""What a search found, as tables and as a sentence."""

from typing import Any

import numpy as np
from Orange.data import Domain, Table

from ..estimators.scores import SCORES
from ..kernels import Kernel
from ..learners.base import Trained
from .tables import table_of

SCORE_TITLES = {name: score.title for name, score in SCORES.items()}


def score_text(scoring: str, value: float) -> str:
    if "accuracy" in scoring:
        return f"{100 * value:.1f}%"
    return f"{value:.4g}" if scoring in ("rmse", "mae") else f"{value:.3f}"


def best_kernel(trained: Trained) -> Kernel:
    return trained.prepared.encoding.named(trained.estimator.best_kernel_, trained.prepared.domain)


def history_table(trained: Trained) -> Table:
    history: list[dict[str, Any]] = trained.estimator.history_
    titles = {"evaluation": "Evaluation", "family": "Family", "C": "C", "rows": "Rows"}
    titles |= {
        "score": SCORE_TITLES[trained.estimator.scoring_],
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


def headline(trained: Trained) -> str:
    search = trained.estimator
    scoring, title = search.scoring_, SCORE_TITLES[search.scoring_]
    score, low, high = (
        score_text(scoring, x) for x in (search.estimated_score_, *search.score_interval_)
    )
    title = title.lower() if "accuracy" in scoring else title
    text = (
        f"Expect {title} of {score} on new data (95% interval: {low} to {high}), after "
        f"{len(search.history_):,} candidates."
    )
    if search.cut_short_:
        text += " The search was cut short, by Stop or the time limit."
    if search.trained_share_ < 1:
        text += f" There was time to train on {search.trained_share_:.0%} of the rows."
    return text


def winner(trained: Trained) -> str:
    search = trained.estimator
    cost = search.best_C_ / search.target_scale_
    text = f"Best: {best_kernel(trained)}, with C = {cost:.3g}."
    members = len(search.committee_)
    return text + f" The model averages it with {members - 1} more of the best." * (members > 1)
