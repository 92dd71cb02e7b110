"""How a fit ended, in figures and in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..base.storage import stored
from ..solvers import Solution, Status

_OPENINGS = {
    Status.OPTIMAL: "Optimal",
    Status.LOCAL_OPTIMUM: "Local optimum (the kernel is indefinite)",
    Status.OWN_STOP: "Met the thesis's own stopping rule",
    Status.STALLED: "Stalled short of the optimum",
    Status.OUT_OF_ITERATIONS: "Stopped at the iteration limit",
    Status.OUT_OF_TIME: "Stopped at the time limit",
    Status.STOPPED: "Stopped early",
}
_REPAIRED = {
    "as-is": "it was used as is",
    "clip": "its negative eigenvalues were clipped",
    "flip": "its negative eigenvalues were flipped",
    "shift": "its diagonal was shifted",
}

IN_PRIMAL = (
    "The features or C are too large for this trainer's usual method, so Newton's method on the "
    "weights took its place."
)
NU_RAISED = (
    "The classes overlap too much for so small a ν, so about the least ν that leaves a margin took "
    "its place. A larger ν will probably predict better."
)


@stored("outcome")
@dataclass(frozen=True)
class FitSummary:
    """Over all pairs of classes: the worst status and violation, and the sums of the rest."""

    status: str
    iterations: int
    evaluations: int
    dual: float
    gap: float  # relative; NaN for an indefinite kernel used as is
    violation: float
    support_vectors: int
    seconds: float
    repair: str | None = None  # None if the kernel needed none
    repair_chosen: bool = False  # by cross-validation
    rank: int = 0  # of the approximation, if one is in use
    ill_conditioned: bool = False
    in_primal: bool = False  # a linear problem too ill-conditioned for the chosen solver
    sample: int = 0  # the number of rows, if only a sample was trained on
    is_checked: bool = False  # held-out rows chose between a sample and a low rank
    nu_raised: bool = False  # ν was too small to leave a margin
    has_threshold: bool = False  # the probabilities use one in place of the bias
    ridge: float = 0.0  # what a published method added to the kernel's diagonal
    gains: dict[str, float] = field(default_factory=dict)  # dual value, by each part of a swarm

    @classmethod
    def of(cls, solutions: Sequence[Solution], **facts: object) -> "FitSummary":
        """From the subproblems' solutions, and the other fields as `facts`."""
        certificates = [solution.certificate for solution in solutions]
        dual, gap = sum(c.dual for c in certificates), sum(c.gap for c in certificates)
        gains: dict[str, float] = {}
        for solution in solutions:
            for part, gain in (solution.gains or {}).items():
                gains[part] = gains.get(part, 0.0) + gain
        return cls(
            Status.worst(solution.status for solution in solutions).value,
            sum(solution.iterations for solution in solutions),
            sum(solution.evaluations for solution in solutions),
            dual,
            gap / (max(abs(dual), abs(dual + gap)) or 1.0),
            max(c.violation for c in certificates),
            ridge=max(solution.ridge for solution in solutions),
            gains=gains,
            **facts,  # type: ignore[arg-type]
        )

    @property
    def solved(self) -> bool:
        """Whether every subproblem met the optimality conditions."""
        return Status(self.status).solved

    @property
    def distance(self) -> str:
        """A sentence on how near the optimum it is."""
        # Near a hard margin, C times the least violation dwarfs the dual value.
        if self.gap != self.gap or (self.solved and self.gap > 0.01):
            return f"The optimality conditions hold to within {self.violation:.2g}."
        if self.gap > 0.5:
            return "The dual value may be far from the optimum."
        percent = max(100 * self.gap, 1e-4)
        return f"The dual value is within {float(f'{percent:.2g}'):g}% of the optimum."

    @property
    def advice(self) -> str:
        """What to do about a fit that ended short; empty otherwise."""
        if self.solved:
            return ""
        if self.status == Status.STOPPED:
            return "Train again, and let it finish, to get closer."
        if self.status == Status.OWN_STOP:
            return "Turn off 'As published' to reach the optimum."
        if self.ill_conditioned:
            return (
                "The problem is ill-conditioned: scale the features, or lower C, γ or the degree."
            )
        return "Allow more iterations or time, or use Fast SVM, to get closer."

    @property
    def notes(self) -> list[str]:
        """A sentence for each thing that was done other than as asked."""
        notes = []
        if self.repair:
            why = ", which did best in cross-validation" if self.repair_chosen else ""
            notes.append(f"The kernel is indefinite, so {_REPAIRED[self.repair]}{why}.")
        if self.has_threshold:
            notes.append(
                "The kernel is so narrow that rows are barely alike, so cross-validation chose "
                "where the class changes. A lower γ may do better."
            )
        if self.in_primal:
            notes.append(IN_PRIMAL)
        if self.ridge:
            notes.append(
                f"As in the thesis, {self.ridge:g} was added to the kernel's diagonal, which "
                "changes the problem; the distance is to the optimum of the one that was asked."
            )
        if self.nu_raised:
            notes.append(NU_RAISED)
        if self.rank:
            notes.append(f"The kernel is approximated with rank {self.rank}.")
        if self.sample:
            notes.append(f"The model is the exact one for a sample of {self.sample:,} rows.")
        if self.is_checked:
            notes[-1] += " Of a low rank and a sample, that did better on held-out rows."
        return notes

    def __str__(self) -> str:
        vectors = f"{self.support_vectors:,} support vector{'s' * (self.support_vectors != 1)}"
        headline = f"{_OPENINGS[Status(self.status)]}: {vectors}, {max(self.seconds, 0.01):.2f} s."
        return " ".join([headline, self.distance, *self.notes])
