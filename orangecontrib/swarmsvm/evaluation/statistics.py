"""The theses' tests and curves. Degenerate input gives "no evidence", never NaN."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np
from scipy import stats

from ..base.arrays import Array

BELLO_WEIGHTS = (0.6, 0.1, 0.1, 0.1, 0.1)  # of problems solved, accuracy, F1, MCC and seconds

Sample = TypeVar("Sample")


def _is_flat(values: Array, scale: Array) -> bool:
    """Whether the values differ by no more than the rounding of numbers like `scale`."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(scale).max())


def _sign_test(wins: int, losses: int) -> float:
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def corrected_t_test(first: Array, second: Array, test_to_train: float) -> float:
    """Nadeau and Bengio's paired test, which allows for folds that share training rows."""
    differences, count = first - second, len(first)
    if count < 2 or _is_flat(np.append(differences, 0), first):
        return 1.0
    if _is_flat(differences, first):  # t would be infinite; the sign test says what such data can
        return _sign_test(count, 0)
    error = np.sqrt(differences.var(ddof=1) * (1 / count + test_to_train))
    return float(2 * stats.t.sf(abs(differences.mean()) / error, count - 1))


def plain_t_test(first: Array, second: Array) -> float:
    """Silva's test: unpaired and uncorrected."""
    if len(first) < 2 or (_is_flat(first, first) and _is_flat(second, second)):
        return corrected_t_test(first, second, 0.0)
    summaries = [(x.mean(), x.std(ddof=1), len(x)) for x in (first, second)]
    return float(stats.ttest_ind_from_stats(*summaries[0], *summaries[1]).pvalue)


def holm(p_values: Array) -> Array:
    """Holm's adjustment, for the chance of any false finding among several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def pairwise(
    samples: Sequence[Sample], test: Callable[[Sample, Sample], float], adjust: bool
) -> Array:
    """A symmetric matrix of p-values, with Holm's adjustment if asked."""
    p_values = np.array([test(a, b) for a, b in combinations(samples, 2)])
    matrix = np.ones((len(samples), len(samples)))
    matrix[np.triu_indices(len(samples), 1)] = holm(p_values) if adjust else p_values
    return np.minimum(matrix, matrix.T)


def anova(table: Array) -> float | None:
    """One-way, a row for each learner; None if there is no variance to test against."""
    if min(table.shape) < 2 or all(_is_flat(row, table) for row in table):
        return None
    return float(stats.f_oneway(*table).pvalue)


def friedman(losses: Array) -> tuple[Array, float, float]:
    """Mean ranks, the p-value and Nemenyi's critical difference at 5%, for learners × data sets."""
    count, sets = losses.shape
    ranks = stats.rankdata(np.round(losses, 12), axis=0)
    if not np.ptp(ranks, axis=0).any():
        p_value = 1.0
    elif count == 2:
        p_value = _sign_test(int((ranks[0] < ranks[1]).sum()), int((ranks[0] > ranks[1]).sum()))
    else:
        p_value = float(stats.friedmanchisquare(*ranks).pvalue)
    quantile = stats.studentized_range.ppf(0.95, count, np.inf) / np.sqrt(2)
    return ranks.mean(axis=1), p_value, float(quantile * np.sqrt(count * (count + 1) / (6 * sets)))


def ranking(
    solved: float, accuracy: float, f1: float, mcc: float, seconds: float,
    weights: Sequence[float] = BELLO_WEIGHTS,
) -> float:  # fmt: skip
    """Bello's H; `mcc` is scaled to (MCC + 1)/2."""
    merit = np.dot(weights[:4], (solved, accuracy, f1, mcc)) / (sum(weights[:4]) or 1.0)
    return float(merit - weights[4] * seconds)


def performance_profiles(times: Array) -> list[tuple[Array, Array]]:
    """Dolan and Moré's curves: log₂ of the ratio to the fastest, and the share solved within it.

    `times` is solvers × problems, with ∞ for unsolved.
    """
    best, curves = times.min(axis=0), []
    for row in times:
        solved = np.isfinite(row)
        ratios = np.sort(np.log2(row[solved] / best[solved]))
        curves.append((ratios, np.arange(1, len(ratios) + 1) / max(len(row), 1)))
    return curves


def _censored(sample: tuple[Array, Array]) -> stats.CensoredData:
    seconds, solved = sample
    return stats.CensoredData(uncensored=seconds[solved], right=seconds[~solved])


def kaplan_meier(sample: tuple[Array, Array]) -> tuple[Array, Array]:
    """For (seconds, solved): the times, and the share of runs still unsolved after each."""
    curve = stats.ecdf(_censored(sample)).sf
    return curve.quantiles, curve.probabilities


def log_rank(first: tuple[Array, Array], second: tuple[Array, Array]) -> float:
    """The p-value for two solvers' times being alike, each given as (seconds, solved)."""
    if not (first[1].any() or second[1].any()):
        return 1.0
    with np.errstate(invalid="ignore", divide="ignore"):
        p_value = stats.logrank(_censored(first), _censored(second)).pvalue
    return float(p_value) if np.isfinite(p_value) else 1.0


def principal_components(vectors: Array) -> tuple[Array, Array]:
    """Each row's first two components, and the share of the variance that they explain."""
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points, shares = np.zeros((len(vectors), 2)), np.zeros(2)
    points[:, : len(sizes[:2])] = (left * sizes)[:, :2]
    shares[: len(sizes[:2])] = sizes[:2] ** 2 / ((sizes**2).sum() or 1.0)
    return points, shares


def mean_curve(curves: Sequence[tuple[Array, Array]], points: int = 60) -> tuple[Array, Array]:
    """The mean of step curves on a logarithmic grid; one that has ended keeps its last value."""
    start, end = max(x[0] for x, _ in curves), max(x[-1] for x, _ in curves)
    grid = np.geomspace(max(start, 1e-9), max(end, 1e-9), points)
    values = [
        y[np.maximum(np.searchsorted(x, grid * (1 + 1e-9), "right") - 1, 0)] for x, y in curves
    ]
    return grid, np.mean(values, axis=0)
