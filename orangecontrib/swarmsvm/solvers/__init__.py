"""The dual problem, the driver that grades every solver, and the solvers."""

from typing import Any

from .certificate import Certificate
from .decomposition import Decomposition
from .driver import solve
from .filter_sqp import FAL, FQP
from .interior_point import InteriorPoint
from .kpg import KPG
from .ksvm import KSVM
from .population import ES, PSO
from .problem import (
    DualProblem,
    Form,
    classification,
    least_squares,
    nu_classification,
    nu_regression,
    one_class,
    regression,
)
from .projected_gradient import PGC, PGN
from .smo import MVP, SMO
from .solution import Solution, Status, TraceColumns
from .solver import SOLVERS, Solver
from .spgal import SPGAL
from .sppo import SPPO

__all__ = [
    "ES", "FAL", "FQP", "KPG", "KSVM", "MVP", "PGC", "PGN", "PSO", "SMO", "SOLVERS", "SPGAL",
    "SPPO", "Certificate", "Decomposition", "DualProblem", "Form", "InteriorPoint",
    "Solution", "Solver", "Status", "TraceColumns", "classification", "least_squares", "named",
    "nu_classification", "nu_regression", "one_class", "regression", "solve",
]  # fmt: skip


def named(name: str | Solver, **settings: Any) -> Solver:
    """A solver by its name, as in `named("sppo", published=True, iterations=500)`."""
    if not isinstance(name, Solver):
        if not isinstance(name, str) or name not in SOLVERS:
            raise ValueError(f"There is no solver {name!r}; there are: {', '.join(SOLVERS)}.")
        name = SOLVERS[name]()
    return name.replace(**settings) if settings else name
