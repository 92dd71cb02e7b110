"""Whether Auto-SVM's quoted score and intervals hold on new rows, and what its checks cost."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, find, geometric_mean, heading, row
from Orange.data import Table
from tables import ONE_FOLD_ROWS, SETS, table_of

from orangecontrib.swarmsvm.estimators.scores import SCORES, Predictions
from orangecontrib.swarmsvm.learners import AutoSVMLearner
from orangecontrib.swarmsvm.learners.tuned import TunedModel
from orangecontrib.swarmsvm.search import checked

sys.path.insert(0, str(Path(__file__).parent.parent / "tools"))
from structured import KINDS


def real_score(model: TunedModel, scoring: str, new: Table) -> float:
    weights = new.W if new.has_weights() else None
    if not new.domain.has_discrete_class:
        return SCORES[scoring].of(Predictions(new.Y, model(new)), weights)
    values, probabilities = model(new, model.ValueProbs)
    found = Predictions(new.Y.astype(int), values.astype(int), probabilities)
    return SCORES[scoring].of(found, weights)


def coverage(options: argparse.Namespace) -> None:
    """The checks were designed on seeds below 1,000."""
    titles = ["Kind", "Interval holds (%)", "Too good (%)", "Too modest (%)", "Alarm (%)"]
    heading(f"{options.tables} generated tables of each kind, {options.effort} effort", titles)
    for kind in options.kinds.split(","):
        outcomes = []
        for seed in range(options.seed, options.seed + options.tables):
            data, new = KINDS[kind](np.random.default_rng(seed))
            model = AutoSVMLearner(effort=options.effort)(data)
            card = model.card
            real, (low, high) = real_score(model, card.scoring, new), card.interval
            worse, better = (
                (real > high, real < low)
                if SCORES[card.scoring].is_error
                else (real < low, real > high)
            )
            outcomes.append((low <= real <= high, worse, better, bool(card.notes)))
        row(kind, *(100 * np.mean(outcomes, axis=0)).tolist())


def holds(model: TunedModel, new: Table) -> float:
    low, high = model.predict_interval(new, 0.9)
    return float(np.mean((low <= new.Y) & (new.Y <= high)))


def everyday(options: argparse.Namespace) -> None:
    """Trained on two thirds of the rows. Small sets' intervals are tested on each third in turn.

    Times are the processor's, in seconds.
    """
    titles = ["Set", "Search", "Checks", "Card", "Added", "90% intervals hold (%)", "Checks change"]
    heading("The everyday tables", titles)
    examine, checks, added = checked.examine, [], []

    def timed_examine(*args, **kwargs):
        began = time.process_time()
        findings = examine(*args, **kwargs)
        checks.append((time.process_time() - began, findings))
        return findings

    checked.examine = timed_examine
    for name in (SETS[0], *SETS):  # the first run compiles
        data = table_of(pd.read_csv(find(options.data, name)))
        order = np.random.default_rng(0).permutation(len(data))
        train, test = data[order[len(data) // 3 :]], data[order[: len(data) // 3]]
        began = time.process_time()
        model = AutoSVMLearner()(train)
        fitted, (checking, findings) = time.process_time(), checks[-1]
        card = model.card
        carding, search = time.process_time() - fitted, fitted - began - checking
        if len(checks) == 1:
            continue
        held = ""
        if card.intervals is not None:
            inside = [holds(model, test)]
            for turn in (1, 2) if len(data) <= ONE_FOLD_ROWS else ():
                turned = np.roll(order, -turn * len(test))
                other = AutoSVMLearner()(data[turned[len(test) :]])
                inside.append(holds(other, data[turned[: len(test)]]))
            held = 100 * float(np.mean(inside))
        changed = findings.notes[0] if findings.is_cautious or findings.left_out else "nothing"
        added.append((checking + carding) / search)
        row(name, search, checking, carding, added[-1], held, changed)
    row("Geometric mean", "", "", "", geometric_mean(added), "", "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (coverage, everyday)}
    options = arguments(
        __doc__, parts, tables=200, effort="standard", seed=1000, kinds=",".join(KINDS)
    )
    for name in options.only:
        parts[name](options)
