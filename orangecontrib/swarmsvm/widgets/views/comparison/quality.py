"""The views that say how good the learners are."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from scipy.stats import rankdata

from ....base import wording
from ....evaluation import Dataset, statistics
from ....evaluation.comparison import COUNTS, LOWER_IS_BETTER
from ....evaluation.experiment import CLASS_MEASURES, REGRESSION_MEASURES
from ...common.plots import colour, figure
from .view import SIGNIFICANCE, View, best_of

WEIGHTS = ("weight_solved", "weight_accuracy", "weight_f1", "weight_mcc", "weight_time")
FIGURES = ("Fit time", "Solver time", "Iterations", "Support vectors", "Dual value", "Gap")
BASELINE = "(baseline)"


def _pooled(view: View, data: Dataset) -> dict[str, float]:
    """The learners that have the chosen score on a data set, and its value."""
    score, comparison = view.score(data), view.comparison
    summaries = {c.name: comparison.summary(data, c) for c in comparison.contenders}
    return {name: found[score][0] for name, found in summaries.items() if score in found}


def _beats(value: float, baseline: float, score: str) -> bool:
    return value < baseline - 1e-9 if score in LOWER_IS_BETTER else value > baseline + 1e-9


def _verdict(view: View) -> str:
    """Who is best on the chosen data set, beside the baseline."""
    score, scored = view.score(), _pooled(view, view.data)
    if not scored:
        return f"No run on {view.data.name} has given a value of {score}."
    is_error = score in LOWER_IS_BETTER
    best = min(scored.values()) if is_error else max(scored.values())
    baseline = view.comparison.baseline(view.data).get(score, np.nan)
    constant = "the commonest class" if view.data.has_classes else "the mean"
    sentence = (
        f"On {view.data.name}, the best {score} is {figure(best)}, by "
        f"{best_of(list(scored), list(scored.values()), is_error)}. Always answering {constant} "
        f"gets {figure(baseline)}"
    )
    return f"{sentence}." if _beats(best, baseline, score) else f"{sentence}, which none beats."


def scores(view: View) -> str:
    """Every score and solver figure on one data set."""
    own = CLASS_MEASURES if view.data.has_classes else REGRESSION_MEASURES
    measures = sorted(own, key=lambda measure: measure != view.score())
    titles = ["Learner", *measures, *FIGURES, *COUNTS, "Reason"]
    rows: list[list[str]] = []
    marked = []
    for contender in view.comparison.contenders:
        found = view.comparison.summary(view.data, contender)
        cells = [
            f"{figure(found[title][0])} ± {wording.number(found[title][1], 2)}"
            if title in found
            else ""
            for title in (*measures, *FIGURES)
        ]
        if found["Failed"]:
            cells[0] = cells[0] or "failed"
            marked += [(len(rows), 0), (len(rows), 1)]
        counts = [str(found[count]) for count in COUNTS]
        rows.append([contender.name, *cells, *counts, found["Reason"]])
    baseline = view.comparison.baseline(view.data) if len(view.data.y) else {}
    rows.append([BASELINE, *(figure(baseline[t]) if t in baseline else "" for t in titles[1:])])
    view.grid.fill(titles, rows, marked)
    return f"{_verdict(view)} Cells are mean ± deviation; times are in seconds."


def ranking(view: View) -> str:
    """By the score or, if the user asks, by Bello's H."""
    return _ranking_by_h(view) if view.options["rank_by"] == "h" else _ranking_by_quality(view)


def _ranking_by_quality(view: View) -> str:
    comparison = view.comparison
    pooled = {data: _pooled(view, data) for data in comparison.datasets}
    datasets = [data for data in pooled if pooled[data]]
    if not datasets:
        return "No run has given a model, so there is nothing to rank."
    names = [*(contender.name for contender in comparison.contenders), BASELINE]
    values, ranks = np.empty((2, len(names), len(datasets)))
    for place, data in enumerate(datasets):
        score = view.score(data)
        found = pooled[data] | {BASELINE: comparison.baseline(data).get(score, np.nan)}
        values[:, place] = [found.get(name, np.nan) for name in names]
        losses = values[:, place] * (1 if score in LOWER_IS_BETTER else -1)
        ranks[:, place] = rankdata(np.nan_to_num(losses.round(9), nan=np.inf))  # failing is last
    mean_ranks = ranks.mean(axis=1)
    rows = [
        [str(place), names[i], figure(mean_ranks[i]), *map(figure, values[i])]
        for place, i in enumerate(np.argsort(mean_ranks, kind="stable"), 1)
    ]
    columns = [f"{view.score(data)}\n{data.name}" for data in datasets]
    view.grid.fill(["#", "Learner", "Mean rank", *columns], rows)
    if len(datasets) == 1 and datasets[0] is view.data:
        return _verdict(view)
    best = best_of(names, mean_ranks, True)
    return f"By the quality of their predictions on {len(datasets)} data sets, the best is {best}."


def _ranking_by_h(view: View) -> str:
    weights, found = [view.options[name] for name in WEIGHTS], []
    for contender in view.comparison.contenders:
        columns = view.comparison.ranking_columns(contender)
        found.append((statistics.ranking(*columns, weights), contender.name, columns))
    found.sort(key=lambda entry: -entry[0])
    rows = [
        [
            str(place),
            name,
            f"{h:.4f}",
            figure(columns[0]),
            *(figure(x) if columns[0] else "" for x in columns[1:]),
        ]
        for place, (h, name, columns) in enumerate(found, 1)
    ]
    view.grid.fill(
        ["#", "Learner", "H", "Data sets solved", "Accuracy", "F1", "(MCC+1)/2", view.time], rows
    )
    if not any(columns[0] for _, _, columns in found):
        return "No learner has solved a run, so there is nothing to rank."
    best = best_of([name for _, name, _ in found], [h for h, _, _ in found], False)
    return (
        "Bello's H rewards solving, then scores, and charges for time. The highest over all data "
        f"sets: {best}."
    )


def significance(view: View) -> str:
    """Which pairs of learners differ by more than luck."""
    measure = view.measure()
    contenders, table = view.comparison.by_fold(view.data, measure)
    if min(table.shape) < 2:
        return "A test needs at least two learners with at least two folds or repeats each."
    pairs = wording.counted(len(table) * (len(table) - 1) // 2, "pair")
    where = f"in {measure} on {view.data.name}"
    if view.options["test"] == "corrected":
        splits = view.comparison.protocol.splits(view.data)
        trained, tested = np.sum([list(map(len, split)) for split in splits], axis=0)
        test = partial(statistics.corrected_t_test, test_to_train=tested / trained)
        differing = view.p_values(contenders, statistics.pairwise(list(table), test, True))
        if not differing:
            return f"No difference {where} is more than luck could give, among {pairs}."
        return f"Of {pairs}, {differing} differ {where} by more than luck could give (p < 0.05)."
    # As in the thesis, the pairs count only once ANOVA has found any difference at all.
    matrix = statistics.pairwise(list(table), statistics.plain_t_test, False)
    overall = statistics.anova(table)
    if overall is None or overall >= SIGNIFICANCE:
        view.p_values(contenders, matrix, level=0)
        p = "" if overall is None else f" (p = {overall:.2g})"
        return f"ANOVA finds no difference {where}{p}, so no pair counts as different."
    differing = view.p_values(contenders, matrix)
    which = f"t-tests place it in {differing} of {pairs}" if differing else "no one pair shows it"
    return f"ANOVA finds a difference {where} (p = {overall:.2g}), and {which}."


def critical_difference(view: View) -> str:
    """Mean ranks over the data sets, and which of them can't be told apart."""
    comparison, columns = view.comparison, []
    for data in comparison.datasets:
        measure = view.measure(data)
        contenders, table = comparison.by_fold(data, measure)
        if table.size:
            losses = dict(
                zip(
                    contenders,
                    table.mean(axis=1) * (1 if measure in LOWER_IS_BETTER else -1),
                    strict=True,
                )
            )
            columns.append(
                [losses.get(c, 1e100) for c in comparison.contenders]
            )  # failing ranks last
    if len(columns) < 2 or len(comparison.contenders) < 2:
        return "Ranks across data sets need at least two learners and two data sets."
    ranks, p_value, critical = statistics.friedman(np.transpose(columns))
    order, count = np.argsort(ranks, kind="stable"), len(ranks)
    view.plot.begin(f"Mean rank in {view.measure()} (1 is best)", "")
    view.plot.name_ticks("left", range(count), [comparison.contenders[i].name for i in order])
    view.plot.plotItem.invertY(True)
    for place, i in enumerate(order):
        view.plot.line([1, ranks[i]], [place] * 2, pen=pg.mkPen(colour(7, 90)))
        view.plot.dots([ranks[i]], [place], i, size=12)
    reach = critical if p_value < SIGNIFICANCE else np.inf
    ends, drawn = np.searchsorted(ranks[order], ranks[order] + reach, "right") - 1, 0
    for first, last in enumerate(ends):
        if last > first and (not first or last > ends[first - 1]):
            drawn += 1
            view.plot.line(
                [count + 0.025 * count * drawn] * 2,
                [first, last],
                pen=pg.mkPen(view.plot.ink, width=4),
            )
    view.plot.line(
        [1, 1 + min(critical, count - 1)], [-0.8] * 2, pen=pg.mkPen(view.plot.ink, width=2)
    )
    view.plot.text(f"Critical difference: {critical:.2f}", 1, -0.8, (0, 1))
    view.plot.setYRange(-1.8, count - 0.5)
    verdict = "some learners differ" if p_value < SIGNIFICANCE else "no difference is shown"
    return (
        f"Over {len(columns)} data sets, {verdict} (Friedman's test, p = {p_value:.2g}). "
        "A bar on the right joins learners that can't be told apart."
    )


def box_plots(view: View) -> str:
    """How a measure spreads over the folds."""
    measure = view.measure()
    contenders, table = view.comparison.by_fold(view.data, measure)
    if not table.size:
        return f"No fold has a value of {measure} yet."
    view.plot.begin(measure, "")
    view.plot.name_ticks("left", range(len(table)), [c.name for c in contenders])
    view.plot.plotItem.invertY(True)
    for place, (contender, values) in enumerate(zip(contenders, table, strict=True)):
        least, low, median, high, most = np.percentile(values, [0, 25, 50, 75, 100])
        tone = colour(view.number(contender))
        view.plot.line([least, most], [place] * 2, pen=pg.mkPen(tone, width=2))
        view.plot.addItem(
            pg.BarGraphItem(x0=[low], x1=[high], y=[place], height=0.55, brush=tone, pen=tone)
        )
        view.plot.line(
            [median] * 2, [place - 0.33, place + 0.33], pen=pg.mkPen(view.plot.ink, width=2)
        )
    view.keep_in_bounds(table, view.plot.setXRange)
    best = best_of(
        [c.name for c in contenders], np.median(table, axis=1), measure in LOWER_IS_BETTER
    )
    return (
        f"{measure} over the folds of {view.data.name}: range, quartiles and median. The best "
        f"median: {best}."
    )
