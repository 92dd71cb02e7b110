"""How a caller watches and stops a fit, without an argument threaded through every layer."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any


class Cancelled(Exception):
    """The caller asked to stop."""


def _never() -> bool:
    return False


def _ignore(_: Any) -> None:
    pass


@dataclass(frozen=True)
class Monitor:
    """Callbacks may be called from worker threads."""

    should_stop: Callable[[], bool] = _never  # abandon the work
    should_finish: Callable[[], bool] = _never  # end early, and keep the best model so far
    on_progress: Callable[[float], None] = _ignore  # from 0 to 1
    on_update: Callable[[Any], None] = _ignore  # a solver's trace, or a search's state
    trace: bool = False  # certify often enough to draw a convergence curve
    replay: bool = False  # also keep the iterates


_UNWATCHED = Monitor()
_current: ContextVar[Monitor] = ContextVar("monitor", default=_UNWATCHED)
current = _current.get


@contextmanager
def watching(monitor: Monitor) -> Iterator[None]:
    """A context in which fits report to `monitor`, and ask it whether to stop."""
    token = _current.set(monitor)
    try:
        yield
    finally:
        _current.reset(token)


def stage(start: float, end: float) -> AbstractContextManager[None]:
    """A context in which progress from 0 to 1 covers `start` to `end` of the caller's."""
    outer = current()
    if outer.on_progress is _ignore:
        return nullcontext()
    return watching(
        replace(outer, on_progress=lambda done: outer.on_progress(start + done * (end - start)))
    )


def quietly(trace: bool = False, can_finish: bool = False) -> AbstractContextManager[None]:
    """A context for side fits, which can be stopped but report nothing.

    Unless they `can_finish`, a request for the model so far doesn't reach them.
    """
    outer = current()
    if outer is _UNWATCHED and not trace:
        return nullcontext()
    should_finish = (outer if can_finish else _UNWATCHED).should_finish
    return watching(Monitor(outer.should_stop, should_finish, trace=trace))


def checkpoint() -> None:
    """Raise `Cancelled` if the caller has asked to stop."""
    if current().should_stop():
        raise Cancelled("Stopped before it finished.")
