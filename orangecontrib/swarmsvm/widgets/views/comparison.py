"""SVM Evaluation's views. Each draws on a plot, a table or both, and returns its sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg

from ...base.arrays import Array
from ...evaluation import Comparison, Contender, Dataset, statistics
from ...evaluation.comparison import COUNTS, LOWER_IS_BETTER
from ...evaluation.experiment import CLASS_MEASURES, REGRESSION_MEASURES
from ..common.plots import Grid, Plot, colour, figure

WEIGHTS = ("weight_solved", "weight_accuracy", "weight_f1", "weight_mcc", "weight_time")
FIGURES = ("Fit time", "Solver time", "Iterations", "Support vectors", "Dual value", "Gap")
TRACE_COLUMNS = {"iterations": 0, "evaluations": 1, "seconds": 2}


@dataclass(frozen=True)
class View:
    comparison: Comparison
    data: Dataset
    options: dict[str, Any]
    plot: Plot
    grid: Grid

    def measure(self, data: Dataset | None = None) -> str:
        """The chosen measure or, where it doesn't suit the target, the error."""
        own = CLASS_MEASURES if (data or self.data).classes else REGRESSION_MEASURES
        return self.options["measure"] if self.options["measure"] in (*own, "Time") else own[0]

    def number(self, contender: Contender) -> int:
        return self.comparison.contenders.index(contender)

    @property
    def time(self) -> str:
        return "Solver time" if self.comparison.times_solvers else "Fit time"

    def p_values(self, contenders: list[Contender], matrix: Array) -> int:
        """Show the matrix, and return how many pairs differ."""
        rows = [
            [
                f"{i + 1}. {c.name}",
                *("" if i == j else "<.001" if p < 1e-3 else f"{p:.3f}" for j, p in enumerate(row)),
            ]
            for i, (c, row) in enumerate(zip(contenders, matrix, strict=True))
        ]
        marked = [(i, j + 1) for i, j in np.argwhere(matrix < 0.05).tolist()]
        self.grid.fill(["p-value", *map(str, range(1, len(rows) + 1))], rows, marked)
        return len(marked) // 2


def _best(names: list[str], values: Any, lower: bool, tie: float = 1e-12) -> str:
    values = np.asarray(values) * (1 if lower else -1)
    tied = [name for name, value in zip(names, values, strict=True) if value <= values.min() + tie]
    return tied[0] if len(tied) == 1 else f"{len(tied)} learners alike"


def scores(view: View) -> str:
    summaries = {c.name: view.comparison.summary(view.data, c) for c in view.comparison.contenders}
    measures = CLASS_MEASURES if view.data.classes else REGRESSION_MEASURES
    rows: list[list[str]] = []
    marked = []
    for name, found in summaries.items():
        cells = [
            f"{figure(found[t][0])} ± {found[t][1]:.2g}" if t in found else ""
            for t in (*measures, *FIGURES)
        ]
        if found["Failed"]:
            cells[0] = cells[0] or "failed"
            marked += [(len(rows), 0), (len(rows), 1)]
        rows.append([name, *cells, *(str(found[count]) for count in COUNTS), found["Reason"]])
    view.grid.fill(["Learner", *measures, *FIGURES, *COUNTS, "Reason"], rows, marked)
    scored = {
        name: found[measures[0]][0] for name, found in summaries.items() if measures[0] in found
    }
    if not scored:
        return f"No run on {view.data.name} has given a model."
    best, lowest = _best(list(scored), list(scored.values()), True), figure(min(scored.values()))
    return (
        f"On {view.data.name}, the lowest {measures[0]} is {lowest}, by {best}. Cells are mean ± "
        "deviation; times are in seconds."
    )


def ranking(view: View) -> str:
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
    best = _best([name for _, name, _ in found], [h for h, _, _ in found], False)
    return (
        "Bello's H rewards solving, then scores, and charges for time. The highest over all data "
        f"sets: {best}."
    )


def significance(view: View) -> str:
    measure, protocol = view.measure(), view.comparison.protocol
    contenders, table = view.comparison.by_fold(view.data, measure)
    if min(table.shape) < 2:
        return "A test needs at least two learners with at least two folds or repeats each."
    ratio = (
        1 / (protocol.folds - 1)
        if protocol.sampling == "folds"
        else 100 / protocol.train_percent - 1
    )
    corrected = view.options["test"] == "corrected"
    test = (
        partial(statistics.corrected_t_test, test_to_train=ratio)
        if corrected
        else statistics.plain_t_test
    )
    differing = view.p_values(contenders, statistics.pairwise(list(table), test, corrected))
    overall = statistics.anova(table)
    anova = "ANOVA has no variance to work with" if overall is None else f"ANOVA: p = {overall:.2g}"
    pairs = len(table) * (len(table) - 1) // 2
    return (
        f"In {measure} on {view.data.name}, {differing} of {pairs} pairs differ at the 5% level "
        f"({anova})."
    )


def critical_difference(view: View) -> str:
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
    reach = critical if p_value < 0.05 else np.inf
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
    verdict = "some learners differ" if p_value < 0.05 else "no difference is shown"
    return (
        f"Over {len(columns)} data sets, {verdict} (Friedman's test, p = {p_value:.2g}). "
        "A bar on the right joins learners that can't be told apart."
    )


def convergence(view: View) -> str:
    column, duals = TRACE_COLUMNS[view.options["against"]], view.options["curve"] == "dual"
    view.plot.begin(
        view.options["against"].capitalize(),
        "Dual value" if duals else "Distance from the optimum (%)",
        True,
        not duals,
    )
    ends = {}
    for contender in view.comparison.contenders:
        traces = [
            r.trace[r.trace[:, 0] > 0]
            for r in view.comparison.cell(view.data, contender)
            if r.trace is not None
        ]
        values = [
            (t[:, column], t[:, 3] if duals else np.log10(np.maximum(100 * t[:, 4], 1e-6)))
            for t in traces
            if len(t)
        ]
        if values := [(x, y) for x, y in values if np.isfinite(y).all()]:
            x, y = statistics.mean_curve(values)
            ends[contender.name] = y[-1]
            view.plot.line(x, y if duals else 10**y, view.number(contender), contender.name)
            view.plot.dots(
                x[-1:], y[-1:] if duals else 10 ** y[-1:], view.number(contender), size=7
            )
    if not ends:
        return (
            "Only this add-on's trainers have these curves. With an indefinite kernel as is, "
            "choose the dual value."
        )
    if duals and (top := max(ends.values())) > 0:  # a swarm starts far below zero
        view.plot.setYRange(min(0, *ends.values()), top)
    pair = " for the first pair of classes" * (view.data.classes > 2)
    word, best = (
        "Highest" if duals else "Closest",
        _best(list(ends), list(ends.values()), not duals, 1e-4 * abs(max(ends.values()))),
    )
    return f"Mean curves over the first folds of {view.data.name}{pair}. {word} at the end: {best}."


def profiles(view: View) -> str:
    times, contenders = view.comparison.solving_times(), view.comparison.contenders
    if not np.isfinite(times).any():
        return "No learner has solved a run yet."
    curves = statistics.performance_profiles(times)
    right = max(x[-1] for x, _ in curves if len(x)) * 1.05 + 0.1
    view.plot.begin(f"log₂ ({view.time.lower()} / the fastest)", "Share of runs solved")
    for number, (x, y) in enumerate(curves):
        view.plot.steps(
            np.r_[0, x, right], np.r_[0, y, y.max(initial=0)], number, contenders[number].name
        )
    view.plot.setYRange(0, 1)
    wins = [np.count_nonzero(x == 0) for x, _ in curves]
    best = _best([c.name for c in contenders], wins, False)
    return (
        f"Higher and further left is better. Fastest most often: {best}, in {max(wins)} of "
        f"{times.shape[1]} runs."
    )


def survival(view: View) -> str:
    comparison, samples = view.comparison, {}
    for contender in comparison.contenders:
        if runs := [run for run in comparison.of(contender) if not run.failed]:
            samples[contender] = (
                np.array([comparison.value(r, "Time") for r in runs]),
                np.array([r.solved for r in runs]),
            )
    if not samples:
        return "No run has ended yet."
    view.plot.begin(f"{view.time} (s)", "Share of runs still unsolved", log_x=True)
    start = min(seconds.min() for seconds, _ in samples.values()) * 0.8
    for contender, sample in samples.items():
        x, y = statistics.kaplan_meier(sample)
        view.plot.steps(np.r_[start, x], np.r_[1, y], view.number(contender), contender.name)
    view.plot.setYRange(0, 1)
    text = "Kaplan–Meier curves: an earlier drop is faster, and unfinished runs are censored."
    if len(samples) < 2:
        return text
    differing = view.p_values(
        list(samples), statistics.pairwise(list(samples.values()), statistics.log_rank, True)
    )
    return f"{text} Pairs that differ by the log-rank test, with Holm's adjustment: {differing}."


def agreement(view: View) -> str:
    comparison = view.comparison
    found = {
        c: run.alpha
        for c in comparison.contenders
        for run in comparison.cell(view.data, c)
        if run.alpha is not None
    }
    if len(found) < 2:
        return "Comparing solutions needs at least two of this add-on's trainers."
    alphas = np.array(list(found.values()))
    points, shares = statistics.principal_components(alphas)
    across, up = (f"Component {i + 1} ({x:.0%} of the variance)" for i, x in enumerate(shares))
    view.plot.begin(across, up)
    for place, (contender, point) in enumerate(zip(found, points, strict=True)):
        size = 10 + 22 * (len(found) - place) / len(
            found
        )  # so that equal solutions don't hide each other
        view.plot.dots(point[:1], point[1:], view.number(contender), size=size, alpha=170)
        view.plot.dots(point[:1], point[1:], view.number(contender), contender.name, size=9)
    scale = np.linalg.norm(alphas, axis=1).mean() or 1.0
    reach = max(np.abs(points).max() * 1.15, 0.1 * scale)
    view.plot.setRange(xRange=(-reach, reach), yRange=(-reach, reach))
    together = max(
        (np.linalg.norm(alphas - alpha, axis=1) < 0.05 * scale).sum() for alpha in alphas
    )
    summary = (
        f"{together} of {len(found)} agree within 5%" if together > 1 else "No two agree within 5%"
    )
    return f"Each mark is a trainer's α on the first fold of {view.data.name}. {summary}."


def box_plots(view: View) -> str:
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
    best = _best([c.name for c in contenders], np.median(table, axis=1), measure in LOWER_IS_BETTER)
    return (
        f"{measure} over the folds of {view.data.name}: range, quartiles and median. The best "
        f"median: {best}."
    )


def time_and_score(view: View) -> str:
    measure, times = view.measure(), {}
    measure = measure if measure != "Time" else "Error" if view.data.classes else "RMSE"
    view.plot.begin(f"{view.time} (s)", measure, log_x=True)
    for contender in view.comparison.contenders:
        if runs := [
            run for run in view.comparison.cell(view.data, contender) if measure in run.scores
        ]:
            seconds, score = np.mean(
                [(view.comparison.value(r, "Time"), r.scores[measure]) for r in runs], axis=0
            )
            times[contender.name] = seconds
            view.plot.dots([seconds], [score], view.number(contender), contender.name, size=14)
    if not times:
        return f"No fold has a value of {measure} yet."
    return (
        f"Mean time against mean {measure} on {view.data.name}. The fastest: "
        f"{_best(list(times), list(times.values()), True)}."
    )


# key -> title, function, and the settings that it reads
VIEWS: dict[str, tuple[str, Callable[[View], str], tuple[str, ...]]] = {
    "scores": ("Scores", scores, ()),
    "ranking": ("Ranking", ranking, WEIGHTS),
    "significance": ("Significance", significance, ("measure", "test")),
    "ranks": ("Critical difference", critical_difference, ("measure",)),
    "convergence": ("Convergence", convergence, ("against", "curve")),
    "profiles": ("Performance profiles", profiles, ()),
    "survival": ("Run times (Kaplan–Meier)", survival, ()),
    "agreement": ("Solution agreement", agreement, ()),
    "boxes": ("Box plots", box_plots, ("measure",)),
    "time": ("Time against score", time_and_score, ("measure",)),
}
