"""Reports a solver's progress to whoever is watching, without changing its path."""

import math

from ..base import monitor
from ..base.arrays import Array
from ..base.threads import clock
from .certificate import Certificate, certify
from .gradient import Gradient
from .problem import DualProblem
from .solution import Iterate, TracePoint
from .solver import Step

TRACED_VARIABLES = 5000  # past this, extra checks for a smoother curve would slow the fit
CURVE_SPACING = 1.25  # each point of a curve is this many times as far in as the last
REPLAY_SPACING = 1.02


class Tracer:
    """Keeps the convergence curve of one run and, for a replay, its iterates."""

    def __init__(self, problem: DualProblem, tol: float, budget: int, without_bias: bool) -> None:
        self._problem, self._without_bias = problem, without_bias
        self._tol, self._budget = tol, budget
        self._watcher = watcher = monitor.current()
        self.replays = watcher.replay
        self.draws_curve = watcher.replay or (watcher.trace and problem.size <= TRACED_VARIABLES)
        self.points: list[TracePoint] = []
        self.iterates: list[Iterate] = []
        self.own_seconds = 0.0
        self._began = clock()
        self._next_point = 0.0
        self._worst_violation = 0.0
        self._gradient: Gradient | None = None

    def start(self, gradient: Gradient, certificate: Certificate) -> None:
        """Checks that only feed the curve get their own gradient, so they change no result."""
        self._worst_violation = certificate.violation
        self._gradient = gradient.copy() if self.draws_curve else None

    def is_due(self, step: Step) -> bool:
        """Whether the curve wants a point here. Ask once for each step."""
        if step.iterations <= self._next_point:
            return False
        self._next_point = step.iterations * (REPLAY_SPACING if self.replays else CURVE_SPACING)
        return True

    def observe(self, step: Step) -> None:
        """Add a step that the driver has no reason to check, if a curve is being drawn."""
        if self._gradient is None:
            return
        before = clock()
        if step.weights is not None:
            self._gradient.adopt(self._problem, step.beta, step.weights)
        found = certify(self._problem, step.beta, self._gradient, self._tol, self._without_bias)
        self.own_seconds += clock() - before
        self.record(step, step.beta.copy(), found)

    def record(self, step: Step, beta: Array, certificate: Certificate) -> None:
        """Add a step that has its certificate. `beta` is a copy that won't change."""
        self.points.append(
            TracePoint(
                step.iterations,
                step.evaluations or step.iterations,
                clock() - self._began - self.own_seconds,
                certificate.dual,
                certificate.relative_gap,
                certificate.violation,
            )
        )
        if self.replays:
            self.iterates.append(Iterate(beta, certificate.bias, step.weights))
        self._watcher.on_update(self.points)
        self._watcher.on_progress(self._progress(step, certificate.violation))

    def _progress(self, step: Step, violation: float) -> float:
        """The share of the violation's digits that are gone, or of the budget if that is more."""
        self._worst_violation = worst = max(self._worst_violation, violation, 2 * self._tol)
        closed = math.log(worst / max(violation, self._tol)) / math.log(worst / self._tol)
        return min(max(closed, step.iterations / self._budget), 1.0)
