"""The gradient Kβ + q, kept up to date as β moves, and how far it may be wrong."""

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..gram.matrix import KernelOperator
from .problem import DualProblem

FLOAT64_ROUNDING = 1e-15  # of one product, relative to the largest |K| and the step's length


def _dot(x: Array, z: Array) -> float:
    """BLAS would wake its threads for a long one, and they spin against ours."""
    return loops.tiles.dot(x, z)


class Gradient:
    """Kβ + q as a function of β alone. It remembers the last β, and pays only for what changed.

    Where a method takes `through`, that is a quicker form of the same matrix to multiply by. If it
    is in float32, the gradient keeps a bound on its errors until `refine` removes them.
    """

    def __init__(
        self, gram: KernelOperator, beta: Array, value: Array, error_bounds: Array | None = None
    ) -> None:
        self.gram = gram
        self.beta = beta.copy()
        self.weights: Array | None = None  # see `adopt`
        self.float32: KernelOperator | None = None  # the last such form that it went through
        self._value = value
        self._squared_steps = 0.0
        self._error_bounds = error_bounds  # for each entry, per unit of Σ|β|

    @classmethod
    def of(cls, problem: DualProblem) -> "Gradient":
        """At β = 0."""
        return cls(problem.gram, np.zeros(problem.size), problem.linear)

    def copy(self, gram: KernelOperator | None = None) -> "Gradient":
        """One that can move on its own. With a float32 `gram` it is rough, and never refined."""
        return Gradient(gram or self.gram, self.beta, self._value, self._error_bounds)

    @property
    def is_rough(self) -> bool:
        """Whether its own matrix is in float32."""
        return self.gram.error_bounds is not None

    def detached(self) -> "Gradient":
        """A copy that holds no matrix, and so knows only its value at the present β."""
        return Gradient(KernelOperator(), self.beta, self._value)

    def __call__(self, beta: Array, through: KernelOperator | None = None) -> Array:
        """The caller must not change the result."""
        changed = (beta != self.beta).nonzero()[0]
        if len(changed):
            gram = through or self.gram
            step = beta[changed] - self.beta[changed]
            self._value = self._value + gram.product(changed, step)
            self.beta[changed] = beta[changed]
            self.weights = None
            self._count_rounding(gram, _dot(step, step))
        return self._value

    def _count_rounding(self, gram: KernelOperator, squared_steps: float) -> None:
        self._squared_steps += squared_steps
        if gram.error_bounds is not None:
            self.float32, self._error_bounds = gram, gram.error_bounds

    def part(self, index: Array, through: KernelOperator) -> "Gradient":
        """The gradient of some variables, for as long as only they change."""
        return Gradient(through.subset(index), self.beta[index], self._value[index])

    def rejoin(self, index: Array, part: "Gradient", through: KernelOperator) -> None:
        """Catch up with a part, whose own entries need no second computing."""
        step = part.beta - self.beta[index]
        changed = step.nonzero()[0]
        is_outside = np.ones(len(self.beta), bool)
        is_outside[index] = False
        outside = is_outside.nonzero()[0]
        value = self._value.copy()
        if len(changed) and len(outside):
            value[outside] += through.product_at(outside, index[changed], step[changed])
        value[index] = part._value
        self.beta[index] = part.beta
        self._value = value
        self._count_rounding(through, part._squared_steps)

    def jump(self, beta: Array, value: Array) -> None:
        """Move to a point whose value is a linear combination of values that this has had."""
        step = beta - self.beta
        self._squared_steps += _dot(step, step)
        self.beta, self._value = beta, value

    def adopt(self, problem: DualProblem, beta: Array, weights: Array) -> None:
        """Stand for the model with these weights. The certificate checks that they are Fᵀβ."""
        self.beta = beta.copy()
        self.weights = weights
        self._value = problem.gradient_of(problem.factor, weights)
        self._squared_steps = 0.0

    def refine(self, problem: DualProblem) -> bool:
        """Compute in float64 each entry that float32 may have put on the wrong side of the bias.

        The others can't affect the violation, the gap or the bias, and leave the dual value right
        to about 1e-6. Says whether there were any.
        """
        if self._error_bounds is None or self.is_rough:
            return False
        beta, value, box = self.beta, self._value.copy(), problem.box
        support = beta.nonzero()[0]
        errors, origin = np.zeros((2, len(beta)))
        path = origin, self._squared_steps, beta, value, problem.linear
        loops.certificate.add_float32_errors(self._error_bounds, *path, errors)
        found = False
        while ((hold := box.survey(value, beta).hold) < errors).any():
            rows = (hold < loops.certificate.REFINED_BEYOND * errors).nonzero()[0]
            value[rows] = problem.linear[rows] + self.gram.product_at(rows, support, beta[support])
            errors[rows] = 0.0
            found = True
        self._value = value
        self._error_bounds = self._error_bounds * (errors > 0)
        return found

    def rounding_error(self) -> float:
        """About how wrong a float64 entry may be, after all that has been added and taken away."""
        return FLOAT64_ROUNDING * self.gram.magnitude * self._squared_steps**0.5

    def forget(self, problem: DualProblem) -> None:
        """Go back to β = 0, so that the next value is computed afresh."""
        self.beta[:] = 0.0
        self._value = problem.linear
        self._squared_steps = 0.0
        self._error_bounds = None
