"""Fast SVM's way with small problems: many in one compiled loop, each with its own certificate.

On a few hundred variables the driver's bookkeeping costs more than the steps. The few problems on
which pair steps crawl are handed on to it, from where they got to.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.threads import clock, in_ranges
from ..gram.matrix import KernelOperator, StoredGram
from .certificate import IMBALANCE, Certificate
from .decomposition import Decomposition
from .driver import solve
from .gradient import Gradient
from .problem import DualProblem
from .shrinking import INSIDE
from .solution import Solution, Status, TraceColumns, TracePoint
from .tracer import CURVE_SPACING

BATCH_VARIABLES = 600  # past this, shrinking and float32 gain more than the driver costs
PAIR_WORK = 3e6  # entries that pair steps may read before Newton steps are the better bet
STEP_OVERHEAD = 100  # of one step, in entries
ENTRY_WORK = 100  # the time to solve a problem, in multiply-adds for each entry of its block


class Figures(NamedTuple):
    """An entry for each problem."""

    iterations: Array
    dual: Array
    violation: Array
    gap: Array
    bias: Array
    imbalance: Array
    mass: Array  # Σ|β|

    def trace_points(self, seconds: float) -> Array:
        """A row for each problem, with the columns of a `TracePoint`."""
        bound = np.maximum(np.abs(self.dual), np.abs(self.dual + self.gap))
        gap = self.gap / np.where(bound > 0, bound, 1.0)
        own_seconds = np.full(len(gap), seconds / len(gap))
        columns = self.iterations, self.iterations, own_seconds, self.dual, gap, self.violation
        return np.array(columns).T


class Points(NamedTuple):
    """Where the problems got to: their variables end to end, and their figures."""

    beta: Array
    gradient: Array
    figures: Figures


class Batch(NamedTuple):
    """Convex problems with Σβ = 0, end to end. Problem p has the variables up to ends[p]."""

    matrix: Array
    magnitude: float
    places: Array  # each variable's row of the matrix
    ends: Array
    sizes: Array
    linear: Array
    lower: Array
    upper: Array

    def span(self, number: int) -> slice:
        """One problem's variables."""
        return slice(self.ends[number] - self.sizes[number], self.ends[number])

    def problem(self, number: int) -> DualProblem:
        """One problem on its own, for the driver."""
        span = self.span(number)
        gram = StoredGram(self.matrix, self.magnitude, self.places[span]).held()
        return DualProblem(gram, self.linear[span], self.lower[span], self.upper[span])

    @property
    def budgets(self) -> Array:
        """The pair steps that each problem gets."""
        return int(PAIR_WORK) // (self.sizes + STEP_OVERHEAD)

    def advance(
        self, tol: float, steps: Array, start: Array | None = None, groups: int = 1
    ) -> Points:
        """Take pair steps on every problem. With one group, `start` need only be in the box."""
        beta = np.zeros(len(self.places)) if start is None else start.copy()
        gradient, figures = np.empty(len(beta)), np.zeros((len(Figures._fields), len(self.ends)))
        problems = self.matrix, self.ends, self.places, self.linear, self.lower, self.upper

        def run(first: int, last: int) -> None:
            loops.batch.solve_each(
                *problems, INSIDE * tol, groups, steps, beta, gradient, figures, first, last
            )

        in_ranges(run, len(self.ends), ENTRY_WORK * len(beta) ** 2 / len(self.ends), 1)
        return Points(beta, gradient, Figures(*figures))

    def products(self, beta: Array) -> Array:
        """Kβ for each problem, at a feasible point."""
        without_q = self._replace(linear=np.zeros(len(beta)))
        return without_q.advance(0.0, np.zeros_like(self.sizes), beta).gradient

    def finish(self, number: int, points: Points, tol: float, deadline: float) -> Solution:
        """Solve one problem from its place in `points`, and update that place."""
        span, figures = self.span(number), points.figures
        problem = self.problem(number)
        start = Gradient(problem.gram, points.beta[span], points.gradient[span].copy())
        found = solve(problem, Decomposition(), tol, deadline=deadline, start=start)
        before, certificate = int(figures.iterations[number]), found.certificate
        points.beta[span] = found.beta
        points.gradient[span] = found.gradient(found.beta)
        figures.iterations[number] += found.iterations
        for name in ("dual", "violation", "gap", "bias", "imbalance"):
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

    def count_earlier(self, iterations: Array) -> None:
        """Add the iterations that each problem's starting point took."""
        self.points.figures.iterations[:] += iterations
        for trace, earlier in zip(self.traces, iterations, strict=True):
            columns = TraceColumns.of(trace)
            columns.iterations[:] += earlier
            columns.evaluations[:] += earlier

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
        iterations, dual, _, gap, bias, imbalance, _ = np.array(figures).sum(axis=1).tolist()
        violation = float(figures.violation.max())
        certificate = Certificate(dual, violation, gap, bias, imbalance, True, 0.0)
        known, steps = Gradient(KernelOperator(), beta, gradient), int(iterations)
        return Solution(beta, status, certificate, known, steps, steps, seconds, trace)


def _curves(batch: Batch, tol: float, start: Array | None, final: Figures) -> list[list[Array]]:
    """Earlier points of each problem. The path is the same every time, so it is taken again."""
    curves: list[list[Array]] = [[] for _ in batch.ends]
    ends, steps = np.minimum(final.iterations, batch.budgets), 1
    while steps < ends.max():
        began = clock()
        points = batch.advance(tol, np.minimum(batch.budgets, steps), start)
        for curve, point, end in zip(
            curves, points.figures.trace_points(clock() - began), ends, strict=True
        ):
            if steps < end:
                curve.append(point)
        steps = int(steps * CURVE_SPACING) + 1
    return curves


def solve_batch(
    batch: Batch, tol: float, deadline: float, draws_curves: bool, start: Array | None = None
) -> BatchSolution:
    """Solve every problem to the tolerance, or as far as the driver gets."""
    began = clock()
    points = batch.advance(tol, batch.budgets, start)
    figures, first_seconds = points.figures, clock() - began
    is_optimal = (figures.violation < tol) & (np.abs(figures.imbalance) <= IMBALANCE * figures.mass)
    finished = {
        number: batch.finish(number, points, tol, deadline)
        for number in (~is_optimal).nonzero()[0].tolist()
    }
    solved_at = clock()
    traces = list(figures.trace_points(solved_at - began)[:, None])
    if draws_curves:
        for number, curve in enumerate(_curves(batch, tol, start, figures)):
            if number in finished:
                curve += [
                    np.array(point._replace(seconds=first_seconds + point.seconds))
                    for point in finished[number].trace[:-1]
                ]
            trace = traces[number] = np.vstack([*curve, traces[number]])
            # The runs were timed apart, so noise could turn the clock back.
            seconds = TraceColumns.of(trace).seconds
            seconds[:] = np.minimum.accumulate(seconds[::-1])[::-1]
    statuses = {number: solution.status for number, solution in finished.items()}
    return BatchSolution(batch.ends, points, statuses, traces, clock() - solved_at)
