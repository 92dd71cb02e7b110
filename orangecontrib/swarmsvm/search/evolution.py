"""Kernels evolved by genetic programming (the next step that Silva proposes in her section 8.5).

Each generation breeds new structures, which inherit their parents' numbers, and keeps the best
distinct ones. Then a predator-prey swarm tunes the numbers and C of one of the leaders.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..base.arrays import Array
from ..kernels import Kernel
from ..kernels.algebra import KINDS, BaseKernel, sum_of
from ..optimizers.population import Objective
from ..optimizers.scouts import LocalScout
from ..optimizers.swarm import PREDATOR_PREY, Swarm
from .genome import Breeder, Leaf, Product, Tree

SURVIVORS, CHILDREN = 10, 24
TOURNAMENT = 3
CROSSOVER = 0.2  # the share of children that have two parents
SECOND_MUTATION = 0.3  # lets a child cross a valley that one change can't
TUNED_LEADERS = 3  # the swarm takes the one of these that it has tuned least
PARTICLES, FLIGHTS = 4, 2
GENERATION = CHILDREN + PARTICLES + FLIGHTS * (PARTICLES + 1)  # the most trees that one values
TUNING_REACH = 0.7  # how far the swarm may take each number in a generation, in powers of ten
# The cost of size, as shares of the loss: a leaf must earn 8%, and all the columns 10%.
LEAF_COST, COLUMNS_COST = 0.08, 0.1


class Builder:
    """Turns trees into kernels.

    `groups` holds the encoded columns of each of the table's columns. `fit_widths` scales a kernel
    as the search does, and sets its automatic widths from the training rows.
    """

    def __init__(
        self, groups: Sequence[Sequence[int]], fit_widths: Callable[[Kernel], Kernel]
    ) -> None:
        self.groups, self._fit_widths = groups, cache(fit_widths)

    def _factor(self, leaf: Leaf) -> BaseKernel:
        kernel: Kernel = KINDS[leaf.kind]()
        if leaf.kind == "poly":
            kernel = kernel.replace(degree=2)
        if len(leaf.columns) < len(self.groups):
            kernel = kernel.on(sorted(c for column in leaf.columns for c in self.groups[column]))
        factor = self._fit_widths(kernel).factors[0]
        if gamma := getattr(factor, "gamma", None):
            return factor.replace(gamma=gamma * 10**leaf.width)
        if sigma := getattr(factor, "sigma", None):
            return factor.replace(sigma=sigma / 10**leaf.width)
        return factor

    def size_factor(self, tree: Tree) -> float:
        """What a tree's loss is multiplied by."""
        columns = sum(len(leaf.columns) for leaf in tree.leaves)
        return 1 + LEAF_COST * len(tree.leaves) + COLUMNS_COST * columns / len(self.groups)

    def __call__(self, tree: Tree) -> Kernel:
        """A linear leaf is divided by its number of columns, to be near 1 as the others are."""
        terms = []
        for leaves, weight, sign in tree.products:
            size = np.prod([len(leaf.columns) for leaf in leaves if leaf.kind == "linear"])
            relative = 10 ** (weight - tree.products[0].weight)
            terms.append((float(sign * relative / size), [self._factor(leaf) for leaf in leaves]))
        return sum_of(terms)


@dataclass(frozen=True)
class Individual:
    """A tree, and its loss with the cost of its size."""

    tree: Tree
    fitness: float


class Evolution:
    """The state of a search, which `advance` takes on by one generation."""

    def __init__(self, columns: int, seed: int) -> None:
        self._columns, self._rng = columns, np.random.default_rng(seed)
        self._breeder = Breeder(columns, self._rng)
        self._tunings: Counter[tuple[object, ...]] = Counter()
        self.population: list[Individual] = []  # the best first

    def advance(self, evaluate: Callable[[list[Tree]], Array]) -> None:
        """Breed, select, and tune one leader.

        `evaluate` gives the fitness of a batch of trees; ∞ for those that it has no budget for.
        """

        def admit(trees: list[Tree]) -> Array:
            fitness = evaluate(trees)
            self._select([*map(Individual, trees, fitness)])
            return fitness

        admit(self._children() if self.population else self._founders())
        leaders = [individual.tree for individual in self.population[:TUNED_LEADERS]]
        self._tune(min(leaders, key=lambda tree: self._tunings[tree.structure]), admit)

    def _founders(self) -> list[Tree]:
        """The usual kernels on every column, the untuned RBF first; then random leaves."""
        everything = frozenset(range(self._columns))
        leaves = [Leaf(kind, everything) for kind in ("rbf", "laplacian", "linear", "poly")]
        leaves += [self._breeder.random_leaf() for _ in range(SURVIVORS - len(leaves))]
        return [Tree((Product((leaf,)),)) for leaf in leaves]

    def _parent(self) -> Tree:
        return self.population[self._rng.integers(len(self.population), size=TOURNAMENT).min()].tree

    def _children(self) -> list[Tree]:
        children = []
        for _ in range(CHILDREN):
            if self._rng.random() < CROSSOVER:
                child = self._breeder.crossed(self._parent(), self._parent())
            else:
                child = self._breeder.mutated(self._parent())
            if self._rng.random() < SECOND_MUTATION:
                child = self._breeder.mutated(child)
            children.append(child)
        known = {individual.tree for individual in self.population}
        return [child for child in dict.fromkeys(children) if child not in known]

    def _select(self, newcomers: list[Individual]) -> None:
        """Each structure lives once, with its best numbers, or one would soon fill the ranks."""
        best: dict[tuple[object, ...], Individual] = {}
        for individual in sorted(self.population + newcomers, key=lambda i: i.fitness):
            best.setdefault(individual.tree.structure, individual)
        self.population = list(best.values())[:SURVIVORS]

    def _tune(self, tree: Tree, admit: Callable[[list[Tree]], Array]) -> None:
        self._tunings[tree.structure] += 1
        start, lowest, highest = tree.numbers().T
        objective = Objective(
            lambda points: admit([tree.with_numbers(point) for point in points]),
            np.maximum(start - TUNING_REACH, lowest),
            np.minimum(start + TUNING_REACH, highest),
        )
        swarm = Swarm(objective, PARTICLES, self._rng, PREDATOR_PREY, [LocalScout()], start[None])
        for flight in range(FLIGHTS):
            swarm.step(flight / FLIGHTS)
