"""A kernel for sharp thresholds: rows are alike if small decision trees say the same of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from ..base import codes
from ..base.arrays import Array, Matrix, dense
from ..base.storage import stored
from ..base.wording import counted
from .algebra import Instruction
from .learnt_term import LearntTerm
from .library import GAMMA
from .scaling import FeatureMap


class Tree(NamedTuple):
    """An oblivious tree, which asks every row whether each column is above its threshold.

    The answers, from the first, are the binary digits of the row's place in `values`.
    """

    columns: tuple[int, ...]
    thresholds: tuple[float, ...]
    values: tuple[float, ...]

    def moved(self, places: dict[int, int]) -> "Tree":
        """On other columns. The two sides of a question whose column has no place are averaged."""
        is_kept = np.array([column in places for column in self.columns], bool)
        values = np.reshape(self.values, (2,) * len(is_kept))
        return Tree(
            tuple(places[column] for column in self.columns if column in places),
            tuple(np.compress(is_kept, self.thresholds).tolist()),
            tuple(values.mean(axis=tuple(np.flatnonzero(~is_kept))).ravel().tolist()),
        )


@stored("view/trees")
@dataclass(frozen=True, eq=False)
class TreeValues(FeatureMap):
    """A column for each tree, with the value of the row's leaf."""

    trees: tuple[tuple[Any, ...], ...] = ()  # each as the fields of a `Tree`

    @property
    def is_affine(self) -> bool:
        return False

    def __call__(self, X: Matrix) -> Array:
        by_column = dense(X[:, self.columns]).T.copy()
        found = np.empty((len(self.trees), X.shape[0]))
        for line, (columns, thresholds, values) in zip(found, self.trees, strict=True):
            leaves = np.zeros(len(line), np.intp)
            for column, threshold in zip(columns, thresholds, strict=True):
                leaves += leaves + (by_column[column] > threshold)
            line[:] = np.take(values, leaves)
        return found.T.copy()


@dataclass(frozen=True)
class Trees(LearntTerm):
    """exp(−γ·d), where d sums over some trees how far apart two rows' leaf values are.

    Auto-SVM grows the trees by boosting.

    Parameters
    ----------
    gamma : float
    trees : sequence of (places, thresholds, values)
        A tree asks whether the column at each of its places in `columns` is above its threshold.
        The answers, from the first, are the binary digits of the row's place in `values`.
    columns : sequence of int or str

    Examples
    --------
    >>> Trees(columns=[0], trees=[([0], [1.0], [0, 0.5])])([[0]], [[5]]).round(2)
    array([[0.61]])
    """

    kind, title = "trees", "Learnt trees"
    gamma: float = GAMMA.field(default=1.0, blank="")
    trees: tuple[tuple[Any, ...], ...] = field(default=(), repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        trees = tuple(tuple(map(tuple, tree)) for tree in self.trees)
        places = {place for tree in trees for place in tree[0]}
        if not trees or self.columns is None or not places <= set(range(len(self.columns))):
            raise ValueError("Learnt trees need their columns, and questions about those alone.")
        if any(
            len(own) != len(cuts) or len(values) != 2 ** len(own) for own, cuts, values in trees
        ):
            raise ValueError("A tree needs a threshold for each place, and a value for each leaf.")
        object.__setattr__(self, "trees", trees)

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        """From trees on the table's own columns."""
        columns = sorted({column for tree in trees for column in tree.columns})
        places = {column: place for place, column in enumerate(columns)}
        return cls(columns=tuple(columns), trees=tuple(tree.moved(places) for tree in trees))

    @property
    def measure(self) -> int:
        return codes.MANHATTAN

    @property
    def formula(self) -> str:
        return f"Trees[{counted(len(self.trees), 'tree')} learnt on {self._extent}]"

    @property
    def view_key(self) -> tuple[Any, ...]:
        return self.columns, self.trees

    def own_view(self) -> FeatureMap:
        return TreeValues(np.array(self.columns, int), trees=self.trees)

    def instruction(self) -> Instruction:
        return Instruction(codes.EXP, -self.gamma)

    def _keeping(self, places: list[int], names: tuple[int | str, ...]) -> Self:
        new = {place: number for number, place in enumerate(places)}
        return self.replace(columns=names, trees=[Tree(*tree).moved(new) for tree in self.trees])

    def _constant_on(self, column: int | str) -> Self:
        return self.replace(columns=(column,), trees=[Tree((), (), (0.0,))])

    def literal(self) -> dict[str, Any]:
        return super().literal() | {"trees": [list(map(list, tree)) for tree in self.trees]}
