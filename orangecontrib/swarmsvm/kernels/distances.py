"""Kernels made from a distance: one of Orange's, or the user's own matrix."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..base import codes, limits
from ..base.arrays import Array, plain
from ..base.settings import setting
from .algebra import BaseKernel, Instruction, Parameter, Spread
from .documentation import documented
from .library import GAMMA


class Metric(NamedTuple):
    """The distance is a·t + b of the measure t (under `shape`); its square is t if a is 0."""

    title: str
    measure: int
    row_form: str = ""
    shape: int = codes.GAUSS
    a: float = 1.0
    b: float = 0.0
    scalable: bool = True  # False where scaling would move the zeros that the distance counts


METRICS = {
    "euclidean": Metric("Euclidean", codes.SQUARED, a=0),
    "manhattan": Metric("Manhattan", codes.MANHATTAN),
    "mahalanobis": Metric("Mahalanobis", codes.SQUARED, "whitened", a=0),
    "hamming": Metric("Hamming", codes.MISMATCH, scalable=False),
    "cosine": Metric("Cosine", codes.DOT, "unit", a=-1, b=1, scalable=False),
    "jaccard": Metric("Jaccard", codes.JACCARD, "binary", scalable=False),
    "pearson": Metric("Pearson", codes.DOT, "centred", a=-0.5, b=0.5),
    "pearson-absolute": Metric("Absolute Pearson", codes.DOT, "centred", codes.GAUSS_OF_ABS, -1, 1),
    "spearman": Metric("Spearman", codes.DOT, "ranked", a=-0.5, b=0.5),
    "spearman-absolute": Metric(
        "Absolute Spearman", codes.DOT, "ranked", codes.GAUSS_OF_ABS, -1, 1
    ),
    "bhattacharyya": Metric("Bhattacharyya", codes.DOT, "root", codes.GAUSS_OF_LOG, scalable=False),
}


def _automatic_gamma(metric: Metric, spread: Spread) -> float:
    """2 / mean D², which is the RBF kernel's usual width when D is Euclidean."""
    if not metric.a:
        return 1 / spread.total
    return 2 / (spread.mean_square(Instruction(metric.shape, metric.a, metric.b)) or 1.0)


@documented
@dataclass(frozen=True)
class DistanceSubstitution(BaseKernel):
    """exp(−γ·D(x,z)²): the RBF kernel on another distance. It may be indefinite."""

    kind, title, pattern = "distance", "Distance substitution", "exp(−{gamma}·{metric}(x,z)²)"
    metric: str = setting(
        "manhattan",
        "Distance",
        "The distance that takes the place of the Euclidean one in the RBF kernel.",
        choices={name: metric.title for name, metric in METRICS.items()},
    )
    gamma: float | None = GAMMA.field()
    # Hamming's distance is a share of the columns, whose number is known only once fitted.
    unit: float = field(default=1.0, kw_only=True, repr=False)

    @property
    def measure(self) -> int:
        return METRICS[self.metric].measure

    @property
    def row_form(self) -> str:
        return METRICS[self.metric].row_form

    @property
    def scalable(self) -> bool:
        return METRICS[self.metric].scalable

    @property
    def is_psd(self) -> bool:
        return self.measure == codes.SQUARED

    def with_width(self, spread: Spread) -> BaseKernel:
        unit = 1 / len(spread.variances()) if self.metric == "hamming" else 1.0
        gamma = self.gamma or _automatic_gamma(METRICS[self.metric], spread) / unit**2
        return self.replace(gamma=gamma, unit=unit)

    def instruction(self) -> Instruction:
        metric, gamma = METRICS[self.metric], self.gamma or 1
        if not metric.a:
            return Instruction(codes.EXP, -gamma)
        return Instruction(metric.shape, metric.a * self.unit, metric.b, gamma)


class Asymmetric(ValueError):
    """A matrix that should be symmetric is not."""


def checked_matrix(values: Any) -> Array:
    """A user's square, finite, symmetric matrix."""
    shape = np.shape(values)
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        size = " × ".join(map(str, shape))
        raise ValueError(f"A precomputed matrix must be square, but this one is {size}.")
    limits.require_at_most(shape[0], limits.MATRIX_ROWS, "rows in the matrix", "Use a sample.")
    matrix = plain(values)
    size = max(abs(matrix.min()), abs(matrix.max()))
    if not np.isfinite(size):
        i, j = np.argwhere(~np.isfinite(matrix))[0] + 1
        raise ValueError(
            f"The matrix has a missing (NaN) or infinite value in row {i}, column {j}. "
            "Fill it in or remove that row."
        )
    for top in range(0, len(matrix), 64):
        difference = np.abs(
            matrix[top : top + 64, : top + 64].T - matrix[: top + 64, top : top + 64]
        )
        if difference.max() > 1e-6 * size:
            j, i = np.unravel_index(difference.argmax(), difference.shape)
            raise Asymmetric(
                f"The matrix is not symmetric: row {top + i + 1}, column {j + 1} holds "
                f"{matrix[top + i, j]:g}, but its mirror holds {matrix[j, top + i]:g}. "
                "Average the matrix with its transpose."
            )
    return matrix


@dataclass(frozen=True)
class Precomputed(BaseKernel):
    """The user's own matrix. The last column of X gives each row's position in it.

    `rows` says which table rows those are; the Orange learners read it to make that column.
    """

    kind, title = "matrix", "Your own matrix"
    measure, is_psd, scalable = codes.LOOKUP, False, False
    matrix: Any = field(default=None, repr=False, compare=False)
    holds: str = setting(
        "distances",
        "Values are",
        "Distances become exp(−γ·D²); similarities are the kernel as they are.",
        choices={"distances": "Distances", "similarities": "Similarities"},
    )
    gamma: float | None = GAMMA.field()
    rows: Any = field(default=None, repr=False, compare=False, kw_only=True)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Precomputed)
            and (self.holds, self.gamma) == (other.holds, other.gamma)
            and np.array_equal(self.matrix, other.matrix)
        )

    @property
    def pattern(self) -> str:  # type: ignore[override]
        """The formula, which depends on what the matrix holds."""
        return "exp(−{gamma}·D(x,z)²)" if self.holds == "distances" else "S(x,z)"

    def with_width(self, spread: Spread) -> BaseKernel:
        if self.gamma or self.holds == "similarities":
            return self
        return self.replace(gamma=_automatic_gamma(Metric("", codes.LOOKUP), spread))

    def instruction(self) -> Instruction:
        if self.holds == "similarities":
            return Instruction(codes.AFFINE, 1.0)
        return Instruction(codes.GAUSS, 1.0, 0.0, self.gamma or 1)

    def parameters(self) -> list[Parameter]:
        return super().parameters() if self.holds == "distances" else []

    def literal(self) -> dict[str, Any]:
        matrix = None if self.matrix is None else np.asarray(self.matrix).tolist()
        return super().literal() | {"matrix": matrix}
