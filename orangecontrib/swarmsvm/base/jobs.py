"""Independent jobs on shared data: on local threads, or through joblib on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Self

import joblib

from .monitor import checkpoint
from .threads import abandonable, cores, each, one_thread, serial_blas

CONNECT_SECONDS = 5
_scheduler: ContextVar[str] = ContextVar("scheduler", default="")


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Inside, searches and comparisons run on the Dask scheduler at `address`; "" is local."""
    token = _scheduler.set(address.strip())
    try:
        yield
    finally:
        _scheduler.reset(token)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ConnectionError(
            "A cluster needs Dask: install this add-on with its 'cluster' extra."
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"The Dask scheduler at {address} can't be reached. Start it, or clear the address to "
            "work on this computer."
        ) from error
    if not client.nthreads():
        client.close()
        raise ConnectionError(f"The Dask scheduler at {address} has no workers. Start one.")
    return client


def _alone(function: Callable[[Any, Any], Any], shared: Any, item: Any) -> Any:
    with one_thread(), serial_blas:
        return function(shared, item)


class Jobs:
    """Every job runs on one thread, wherever it runs, so results don't depend on the place.

    joblib takes about 10 ms a batch, more than a whole batch of small fits, so it is used only when
    there is somewhere else to run: a cluster, or a backend chosen with `joblib.parallel_config`.
    """

    def __init__(self, shared: Any) -> None:
        self._shared, self._stack = shared, ExitStack()
        self.local = True

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(serial_blas)
            if address := _scheduler.get():
                client = stack.enter_context(abandonable(_connect, address))
                config = joblib.parallel_config("dask", client=client, scatter=[self._shared])
                stack.enter_context(config)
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
            return each(lambda item: passed_on(_alone(function, self._shared, item)), items)
        calls = (joblib.delayed(_alone)(function, self._shared, item) for item in items)
        return list(map(passed_on, joblib.Parallel(return_as="generator", batch_size=1)(calls)))
