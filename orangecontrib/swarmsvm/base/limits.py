"""Every limit on the size of a job."""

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


class TooLarge(ValueError):
    """The job is past a limit. Nothing has been allocated for it."""


def require_at_most(count: int, limit: int, what: str, advice: str) -> None:
    if count > limit:
        raise TooLarge(f"There are {count:,} {what}; the limit is {limit:,}. {advice}")


def free_memory() -> int:
    """Bytes that this process can still allocate."""
    free = psutil.virtual_memory().available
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
