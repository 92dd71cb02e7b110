"""From a kernel and training rows to a `Fit`, through one dual problem for each subproblem."""

from dataclasses import replace

import numpy as np

from ..base import limits, monitor
from ..base.arrays import Array
from ..base.threads import clock, cores, each
from ..gram.computed import gram_of
from ..gram.matrix import COSTLY, Gram
from ..gram.spectrum import REPAIR_LANDMARKS, RepairedGram, Spectrum, low_rank
from ..kernels import Kernel, Linear
from ..kernels.fitted import FittedKernel
from ..solvers import Solver
from ..solvers.primal import PrimalNewton, needs_primal
from .approximation import checked_approximation
from .fit import Fit, assemble
from .folds import Fold
from .held_out import calibration_of, joint_decisions, plan_folds
from .predictor import Predictor
from .recipe import Recipe
from .repair import choose_repair
from .subproblem import SubproblemFit, fit_subproblem
from .summary import FitSummary
from .tasks import Subproblem
from .training_set import TrainingSet

SHARED_MATRIX_ROWS = 6000  # up to here, several pairs share one stored matrix of a costly kernel
# Subproblems of these sizes go one to a thread. Smaller ones would wait for the interpreter, and
# larger ones split their own work.
THREADED_ROWS = range(401, 6000)
ILL_CONDITIONED = 1e4  # C times the largest kernel value, past which a failure is put down to it


def require_fits(data: TrainingSet, solver: Solver) -> None:
    """Refuse, before anything is allocated, a task or a size that the solver can't take."""
    solver.require_supports(data.task.form)
    solver.require_fits(*data.task.largest_subproblem(data.y))


def train(kernel: Kernel | Gram, data: TrainingSet, recipe: Recipe, is_psd: bool = False) -> Fit:
    """Fit the rows' task.

    With a Gram matrix in place of a kernel, `data.X` holds the column in which each row will
    appear at prediction, and `is_psd` spares the test of its spectrum.
    """
    require_fits(data, recipe.solver)
    largest, _ = data.task.largest_subproblem(data.y)
    is_nonlinear = isinstance(kernel, Kernel) and not isinstance(kernel, Linear)
    if is_nonlinear and recipe.rank is None and largest > limits.EXACT_ROWS:
        return checked_approximation(lambda *job: train(kernel, *job), data, recipe)

    began = clock()
    if isinstance(kernel, Gram):
        fitted, gram = None, kernel
    else:
        centre = data.task.ignores_offsets and not recipe.solver.drops_bias
        fitted, rows = FittedKernel.fit(kernel, data.X, data.weights, data.strata, centre, data.y)
        gram, is_psd = gram_of(fitted.program, rows), kernel.is_psd
    subproblems = data.task.subproblems(data.y)
    is_shared = len(subproblems) > 1 and len(data) <= SHARED_MATRIX_ROWS
    if is_shared and gram.cost >= COSTLY and gram.factor() is None:
        gram = gram.stored()

    repair, is_chosen = (None, False) if is_psd else choose_repair(gram, data, recipe)
    rank = recipe.rank or 0
    if isinstance(kernel, Linear) or rank >= largest:
        rank = 0
    costs = recipe.C * recipe.importance(data)
    stiffness = gram.magnitude * costs.max()
    in_primal = isinstance(kernel, Linear) and needs_primal(stiffness, recipe.solver)
    if in_primal:
        recipe = replace(recipe, solver=PrimalNewton())

    def repaired(subproblem: Subproblem) -> RepairedGram:
        part = gram if len(subproblems) == 1 else gram.subset(subproblem.rows)
        return RepairedGram(part, True) if in_primal else _repaired(part, repair, rank)

    is_validated = recipe.probability or recipe.validate
    plan: list[list[Fold]] = [[]] * len(subproblems)
    if is_validated:
        plan = plan_folds(data, subproblems, recipe.seed)

    evidence = data.evidence if recipe.probability else None

    def fit_one(number: int) -> SubproblemFit:
        own = subproblems[number]
        with monitor.stage(number / len(subproblems), (number + 1) / len(subproblems)):
            folds = plan[number]
            return fit_subproblem(data.task, own, repaired(own), costs, recipe, folds, evidence)

    is_threaded = len(subproblems) >= 2 * cores() and largest in THREADED_ROWS
    parts = each(fit_one, range(len(subproblems)), is_threaded)
    expansion, support, alpha = assemble(
        fitted, data, [rows for rows, _ in subproblems], [part.final for part in parts]
    )

    def decide(rows: Array) -> Array:
        if fitted is not None:
            return expansion.decisions(data.X[rows])
        by_place = replace(expansion, vectors=np.arange(len(support)))
        return by_place.decisions(gram.block(rows, support))

    predictor = Predictor([expansion], data.task)
    held_out = joint_decisions(parts, plan, decide) if is_validated else None
    if recipe.probability and held_out is not None:
        calibration = calibration_of(data, parts, plan, held_out, recipe.class_weights)
        predictor = replace(predictor, calibration=calibration, costs=recipe.class_weights)

    if not rank and repair in ("clip", "flip") and largest > limits.FULL_SPECTRUM_ROWS:
        rank = REPAIR_LANDMARKS
    solutions = [part.solution for part in parts]
    summary = FitSummary.of(
        solutions,
        support_vectors=int(np.count_nonzero(data.to_input(alpha))),
        seconds=clock() - began - sum(solution.watching_seconds for solution in solutions),
        repair=repair,
        repair_chosen=is_chosen,
        rank=rank,
        ill_conditioned=bool(gram.magnitude * recipe.C > ILL_CONDITIONED),
        in_primal=in_primal,
        nu_raised=any(part.nu_raised for part in parts),
        has_threshold=any(part.threshold for part in parts),
    )
    return Fit(predictor, summary, data, support, alpha, costs, parts, held_out)


def _repaired(gram: Gram, repair: str | None, rank: int) -> RepairedGram:
    if 0 < rank < gram.size:
        return low_rank(gram, rank, "flip" if repair == "flip" else "clip")
    if repair is None:
        return RepairedGram(gram.for_reuse(), True)
    return Spectrum(gram).repair_by(repair)
