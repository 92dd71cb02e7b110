"""Independent jobs on shared data: on local threads, on a Dask cluster, or through joblib."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Self

import joblib

from .dask_cluster import DaskCluster
from .monitor import checkpoint
from .threads import abandonable, cores, each, one_thread, serial_blas

_scheduler: ContextVar[str] = ContextVar("scheduler", default="")


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Inside, searches and comparisons run on the Dask scheduler at `address`; "" is local."""
    token = _scheduler.set(address.strip())
    try:
        yield
    finally:
        _scheduler.reset(token)


def _alone(function: Callable[[Any, Any], Any], shared: Any, item: Any) -> Any:
    with one_thread(), serial_blas:
        return function(shared, item)


class Jobs:
    """Every job runs on one thread, wherever it runs, so results don't depend on the place.

    joblib takes about 10 ms a batch, more than a whole batch of small fits, so it is used only when
    a backend was chosen with `joblib.parallel_config`. Without `threads`, local jobs take turns.
    """

    def __init__(self, shared: Any, threads: bool = True) -> None:
        self._shared, self._stack, self.threads = shared, ExitStack(), threads
        self._cluster: DaskCluster | None = None
        self.local = True

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(serial_blas)
            if address := _scheduler.get():
                self._cluster = abandonable(DaskCluster, address, self._shared)
                stack.callback(self._cluster.close)
            backend, workers = joblib.parallel.get_active_backend()
            is_chosen = workers not in (None, 1) and not backend.nesting_level and cores() > 1
            self.local = not (address or is_chosen)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def map(
        self, function: Callable[[Any, Any], Any], items: Sequence[Any],
        on_result: Callable[[Any], None] = lambda _: None,
    ) -> list[Any]:  # fmt: skip
        """`function(shared, item)` for each item, in order."""

        def passed_on(result: Any) -> Any:
            checkpoint()
            on_result(result)
            return result

        if self.local:
            job = partial(_alone, function, self._shared)
            return each(lambda item: passed_on(job(item)), items, self.threads)
        if self._cluster is not None:
            jobs = [partial(_alone, function, item=item) for item in items]
            return list(map(passed_on, self._cluster.results(jobs)))
        calls = (joblib.delayed(_alone)(function, self._shared, item) for item in items)
        return list(map(passed_on, joblib.Parallel(return_as="generator", batch_size=1)(calls)))
