"""Auto-SVM against gradient boosting and random forests, on everyday tables with nothing set."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import auto
import numpy as np
import pandas as pd
from common import arguments, find, geometric_mean, heading, peak_megabytes, row
from Orange.base import Learner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.modelling import GBLearner, RandomForestLearner
from sklearn import metrics
from sklearn.model_selection import KFold, StratifiedKFold

from orangecontrib.swarmsvm.learners import AutoSVMLearner
from orangecontrib.swarmsvm.optimizers.swarm import Swarm
from orangecontrib.swarmsvm.search import learning, space
from orangecontrib.swarmsvm.search.options import EFFORTS

SETS = [
    "airfoil", "ames", "attrition", "bikeshare", "caravan", "cells", "contraceptive",
    "credit_data", "deliveries", "diamonds", "email", "hpc_jobs", "insurance", "lending_club",
    "mlc_churn", "sacramento",
]  # fmt: skip
DESIGNED_ON, KEPT_OUT = SETS[::2], SETS[1::2]
FRESH = [
    "arrests", "car_prices", "check_times", "computers", "cps1988", "hmda", "hotel_rates", "oj",
    "stackoverflow", "taxi", "wa_churn", "wage",
]  # fmt: skip
ONE_FOLD_ROWS = 3000  # past this, only the first of the three folds is run

Predict = Callable[[Table], np.ndarray]
Contender = Callable[[Table], Predict]


class Result(NamedTuple):
    """`loss` is 1.01 − AUC for two classes, log loss for more, and RMSE for numbers."""

    loss: float
    log_loss: float
    seconds: float


def table_of(frame: pd.DataFrame) -> Table:
    """Text columns are categories, and the last column is the target."""
    variables, columns = [], []
    for name, column in frame.items():
        if column.dtype.kind in "iufb":
            variables.append(ContinuousVariable(name))
            columns.append(column.to_numpy(float))
        else:
            codes, values = pd.factorize(column, sort=True)
            variables.append(DiscreteVariable(name, [str(value) for value in values]))
            columns.append(np.where(codes < 0, np.nan, codes))
    domain = Domain(variables[:-1], variables[-1])
    return Table.from_numpy(domain, np.column_stack(columns[:-1]), columns[-1])


def catboost(train: Table) -> Predict:
    """With its defaults, and told which columns are categories."""
    import catboost

    categories = [j for j, a in enumerate(train.domain.attributes) if a.is_discrete]

    def frame(data: Table) -> pd.DataFrame:
        found = pd.DataFrame(data.X)
        return found.fillna(dict.fromkeys(categories, -1)).astype(dict.fromkeys(categories, int))

    has_classes = train.domain.has_discrete_class
    kind = catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor
    model = kind(verbose=0, cat_features=categories, allow_writing_files=False)
    model.fit(frame(train), train.Y)
    return lambda test: (model.predict_proba if has_classes else model.predict)(frame(test))


def orange(learner: Learner) -> Contender:
    def fit(train: Table) -> Predict:
        model = learner(train)
        wanted = model.Probs if train.domain.has_discrete_class else model.Value
        return lambda test: model(test, wanted)

    return fit


def judged(contender: Contender, train: Table, test: Table) -> Result:
    began = time.perf_counter()
    predict = contender(train)
    seconds, said = time.perf_counter() - began, predict(test)
    if said.ndim == 1:
        return Result(metrics.root_mean_squared_error(test.Y, said), np.nan, seconds)
    log_loss = metrics.log_loss(test.Y, said, labels=range(said.shape[1]))
    loss = 1.01 - metrics.roc_auc_score(test.Y, said[:, 1]) if said.shape[1] == 2 else log_loss
    return Result(loss, log_loss, seconds)


def held_out(contender: Contender, folder: Path, name: str) -> Result:
    data = table_of(pd.read_csv(find(folder, name)))
    kind = StratifiedKFold if data.domain.has_discrete_class else KFold
    folds = list(kind(3, shuffle=True, random_state=0).split(data.X, data.Y))
    used = folds[:1] if len(data) > ONE_FOLD_ROWS else folds
    return Result(*np.mean([judged(contender, data[a], data[b]) for a, b in used], axis=0))


def comparison(folder: Path, given: Any) -> None:
    contenders = {effort: orange(AutoSVMLearner(effort=effort)) for effort in given.efforts.split()}
    contenders["Random Forest"] = orange(RandomForestLearner(n_estimators=200, random_state=0))
    contenders["Gradient Boosting"] = orange(GBLearner(random_state=0))
    titles = [title for name in contenders for title in (name, "s")]
    heading("Loss ÷ CatBoost's, and seconds", ["Set", "CatBoost's loss", "s", *titles])
    ratios: dict[str, dict[str, Result]] = {title: {} for title in contenders}
    for name in SETS:
        base = held_out(catboost, folder, name)
        cells = [name, base.loss, base.seconds]
        for title, contender in contenders.items():
            own = held_out(contender, folder, name)
            ratios[title][name] = Result(*np.divide(own, base))
            cells += [own.loss / base.loss, own.seconds]
        row(*cells)
    columns = ["Loss", "Designed on", "Kept out", "Worst set", "Log loss", "Speed", "Slowest set"]
    heading("Geometric means, relative to CatBoost", ["", *columns])
    for title, found in ratios.items():
        losses, log_losses, seconds = np.transpose(list(found.values()))
        halves = (geometric_mean(found[n].loss for n in half) for half in (DESIGNED_ON, KEPT_OUT))
        means = geometric_mean(losses), *halves, losses.max()
        on_classes = geometric_mean(log_losses[np.isfinite(log_losses)])
        row(title, *means, on_classes, 1 / geometric_mean(seconds), 1 / seconds.max())


def generated(rows: int, has_classes: bool, seed: int = 0) -> Table:
    """14 numbers and 6 categories, with curves, steps, interactions, gaps and useless columns."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(14, rows))
    x[1] = 0.6 * x[0] + 0.8 * x[1]
    sizes = 2, 3, 5, 8, 20, 60
    codes = [(size * rng.random(rows) ** 2).astype(int) for size in sizes]
    effects = [rng.normal(size=size)[own] for size, own in zip(sizes, codes, strict=True)]
    signal = np.sin(2 * x[0]) + x[1] * x[2] + 1.5 * (x[3] > 0.5) + np.abs(x[4]) + 0.5 * x[5]
    signal += 1.5 * (x[6] > 0) * (x[7] < 0.3) + effects[2] * np.tanh(x[8])
    signal += 0.5 * (effects[1] + effects[4] + effects[5])
    x[4], x[5] = np.sinh(2 * x[4]), np.exp(x[5])
    x[8, rng.random(rows) < 0.05] = np.nan
    frame = pd.DataFrame({f"x{j}": column for j, column in enumerate(x)})
    frame = frame.assign(**{f"c{j}": own.astype(str) for j, own in enumerate(codes)})
    if has_classes:
        is_yes = signal - signal.mean() + rng.logistic(size=rows) > 1
        return table_of(frame.assign(y=np.where(is_yes, "yes", "no")))
    return table_of(frame.assign(y=signal + rng.normal(size=rows)))


def large(_: Path, __: Any) -> None:
    columns = ["CatBoost's loss", "s", "Standard's loss", "s", "MB"]
    heading("100,000 generated rows of 20 mixed columns", ["Target", *columns])
    for title, has_classes in (("Classes", True), ("Numbers", False)):
        data = generated(130_000, has_classes)
        split, found = (data[:100_000], data[100_000:]), []
        base = judged(catboost, *split)
        megabytes = peak_megabytes(lambda: found.append(judged(orange(AutoSVMLearner()), *split)))  # noqa: B023
        row(
            title,
            f"{base.loss:.4g}",
            base.seconds,
            f"{found[0].loss:.4g}",
            found[0].seconds,
            megabytes,
        )


def _without(is_removed: Callable[[Any], bool]) -> AbstractContextManager[Any]:
    """A search that lacks the families whose first candidate `is_removed`."""
    islands = space.Space.islands

    def kept(self: space.Space, families: Sequence[Any], first: int = 0) -> Any:
        starts = (f.candidate({axis.label: axis.start for axis in f.axes}) for f in families)
        pairs = zip(islands(self, families, first), starts, strict=True)
        return [island for island, candidate in pairs if not is_removed(candidate)]

    return mock.patch.object(space.Space, "islands", kept)


def _at_random(swarm: Swarm, _: float) -> None:
    """In place of a flight, as many points from anywhere in the box."""
    swarm.objective.values(swarm.anywhere(len(swarm.positions) + 1))


def variants() -> Iterator[tuple[str, AbstractContextManager[Any]]]:
    standard = EFFORTS["standard"]
    yield "Standard", nullcontext()
    yield "Random search for the swarms", mock.patch.object(Swarm, "_move", _at_random)
    yield "No learnt kernels", mock.patch.dict(EFFORTS, standard=standard._replace(learnt=0))
    for kind in learning.KINDS[: standard.learnt]:
        yield f"No {kind.name}", _without(lambda c, name=kind.name: c.family.startswith(name))
    yield "No hinge or ε on learnt kernels", _without(lambda c: c.learnt and c.loss == "margin")
    yield "No plain Laplacians", _without(lambda c: c.family.startswith("Laplacian"))
    yield "No RBF on ranks or whitened", _without(lambda c: c.family.startswith("RBF, "))
    yield "No linear model", _without(lambda c: c.family == "Linear")
    yield (
        "No power of the target",
        mock.patch("orangecontrib.swarmsvm.search.target.SKEWED", np.inf),
    )
    yield "One member", mock.patch.dict(EFFORTS, standard=standard._replace(members=1))


def ablation(folder: Path, _: Any) -> None:
    """On two thirds of at most 1,500 rows of each set, so that it takes minutes."""
    tables = [table_of(pd.read_csv(find(folder, name))) for name in SETS]
    for name in auto.TUNED_ON + auto.KEPT_OUT:
        X, y = auto.rows_of(folder, name)
        tables.append(table_of(pd.DataFrame(X).rename(columns=str).assign(y=y.astype(str))))
    splits = []
    for data in tables:
        rows = np.random.default_rng(0).permutation(len(data))
        cut = 2 * min(len(data), 1500) // 3
        splits.append((data[rows[:cut]], data[rows[cut : cut + 3000]]))
    heading("Loss ÷ standard's", ["Variant", "Everyday tables", "The grid's sets (log loss)"])
    first = None
    for title, change in variants():
        with change:
            found = [judged(orange(AutoSVMLearner()), *split) for split in splits]
        everyday = geometric_mean(result.loss for result in found[: len(SETS)])
        numeric = geometric_mean(result.log_loss for result in found[len(SETS) :])
        first = first or (everyday, numeric)
        row(title, f"{everyday / first[0]:.3f}", f"{numeric / first[1]:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (comparison, large, ablation)}
    given = arguments(__doc__, parts, efforts="quick standard thorough")
    warnings.simplefilter("ignore")
    for has_classes in (True, False):  # loads the compiled loops
        AutoSVMLearner()(generated(2000, has_classes))
    for part in given.only:
        parts[part](given.data, given)
