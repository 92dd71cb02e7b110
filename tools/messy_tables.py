"""Generated everyday tables, and a check that a learner is never clearly worse than simple rivals.

The rivals are Orange's stock SVM, as its widget sets it up, and a constant model.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from Orange.base import Learner
from Orange.classification import MajorityLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.modelling import SVMLearner as StockSVM
from Orange.regression import MeanLearner

from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner

LEARNERS = {"fast": SVMLearner(), "auto": AutoSVMLearner()}
TEST_ROWS = 600
FLAWS = "categories", "gaps", "repeats", "outliers", "skew", "rare class", "sparse", "units"
STANDARD_ERRORS = 3  # of the test rows' paired losses, by which a difference must pass the margin


@dataclass(frozen=True)
class Case:
    """Training rows with flaws, and new rows from the same source that have no slips or copies."""

    train: Table
    test: Table
    flaws: list[str]


def _signal(Z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A function of the first few columns: linear, wavy, a product or a step."""
    Z = Z[:, : rng.integers(1, 5)]
    shapes = Z, np.sin(1.5 * Z), Z * np.roll(Z, 1, axis=1), np.sign(Z)
    signal = shapes[rng.integers(len(shapes))] @ rng.normal(size=Z.shape[1])
    return signal / signal.std()


def _target(
    score: np.ndarray, flaws: list[str], rng: np.random.Generator
) -> tuple[ContinuousVariable | DiscreteVariable, np.ndarray]:
    score = (score - score.mean()) / score.std()
    if "rare class" not in flaws and rng.random() < 0.45:
        y = np.exp(score) if "skew" in flaws and rng.random() < 0.5 else score
        return ContinuousVariable("y"), (y + rng.choice([0, 20])) * 10.0 ** rng.integers(-2, 5)
    shares = rng.uniform(1, 3, rng.choice([2, 2, 3, 5]))
    if "rare class" in flaws:
        shares[-1] = rng.uniform(0.02, 0.06) * shares[:-1].sum()
    cuts = np.quantile(score, shares.cumsum()[:-1] / shares.sum())
    names = [f"c{place}" for place in range(len(shares))]
    return DiscreteVariable("y", names), np.searchsorted(cuts, score) * 1.0


def _columns(
    rows: int, flaws: list[str], rng: np.random.Generator
) -> tuple[list[ContinuousVariable | DiscreteVariable], np.ndarray, np.ndarray]:
    """Features, their values, and the part of the target that they explain."""
    X = rng.normal(size=(rows, rng.integers(1, 12)))
    signal, numbers = _signal(X, rng), X.shape[1]
    if "skew" in flaws:
        X = np.where(rng.random(numbers) < 0.6, np.exp(X * rng.uniform(0.5, 2, numbers)), X)
    if "units" in flaws:
        X = (X + rng.choice([0, 5, 1000], numbers)) * 10.0 ** rng.integers(-3, 6, numbers)
    features = [ContinuousVariable(f"x{place}") for place in range(numbers)]
    for place in range(rng.integers(1, 5) if "categories" in flaws else 0):
        count = rng.choice([2, 3, 6, 15, 60])
        codes = rng.choice(count, rows, p=rng.dirichlet(np.ones(count)))
        signal = signal + rng.choice([0, 0.5, 1.5]) * rng.normal(size=count)[codes]
        features.append(DiscreteVariable(f"k{place}", [f"v{code}" for code in range(count)]))
        X = np.column_stack([X, codes])
    for place in np.flatnonzero(rng.random(X.shape[1]) < 0.5) if "gaps" in flaws else ():
        is_gap = rng.random(rows) < rng.choice([0.02, 0.1, 0.4])
        X[is_gap, place] = np.nan
        signal = signal + rng.choice([0, 0, 1.5]) * is_gap
    if "sparse" in flaws:
        rates = rng.uniform(1, 10) / (np.arange(rng.choice([10, 40, 300])) + 10)
        counts = rng.poisson(rates, (rows, len(rates)))
        meaning = counts @ (rng.normal(size=len(rates)) * (rng.random(len(rates)) < 0.3))
        signal = signal + rng.choice([0, 0.5, 2]) * meaning / (meaning.std() or 1)
        features += [ContinuousVariable(f"w{place}") for place in range(len(rates))]
        X = np.column_stack([X, counts])
    return features, X, signal / signal.std()


def messy_case(seed: int, draw: int = 0) -> Case:
    """A small table with a random choice of `FLAWS`. Each `draw` has other rows of one source."""
    rng = np.random.default_rng(seed)
    flaws = [flaw for flaw in FLAWS if rng.random() < (0.2 if flaw == "rare class" else 0.35)]
    rows = int(rng.choice([40, 80, 150, 300]))
    features, X, signal = _columns(rows + TEST_ROWS, flaws, rng)
    noise = rng.choice([0.1, 0.3, 1, 100])  # the last leaves nothing to learn
    target, y = _target(signal + noise * rng.normal(size=len(X)), flaws, rng)
    X, y = np.roll(X, draw * rows, axis=0), np.roll(y, draw * rows)
    for row in rng.integers(rows, size=rng.integers(1, 4)) if "outliers" in flaws else ():
        column = y if target.is_continuous and rng.random() < 0.5 else X[:, 0]
        column[row] = np.nanmedian(column) + rng.choice([-1e3, 50, 1e4]) * np.nanstd(column[rows:])
    chosen = np.arange(rows)
    if "repeats" in flaws:
        chosen = np.append(chosen, rng.integers(rows, size=int(rows * rng.uniform(0.1, 2))))
    if "sparse" in flaws and "categories" not in flaws and "gaps" not in flaws:
        X = sp.csr_matrix(X)
    data = Table.from_numpy(Domain(features, target), X, y)
    return Case(data[chosen], data[rows:], flaws)


def losses(learner: Learner, case: Case) -> dict[str, np.ndarray]:
    """Each test row's errors. Rows count alike, so classes are judged by error rate and Brier."""
    model, y = learner(case.train), case.test.Y
    if not case.train.domain.has_discrete_class:
        errors = model(case.test) - y
        return {"absolute error": np.abs(errors), "squared error": errors**2}
    values, probabilities = model(case.test, model.ValueProbs)
    actual = y[:, None] == np.arange(probabilities.shape[1])
    return {"error rate": (values != y) * 1.0, "Brier": ((probabilities - actual) ** 2).sum(axis=1)}


def margin(case: Case) -> float:
    """How much worse is "clearly", as a share of the constant model's loss.

    With few rows, luck in the training rows alone puts either of two good learners ahead.
    """
    return 0.03 + 1 / np.sqrt(len(np.unique(case.train.ids)))


def shortfalls(learner: Learner, case: Case) -> dict[str, float]:
    """By each rival and loss, how much worse the learner surely is, in `margin`s. Past 1 fails."""
    if len(np.unique(case.train.Y)) < 2:
        return {}
    constant = MajorityLearner() if case.train.domain.has_discrete_class else MeanLearner()
    stock = StockSVM(probability=True, max_iter=100, random_state=0)
    ours = losses(learner, case)
    assert all(np.isfinite(loss).all() for loss in ours.values())
    with warnings.catch_warnings(action="ignore"):
        filled = replace(case, test=case.test.to_dense())  # Orange's mean can't take sparse rows
        rivals = {"a constant": losses(constant, filled), "the stock SVM": losses(stock, case)}
    # A wild target can make the constant's loss huge, and a rare class tiny.
    apart = case.test.Y - case.test.Y.mean()
    units = {"absolute error": np.abs(apart).mean(), "squared error": apart.var()}
    found = {}
    for rival, theirs in rivals.items():
        by_measure = {}
        for measure, loss in ours.items():
            unit = units.get(measure) or max(rivals["a constant"][measure].mean(), 0.1)
            excess = loss - theirs[measure]
            surely = excess.mean() - STANDARD_ERRORS * excess.std() / np.sqrt(len(excess))
            by_measure[measure] = surely / unit / margin(case)
        # On a skewed target the mean has the least squared error and the median the least absolute
        # one, so no model can lead in both. A lead in one excuses the other.
        if "squared error" in ours and any(ours[m].mean() < theirs[m].mean() for m in ours):
            by_measure = {"the better measure": min(by_measure.values())}
        found |= {f"{measure} against {rival}": size for measure, size in by_measure.items()}
    return found
