"""The views that say how the learners got there: convergence, time and agreement."""

import numpy as np

from ....evaluation import statistics
from ....solvers import TraceColumns
from .view import View, best_of

AXES = "iterations", "evaluations", "seconds"  # of a convergence curve


def convergence(view: View) -> str:
    """Mean curves of the dual value, or of its distance from the optimum."""
    against, duals = view.options["against"], view.options["curve"] == "dual"
    view.plot.begin(
        view.options["against"].capitalize(),
        "Dual value" if duals else "Distance from the optimum (%)",
        True,
        not duals,
    )
    ends = {}
    for contender in view.comparison.contenders:
        runs = view.comparison.cell(view.data, contender)
        traces = [run.trace for run in runs if run.trace is not None]
        curves = [TraceColumns.of(t[TraceColumns.of(t).iterations > 0]) for t in traces]
        values = [
            (getattr(c, against), c.dual if duals else np.log10(np.maximum(100 * c.gap, 1e-6)))
            for c in curves
            if len(c.iterations)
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
    pair = " for the first pair of classes" if view.data.classes > 2 else ""
    word, best = (
        "Highest" if duals else "Closest",
        best_of(list(ends), list(ends.values()), not duals, 1e-4 * abs(max(ends.values()))),
    )
    return f"Mean curves over the first folds of {view.data.name}{pair}. {word} at the end: {best}."


def profiles(view: View) -> str:
    """Dolan and Moré's performance profiles of the time."""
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
    best = best_of([c.name for c in contenders], wins, False)
    return (
        f"Higher and further left is better. Fastest most often: {best}, in {max(wins)} of "
        f"{times.shape[1]} runs."
    )


def survival(view: View) -> str:
    """How long runs take, counting those that were never solved."""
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
    """The principal components of the trainers' α."""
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


def time_and_score(view: View) -> str:
    """What each learner's score costs."""
    measure, times, found = view.score(), {}, []
    view.plot.begin(f"{view.time} (s)", measure, log_x=True)
    for contender in view.comparison.contenders:
        if runs := [
            run for run in view.comparison.cell(view.data, contender) if measure in run.scores
        ]:
            seconds, score = np.mean(
                [(view.comparison.value(r, "Time"), r.scores[measure]) for r in runs], axis=0
            )
            times[contender.name] = seconds
            found.append(score)
            view.plot.dots([seconds], [score], view.number(contender), contender.name, size=14)
    if not times:
        return f"No fold has a value of {measure} yet."
    view.keep_in_bounds(np.array(found), view.plot.setYRange)
    return (
        f"Mean time against mean {measure} on {view.data.name}. The fastest: "
        f"{best_of(list(times), list(times.values()), True)}."
    )
