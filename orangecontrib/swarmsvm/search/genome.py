"""Kernels as trees that genetic programming can cut and join.

A tree is a signed sum of products of leaves, and a leaf is one of our kernels on some of the
table's columns. Any tree of sums and products expands to that form, and Kernel Builder edits it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..base.arrays import Array

KINDS = ("rbf", "laplacian", "linear", "poly", "sigmoid", "epanechnikov")
KIND_CHANCES = (0.3, 0.15, 0.3, 0.15, 0.05, 0.05)  # the last two are indefinite, and seldom best
MOST_LEAVES = 6  # more could not be read, and each costs a pass over the data
# The ranges of a tree's numbers, as log₁₀.
COST_RANGE, WIDTH_RANGE, WEIGHT_RANGE = (-2.0, 3.0), (-2.5, 2.0), (-2.0, 2.0)

Item = TypeVar("Item")


class Leaf(NamedTuple):
    """One kernel on some columns."""

    kind: str
    columns: frozenset[int]
    width: float = 0.0  # log₁₀ of γ, relative to its automatic value


class Product(NamedTuple):
    """One term of the sum."""

    leaves: tuple[Leaf, ...]
    weight: float = 0.0  # log₁₀ of its size
    sign: int = 1


@dataclass(frozen=True)
class Tree:
    """A kernel's structure, with its numbers and log₁₀ C."""

    products: tuple[Product, ...]
    cost: float = 0.0

    @property
    def leaves(self) -> list[Leaf]:
        """Every leaf, product by product."""
        return [leaf for product in self.products for leaf in product.leaves]

    @property
    def structure(self) -> tuple[object, ...]:
        """Equal for trees that differ only in their numbers or their order."""

        def shape(product: Product) -> tuple[int, tuple[tuple[str, tuple[int, ...]], ...]]:
            leaves = ((leaf.kind, tuple(sorted(leaf.columns))) for leaf in product.leaves)
            return product.sign, tuple(sorted(leaves))

        return tuple(sorted(map(shape, self.products)))

    def numbers(self) -> Array:
        """A row for each number that matters: its value, and its lowest and highest."""
        rows = [(self.cost, *COST_RANGE)]
        rows += [(product.weight, *WEIGHT_RANGE) for product in self.products[1:]]
        rows += [(leaf.width, *WIDTH_RANGE) for leaf in self.leaves if leaf.kind != "linear"]
        return np.array(rows)

    def with_numbers(self, values: Iterable[float]) -> "Tree":
        """The same structure, with values in the order of `numbers`."""
        rest = map(float, values)
        cost = next(rest)
        weights = [self.products[0].weight, *(next(rest) for _ in self.products[1:])]
        products = []
        for product, weight in zip(self.products, weights, strict=True):
            leaves = [
                leaf if leaf.kind == "linear" else leaf._replace(width=next(rest))
                for leaf in product.leaves
            ]
            products.append(Product(tuple(leaves), weight, product.sign))
        return Tree(tuple(products), cost)


def _spliced(items: tuple[Item, ...], place: int, *new: Item) -> tuple[Item, ...]:
    return (*items[:place], *new, *items[place + 1 :])


def _tidied(tree: Tree) -> Tree | None:
    """Without empty leaves and products; None if that is no kernel, or too large a one."""
    products = [
        product._replace(leaves=tuple(leaf for leaf in product.leaves if leaf.columns))
        for product in tree.products
    ]
    tree = replace(tree, products=tuple(product for product in products if product.leaves))
    is_usable = any(product.sign > 0 for product in tree.products)
    return tree if is_usable and len(tree.leaves) <= MOST_LEAVES else None


class Breeder:
    """Makes random trees, and children of trees, for a table with `columns` columns."""

    def __init__(self, columns: int, rng: np.random.Generator) -> None:
        self._columns, self._rng = frozenset(range(columns)), rng
        # Each changes one leaf of a product, and gives the products to put in that one's place.
        self._mutations: dict[Callable[[Product, int], list[Product]], float] = {
            self._drop_columns: 0.25,
            self._add_columns: 0.1,
            self._change_kind: 0.12,
            self._factor_out: 0.2,
            self._split_into_sum: 0.08,
            self._merge: 0.05,
            self._multiply: 0.05,
            self._add_term: 0.07,
            self._remove: 0.08,
        }

    def _place(self, items: Sequence[object]) -> int:
        return int(self._rng.integers(len(items)))

    def _kind(self) -> str:
        return KINDS[self._rng.choice(len(KINDS), p=KIND_CHANCES)]

    def _some(self, columns: frozenset[int]) -> frozenset[int]:
        """From one to half of them, most often few."""
        count = int((len(columns) / 2 + 1) ** self._rng.random())
        return frozenset(self._rng.permutation(sorted(columns))[:count].tolist())

    def random_leaf(self) -> Leaf:
        """Any kind, on a few columns."""
        return Leaf(self._kind(), self._some(self._columns))

    def mutated(self, tree: Tree) -> Tree:
        """With one change of structure. The other parts keep their numbers."""
        mutations, chances = list(self._mutations), list(self._mutations.values())
        while True:
            mutation = mutations[self._rng.choice(len(mutations), p=chances)]
            place = self._place(tree.products)
            changed = mutation(tree.products[place], self._place(tree.products[place].leaves))
            child = _tidied(replace(tree, products=_spliced(tree.products, place, *changed)))
            if child is not None and child.structure != tree.structure:
                return child

    def crossed(self, tree: Tree, donor: Tree) -> Tree:
        """With a subtree of `donor`, a product or a leaf, beside or in place of one of its own."""
        gift, place = donor.products[self._place(donor.products)], self._place(tree.products)
        own, keeps_own = tree.products[place], self._rng.random() < 0.5
        if self._rng.random() < 0.5:
            changed = [own, gift] if keeps_own else [gift]
        else:
            leaf, at = gift.leaves[self._place(gift.leaves)], self._place(own.leaves)
            leaves = (*own.leaves, leaf) if keeps_own else _spliced(own.leaves, at, leaf)
            changed = [own._replace(leaves=leaves)]
        return _tidied(replace(tree, products=_spliced(tree.products, place, *changed))) or tree

    @staticmethod
    def _with(product: Product, at: int, *leaves: Leaf) -> list[Product]:
        return [product._replace(leaves=_spliced(product.leaves, at, *leaves))]

    def _drop_columns(self, product: Product, at: int) -> list[Product]:
        leaf = product.leaves[at]
        kept = leaf.columns - self._some(leaf.columns)
        return self._with(product, at, leaf._replace(columns=kept))

    def _add_columns(self, product: Product, at: int) -> list[Product]:
        leaf = product.leaves[at]
        more = leaf.columns | self._some(self._columns - leaf.columns)
        return self._with(product, at, leaf._replace(columns=more))

    def _change_kind(self, product: Product, at: int) -> list[Product]:
        return self._with(product, at, product.leaves[at]._replace(kind=self._kind()))

    def _halves(self, leaf: Leaf) -> tuple[Leaf, Leaf]:
        """Some of its columns go to a new leaf, of any kind."""
        moved = self._some(leaf.columns)
        return leaf._replace(columns=leaf.columns - moved), Leaf(self._kind(), moved)

    def _factor_out(self, product: Product, at: int) -> list[Product]:
        return self._with(product, at, *self._halves(product.leaves[at]))

    def _split_into_sum(self, product: Product, at: int) -> list[Product]:
        rest, moved = self._halves(product.leaves[at])
        return [*self._with(product, at, rest), product._replace(leaves=(moved,))]

    def _merge(self, product: Product, at: int) -> list[Product]:
        """The leaf takes over the columns of another in its product."""
        other, leaf = self._place(product.leaves), product.leaves[at]
        joined = leaf._replace(columns=leaf.columns | product.leaves[other].columns)
        return self._with(self._with(product, at, joined)[0], other)

    def _multiply(self, product: Product, at: int) -> list[Product]:
        return self._with(product, at, product.leaves[at], self.random_leaf())

    def _add_term(self, product: Product, at: int) -> list[Product]:
        """A smaller term, so that the child is near its parent. One in five is subtracted."""
        sign = -1 if self._rng.random() < 0.2 else 1
        weight = max(product.weight - 0.5, WEIGHT_RANGE[0])
        return [product, Product((self.random_leaf(),), weight, sign)]

    def _remove(self, product: Product, at: int) -> list[Product]:
        return self._with(product, at)
