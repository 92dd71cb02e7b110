"""Fast SVM's way with small problems: many in one compiled loop, each with its own certificate.

On a few hundred variables, or a few thousand in float32, the driver's bookkeeping costs more than
the steps. The few problems on which pair steps crawl are handed on to it, from where they got to.
"""

import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from .. import loops
from ..base import monitor
from ..base.arrays import Array
from ..base.threads import clock, in_ranges
from ..gram.matrix import Gram, KernelOperator, RepeatedGram
from .batch_method import Method
from .certificate import IMBALANCE, Certificate
from .decomposition import Decomposition
from .driver import solve
from .gradient import Gradient
from .problem import DualProblem
from .shrinking import INSIDE
from .solution import Solution, Status, TraceColumns, TracePoint
from .tracer import CURVE_SPACING

HURRIED_STEPS = 20  # once the time is up
COSTLY_CURVE_SPACING = 1.8  # wider than the usual, as each point costs a good part of the solve
# The batch doesn't follow its rounding error as the driver does, so that must be far under the
# tolerance even at this many times the largest |K| and cost.
WORST_ROUNDING = 1e-11


class Figures(NamedTuple):
    """An entry for each problem."""

    iterations: Array
    dual: Array
    violation: Array
    gap: Array
    bias: Array
    imbalance: Array
    mass: Array  # Σ|β|
    margin: Array

    def trace_points(self, seconds: float) -> Array:
        """A row for each problem, with the columns of a `TracePoint`."""
        bound = np.maximum(np.abs(self.dual), np.abs(self.dual + self.gap))
        gap = self.gap / (bound + (bound == 0))
        columns = np.array([self.iterations, self.iterations, gap, self.dual, gap, self.violation])
        columns[2] = seconds / len(gap)
        return columns.T


class Points(NamedTuple):
    """Where the problems got to: their variables end to end, and their figures."""

    beta: Array
    gradient: Array
    figures: Figures


class Batch(NamedTuple):
    """Convex problems end to end. Problem p has the variables up to ends[p].

    With two groups, a problem's positive variables come first.
    """

    gram: Gram  # stored, if the method needs that
    method: Method
    places: Array  # each variable's row of the matrix
    ends: Array
    sizes: Array
    linear: Array
    lower: Array
    upper: Array
    totals: Array  # a row for each problem, and a column for each group
    copies: int = 1  # variables for each row: all the first ones, then all the second
    thin: float = 0.0  # if it isn't 0, the tolerance is in margins, down to one this thin

    def span(self, number: int) -> slice:
        """One problem's variables."""
        return slice(self.ends[number] - self.sizes[number], self.ends[number])

    def problem(self, number: int) -> DualProblem:
        """One problem on its own, for the driver."""
        span, rows = self.span(number), self.sizes[number] // self.copies
        gram = self.gram.subset(self.places[span][:rows])
        gram = gram.held() if self.method.is_stored else gram
        if self.copies > 1:
            gram = RepeatedGram(gram, np.tile(np.arange(rows), self.copies))
        bounds = self.lower[span], self.upper[span]
        return DualProblem(gram, self.linear[span], *bounds, True, tuple(self.totals[number]))

    @property
    def budgets(self) -> Array:
        """The steps that each problem gets."""
        return self.method.budgets(self.sizes, self.copies)

    def advance(
        self, tol: float, steps: Array, start: Array | None = None, is_exact: bool = False,
        near: Points | None = None,
    ) -> Points:  # fmt: skip
        """Take steps on every problem, from `start`.

        With Σβ = 0, that need only be in the box. A point `near` it spares work on its gradient.
        Unless the result `is_exact`, its figures may have float32's errors.
        """
        count, groups = self.totals.shape
        is_unbalanced = start is not None and not self.totals.any()
        beta = start = np.zeros(len(self.places)) if start is None else start.copy()
        gradient, figures = self.linear.copy(), np.zeros((len(Figures._fields), count))
        bounds, goal = (self.lower, self.upper), INSIDE * tol
        places, (float32, factor) = self.places, self.method
        if float32:
            beta, gradient = map(np.copy, near[:2]) if near else (np.zeros(len(start)), gradient)
            points, places = float32.points, float32.index[places]
            kernel = points.kernel, points.exact_kernel, points.error_bounds, float32.known_rows
            solve = partial(
                loops.working_sets.solve_each, *kernel, self.copies, self.thin, is_exact, start
            )
        elif factor is not None:
            solve = partial(loops.narrow.solve_each, factor, self.totals, self.thin)
        else:
            goal *= self.thin or 1.0
            solve = partial(loops.batch.solve_each, self.gram.dense())

        def run(first: int, last: int) -> None:
            if is_unbalanced:
                loops.batch.balance_each(self.ends, *bounds, start, first, last)
            problems, point = (self.ends, places, self.linear, *bounds), (beta, gradient)
            solve(*problems, goal, groups, steps, *point, figures[0], first, last)
            duals = self.ends, self.linear, *bounds, self.totals, self.thin
            loops.batch.grade_each(*duals, *point, figures, first, last)

        in_ranges(run, count, count * self.method.work(len(beta) / count), 1)
        return Points(beta, gradient, Figures(*figures))

    def for_refits(self, beta: Array) -> "Batch":
        """For a lone problem: with many free variables at β, it keeps the rows that refits read."""
        free = np.count_nonzero((self.lower < beta) & (beta < self.upper))
        is_crowded = free > loops.working_sets.WHOLE_SHARE * len(beta) / self.copies
        float32 = self.method.float32
        return self._replace(method=Method(float32.held())) if float32 and is_crowded else self

    def products(self, beta: Array) -> Array:
        """Kβ for each problem, at a feasible point."""
        without_q = self._replace(linear=np.zeros(len(beta)))
        return without_q.advance(0.0, np.zeros_like(self.sizes), beta).gradient

    def finish(
        self, number: int, points: Points, tol: float, deadline: float, can_finish: bool = False
    ) -> Solution:
        """Solve one problem from its place in `points`, and update that place."""
        span, figures = self.span(number), points.figures
        problem, float32 = self.problem(number), self.method.float32
        errors = float32.error_bounds[self.places[span]] if float32 else None
        start = Gradient(problem.gram, points.beta[span], points.gradient[span].copy(), errors)
        found = solve(
            problem, Decomposition(), tol, deadline=deadline, start=start, can_finish=can_finish
        )
        before, certificate = int(figures.iterations[number]), found.certificate
        points.beta[span] = found.beta
        points.gradient[span] = found.gradient(found.beta)
        figures.iterations[number] += found.iterations
        for name in ("dual", "violation", "gap", "bias", "imbalance", "margin"):
            getattr(figures, name)[number] = getattr(certificate, name)
        trace = [
            point._replace(
                iterations=before + point.iterations, evaluations=before + point.evaluations
            )
            for point in found.trace
        ]
        return replace(found, trace=trace, gradient=found.gradient.detached())


class BatchSolution(NamedTuple):
    """The solutions of a batch's problems."""

    ends: Array
    points: Points
    statuses: dict[int, Status]  # of the problems that the driver finished; the rest are optimal
    traces: list[Array]
    watching_seconds: float

    def solution(self, number: int | None = None) -> Solution:
        """Of one problem or, by default, of them all as one."""
        beta, gradient, figures = self.points
        status = Status.worst(self.statuses.values())
        trace, seconds = [], self.watching_seconds
        if number is not None:
            span = slice(self.ends[number - 1] if number else 0, self.ends[number])
            beta, gradient = beta[span], gradient[span]
            figures = Figures(*(column[number : number + 1] for column in figures))
            status, seconds = self.statuses.get(number, Status.OPTIMAL), 0.0
            trace = [
                TracePoint(int(i), int(e), *rest) for i, e, *rest in self.traces[number].tolist()
            ]
        sums = np.array(figures).sum(axis=1).tolist()
        iterations, dual, _, gap, bias, imbalance, _, margin = sums
        violation = float(figures.violation.max())
        certificate = Certificate(dual, violation, gap, bias, imbalance, True, 0.0, margin)
        known, steps = Gradient(KernelOperator(), beta, gradient), int(iterations)
        return Solution(beta, status, certificate, known, steps, steps, seconds, trace)


def _curves(batch: Batch, tol: float, start: Array | None, taken: Array) -> list[list[Array]]:
    """Earlier points of each problem. The path is the same every time, so it is taken again."""
    curves: list[list[Array]] = [[] for _ in batch.ends]
    steps = 1
    spacing = CURVE_SPACING if batch.method.is_stored else COSTLY_CURVE_SPACING
    while steps < taken.max():
        began = clock()
        points = batch.advance(tol, np.minimum(batch.budgets, steps), start)
        for curve, point, end in zip(
            curves, points.figures.trace_points(clock() - began), taken, strict=True
        ):
            # Newton steps run on past their budget, so two budgets may end at one point.
            if (curve[-1][0] if curve else 0) < point[0] < end:
                curve.append(point)
        steps = int(steps * spacing) + 1
    return curves


def solve_batch(
    batch: Batch, tol: float, deadline: float, can_finish: bool, draws_curves: bool,
    start: Array | None = None, earlier: Array | float = 0.0,
) -> BatchSolution:  # fmt: skip
    """Solve every problem to the tolerance, or as far as the driver gets; see `solve`.

    `earlier` are the iterations that each problem's `start` took.
    """
    began, steps = clock(), batch.budgets
    is_late = time.monotonic() > deadline or (can_finish and monitor.current().should_finish())
    if is_late and not batch.method.is_stored:
        steps = np.minimum(steps, HURRIED_STEPS)
    points = batch.advance(tol, steps, start, is_exact=True)
    figures, first_seconds = points.figures, clock() - began
    own_steps = figures.iterations.copy()
    is_optimal = (figures.violation < tol) & (figures.imbalance <= IMBALANCE * figures.mass)
    finished = {
        number: batch.finish(number, points, tol, deadline, can_finish)
        for number in (~is_optimal).nonzero()[0].tolist()
    }
    solved_at = clock()
    figures.iterations[:] += earlier
    traces = list(figures.trace_points(solved_at - began)[:, None])
    if draws_curves and not is_late:
        for number, curve in enumerate(_curves(batch, tol, start, own_steps)):
            if number in finished:
                curve += [
                    np.array(point._replace(seconds=first_seconds + point.seconds))
                    for point in finished[number].trace[:-1]
                ]
            trace = traces[number] = np.vstack([*curve, traces[number]])
            columns, before = TraceColumns.of(trace), np.broadcast_to(earlier, len(traces))[number]
            columns.iterations[:-1] += before
            columns.evaluations[:-1] += before
            # The runs were timed apart, so noise could turn the clock back.
            columns.seconds[:] = np.minimum.accumulate(columns.seconds[::-1])[::-1]
    statuses = {number: solution.status for number, solution in finished.items()}
    return BatchSolution(batch.ends, points, statuses, traces, clock() - solved_at)
