"""The dual problem as the population optimisers see it: a function of α ≥ 0 over a box."""

from functools import partial

import numpy as np

from .. import loops
from ..base.arrays import Array
from ..base.codes import STRIP
from ..base.monitor import checkpoint
from ..base.threads import in_ranges
from ..gram.matrix import Gram
from ..optimizers.population import Objective
from .problem import DualProblem

STORED_VARIABLES = 4000  # past this, only the packed half of the matrix is kept


class QuadraticForm:
    """The objective for many β at once, from the upper half of K packed in strips."""

    def __init__(self, gram: Gram) -> None:
        self._size, self._strips = gram.size, -(-gram.size // STRIP)
        memory = np.zeros(STRIP * STRIP * self._strips * (self._strips + 1) // 2 + 8)
        self._packed = memory[loops.simd.line_start(memory) :]
        offset, everything = 0, np.arange(gram.size)
        for left in range(0, gram.size, 16 * STRIP):
            checkpoint()
            block = gram.block(
                everything[: left + 16 * STRIP], everything[left : left + 16 * STRIP]
            )
            for first in range(left, len(block), STRIP):
                columns = block[: first + STRIP, first - left : first - left + STRIP]
                strip = self._packed[offset : offset + (first + STRIP) * STRIP].reshape(-1, STRIP)
                strip[: len(columns), : columns.shape[1]] = columns
                strip[:first] *= 2
                offset += strip.size

    def __call__(self, alphas: Array, signs: Array, linear: Array) -> Array:
        """½βᵀKβ and qᵀβ, as two rows."""
        parts = np.zeros((self._strips, 2, len(alphas)))
        add = partial(
            loops.particles.dual_parts, self._packed, alphas, signs, linear, self._size, parts
        )
        in_ranges(add, self._strips, len(alphas) * self._size**2 / 2, 1)
        return np.add.reduce(parts)


class DualObjective(Objective):
    """The negative dual value.

    If `balanced`, each point is first projected onto yᵀα = 0 and then scaled to the best point on
    its ray, which costs nothing more to value.
    """

    def __init__(self, problem: DualProblem, balanced: bool) -> None:
        super().__init__(self._values, np.zeros(problem.size), problem.upper - problem.lower)
        self.problem, self.signs, self._balanced = problem, problem.signs, balanced
        self.gram = problem.gram
        self._form = QuadraticForm(getattr(self.gram, "distinct", self.gram))
        self._matrix = self.gram.dense() if problem.size <= STORED_VARIABLES else None

    def _values(self, alphas: Array) -> Array:
        problem = self.problem
        if self._balanced:
            loops.particles.project_each(alphas, self.signs, problem.lower, problem.upper)
        terms = self._form(alphas, self.signs, problem.linear)
        quadratic, linear = terms[0], terms[1]
        if not self._balanced:
            return quadratic + linear
        scale = np.clip(-linear / np.maximum(2 * quadratic, 1e-300), 1e-6, 1.0)
        alphas *= scale[:, None]
        return scale * (scale * quadratic + linear)

    def nudge(self, point: Array, value: float, coordinate: int, to: float) -> float:
        if self._balanced:
            return super().nudge(point, value, coordinate, to)
        if self._matrix is None:
            row = self.gram.block(np.arange(len(point)), np.array([coordinate]))[:, 0]
        else:
            row = self._matrix[coordinate]
        slope = row @ (point * self.signs) + self.problem.linear[coordinate]
        change = (to - point[coordinate]) * self.signs[coordinate]
        point[coordinate] = to
        self.evaluations += 1
        return value + change * (slope + change * row[coordinate] / 2)
