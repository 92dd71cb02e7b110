"""Loading the compiled loops ahead of a fit, so that a wait can be explained or left untimed."""

import numpy as np
import scipy.sparse as sp

from ..base import monitor
from ..base.threads import abandonable
from ..solvers import SOLVERS
from .svm import SVC

_ready: set[str] = set()


def is_warm(solver: str) -> bool:
    """Whether this solver's loops are loaded."""
    return solver in _ready


def warm_up(solver: str = "decomposition") -> None:
    """The first call after an install compiles; later processes only load."""
    if solver not in _ready:
        X = np.random.default_rng(0).normal(size=(700, 2))
        y = X[:, 0] > X[:, 1] ** 2 - 1
        with monitor.watching(monitor.Monitor()):
            SVC(solver=solver, max_iter=40).fit_in_detail(X[:60], y[:60])
            if solver == "decomposition":  # a batch; then float32 and momentum
                SVC(probability=True).fit_in_detail(X[:60], y[:60])
                SVC(C=300, probability=True).fit_in_detail(X, y)
        _ready.add(solver)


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
            warm_up(solver)
        for kernel in ("linear", "rbf"):  # these reach the loops for larger problems
            SVC(kernel=kernel, C=100, probability=True).fit_in_detail(X, y)
        SVC(kernel="linear").fit_in_detail(sp.identity(len(y), format="csr"), y)
        categories = np.eye(50)[np.arange(len(y)) % 50]
        SVC(C=10, probability=True).fit_in_detail(np.hstack([X, categories]), y)
