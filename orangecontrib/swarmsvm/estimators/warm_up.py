"""Loading the compiled loops ahead of a fit, so that a wait can be explained or left untimed."""

import numpy as np
import scipy.sparse as sp

from ..base import monitor
from ..base.threads import abandonable
from ..gram.float32 import FEWEST_ROWS
from ..solvers import SOLVERS
from .svm import SVC

_ready: set[str] = set()


def _stages(solver: str, rows: int) -> set[str]:
    """The float32 loops take as long to compile as all the rest, and few rows don't need them."""
    return {solver, "float32"} if solver == "decomposition" and rows >= FEWEST_ROWS else {solver}


def is_warm(solver: str, rows: int) -> bool:
    """Whether the loops are loaded that this solver needs for so many rows."""
    return _stages(solver, rows) <= _ready


def warm_up(solver: str, rows: int) -> None:
    """The first call after an install compiles; later processes only load."""
    X = np.random.default_rng(0).normal(size=(700, 2))
    y = X[:, 0] > X[:, 1] ** 2 - 1
    for stage in _stages(solver, rows) - _ready:
        with monitor.watching(monitor.Monitor()):
            if stage == "float32":
                SVC(C=300, probability=True).fit_in_detail(X, y)
            elif stage == "decomposition":
                SVC(probability=True).fit_in_detail(X[:60], y[:60])
            else:
                SVC(solver=solver, max_iter=40).fit_in_detail(X[:60], y[:60])
        _ready.add(stage)


def warm_up_everything() -> None:
    """Load every solver's loops, so that none is timed while it compiles."""
    if "everything" not in _ready:
        abandonable(_fit_with_every_loop)
        _ready.add("everything")


def _fit_with_every_loop() -> None:
    X = np.random.default_rng(0).normal(size=(1100, 2))
    y = np.sin(9 * X[:, 0]) > X[:, 1]
    with monitor.watching(monitor.Monitor()):
        for solver in SOLVERS:
            warm_up(solver, len(y))
        for kernel in ("linear", "rbf"):  # these reach the loops for larger problems
            SVC(kernel=kernel, C=100, probability=True, max_iter=10**6).fit_in_detail(X, y)
        SVC(kernel="linear").fit_in_detail(X, y)
        SVC(kernel="linear").fit_in_detail(sp.identity(len(y), format="csr"), y)
        for gamma in (1e3, 1.0):  # nearly every variable is free, and then few are
            SVC(kernel="laplacian", gamma=gamma, C=10).fit_in_detail(X, y)
        categories = np.eye(50)[np.arange(len(y)) % 50]
        for most in (-1, 10**6):  # in a batch, and by the driver
            SVC(C=10, probability=True, max_iter=most).fit_in_detail(np.hstack([X, categories]), y)
