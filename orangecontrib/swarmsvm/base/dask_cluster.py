"""Jobs on a Dask cluster, with a plain message for each way in which it can let us down."""

import pkgutil
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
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


class DaskCluster:
    """A connection to a scheduler, whose workers have all been sent the same `shared` data."""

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
                [self._shared] = self._client.scatter([shared], broadcast=True, hash=False)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Disconnect, which drops the jobs that are still waiting."""
        self._client.close()

    def _require_workers(self, otherwise: str = "has no workers left") -> None:
        try:
            workers = self._client.nthreads()
        except Exception as error:  # Dask has no one class for a connection that is gone
            raise ConnectionError(f"{self._name} was lost. Start it again, {WORK_HERE}") from error
        if not workers:
            raise ConnectionError(f"{self._name} {otherwise}. Start one, {WORK_HERE}")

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
        with self._explaining():
            futures = [self._client.submit(job, self._shared, pure=False) for job in jobs]
        for future in futures:
            self._wait_for(future)
            with self._explaining():
                result = future.result()
            yield result

    def _wait_for(self, future: Any) -> None:
        ended = threading.Event()
        future.add_done_callback(lambda _: ended.set())
        while not (future.done() or ended.wait(POLL_SECONDS)):
            checkpoint()
            abandonable(self._require_workers)
