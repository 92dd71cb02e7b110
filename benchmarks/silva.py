"""Silva's sections 8.1 to 8.4, a part of `thesis.py`: the trainers on four kernels."""

from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import heading, load, row
from pages import Size, cached, figure, spread
from silva_tables import EXPERIMENTS, SETS, SYNTHETIC, Experiment, numbers
from sklearn import svm
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import minmax_scale

from orangecontrib.swarmsvm import SVC, kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.evaluation import statistics
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic

TRACED_FOLDS = 3
REAL = slice(len(SYNTHETIC), None)


class Folds(NamedTuple):
    errors: np.ndarray  # %
    duals: np.ndarray
    curves: list[tuple[np.ndarray, np.ndarray]]  # evaluations and dual values


def data_set(folder: Path, name: str, is_scaled: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Her synthetic sets can't be recovered. A board of 5 × 5 gives her share of each class."""
    if name in SYNTHETIC:
        X, y = Synthetic(shape=name, rows=SYNTHETIC[name], cells=5).generate()
    else:
        X, y = load(folder, name)
    return (minmax_scale(X, (-1, 1)) if is_scaled else X), y


def predicted(
    trainer: str, kernel: kernels.Kernel, X: np.ndarray, y: np.ndarray, new: np.ndarray
) -> np.ndarray:
    if trainer == "LIBSVM":
        return svm.SVC(gamma=kernel.gamma).fit(X, y).predict(new)
    if trainer == "classical":
        return SVC(kernel=kernel, indefinite="as-is").fit(X, y).predict(new)
    return SVC(kernel=kernel, probability=True).fit(X, y).predict_proba(new).argmax(axis=1)


@cached
def cross_validated(folder: Path, title: str, name: str, trainer: str, folds: int) -> Folds:
    experiment = EXPERIMENTS[title]
    kernel = experiment.kernels[SETS.index(name)]
    X, y = data_set(folder, name, experiment.is_scaled)
    errors, duals, curves = [], [], []
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(X, y):
        if trainer in experiment.duals:
            iterations = experiment.iterations[name not in SYNTHETIC]
            solver = solvers.named(trainer, published=True, iterations=iterations)
            model = SVC(kernel=kernel, solver=solver, random_state=len(errors))
            is_traced = len(errors) < TRACED_FOLDS
            with monitor.watching(monitor.Monitor(trace=is_traced)):
                solution = model.fit_in_detail(X[train], y[train]).parts[0].solution
            duals.append(solution.certificate.dual)
            if is_traced:
                curves.append(tuple(np.array([(p.evaluations, p.dual) for p in solution.trace]).T))
            found = model.predict(X[test])
        else:
            found = predicted(trainer, kernel, X[train], y[train], X[test])
        errors.append(100 * np.mean(found != y[test]))
    return Folds(np.array(errors), np.array(duals), curves)


Results = dict[str, list[Folds]]  # for each trainer, set by set


def error_table(experiment: Experiment, results: Results) -> None:
    printed = {trainer: numbers(text) for trainer, text in experiment.errors.items()}
    title = f"Table {experiment.tables[0]}, {experiment.title}: error %"
    heading(title, ["Set", *printed, "ANOVA p", "Our default"])
    for place, (name, p) in enumerate(zip(SETS, numbers(experiment.anova), strict=True)):
        errors = [results[trainer][place].errors for trainer in printed]
        cells = [f"{spread(e)} ({t[place]})" for e, t in zip(errors, printed.values(), strict=True)]
        anova = statistics.anova(np.array(errors))
        anova_text = "–" if anova is None else f"{anova:.3f}"
        row(name, *cells, f"{anova_text} ({p:.3f})", spread(results["default"][place].errors))
    means = {t: np.mean([f.errors.mean() for f in found[REAL]]) for t, found in results.items()}
    cells = [f"{means[t]:.1f} ({np.mean(printed[t][REAL]):.1f})" for t in printed]
    row("**Mean of the seven real sets**", *cells, "", f"{means['default']:.1f}")


def t_test_table(experiment: Experiment, results: Results) -> None:
    title = f"Tables {experiment.tables[1]}, {experiment.title}: p of unpaired t-tests"
    heading(title, ["Pair", *experiment.t_tests])
    for number, pair in enumerate(combinations(experiment.errors, 2)):
        cells = []
        for name, printed in experiment.t_tests.items():
            errors = [results[trainer][SETS.index(name)].errors for trainer in pair]
            cells.append(f"{statistics.plain_t_test(*errors):.3f} ({numbers(printed)[number]:.3f})")
        row(" and ".join(pair), *cells)


def dual_table(experiment: Experiment, results: Results) -> None:
    title = f"Table {experiment.tables[2]}, {experiment.title}: dual value"
    heading(title, ["Set", *experiment.duals])
    for place, name in enumerate(SETS):
        cells = (
            f"{spread(results[trainer][place].duals)} ({numbers(printed)[place]})"
            for trainer, printed in experiment.duals.items()
        )
        row(name, *cells)


def convergence_figure(experiment: Experiment, results: Results) -> None:
    caption = f"Figures {experiment.tables[3]}, {experiment.title}: dual value against evaluations"
    with figure(f"silva-{experiment.title.split()[0].lower()}", caption, len(SETS), 5) as panels:
        for place, (panel, name) in enumerate(zip(panels, SETS, strict=True)):
            for trainer in experiment.duals:
                curve = statistics.mean_curve(results[trainer][place].curves)
                panel.plot(*curve, label=trainer)
            # The first values are far below the rest, and would flatten them.
            ends = [line.get_ydata()[-1] for line in panel.lines]
            reach = max(np.ptp(ends), abs(max(ends)))
            panel.set(title=name, ylim=(min(ends) - reach, max(ends) + reach / 10))


def report(size: Size) -> None:
    print(
        "# Silva's trainers\n\n"
        f"Ours as the mean ± standard deviation of {size.folds} stratified folds, and in brackets "
        "the thesis's, of 20. C = 1, with her kernel parameters and iteration limits. Features are "
        "on [−1, 1], but unscaled for the Manhattan distance. `es`, `pso` and `sppo` are the "
        "published forms. *classical* is her mySVM, and our `decomposition` on the kernel as it "
        "is. *Our default* is what Fast SVM predicts with that kernel: the most probable class, "
        "after any repair. The three synthetic sets are drawn anew, and her scale for them is "
        "unknown, so they can't be expected to match."
    )
    for title, experiment in EXPERIMENTS.items():
        results = {
            trainer: [cross_validated(size.data, title, name, trainer, size.folds) for name in SETS]
            for trainer in (*experiment.errors, "default")
        }
        for part in (error_table, t_test_table, dual_table, convergence_figure):
            part(experiment, results)
