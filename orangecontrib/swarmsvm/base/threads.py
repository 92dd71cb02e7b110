"""One pool of threads for loops that release the GIL.

numba's own parallel loops abort the process when several Qt threads call them, so the loops
are serial and the work is split here. No result depends on how it is split.
"""

import contextvars
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from .monitor import checkpoint

T = TypeVar("T")
R = TypeVar("R")

# Work is counted in multiply-adds, about 50 billion to the second.
WORTH_SPLITTING = 8e6
LONGEST_PIECE = 2e9  # keeps a request to stop from waiting

_inside_job = contextvars.ContextVar("inside_job", default=False)
_lent = threading.local()  # processor time that other threads spent for this one
_machine_cores = cache(joblib.cpu_count)


def cores() -> int:
    """Threads that a fit may use. joblib's workers set the variable, as can users."""
    if _inside_job.get():
        return 1
    return int(os.environ.get("NUMBA_NUM_THREADS") or _machine_cores())


def clock() -> float:
    """Seconds. A job that has one thread is timed by that thread's processor time, so that waiting
    for its neighbours' turns at the interpreter isn't counted; Windows keeps that too coarsely.
    """
    if _inside_job.get() and sys.platform != "win32":
        return time.thread_time() + getattr(_lent, "seconds", 0.0)
    return time.perf_counter()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(_machine_cores() - 1, 1), "swarmsvm")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def one_thread() -> Iterator[None]:
    """A context for one of several jobs, which must not split its own work."""
    token = _inside_job.set(True)
    try:
        yield
    finally:
        _inside_job.reset(token)


def each(function: Callable[[T], R], items: Sequence[T], parallel: bool = True) -> list[R]:
    """`function` of every item, in order. The caller works too, so a busy pool only slows it."""
    if len(items) == 1:
        checkpoint()
        return [function(items[0])]
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        try:
            for position in waiting:
                checkpoint()
                results[position] = function(items[position])
        finally:
            for _ in waiting:  # after an error, leave nothing for the other threads
                pass

    helpers = min(cores(), len(items)) - 1 if parallel else 0
    if helpers <= 0:
        work()
        return results
    with one_thread():
        futures = [_pool().submit(contextvars.copy_context().run, work) for _ in range(helpers)]
        try:
            work()
        finally:
            errors = [future.exception() for future in futures if not future.cancel()]
    for error in filter(None, errors):
        raise error
    return results


def in_ranges(function: Callable[[int, int], Any], count: int, work: float, unit: int) -> None:
    """Call `function(start, stop)` on ranges that cover `count`, each a multiple of `unit`."""
    if work < WORTH_SPLITTING or count <= unit:
        function(0, count)
        return
    threads = cores()
    pieces = threads * max(min(int(work / (threads * 4 * WORTH_SPLITTING)), 4), 1)
    size = unit * -(-count // (unit * max(pieces, int(work / LONGEST_PIECE) + 1)))
    each(lambda start: function(start, min(start + size, count)), range(0, count, size))


def abandonable(function: Callable[..., R], *args: Any) -> R:
    """Run a call that can't be interrupted on its own thread, and walk away from it on a stop."""
    future: Future[tuple[R, float]] = Future()

    def run() -> None:
        try:
            future.set_result((function(*args), time.thread_time()))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while wait([future], timeout=0.05).not_done:
        checkpoint()
    result, seconds = future.result()
    _lent.seconds = getattr(_lent, "seconds", 0.0) + seconds
    return result


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside; the limit is the whole process's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._controller = cache(ThreadpoolController)

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = self._controller().limit(limits=1, user_api="blas")
                # threadpoolctl lets one thread at a time set the limit, and only a `with` hands
                # that right back. The last caller to leave may be on another thread than this.
                with self._controller().limit(limits=1, user_api="blas"):
                    pass
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                with self._limit:
                    pass


serial_blas = _SerialBlas()
