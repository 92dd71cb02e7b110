"""The saved form of fitted objects: a public name, a format version and a dict of fields.

A pickle refers to `restore` and to no class of ours, so classes are free to move. Renaming a
stored field needs a new FORMAT_VERSION and a step in MIGRATIONS.
"""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any, TypeVar

FORMAT_VERSION = 2
SETTINGS_VERSION = 1  # of the widgets' settings in a workflow
_ADDED_IN_2: dict[str, dict[str, Any]] = {
    "expansion": {"weights": None},
    "orange/matrix-rows": {"is_fine": False},
}
# version -> the step from it to the next one, given an object's name and fields
MIGRATIONS: dict[int, Callable[[str, dict[str, Any]], dict[str, Any]]] = {
    1: lambda name, fields: fields | _ADDED_IN_2.get(name, {}),
}

T = TypeVar("T")
_builders: dict[str, Callable[..., Any]] = {}


class NewerFormat(ValueError):
    """Something was saved by a later release."""


def require_known_version(version: int, known: int, what: str) -> None:
    if version > known:
        raise NewerFormat(
            f"{what} was saved by a newer version of Orange3-SwarmSVM (format {version}; this "
            f"version reads up to {known}). Update the add-on to open it."
        )


def restore(name: str, version: int, fields: dict[str, Any]) -> Any:
    require_known_version(version, FORMAT_VERSION, "This model")
    for step in range(version, FORMAT_VERSION):
        fields = MIGRATIONS[step](name, fields)
    if name.startswith("orange/"):  # these register only once Orange is imported
        importlib.import_module("orangecontrib.swarmsvm.learners")
    return _builders[name](**fields)


def stored(name: str) -> Callable[[type[T]], type[T]]:
    """Pickle a dataclass, or a class with `stored_fields()`, through `restore`."""

    def reduce(self: Any) -> tuple[Any, ...]:
        if dataclasses.is_dataclass(self):
            fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        else:
            fields = self.stored_fields()
        return restore, (name, FORMAT_VERSION, fields)

    def register(cls: type[T]) -> type[T]:
        _builders[name] = cls
        cls.__reduce__ = reduce  # type: ignore[method-assign,assignment]
        return cls

    return register
