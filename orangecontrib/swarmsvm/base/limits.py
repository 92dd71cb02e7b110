"""Every limit on the size of a job."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

ROWS = 5_000_000
EXACT_ROWS = 500_000  # past this, rank=None gives a checked approximation
CLASSES = 500
SEARCH_CLASSES = 150  # Auto-SVM keeps every candidate's decisions for every pair
KERNEL_TERMS = 64
MATRIX_ROWS = 20_000  # a user's own matrix, and trainers that hold the kernel matrix
DISTANCE_ROWS = 5_000  # for Kernel Builder's Distances output
SWARM_ROWS = 30_000
FACTOR_VARIABLES = 10_000  # trainers that factorise it; regression has two variables a row
FULL_SPECTRUM_ROWS = 2_500  # past this, an indefinite kernel is repaired in low rank
FILE_COLUMNS = 2_000_000
ROW_CACHE_BYTES = 2**30

# By controller, which version 2 of Linux's control groups leaves blank.
GROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}
NO_CAP = 2**60  # version 1 writes a larger number for none


class TooLarge(ValueError):
    """The job is past a limit. Nothing has been allocated for it."""


def require_at_most(count: int, limit: int, what: str, advice: str) -> None:
    """Refuse a job that has more of `what` than the limit."""
    if count > limit:
        raise TooLarge(f"There are {count:,} {what}; the limit is {limit:,}. {advice}")


@cache
def _memory_groups(root: Path = Path("/")) -> list[tuple[Path, Path]]:
    """The files of limit and of usage, for each of Linux's control groups that caps our memory."""
    groups = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in GROUP_FILES:
                own = Path(path.lstrip("/"))
                # Inside a container, the top folder is its own group, whatever the path says.
                for folder in (
                    root / "sys/fs/cgroup" / controller / p for p in (own, *own.parents)
                ):
                    limit, usage = (folder / name for name in GROUP_FILES[controller])
                    if limit.exists() and (cap := limit.read_text().strip()).isdecimal():
                        groups += [(limit, usage)] if int(cap) < NO_CAP else []
    return groups


def _free_in_group(limit: Path, usage: Path) -> int:
    """Cached files count as used, but give way to us."""
    counts = dict(line.split() for line in limit.with_name("memory.stat").read_text().splitlines())
    files = ("inactive_file", "active_file")
    cached = sum(int(counts.get(f"total_{name}", counts.get(name, 0))) for name in files)
    return int(limit.read_text()) - int(usage.read_text()) + cached


def free_memory() -> int:
    """Bytes that this process can still allocate."""
    free = psutil.virtual_memory().available
    for group in _memory_groups():  # a container's limit, which psutil doesn't read
        with suppress(OSError, ValueError):
            free = min(free, _free_in_group(*group))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return max(int(free), 0)


def cache_bytes() -> int:
    """Bytes that one cache of kernel values may take."""
    return min(ROW_CACHE_BYTES, free_memory() // 4)


def require_memory(numbers: float, what: str, advice: str) -> None:
    """Refuse a job that needs more float64 `numbers` than fit in memory."""
    needed = 8 * numbers
    if needed > 2**26 and needed > (free := free_memory()):
        raise TooLarge(
            f"{what} needs {needed / 1e9:.1f} GB of memory, but {free / 1e9:.1f} GB is free. "
            f"{advice}"
        )
