"""From a Gram matrix and labels to a model: one dual problem for each pair of classes."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..base import limits, monitor
from ..base.arrays import Array, rows_at
from ..base.threads import clock, cores, each
from ..gram.computed import gram_of
from ..gram.matrix import COSTLY, Gram
from ..gram.spectrum import REPAIR_LANDMARKS, RepairedGram, Spectrum, is_semidefinite, low_rank
from ..kernels import Kernel, Linear
from ..kernels.fitted import FittedKernel
from ..solvers import Decomposition, Solution, Solver, Status, classification, regression, solve
from ..solvers.primal import PrimalNewton, needs_primal
from .calibration import fit_sigmoid, held_out_decisions
from .classes import class_pairs, class_scores
from .predictor import Expansion
from .summary import FitSummary
from .training_set import TrainingSet

AUTOMATIC_RANK = 256
REPAIR_TRIAL_ROWS = 600
CONVEX = "convex"  # in place of a repair, for a kernel that needs none


@dataclass(frozen=True)
class Recipe:
    C: float = 1.0
    epsilon: float = 0.1
    class_weights: Array | None = None
    solver: Solver = field(default_factory=Decomposition)
    tol: float = 1e-3
    indefinite: str = "auto"
    rank: int | None = None  # 0 for exact; None for exact up to limits.EXACT_ROWS
    probability: bool = False
    seed: int = 0
    deadline: float = math.inf

    def emphasis(self, data: TrainingSet) -> Array:
        return np.ones(len(data)) if self.class_weights is None else self.class_weights[data.y]


class PairFit(NamedTuple):
    rows: Array
    solution: Solution
    bias: float
    alpha: Array
    coefficients: Array
    weights: Array | None
    sigmoid: tuple[float, float] | None
    frames: list["PairFit"]  # the same for each iterate, in a replay


@dataclass(frozen=True, eq=False)
class Fit:
    expansion: Expansion
    sigmoids: Array | None
    outcome: FitSummary
    support: Array  # the expansion's vectors, as rows of the training set
    alpha: Array  # each row's largest α among the pairs
    limits: Array  # and the bound on it
    pairs: list[PairFit]
    vectors: Array

    def at(self, frame: int, data: TrainingSet) -> tuple[Expansion, Array, int]:
        """The expansion, α and iteration count at a frame of a replay."""
        fits = [p.frames[min(frame, len(p.frames) - 1)] if p.frames else p for p in self.pairs]
        expansion, _, alpha = _assemble(self.expansion.kernel, self.vectors, data, fits)
        traces = [pair.solution.trace for pair in self.pairs if pair.solution.trace]
        return (
            expansion,
            alpha,
            max((t[min(frame, len(t) - 1)].iterations for t in traces), default=0),
        )


def pair_rows(y: Array, classes: int) -> list[tuple[Array, int]]:
    """Each pair's rows and first class; for regression, all rows."""
    if classes <= 2:
        return [(np.arange(len(y)), 0)]
    members = [np.flatnonzero(y == c) for c in range(classes)]
    pairs = zip(*class_pairs(classes), strict=True)
    return [(np.sort(np.concatenate([members[a], members[b]])), a) for a, b in pairs]


def _repaired(spectrum: Spectrum, repair: str, rank: int) -> RepairedGram:
    gram = spectrum.gram
    if 0 < rank < gram.size:
        return low_rank(gram, rank, "flip" if repair == "flip" else "clip")
    return RepairedGram(gram.for_reuse(), True) if repair == CONVEX else spectrum.repair_by(repair)


def _fit_pair(
    repaired: RepairedGram, data: TrainingSet, rows: Array, first: int, costs: Array, recipe: Recipe
) -> PairFit:
    y, sigmoid = data.y[rows], None
    if data.classes:
        problem = classification(repaired.gram, y == first, costs[rows], repaired.convex)
    else:
        problem = regression(repaired.gram, y, costs[rows], recipe.epsilon, repaired.convex)
    # A target in thousandths would meet an absolute tolerance before anything was learnt.
    tol = recipe.tol * (1.0 if data.classes else min(float(y.std()), 1.0) or 1.0)
    solution = solve(problem, recipe.solver, tol, seed=recipe.seed, deadline=recipe.deadline)
    if recipe.probability and data.classes and solution.status is not Status.CANCELLED:
        decisions, out, shares = held_out_decisions(
            problem, solution, recipe.solver, data.part(rows, rows), recipe.seed, recipe.deadline
        )
        weights, emphasis = data.weights[rows[out]] * shares, recipe.emphasis(data)[rows[out]]
        sigmoid = fit_sigmoid(decisions, y[out] == first, weights, emphasis)
    if solution.status is Status.CANCELLED:
        raise monitor.Cancelled("Stopped before it finished.")
    if solution.status is Status.FAILED:
        raise ValueError(
            f"{recipe.solver.title} broke down: the problem is too ill-conditioned or overflows. "
            "Scale the features, or lower C, γ or the degree."
        )
    solution.gradient.gram = Gram()  # lets go of a matrix or cache before the next pair's is made

    def result(beta: Array, bias: float, weights: Array | None, frames: list[PairFit]) -> PairFit:
        beta = problem.by_row(beta)
        coefficients = repaired.coefficients(beta)
        return PairFit(rows, solution, bias, np.abs(beta), coefficients, weights, sigmoid, frames)

    frames = [result(*iterate, []) for iterate in solution.iterates]
    return result(solution.beta, solution.certificate.bias, solution.weights, frames)


def _repair_errors(
    gram: Gram, data: TrainingSet, costs: Array, recipe: Recipe, repairs: list[str], held: Array
) -> Array:
    """Each repair's loss on one fold. Hinge loss breaks ties between error counts."""
    train, test = np.flatnonzero(held < 1), np.flatnonzero(held)
    part, costs = data.part(train, train), (costs * (1 - held))[train]
    pairs, weights = (
        pair_rows(part.y, data.classes),
        (data.weights * recipe.emphasis(data) * held)[test],
    )
    decisions = np.zeros((len(repairs), len(test), len(pairs)))
    for p, (rows, first) in enumerate(pairs if len(test) else []):
        if data.classes and len(np.unique(part.y[rows])) < 2:
            decisions[..., p] = 1.0 if first in part.y[rows] else -1.0
            continue
        spectrum, cross = Spectrum(gram.subset(train[rows])), gram.block(test, train[rows])
        for r, repair in enumerate(repairs):
            fit = _fit_pair(spectrum.repair_by(repair), part, rows, first, costs, recipe)
            decisions[r, :, p] = cross @ fit.coefficients + fit.bias
    if not data.classes:
        return (decisions[..., 0] - data.y[test]) ** 2 @ weights
    first, second = (side == data.y[test, None] for side in class_pairs(data.classes))
    hinge = np.clip(1 - decisions * (1.0 * first - second), 0, 2) * (first | second)
    wrong = [class_scores(f, data.classes).argmax(axis=1) != data.y[test] for f in decisions]
    return (wrong + 0.25 * hinge.sum(axis=2) / (data.classes - 1)) @ weights


def _best_repair(gram: Gram, data: TrainingSet, costs: Array, recipe: Recipe) -> str:
    """The repair that does best in cross-validation within the training rows."""
    repairs = ["clip", "flip"]
    if len(data) <= limits.FULL_SPECTRUM_ROWS:  # a sample says little about these two
        repairs += ["shift"] if recipe.solver.needs_convexity else ["shift", "as-is"]
    if len(data) < 6:
        return repairs[0]
    rows = data.sample(REPAIR_TRIAL_ROWS)
    gram, costs = gram.subset(rows).stored(), costs[rows] * len(data) / len(rows)
    data = data.part(rows, rows)
    trial = replace(recipe, solver=Decomposition(iterations=100_000), tol=0.01, probability=False)
    with monitor.quietly():
        errors = each(
            lambda held: _repair_errors(gram, data, costs, trial, repairs, held),
            list(data.folds(5, recipe.seed)),
        )
    return repairs[int(np.argmin(np.sum(errors, axis=0)))]


def require_fits(data: TrainingSet, solver: Solver) -> None:
    rows = int(np.sort(np.bincount(data.y))[-2:].sum()) if data.classes else len(data)
    solver.require_fits(rows, rows if data.classes else 2 * rows)


def train(kernel: Kernel | Gram, data: TrainingSet, recipe: Recipe, is_psd: bool = False) -> Fit:
    """With a Gram matrix in place of a kernel, `data.X` holds the column in which each row will
    appear at prediction, and `is_psd` spares the test of its spectrum.
    """
    began, solver = clock(), recipe.solver
    require_fits(data, solver)
    if isinstance(kernel, Gram):
        fitted, gram, vectors = None, kernel, data.X[:, 0].astype(np.int64)
    else:
        centre = not solver.drops_bias
        fitted, rows = FittedKernel.fit(kernel, data.X, data.weights, data.groups, centre)
        gram, vectors, is_psd = gram_of(fitted.program, rows), data.X, kernel.is_psd
    costs = recipe.C * data.weights * recipe.emphasis(data)
    pairs = pair_rows(data.y, data.classes)
    largest = max(len(rows) for rows, _ in pairs)
    if len(pairs) > 1 and gram.cost >= COSTLY and len(data) <= 6000 and gram.factor() is None:
        gram = gram.stored()

    repair, chosen = recipe.indefinite, False
    if is_psd or is_semidefinite(gram):
        repair = CONVEX
    elif repair == "auto" and solver.is_published and not solver.needs_convexity:
        repair = "as-is"
    elif repair == "auto":
        repair, chosen = _best_repair(gram, data, costs, recipe), True
    rank = AUTOMATIC_RANK * (largest > limits.EXACT_ROWS) if recipe.rank is None else recipe.rank
    rank = 0 if isinstance(kernel, Linear) or rank >= largest else rank

    if is_primal := isinstance(kernel, Linear) and needs_primal(
        gram.magnitude * costs.max(), solver
    ):
        recipe = replace(recipe, solver=PrimalNewton())

    def fit_pair(number: int) -> PairFit:
        rows, first = pairs[number]
        with monitor.stage(number / len(pairs), (number + 1) / len(pairs)):
            part = gram if len(pairs) == 1 else gram.subset(rows)
            repaired = (
                RepairedGram(part, True) if is_primal else _repaired(Spectrum(part), repair, rank)
            )
            return _fit_pair(repaired, data, rows, first, costs, recipe)

    # Many middling problems go one to a thread; large ones split their own work.
    fits = each(fit_pair, range(len(pairs)), len(pairs) >= 2 * cores() and 400 < largest < 6000)
    expansion, support, alpha = _assemble(fitted, vectors, data, fits)
    if not rank and repair in ("clip", "flip") and largest > limits.FULL_SPECTRUM_ROWS:
        rank = REPAIR_LANDMARKS
    solutions = [fit.solution for fit in fits]
    outcome = FitSummary.of(
        solutions,
        support_vectors=int(np.count_nonzero(data.to_input(alpha))),
        seconds=clock() - began - sum(s.watching_seconds for s in solutions),
        repair=None if repair == CONVEX else repair,
        repair_chosen=chosen,
        rank=rank,
        ill_conditioned=bool(gram.magnitude * recipe.C > 1e4),
        in_primal=is_primal,
    )
    sigmoids = np.array([fit.sigmoid for fit in fits]) if fits[0].sigmoid else None
    return Fit(expansion, sigmoids, outcome, support, alpha, costs, fits, vectors)


def _assemble(
    kernel: FittedKernel | None, vectors: Array, data: TrainingSet, fits: list[PairFit]
) -> tuple[Expansion, Array, Array]:
    table, alpha = np.zeros((max(data.classes - 1, 1), len(data))), np.zeros(len(data))
    for fit, first, second in zip(fits, *class_pairs(max(data.classes, 2)), strict=True):
        against = np.where(data.y[fit.rows] == first, second - 1, first) if data.classes > 2 else 0
        table[against, fit.rows] = fit.coefficients
        alpha[fit.rows] = np.maximum(alpha[fit.rows], fit.alpha)
    support = np.flatnonzero(table.any(axis=0))
    counts = np.array([len(support)])
    if data.classes:
        support = support[data.y[support].argsort(kind="stable")]
        counts = np.bincount(data.y[support], minlength=data.classes)
    intercepts = np.array([fit.bias for fit in fits])
    weights = None
    if kept := [fit.weights for fit in fits if fit.weights is not None]:
        weights = np.column_stack([0 * kept[0] if f.weights is None else f.weights for f in fits])
    expansion = Expansion(
        kernel, rows_at(vectors, support), counts, table[:, support], intercepts, weights
    )
    return expansion, support, alpha
