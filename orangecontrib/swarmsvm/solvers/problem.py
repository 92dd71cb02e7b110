"""The one problem that every solver solves:

    minimise ½βᵀKβ + qᵀβ   with   Σβ = 0   and   lower ≤ β ≤ upper.

It is the usual dual with β = y∘α, which leaves no labels in it. The model is
f(x) = Σβᵢ·k(xᵢ, x) + b.
"""

from dataclasses import dataclass, replace

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..gram.matrix import FeatureMatrix, Gram, RepeatedGram


@dataclass(frozen=True, eq=False)
class DualProblem:
    gram: Gram
    linear: Array
    lower: Array
    upper: Array
    convex: bool = True

    @property
    def size(self) -> int:
        return len(self.linear)

    @property
    def rows(self) -> Array:
        """The training row of each variable."""
        gram = self.gram
        return gram.index if isinstance(gram, RepeatedGram) else np.arange(self.size)

    @property
    def signs(self) -> Array:
        """y, such that α = y∘β."""
        return np.where(self.upper > 0, 1.0, -1.0)

    @property
    def factor(self) -> FeatureMatrix:
        factor = self.gram.factor()
        assert factor is not None
        return factor

    def gradient_of(self, factor: FeatureMatrix, weights: Array) -> Array:
        """F·w + q"""
        return self.linear + factor.times(weights)[self.rows]

    def by_row(self, beta: Array) -> Array:
        return np.bincount(self.rows, beta) if isinstance(self.gram, RepeatedGram) else beta

    def reweighted(self, shares: Array) -> "DualProblem":
        """The same problem with each row's bounds scaled; a share of 0 leaves the row out."""
        shares = shares[self.rows]
        return replace(self, lower=self.lower * shares, upper=self.upper * shares)

    def nearest_feasible(self, point: Array) -> Array:
        """Variables that are on a bound stay there, if the free ones can restore Σβ = 0."""
        beta = point.copy()
        loops.certificate.rebalance(beta, self.lower, self.upper, 0.0)
        return beta


def classification(gram: Gram, positive: Array, costs: Array, convex: bool = True) -> DualProblem:
    """`costs` is C times each row's weight."""
    upper = costs * positive
    return DualProblem(gram, 1.0 - 2.0 * positive, upper - costs, upper, convex)


def regression(
    gram: Gram, targets: Array, costs: Array, epsilon: float, convex: bool = True
) -> DualProblem:
    """Each row has a variable that pulls the function up and one that pulls it down."""
    zeros = np.zeros(gram.size)
    return DualProblem(
        RepeatedGram(gram, np.tile(np.arange(gram.size), 2)),
        np.concatenate([epsilon - targets, -epsilon - targets]),
        np.concatenate([zeros, -costs]),
        np.concatenate([costs, zeros]),
        convex,
    )


def _dot(x: Array, z: Array) -> float:
    """BLAS would wake its threads for a long one, and they spin against ours."""
    return loops.tiles.dot(x, z)


class Gradient:
    """Kβ + q as a function of β alone. It remembers the last β, and pays only for what changed."""

    def __init__(self, gram: Gram, beta: Array, value: Array) -> None:
        self.gram, self.beta, self._value = gram, beta.copy(), value
        self._travelled = 0.0
        self.weights: Array | None = None  # see `adopt`
        self._blurred: Array | bool = False  # which entries have come through a draft

    @classmethod
    def of(cls, problem: DualProblem) -> "Gradient":
        return cls(problem.gram, np.zeros(problem.size), problem.linear)

    def copy(self) -> "Gradient":
        twin = Gradient(self.gram, self.beta, self._value)
        twin._blurred = self._blurred
        return twin

    def __call__(self, beta: Array) -> Array:
        """The caller must not change the result."""
        changed = (beta != self.beta).nonzero()[0]
        if len(changed):
            step = beta[changed] - self.beta[changed]
            self._value = self._value + self.gram.product(changed, step)
            self.beta[changed], self.weights = beta[changed], None
            self._travelled += _dot(step, step)
            self._blurred = self.gram.errors is not None or self._blurred
        return self._value

    def part(self, index: Array) -> "Gradient":
        """The gradient of some variables, for as long as only they change."""
        return Gradient(self.gram.subset(index), self.beta[index], self._value[index])

    def rejoin(self, index: Array, part: "Gradient") -> None:
        """Catch up with a part, whose own entries need no second computing."""
        step = part.beta - self.beta[index]
        changed, value = step.nonzero()[0], self._value.copy()
        outside = np.ones(len(value), bool)
        outside[index] = False
        rest = outside.nonzero()[0]
        if len(changed) and len(rest):
            value[rest] += self.gram.product_at(rest, index[changed], step[changed])
        value[index], self.beta[index], self._value = part._value, part.beta, value
        self._travelled += part._travelled
        self._blurred = self.gram.errors is not None or self._blurred

    def adopt(self, problem: DualProblem, beta: Array, weights: Array) -> None:
        """Stand for the model with these weights. The certificate checks that they are Fᵀβ."""
        self.beta, self.weights, self._travelled = beta.copy(), weights, 0.0
        self._value = problem.gradient_of(problem.factor, weights)

    def sharpen(self, problem: DualProblem) -> bool:
        """Compute in float64 each entry that a draft may have put on the wrong side of the bias.
        The others can't affect the violation, the gap or the bias, and leave the dual value right
        to about 1e-6. Says whether there were any.
        """
        if self._blurred is False:
            return False
        assert problem.gram.draft is not None
        beta, value, support = self.beta, self._value.copy(), self.beta.nonzero()[0]
        reach = np.abs(beta).sum() + 10 * self._travelled**0.5
        blur, found = reach * problem.gram.draft.errors * self._blurred, False
        # The dual value multiplies a support vector's error by C.
        if _dot(beta, beta) > 5 * abs(_dot(beta, problem.linear)):
            blur[support] *= 1e100
        while True:
            hold = loops.pairs.survey(value, beta, problem.lower, problem.upper)[1]
            if not (hold < blur).any():
                break
            rows = (hold < 1.2 * blur).nonzero()[0]
            exact = problem.gram.product_at(rows, support, beta[support])
            value[rows], blur[rows], found = problem.linear[rows] + exact, 0.0, True
        self._value, self._blurred = value, blur > 0
        return found

    def rounding_error(self) -> float:
        """About how wrong an entry may be, after everything that has been added and taken away."""
        return 1e-15 * self.gram.magnitude * self._travelled**0.5

    def forget(self, problem: DualProblem) -> None:
        self.beta[:], self._value, self._travelled = 0.0, problem.linear, 0.0
        if self._blurred is not False:
            self.gram, self._blurred = problem.gram, False
