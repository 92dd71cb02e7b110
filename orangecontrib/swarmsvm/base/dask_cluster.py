"""Jobs on a Dask cluster, with a plain message for each way in which it can let us down."""

import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from typing import Any

from . import storage
from .monitor import checkpoint
from .threads import abandonable
from .wording import listed

CONNECT_SECONDS = 5
POLL_SECONDS = 0.2  # between checks for cancelling and for workers, while a job runs
# Looked up with the standard library alone, which a machine without the add-on can run too.
OUR_FORMAT = f"{storage.__name__}:FORMAT_VERSION"
WORK_HERE = "or clear the address to work on this computer."
LARGE_TASK_WARNING = "distributed.admin.large-graph-warning-threshold"


def _same(shared: object) -> object:
    return shared


class DaskCluster:
    """A connection to a scheduler, whose workers all get the same `shared` data."""

    def __init__(self, address: str, shared: object) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ConnectionError(
                "A cluster needs Dask: install this add-on with its 'cluster' extra."
            ) from None
        self._name = f"The Dask scheduler at {address}"
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ConnectionError(
                f"{self._name} can't be reached. Start it, {WORK_HERE}"
            ) from error
        try:
            self._require_workers("has no workers")
            self._require_add_on()
            with self._explaining():
                self._shared = self._share(shared)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Disconnect, which drops the jobs that are still waiting."""
        self._client.close()

    def _share(self, shared: object) -> Any:
        """The data as a task's result, which the scheduler can make again.

        Scattered data would die with one worker, since Dask drops the other workers' copies.
        """
        import dask

        with dask.config.set({LARGE_TASK_WARNING: sys.maxsize}):  # it advises scattering
            return self._client.submit(partial(_same, shared), pure=False)

    def _require_workers(self, otherwise: str = "has no workers left") -> list[str]:
        """The workers' addresses, once for each of their threads."""
        try:
            workers = self._client.nthreads()
        except Exception as error:  # Dask has no one class for a connection that is gone
            raise ConnectionError(f"{self._name} was lost. Start it again, {WORK_HERE}") from error
        if not workers:
            raise ConnectionError(f"{self._name} {otherwise}. Start one, {WORK_HERE}")
        return [address for address, threads in workers.items() for _ in range(threads)]

    def _require_add_on(self) -> None:
        found = self._client.run(pkgutil.resolve_name, OUR_FORMAT, on_error="return")
        # A worker that has just died is not one that lacks the add-on.
        found = {name: answer for name, answer in found.items() if not isinstance(answer, OSError)}
        found = {f"the worker at {name}": answer for name, answer in found.items()}
        try:  # it unpacks the jobs too
            found["the scheduler"] = self._client.run_on_scheduler(pkgutil.resolve_name, OUR_FORMAT)
        except (ImportError, AttributeError):
            found["the scheduler"] = None
        if lacking := [name for name, answer in found.items() if answer != storage.FORMAT_VERSION]:
            raise ConnectionError(
                f"This version of the Orange3-SwarmSVM add-on is not installed on {listed(lacking)}"
                f". Install it there, {WORK_HERE}"
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turns the cluster's own failures into messages. A job's errors pass through."""
        from distributed import KilledWorker

        try:
            yield
        except ImportError:  # on a worker that joined later
            self._require_add_on()
            raise
        except (CancelledError, KilledWorker, OSError) as error:
            self._require_workers()
            raise ConnectionError(
                f"{self._name} lost the workers that had this job, perhaps for lack of memory. "
                f"Try again, {WORK_HERE}"
            ) from error

    def results(self, jobs: Sequence[Callable[[Any], Any]]) -> Iterator[Any]:
        """`job(shared)` for each job, in order. Dask would wait for ever if no worker is left."""
        # Left alone, Dask gives a short batch to the one worker that holds the data.
        turns = cycle(abandonable(self._require_workers))
        submit = partial(self._client.submit, pure=False, allow_other_workers=True)
        with self._explaining():
            futures = [submit(job, self._shared, workers=next(turns)) for job in jobs]
        for future in futures:
            self._wait_for(future)
            with self._explaining():
                result = abandonable(future.result)
            yield result

    def _wait_for(self, future: Any) -> None:
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not (future.done() or ended.wait(POLL_SECONDS)):
            checkpoint()
            abandonable(self._require_workers)
