"""Runs any solver, and alone decides when it stops and what its result is called."""

import math
import time
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array
from ..base.threads import clock
from .certificate import Certificate, best_bias, certify
from .problem import DualProblem, Gradient
from .solver import SolveContext, Solver, Step

TRACED_VARIABLES = 5000  # past this, extra checks for a smoother curve would slow the fit


class Status(StrEnum):
    """From best to worst."""

    OPTIMAL = "optimal"
    LOCAL_OPTIMUM = "local optimum"
    STALLED = "stalled"
    OUT_OF_ITERATIONS = "out of iterations"
    OUT_OF_TIME = "out of time"
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def solved(self) -> bool:
        return self in (Status.OPTIMAL, Status.LOCAL_OPTIMUM)


class TracePoint(NamedTuple):
    iterations: int
    evaluations: int
    seconds: float
    dual: float
    gap: float  # relative
    violation: float


@dataclass(eq=False)
class Solution:
    beta: Array
    status: Status
    certificate: Certificate
    gradient: Gradient
    iterations: int = 0
    evaluations: int = 0
    watching_seconds: float = 0.0  # spent only on the trace
    trace: list[TracePoint] = field(default_factory=list)
    weights: Array | None = None  # where the solver keeps them
    iterates: list[tuple[Array, float, Array | None]] = field(default_factory=list)  # for a replay


def solve(
    problem: DualProblem,
    solver: Solver,
    tol: float = 1e-3,
    *,
    gap: float | None = None,
    seed: int = 0,
    deadline: float = math.inf,
    start: Gradient | None = None,
) -> Solution:
    """Stop once the KKT violation is under `tol` or, if given, the relative gap under `gap`.

    `deadline` is on the clock `time.monotonic`. `start` holds a feasible point to begin from.
    """
    if solver.needs_convexity and not problem.convex:
        raise ValueError(
            f"{solver.title} needs a positive semidefinite kernel, and this one is indefinite on "
            "this data. Let it be repaired (auto, clip, flip or shift), or train it as is with "
            "Fast SVM or Predator-Prey SVM."
        )
    watcher, began = monitor.current(), clock()
    tracing = watcher.replay or (watcher.trace and problem.size <= TRACED_VARIABLES)
    gradient = start or Gradient.of(problem)
    budget = solver.iterations or solver.default_budget(problem.size)
    run = SolveContext(tol, seed, budget, gradient, tracing, watcher.replay)
    first = gradient.beta.copy()
    result = Solution(first, Status.STALLED, certify(problem, first, gradient, math.inf), gradient)
    first_violation = result.certificate.violation
    # Checks that only feed the trace have their own gradient, so they can't change the result.
    onlooker = gradient.copy() if tracing and gap is None else None

    def record(step: Step, beta: Array, certificate: Certificate) -> None:
        seconds = clock() - began - result.watching_seconds
        quality = certificate.dual, certificate.relative_gap, certificate.violation
        result.trace.append(
            TracePoint(step.iterations, step.evaluations or step.iterations, seconds, *quality)
        )
        if watcher.replay:
            result.iterates.append((beta, certificate.bias, step.weights))
        watcher.on_update(result.trace)
        closed = math.log(max(first_violation, tol) / max(certificate.violation, tol))
        closed /= math.log(max(first_violation, 2 * tol) / tol)
        watcher.on_progress(min(max(closed, step.iterations / budget), 1.0))

    def suffices(certificate: Certificate) -> bool:
        close_enough = gap is not None and certificate.feasible and certificate.relative_gap <= gap
        return certificate.holds(tol) or close_enough

    def check(step: Step) -> bool:
        beta = step.beta.copy()
        if step.weights is not None:
            gradient.adopt(problem, beta, step.weights)
        certificate = certify(problem, beta, gradient, tol, solver.drops_bias)
        if certificate.violation < tol <= certificate.rounding:
            gradient.forget(problem)
            certificate = certify(problem, beta, gradient, tol, solver.drops_bias)
        if suffices(certificate) and gradient.sharpen(problem):
            certificate = certify(problem, beta, gradient, tol, solver.drops_bias)
        if not math.isfinite(certificate.dual):
            raise FloatingPointError
        result.beta, result.weights, result.certificate = beta, step.weights, certificate
        result.iterations, result.evaluations = step.iterations, step.evaluations or step.iterations
        record(step, beta, certificate)
        return suffices(certificate)

    def finish() -> Status:
        solved = Status.OPTIMAL if problem.convex else Status.LOCAL_OPTIMUM
        step, checked, next_point = Step(first, 0), True, 0.0
        if result.certificate.holds(tol) and check(step):
            return solved
        for step in solver.iterate(problem, run):
            spent, late = step.iterations >= budget, time.monotonic() > deadline
            if due := step.iterations > next_point:
                next_point = step.iterations * (1.02 if watcher.replay else 1.25)
            if checked := step.worth_checking or spent or late or (due and gap is not None):
                if check(step):
                    return solved
            elif due and onlooker:
                before = clock()
                if step.weights is not None:
                    onlooker.adopt(problem, step.beta, step.weights)
                certificate = certify(problem, step.beta, onlooker, tol, solver.drops_bias)
                result.watching_seconds += clock() - before
                record(step, step.beta.copy(), certificate)
            if spent or late:
                return Status.OUT_OF_ITERATIONS if spent else Status.OUT_OF_TIME
            monitor.checkpoint()
        return solved if not checked and check(step) else Status.STALLED

    try:
        result.status = finish()
        if not (result.status.solved or solver.drops_bias):
            bias = best_bias(problem, gradient(result.beta))
            result.certificate = replace(result.certificate, bias=bias)
    except monitor.Cancelled:
        result.status = Status.CANCELLED
    except (FloatingPointError, np.linalg.LinAlgError):
        result.status = Status.FAILED
    return result
