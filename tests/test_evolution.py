"""Genetic programming of kernels."""

import canvas
import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from make_tutorials import FOLDER
from scipy.spatial.distance import cdist

from orangecontrib.swarmsvm import AutoSVR, kernels
from orangecontrib.swarmsvm.search.evolution import Builder, Evolution
from orangecontrib.swarmsvm.search.genome import MOST_LEAVES, Breeder, Leaf, Product, Tree
from orangecontrib.swarmsvm.widgets.views.terms import kernel_of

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
        return (2 - has_both + (tree.cost - 1.5) ** 2) * build.size_factor(tree)

    evolution, build = Evolution(6, seed=0), builder([[c] for c in range(6)])
    for _ in range(30):
        evolution.advance(lambda trees: np.array([loss(tree) for tree in trees]))
    best = evolution.population[0].tree
    assert [leaf.columns for leaf in best.leaves] == [{1, 4}]
    assert abs(best.cost - 1.5) < 0.1


def test_the_tutorial_finds_the_structure_and_its_kernel_can_be_edited():
    with canvas.Workflow(next(FOLDER.glob("18-*.ows"))) as workflow:
        widgets = workflow.widgets
        evolved, three = (widgets[t].model for t in ("Evolved kernel", "Three RBFs"))
        assert evolved.card.score > 0.9 > 0.8 > three.card.score
        builder = widgets["Kernel Builder"]
        found, count = kernel_of(builder.terms, None), len(builder.terms)
        # The path of an evolution turns on rounding, so the winner may have a spare part.
        products = [term.factors for term in found.terms if len(term.factors) > 1]
        read = [{c for factor in factors for c in factor.columns or ()} for factors in products]
        assert any({"x1", "x2", "x3", "x4"} <= columns for columns in read)
        builder.editor.add()
        builder.set_kernel(found)  # as when the workflow is opened again
        assert len(builder.terms) == count + 1


def test_a_numeric_target_and_a_category():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 3)), columns=list("abc"))
    frame["kind"] = rng.choice(list("pqr"), 150)
    y = frame["a"] * frame["kind"].map({"p": -1, "q": 0, "r": 2}) + rng.normal(0, 0.1, 150)
    model = AutoSVR(space="evolved", evaluations=250).fit(frame[:100], y[:100])
    assert model.score(frame[100:], y[100:]) > 0.9
    assert {0, 3} <= set(model.selected_features_) != {0, 1, 2, 3}
    assert len(model.history_) <= 250
