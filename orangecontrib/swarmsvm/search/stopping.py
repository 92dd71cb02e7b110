"""Ending a stage of the search when the user presses Stop or the time is up."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..base import monitor


@dataclass
class Stage:
    """What became of the work inside `interruptible`."""

    is_cut: bool = False


@contextmanager
def interruptible(deadline: float = math.inf) -> Iterator[Stage]:
    """The work inside is dropped at its next checkpoint after `deadline` or a request to finish.

    `deadline` is on `time.monotonic`. A request to give up altogether still raises `Cancelled`.
    """
    outer, stage = monitor.current(), Stage()

    def must_end() -> bool:
        return outer.should_stop() or outer.should_finish() or time.monotonic() > deadline

    try:
        with monitor.watching(replace(outer, should_stop=must_end)):
            yield stage
    except monitor.Cancelled:
        monitor.checkpoint()
        stage.is_cut = True
