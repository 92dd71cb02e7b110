"""Settings are declared once, here; validation, controls, reports and help pages read them."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Spec:
    """One setting: a number between limits, a yes or no, or one of some choices."""

    default: Any
    label: str
    help: str
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    choices: Mapping[Any, str] | None = None  # value -> what the user reads
    blank: str = ""  # what None means, where None is allowed
    search: tuple[float, float] | None = None  # the range that a search covers
    advanced: bool = False  # folded away under More settings

    @property
    def logarithmic(self) -> bool:
        """Whether it is stepped and searched by factors."""
        return self.low > 0 and not self.whole

    def check(self, name: str, value: Any) -> Any:
        """The value as a plain literal, or a ValueError that says what is allowed."""
        if value is None and self.blank:
            return None
        if self.choices is not None:
            if value in list(self.choices):
                return value.item() if isinstance(value, np.generic) else value
            allowed = "one of " + ", ".join(map(repr, self.choices))
        elif isinstance(self.default, bool):
            if isinstance(value, bool | np.bool_):
                return bool(value)
            allowed = "True or False"
        else:
            is_number = isinstance(value, Integral if self.whole else Real)
            if is_number and math.isfinite(value) and self.low <= value <= self.high:
                return int(value) if self.whole else float(value)
            kind = "whole number" if self.whole else "finite number"
            allowed = f"a {kind} from {self.low:g} to {self.high:g}"
        raise ValueError(f"'{name}' must be {allowed}, not {value!r}.")

    def text(self, value: Any) -> str:
        """The value as the user reads it."""
        if value is None and self.blank:
            return self.blank
        if self.choices is not None:
            return self.choices[value]
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:,}" if self.whole else f"{value:g}"

    def field(self, **changes: Any) -> Any:
        """A dataclass field that carries this `Spec`, with those changes."""
        spec = dataclasses.replace(self, **changes)
        return dataclasses.field(default=spec.default, metadata={"spec": spec})


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    """A dataclass field that carries its `Spec`."""
    return Spec(default, label, help, **details).field()


def _declared(cls: type) -> dict[str, Spec]:
    fields = dataclasses.fields(cls)
    return {field.name: field.metadata["spec"] for field in fields if "spec" in field.metadata}


specs: Callable[[type], dict[str, Spec]] = cache(_declared)


@dataclass(frozen=True)
class Settings:
    """An immutable group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for name, spec in specs(type(self)).items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Each field by name, as scikit-learn expects."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def require_known(self, changes: Mapping[str, Any]) -> None:
        """Refuse names that are not settings, and list those that are."""
        if unknown := changes.keys() - self.get_params().keys():
            known = ", ".join(self.get_params())
            raise ValueError(
                f"{type(self).__name__} has no setting {min(unknown)!r}; it has: {known}."
            )

    def replace(self, **changes: Any) -> Self:
        """A checked copy with those changes."""
        self.require_known(changes)
        return dataclasses.replace(self, **changes)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __sklearn_clone__(self) -> Self:
        return self


SEED = Spec(
    0, "Random seed", "The same seed gives the same result.", 0, 2**31 - 1, True, advanced=True
)
