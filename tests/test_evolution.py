"""Genetic programming of kernels."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from orangecontrib.swarmsvm import kernels
from orangecontrib.swarmsvm.search.evolution import Builder, Evolution
from orangecontrib.swarmsvm.search.genome import MOST_LEAVES, Breeder, Leaf, Product, Tree

ROWS = np.random.default_rng(0).normal(size=(20, 6))


def builder(groups):
    return Builder(groups, lambda kernel: kernel.fit(ROWS[:, : sum(map(len, groups))]).kernel)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_every_descendant_is_a_kernel_that_can_be_stored(seed, columns):
    breeder = Breeder(columns, np.random.default_rng(seed))
    trees = [Tree((Product((breeder.random_leaf(),)),))]
    for _ in range(15):
        trees.append(breeder.mutated(trees[-1]))
        assert trees[-1].structure != trees[-2].structure
        trees.append(breeder.crossed(trees[-1], trees[len(trees) // 2]))
    for tree in trees:
        assert 1 <= len(tree.leaves) <= MOST_LEAVES
        assert all(leaf.columns and max(leaf.columns) < columns for leaf in tree.leaves)
        assert tree.with_numbers(tree.numbers()[:, 0]) == tree
    kernel = builder([[c] for c in range(columns)])(trees[-1])
    assert kernels.from_literal(kernel.to_literal()) == kernel
    assert np.isfinite(kernel(ROWS[:, :columns])).all()


def test_a_tree_means_what_it_says():
    """The table's second column is a category, encoded as three."""
    product = Product((Leaf("rbf", frozenset({1}), 1.0), Leaf("linear", frozenset({0, 2}))), 1.0)
    tree = Tree((product, Product((Leaf("linear", frozenset({3})),), 0.0, -1)))
    category, pair, last = ROWS[:, 1:4], ROWS[:, [0, 4]], ROWS[:, 5:]
    rbf = np.exp(-10 / category.var(axis=0).sum() * cdist(category, category, "sqeuclidean"))
    expected = rbf * (pair @ pair.T) / 2 - 0.1 * last @ last.T
    np.testing.assert_allclose(builder([[0], [1, 2, 3], [4], [5]])(tree)(ROWS), expected, atol=1e-9)


def test_of_equally_good_trees_the_smallest_wins_and_the_swarm_tunes_it():
    def loss(tree):
        has_both = {1, 4} <= {column for leaf in tree.leaves for column in leaf.columns}
        return 2 - has_both + (tree.cost - 1.5) ** 2

    evolution = Evolution(6, seed=0)
    for _ in range(30):
        evolution.advance(lambda trees: np.array([loss(tree) for tree in trees]))
    best = evolution.population[0].tree
    assert [leaf.columns for leaf in best.leaves] == [{1, 4}]
    assert abs(best.cost - 1.5) < 0.1
