"""From a kernel and training rows to a `Fit`, through one dual problem for each subproblem."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..base import limits, monitor
from ..base.arrays import Array
from ..base.threads import clock, cores, each
from ..gram.computed import gram_of
from ..gram.matrix import COSTLY, Gram
from ..gram.spectrum import REPAIR_LANDMARKS, RepairedGram, Spectrum, low_rank
from ..kernels import Kernel, Linear
from ..kernels.fitted import FittedKernel
from ..kernels.scaling import BY_CLASS
from ..solvers import Solver
from ..solvers.batch_method import Method
from ..solvers.primal import PrimalNewton, needs_primal
from .approximation import checked_approximation
from .fit import Fit, assemble_models
from .folds import Fold
from .held_out import FoldPlan, calibration_of, held_decisions, joint_decisions, needed_share
from .parts import Parts, Solved
from .predictor import Predictor
from .recipe import Recipe
from .repair import choose_repair
from .small import fit_bundle, small_bundles
from .subproblem import fit_subproblem
from .summary import FitSummary
from .tasks import Bundle, Subproblem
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
        strata = data.strata if any(f.scaling in BY_CLASS for f in kernel.factors) else None
        fitted, rows = FittedKernel.fit(kernel, data.X, data.weights, strata, centre, data.y)
        gram, is_psd = gram_of(fitted.program, rows), kernel.is_psd
    is_shared = data.task.subproblem_count > 1 and len(data) <= SHARED_MATRIX_ROWS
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
        part = gram if data.task.subproblem_count == 1 else gram.subset(subproblem.rows)
        return RepairedGram(part, True) if in_primal else _repaired(part, repair, rank)

    bundles: list[Bundle] = []
    method = Method()
    if not (repair or rank):
        bundles, method = small_bundles(data, recipe, gram, costs.max())
    together = partial(fit_bundle, data, gram, method, costs, recipe)
    parts, common_folds = _fit_parts(data, recipe, costs, bundles, together, repaired)
    expansion, support, alpha = assemble_models(fitted, data, parts.models, parts.weights)

    def decide(rows: Array) -> Array:
        if fitted is not None and not gram.is_held:
            return expansion.decisions(data.X[rows])
        by_place = replace(expansion, kernel=None, vectors=np.arange(len(support)))
        return by_place.decisions(gram.block(rows, support))

    predictor, held_out = Predictor([expansion], data.task), None
    if common_folds:
        held = held_decisions(parts)
        held_out = joint_decisions(held, parts.models.numbers, common_folds, decide)
        if recipe.probability:
            calibration = calibration_of(data, parts, held, held_out, recipe.class_weights)
            predictor = replace(predictor, calibration=calibration, costs=recipe.class_weights)

    if not rank and repair in ("clip", "flip") and largest > limits.FULL_SPECTRUM_ROWS:
        rank = REPAIR_LANDMARKS
    summary = FitSummary.of(
        [group.solution for group in parts.solved],
        support_vectors=int(np.count_nonzero(data.to_input(alpha))),
        seconds=clock() - began - parts.watching_seconds,
        repair=repair,
        repair_chosen=is_chosen,
        rank=rank,
        ill_conditioned=bool(gram.magnitude * recipe.C > ILL_CONDITIONED),
        in_primal=in_primal,
        nu_raised=any(group.nu_raised for group in parts.solved),
        has_threshold=bool(parts.thresholds),
    )
    return Fit(predictor, summary, data, support, alpha, costs, parts, held_out)


def _fit_parts(
    data: TrainingSet,
    recipe: Recipe,
    costs: Array,
    bundles: list[Bundle],
    together: Callable[[Bundle, list[Fold]], Solved],
    repaired: Callable[[Subproblem], RepairedGram],
) -> tuple[Parts, list[Fold]]:
    """Solve the bundles, then the other subproblems. Also returns the folds that all have had."""
    task = data.task
    is_left = np.ones(task.subproblem_count, bool)
    for bundle in bundles:
        is_left[bundle.numbers] = False
    left = is_left.nonzero()[0].tolist()
    subproblems = task.subproblems(data.y) if left else []
    alone = [subproblems[number] for number in left]
    folds: list[list[Fold]] = [[]] * (len(bundles) + len(left))  # the bundles' first
    common: list[Fold] = []
    if recipe.has_folds:
        shares = [needed_share(data, bundle.rows, bundle.sizes.min()) for bundle in bundles]
        shares += [needed_share(data, own.rows, len(own.rows)) for own in alone]
        plan = FoldPlan(data, shares, recipe.seed)
        folds, common = [plan.first(share) for share in shares], plan.common
    evidence = data.evidence if recipe.probability else None

    def fit_together(place: int) -> Solved:
        solved = together(bundles[place], folds[place])
        if not left:  # beside a large subproblem they take no time
            monitor.current().on_progress((place + 1) / len(bundles))
        return solved

    def fit_alone(place: int) -> Solved:
        own, own_folds = alone[place], folds[len(bundles) + place]
        with monitor.stage(place / len(left), (place + 1) / len(left)):
            fit = fit_subproblem(task, own, repaired(own), costs, recipe, own_folds, evidence)
        return Solved.alone(left[place], fit, own_folds)

    solved = each(fit_together, range(len(bundles)))
    if left:
        largest, _ = task.largest_subproblem(data.y)
        is_threaded = len(left) >= 2 * cores() and largest in THREADED_ROWS
        solved += each(fit_alone, range(len(left)), is_threaded)
    return Parts(solved), common


def _repaired(gram: Gram, repair: str | None, rank: int) -> RepairedGram:
    if 0 < rank < gram.size:
        return low_rank(gram, rank, "flip" if repair == "flip" else "clip")
    if repair is None:
        return RepairedGram(gram.for_reuse(), True)
    return Spectrum(gram).repair_by(repair)
