"""What a solver is: frozen settings, and a generator of iterates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..base import limits
from ..base.arrays import Array
from ..base.settings import Settings, Spec
from ..base.storage import stored
from ..base.wording import listed
from ..gram.matrix import Gram
from .gradient import Gradient
from .problem import DualProblem, Form

SOLVERS: dict[str, type["Solver"]] = {}
USE_FAST_SVM = 'Fast SVM (solver="decomposition") can train on this data.'

ITERATIONS = Spec(
    None,
    "Iteration limit",
    "Training stops here, and says so, if it has not reached the optimum.",
    1,
    2**31 - 1,
    True,
    blank="auto",
    advanced=True,
)
PUBLISHED = Spec(
    False,
    "As published",
    "Follow the thesis exactly, flaws included. Leave it off for a model to rely on.",
)


class Step(NamedTuple):
    """A point on a solver's way."""

    beta: Array
    iterations: int  # so far
    evaluations: int = 0  # of the objective, where the method counts them
    worth_checking: bool = True  # False for a sign of life, while a check would be wasted
    weights: Array | None = None  # Fᵀβ, with the digits that β can't hold
    own_stop: bool = False  # the method's published stopping rule is met here
    ridge: float = 0.0  # what a published method has added to K's diagonal
    gains: Mapping[str, float] | None = None  # dual value gained so far by each part of a swarm


@dataclass(frozen=True)
class SolveContext:
    """What the driver lends a solver."""

    tol: float
    seed: int
    budget: int
    gradient: Gradient  # its `beta` is the starting point
    traced: bool  # a curve is being drawn, which must not change the path that a solver takes
    replayed: bool  # every small step is being kept, which may

    def stride(self, done: int, wanted: int) -> int:
        """How many iterations to take before yielding."""
        if self.replayed:
            wanted = min(wanted, done // 25 + 1)
        return max(min(wanted, self.budget - done), 1)


@dataclass(frozen=True, kw_only=True)
class Solver(Settings):
    """A method and its settings. Its class attributes and `storage` declare what it needs."""

    iterations: int | None = ITERATIONS.field()

    name: ClassVar[str]
    title: ClassVar[str]
    forms: ClassVar[frozenset[Form]] = frozenset({Form.ZERO_SUM})  # the problems that it solves
    needs_convexity: ClassVar[bool] = False
    row_limit: ClassVar[int] = limits.MATRIX_ROWS
    variable_limit: ClassVar[int] = 2 * limits.ROWS
    matrices: ClassVar[float] = 1.25  # the memory it needs, in kernel matrices

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            SOLVERS[cls.name] = stored(f"solver/{cls.name}")(cls)

    @property
    def is_published(self) -> bool:
        """Whether it follows a thesis to the letter."""
        return getattr(self, "published", False)

    @property
    def ends_early(self) -> bool:
        """Whether stopping short of the optimum is in its nature, and so needs no warning."""
        return self.is_published

    @property
    def drops_bias(self) -> bool:
        """Whether it ignores the constraint Σβ = 0."""
        return False

    def default_budget(self, variables: int) -> int:
        """The iteration limit when none is set."""
        return max(5_000_000, 500 * variables)

    def storage(self, problem: DualProblem) -> Gram:
        """The form of the Gram matrix that `iterate` and the certificate are given."""
        return problem.gram.stored()

    def require_supports(self, form: Form) -> None:
        """Refuse a kind of problem that it can't solve, and name the solvers that can."""
        if form not in self.forms:
            able = [f'{s.title} (solver="{s.name}")' for s in SOLVERS.values() if form in s.forms]
            raise ValueError(f"{self.title} can't train {form}. These can: {listed(able)}.")

    def require_convex(self, problem: DualProblem) -> None:
        """Refuse an indefinite kernel, if this solver or the problem has no use for one."""
        if problem.convex:
            return
        if problem.form is Form.LEAST_SQUARES:
            raise ValueError(
                "The squared loss has no minimum with a kernel that is indefinite on this data. "
                "Let the kernel be repaired (auto, clip, flip or shift)."
            )
        if self.needs_convexity:
            raise ValueError(
                f"{self.title} needs a positive semidefinite kernel, and this one is indefinite on "
                "this data. Let it be repaired (auto, clip, flip or shift), or train it as is with "
                "Fast SVM or Predator-Prey SVM."
            )

    def require_fits(self, rows: int, variables: int) -> None:
        """Refuse, before anything is allocated, a problem that is too large for this solver."""
        side = variables if self.needs_convexity and self.matrices > 2 else rows
        numbers = self.matrices * side * side
        if rows > self.row_limit or variables > self.variable_limit:
            most = min(self.row_limit, self.variable_limit * rows // variables)
            need = f", which would need {8e-9 * numbers:.1f} GB of memory" if numbers else ""
            raise limits.TooLarge(
                f"{self.title} takes at most {most:,} rows at a time, but there are {rows:,}"
                f"{need}. {USE_FAST_SVM if numbers else 'Use a sample.'}"
            )
        limits.require_memory(numbers, f"{self.title} on {rows:,} rows", USE_FAST_SVM)

    def iterate(self, problem: DualProblem, run: SolveContext) -> Iterator[Step]:
        """Yield ever better points. The driver says when to stop; returning means stalled."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Factorising(Solver):
    """A solver that factorises the whole matrix."""

    needs_convexity = True
    variable_limit = limits.FACTOR_VARIABLES
    matrices = 4.0
