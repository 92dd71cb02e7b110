"""Auto-SVM against gradient boosting and random forests, on everyday tables with nothing set."""

import itertools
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

from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything
from orangecontrib.swarmsvm.learners import AutoSVMLearner
from orangecontrib.swarmsvm.optimizers.swarm import Swarm
from orangecontrib.swarmsvm.search import learning, space
from orangecontrib.swarmsvm.search.options import EFFORTS

SETS = [
    "airfoil", "ames", "attrition", "bikeshare", "caravan", "cells", "contraceptive",
    "credit_data", "deliveries", "diamonds", "email", "hpc_jobs", "insurance", "lending_club",
    "mlc_churn", "sacramento",
]  # fmt: skip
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


def _compared(folder: Path, names: list[str], efforts: str, halves: dict[str, list[str]]) -> None:
    contenders = {effort: orange(AutoSVMLearner(effort=effort)) for effort in efforts.split()}
    contenders["Random Forest"] = orange(RandomForestLearner(n_estimators=200, random_state=0))
    contenders["Gradient Boosting"] = orange(GBLearner(random_state=0))
    titles = [title for name in contenders for title in (name, "s")]
    heading("Loss ÷ CatBoost's, and seconds", ["Set", "CatBoost's loss", "s", *titles])
    ratios: dict[str, dict[str, Result]] = {title: {} for title in contenders}
    for name in names:
        base = held_out(catboost, folder, name)
        cells = [name, base.loss, base.seconds]
        for title, contender in contenders.items():
            own = held_out(contender, folder, name)
            ratios[title][name] = Result(*np.divide(own, base))
            cells += [f"{own.loss / base.loss:.3f}", own.seconds]
        row(*cells)
    columns = ["Loss", *halves, "Worst set", "Log loss", "Speed", "Slowest set"]
    heading("Geometric means, relative to CatBoost", ["", *columns])
    for title, found in ratios.items():
        losses, log_losses, seconds = np.transpose(list(found.values()))
        parts = (geometric_mean(found[name].loss for name in half) for half in halves.values())
        on_classes = geometric_mean(log_losses[np.isfinite(log_losses)])
        means = geometric_mean(losses), *parts, losses.max(), on_classes
        speeds = 1 / geometric_mean(seconds), 1 / seconds.max()
        row(title, *(f"{mean:.4f}" for mean in means), *speeds)


def comparison(folder: Path, given: Any) -> None:
    _compared(folder, SETS, given.efforts, {"First half": SETS[::2], "Second half": SETS[1::2]})


def fresh(folder: Path, given: Any) -> None:
    """Tables that played no part in any design."""
    _compared(folder, FRESH, given.efforts, {})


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
    heading("100,000 generated rows of 20 mixed columns", ["Target", "Seed", *columns])
    for seed, title in itertools.product((0, 2), ("Classes", "Numbers")):
        data = generated(130_000, title == "Classes", seed)
        split, found = (data[:100_000], data[100_000:]), []
        base = judged(catboost, *split)
        megabytes = peak_megabytes(lambda: found.append(judged(orange(AutoSVMLearner()), *split)))  # noqa: B023
        row(
            title,
            seed,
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
    plain = standard._replace(learnt=0, trees=0)
    yield "No learnt kernels", mock.patch.dict(EFFORTS, standard=plain)
    yield "No Learnt trees", mock.patch.dict(EFFORTS, standard=standard._replace(trees=0))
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


def special_tables() -> dict[str, list[Table]]:
    """Generated tables, each kind for a part that everyday tables may not need."""
    found: dict[str, list[Table]] = {"Sharp rules": [], "A product": [], "Text": []}
    for seed in range(2):
        rng = np.random.default_rng(seed)
        x, noise = rng.normal(size=(4000, 12)), 0.3 * rng.normal(size=4000)
        rules = sum(
            rng.choice([-1, 1]) * (x[:, rng.choice(12, 3, False)] > rng.uniform(-0.8, 0.4)).all(1)
            for _ in range(6)
        )
        found["Sharp rules"].append(Table.from_numpy(None, x, rules + noise))
        found["A product"].append(Table.from_numpy(None, x, np.exp(x.sum(axis=1) / 4 + noise / 2)))
        X, y = auto.text(4000, seed)
        features = [ContinuousVariable(f"word {column}") for column in range(X.shape[1])]
        found["Text"].append(
            Table.from_numpy(Domain(features, DiscreteVariable("y", list("abcd"))), X, y)
        )
    return found


def ablation(folder: Path, _: Any) -> None:
    """On two thirds of at most 1,500 rows of each set, so that it takes minutes."""
    numeric = []
    for name in auto.TUNED_ON + auto.KEPT_OUT:
        X, y = auto.rows_of(folder, name)
        numeric.append(table_of(pd.DataFrame(X).rename(columns=str).assign(y=y.astype(str))))
    everyday = [table_of(pd.read_csv(find(folder, name))) for name in SETS]
    kinds = {"Everyday tables": everyday, "The grid's sets": numeric, **special_tables()}

    def loss(data: Table) -> float:
        rows = np.random.default_rng(0).permutation(len(data))
        cut = 2 * min(len(data), 1500) // 3
        found = judged(orange(AutoSVMLearner()), data[rows[:cut]], data[rows[cut : cut + 3000]])
        return found.log_loss if any(data is own for own in numeric) else found.loss

    heading("Loss ÷ standard's; on the grid's sets, log loss", ["Variant", *kinds])
    first = None
    for title, change in variants():
        with change:
            means = [geometric_mean(map(loss, tables)) for tables in kinds.values()]
        first = first or means
        row(title, *(f"{ratio:.3f}" for ratio in np.divide(means, first)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (comparison, fresh, large, ablation)}
    given = arguments(__doc__, parts, efforts="quick standard thorough")
    warnings.simplefilter("ignore")
    warm_up_everything()
    for has_classes in (True, False):  # loads the other compiled loops
        AutoSVMLearner()(generated(2000, has_classes))
    for part in given.only:
        parts[part](given.data, given)
