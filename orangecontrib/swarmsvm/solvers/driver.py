"""Runs any solver, and alone decides when it stops and what its result is called."""

import math
import time
from dataclasses import replace

import numpy as np

from ..base import monitor
from ..gram.matrix import Gram
from .certificate import Certificate, certify
from .gradient import Gradient
from .problem import DualProblem
from .solution import Solution, Status
from .solver import SolveContext, Solver, Step
from .tracer import Tracer


def solve(
    problem: DualProblem,
    solver: Solver,
    tol: float = 1e-3,
    *,
    gap: float | None = None,
    seed: int = 0,
    deadline: float = math.inf,
    start: Gradient | None = None,
    can_finish: bool = False,
) -> Solution:
    """Run `solver` on `problem`, and certify the point that it ends on.

    Parameters
    ----------
    problem : DualProblem
        From a builder such as `classification`.
    solver : Solver
        From `named`, for example.
    tol : float
        Stop once the KKT violation is under this.
    gap : float, optional
        Also stop once the relative duality gap is under this.
    seed : int
        For solvers that draw random numbers.
    deadline : float
        On the clock `time.monotonic`.
    start : Gradient, optional
        Holds a feasible point to begin from.
    can_finish : bool
        End at the present point once the monitor's `should_finish` says so.

    Returns
    -------
    Solution
        Its status says whether it is optimal. Being cancelled is a status too.
    """
    solver.require_supports(problem.form)
    solver.require_convex(problem)
    return _Driver(problem, solver, tol, gap, start, can_finish).run(seed, deadline)


class _Driver:
    def __init__(
        self,
        problem: DualProblem,
        solver: Solver,
        tol: float,
        gap: float | None,
        start: Gradient | None,
        can_finish: bool,
    ) -> None:
        self.problem, self.solver, self.tol, self.gap = problem, solver, tol, gap
        self.budget = solver.iterations or solver.default_budget(problem.size)
        self.tracer = Tracer(problem, tol, self.budget, solver.drops_bias)
        self.can_finish = can_finish
        self.has_start = start is not None
        gradient = start or Gradient.of(problem)
        beta = gradient.beta.copy()
        first = certify(problem, beta, gradient, math.inf)
        self.result = Solution(beta, Status.STALLED, first, gradient)

    def run(self, seed: int, deadline: float) -> Solution:
        result, tracer = self.result, self.tracer
        try:
            self._store()
            tracer.start(result.gradient, result.certificate)
            result.status = self._iterate(seed, deadline)
            if not (result.status.solved or self.solver.drops_bias):
                last = certify(self.problem, result.beta, result.gradient, 0.0, is_last=True)
                result.certificate = replace(result.certificate, bias=last.bias, margin=last.margin)
        except monitor.Cancelled:
            result.status = Status.CANCELLED
        except (FloatingPointError, np.linalg.LinAlgError):
            result.status = Status.FAILED
        result.trace, result.iterates = tracer.points, tracer.iterates
        result.watching_seconds = tracer.own_seconds
        return result

    def _store(self) -> None:
        """Give the problem the storage that the solver declares, or that the start came with."""
        kept = self.result.gradient.gram
        if self.result.gradient.is_rough:
            return
        if self.has_start and isinstance(kept, Gram):
            self.problem = replace(self.problem, gram=kept)
        elif (gram := self.solver.storage(self.problem)) is not kept:
            self.problem = replace(self.problem, gram=gram)
            self.result.gradient = Gradient.of(self.problem)

    def _iterate(self, seed: int, deadline: float) -> Status:
        result, tracer = self.result, self.tracer
        solved = Status.OPTIMAL if self.problem.convex else Status.LOCAL_OPTIMUM
        step, is_checked = Step(result.beta, 0), True
        if result.certificate.holds(self.tol) and self._check(step):
            return solved
        context = SolveContext(
            self.tol, seed, self.budget, result.gradient, tracer.draws_curve, tracer.replays
        )
        for step in self.solver.iterate(self.problem, context):
            ending = self._ending(step, deadline)
            is_due = tracer.is_due(step)
            is_checked = step.worth_checking or bool(ending) or (is_due and self.gap is not None)
            if is_checked and self._check(step):
                return solved
            if ending:
                return ending
            if is_due and not is_checked:
                tracer.observe(step)
            monitor.checkpoint()
        return solved if not is_checked and self._check(step) else Status.STALLED

    def _ending(self, step: Step, deadline: float) -> Status | None:
        """Why this step must be the last, if it must."""
        if step.own_stop:
            return Status.OWN_STOP
        if step.iterations >= self.budget:
            return Status.OUT_OF_ITERATIONS
        if time.monotonic() > deadline:
            return Status.OUT_OF_TIME
        if self.can_finish and monitor.current().should_finish():
            return Status.STOPPED
        return None

    def _suffices(self, certificate: Certificate) -> bool:
        if self.gap is not None and certificate.feasible and certificate.relative_gap <= self.gap:
            return True
        return certificate.holds(self.tol)

    def _check(self, step: Step) -> bool:
        """Make this step the result, and say whether it is good enough to stop on."""
        problem, result, beta = self.problem, self.result, step.beta.copy()
        gradient = result.gradient
        point = problem, beta, gradient, self.tol, self.solver.drops_bias
        if step.weights is not None:
            gradient.adopt(problem, beta, step.weights)
        certificate = certify(*point)
        if certificate.violation < self.tol <= certificate.rounding:
            gradient.forget(problem)
            certificate = certify(*point)
        if self._suffices(certificate) and gradient.refine(problem):
            certificate = certify(*point)
        if not math.isfinite(certificate.dual):
            raise FloatingPointError
        result.beta = beta
        result.weights = step.weights
        result.certificate = certificate
        result.iterations = step.iterations
        result.evaluations = step.evaluations or step.iterations
        result.ridge = step.ridge
        result.gains = step.gains
        self.tracer.record(step, beta, certificate)
        return self._suffices(certificate)
