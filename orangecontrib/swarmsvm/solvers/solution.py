"""What solving a problem gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ..base.arrays import Array
from .certificate import Certificate
from .gradient import Gradient


class Status(StrEnum):
    """From best to worst."""

    OPTIMAL = "optimal"
    LOCAL_OPTIMUM = "local optimum"
    OWN_STOP = "met its own stop"  # a published stopping rule, short of the optimum
    STALLED = "stalled"
    OUT_OF_ITERATIONS = "out of iterations"
    OUT_OF_TIME = "out of time"
    STOPPED = "stopped"  # the caller asked for the point reached so far
    CANCELLED = "cancelled"
    FAILED = "failed"

    @property
    def solved(self) -> bool:
        """Whether the optimality conditions were met."""
        return self in ("optimal", "local optimum")

    @staticmethod
    def worst(statuses: Iterable["Status"]) -> "Status":
        """The worst of them; optimal if there are none."""
        return max(statuses, key=_BEST_FIRST.index, default=_BEST_FIRST[0])


_BEST_FIRST = tuple(Status)


class TracePoint(NamedTuple):
    """One point of a convergence curve."""

    iterations: int
    evaluations: int
    seconds: float
    dual: float
    gap: float  # relative
    violation: float


class TraceColumns(NamedTuple):
    """A convergence curve by name, as in `TraceColumns.of(model.traces_[0]).gap`."""

    iterations: Array
    evaluations: Array
    seconds: Array
    dual: Array
    gap: Array  # relative
    violation: Array

    @classmethod
    def of(cls, trace: Array) -> "TraceColumns":
        """From an array with a row for each `TracePoint`."""
        return cls(*trace.T)


class Iterate(NamedTuple):
    """A point that is kept for a replay."""

    beta: Array
    bias: float
    weights: Array | None


@dataclass(eq=False)
class Solution:
    """The last point that was certified, and how it was reached."""

    beta: Array
    status: Status
    certificate: Certificate
    gradient: Gradient  # lets a related problem start from here
    iterations: int = 0
    evaluations: int = 0
    watching_seconds: float = 0.0  # spent only on the trace
    trace: list[TracePoint] = field(default_factory=list)
    weights: Array | None = None  # where the solver keeps them
    iterates: list[Iterate] = field(default_factory=list)
    ridge: float = 0.0  # what a published method added to K's diagonal
    gains: Mapping[str, float] | None = None  # dual value gained by each part of a swarm
