"""What the terms that come from learning share: each is tied to encoded columns of its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from ..base.wording import counted
from ..encoding import Encoding
from .algebra import BaseKernel


@dataclass(frozen=True)
class LearntTerm(BaseKernel):
    """It has seen its rows' targets, and can't be typed in or moved to other columns."""

    comes_from_learning = True
    scalable = False

    def _keeping(self, places: list[int], names: tuple[int | str, ...]) -> Self:
        """With only those places in `columns`, under those names."""
        raise NotImplementedError

    def _constant_on(self, column: int | str) -> Self:
        """One that finds all rows alike."""
        raise NotImplementedError

    @property
    def _extent(self) -> str:
        """Its columns and width, for its formula."""
        gamma = self.get_params()["gamma"]
        width = "" if gamma == 1 else f", γ = {gamma:.3g}"
        return counted(len(self.columns or ()), "column") + width

    def renamed(self, name_of: Callable[[Any], int | str | None]) -> Self:
        """With other names for its columns. One whose new name is None is dropped."""
        names = map(name_of, self.columns or ())
        kept = {place: name for place, name in enumerate(names) if name is not None}
        if not kept:
            raise ValueError("The data has none of the columns that the kernel was learnt on.")
        return self._keeping(list(kept), tuple(kept.values()))

    def located(self, encoding: Encoding) -> Self:
        """Its columns are encoded ones, such as "colour=red". Those that are absent are dropped."""
        places = {label: place for place, label in enumerate(encoding.labels)}
        return self.renamed(
            lambda column: places.get(column) if isinstance(column, str) else column
        )

    def named(self, encoding: Encoding) -> Self:
        return self.renamed(encoding.labels.__getitem__)

    def on(self, columns: Iterable[int | str]) -> Self:
        """This term, blind to other columns."""
        chosen = {columns} if isinstance(columns, str) else set(columns)
        if chosen.isdisjoint(self.columns or ()):
            return self._constant_on(min(chosen))
        return self.renamed(lambda column: column if column in chosen else None)
