"""The terms of a learnt kernel: each sees every column through a curve of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, cast

import numpy as np

from ..base import codes
from ..base.settings import setting
from .algebra import Instruction
from .curves import Curves
from .learnt_term import LearntTerm
from .library import GAMMA
from .scaling import FeatureMap
from .segments import Curve


class Form(NamedTuple):
    """What a term does with its warped columns."""

    title: str
    measure: int


FORMS = {
    "matern": Form("Matérn", codes.SQUARED),
    "laplacian": Form("Laplacian", codes.MANHATTAN),
    "additive": Form("Additive", codes.MANHATTAN),
    "linear": Form("Linear", codes.DOT),
}


def _checked(given: Iterable[Curve]) -> Curves:
    curves = Curves((tuple(knots), tuple(values)) for knots, values in given)
    if not all(len(knots) == len(values) > 0 for knots, values in curves):
        raise ValueError("A curve needs at least one knot, and a value for each.")
    return curves


@dataclass(frozen=True)
class Warped(LearntTerm):
    """A kernel on columns that each go through a piecewise linear curve first.

    A steep curve is a narrow width, and a flat one ignores its column. `Learnt` and Auto-SVM make
    sums of these terms.

    Parameters
    ----------
    form : {"matern", "laplacian", "additive", "linear"}
        With d the distance between the warped rows: (1 + √(3γ)·d)·exp(−√(3γ)·d) on the Euclidean
        one; exp(−γd) or γ·(c − d) on the Manhattan one, where c is half the largest possible d; or
        γ times the inner product.
    gamma : float
    curves : sequence of (knots, values)
        One for each of `columns`. A curve is flat beyond its knots.
    columns : sequence of int or str

    Examples
    --------
    >>> Warped("laplacian", columns=[0], curves=[((0, 10), (0, 1))])([[0]], [[5]]).round(2)
    array([[0.61]])
    """

    kind, title = "warped", "Learnt term"
    form: str = setting(
        "matern",
        "Form",
        "What the term does with its columns, once each has gone through its curve.",
        choices={name: form.title for name, form in FORMS.items()},
    )
    gamma: float = GAMMA.field(default=1.0, blank="")
    curves: tuple[Curve, ...] = field(default=(), repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.curves, Curves):
            object.__setattr__(self, "curves", _checked(self.curves))
        if self.columns is None or len(self.curves) != len(self.columns):
            raise ValueError("A learnt term needs its columns, and a curve for each of them.")

    @classmethod
    def of(cls, form: str, curves: Mapping[int, Curve]) -> Self:
        """From each column's curve."""
        return cls(form, columns=tuple(curves), curves=tuple(curves.values()))

    @property
    def measure(self) -> int:
        return FORMS[self.form].measure

    @property
    def formula(self) -> str:
        return f"{FORMS[self.form].title}[learnt on {self._extent}]"

    @property
    def view_key(self) -> tuple[Any, ...]:
        return self.columns, self.curves

    def own_view(self) -> FeatureMap:
        return FeatureMap(np.array(self.columns, int), self.curves)

    def instruction(self) -> Instruction:
        if self.form == "matern":
            return Instruction(codes.MATERN, 3 * self.gamma)
        if self.form == "laplacian":
            return Instruction(codes.EXP, -self.gamma)
        if self.form == "linear":
            return Instruction(codes.AFFINE, self.gamma)
        # On an interval, c − |x − z| is semidefinite once c is half the interval's length.
        longest = cast(Curves, self.curves).diameter
        return Instruction(codes.AFFINE, -self.gamma, self.gamma * longest / 2)

    def _keeping(self, places: list[int], names: tuple[int | str, ...]) -> Self:
        if len(places) == len(self.curves):
            return self.replace(columns=names)
        return self.replace(columns=names, curves=tuple(self.curves[place] for place in places))

    def _constant_on(self, column: int | str) -> Self:
        return self.replace(columns=(column,), curves=(((0.0,), (0.0,)),))

    def literal(self) -> dict[str, Any]:
        return super().literal() | {"curves": [[list(xs), list(ys)] for xs, ys in self.curves]}
