"""`space="evolved"`: genetic programming as one of the search's explorers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from .candidates import Candidate
from .evolution import GENERATION, Builder, Evolution
from .genome import Tree
from .islands import Evaluate, Proposal
from .learning import segments_of


def _groups(data: TrainingSet) -> list[list[int]]:
    """The encoded columns of each feature, so that a category comes and goes as a whole."""
    segments = segments_of(data)
    if segments is None:
        return [[column] for column in range(data.X.shape[1])]
    numbers = [[number.column] for number in segments.numbers]
    return numbers + [columns.tolist() for columns in segments.categories]


class Evolver:
    """Each of its turns is a generation. Indefinite kernels are trained as they are.

    Its candidates are `usual` with another kernel and C. For `fit_widths`, see `Builder`.
    """

    is_young, batch = False, GENERATION

    def __init__(
        self, usual: Candidate, data: TrainingSet, fit_widths: Callable[[Kernel], Kernel], seed: int
    ) -> None:
        self._usual, self._build = usual, Builder(_groups(data), fit_widths)
        self._evolution = Evolution(len(self._build.groups), seed)
        self.fitness = np.inf

    def _proposal(self, tree: Tree) -> Proposal:
        candidate = replace(
            self._usual,
            kernel=self._build(tree),
            C=10**tree.cost,
            handicap=self._build.size_factor(tree),
        )
        return candidate, {"log₁₀ C": tree.cost, "Parts": len(tree.leaves)}

    def advance(self, evaluate: Evaluate, progress: float) -> None:
        """One generation."""
        self._evolution.advance(lambda trees: evaluate(list(map(self._proposal, trees))))
        self.fitness = self._evolution.population[0].fitness
