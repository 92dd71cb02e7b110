"""The saved form of fitted objects: a public name, a format version and a dict of fields.

A pickle refers to `restore` and to no class of ours, so classes are free to move. Renaming a
stored field needs a new FORMAT_VERSION and a `migration` beside its class.
"""

import dataclasses
import importlib
from collections.abc import Callable
from typing import Any, TypeVar

FORMAT_VERSION = 4
SETTINGS_VERSION = 1  # of the widgets' settings in a workflow

Fields = dict[str, Any]
# (version, stored name) -> the step that brings that object's fields to the next version
MIGRATIONS: dict[tuple[int, str], Callable[[Fields], Fields]] = {}
# The first part of a stored name -> the module to import for it, where that is slow to load
PROVIDERS: dict[str, str] = {}

T = TypeVar("T")
_builders: dict[str, Callable[..., Any]] = {}


class NewerFormat(ValueError):
    """Something was saved by a later release."""


def require_known_version(version: int, known: int, what: str) -> None:
    """Refuse `what`, with advice, if its format is newer than the `known` one."""
    if version > known:
        raise NewerFormat(
            f"{what} was saved by a newer version of Orange3-SwarmSVM (format {version}; this "
            f"version reads up to {known}). Update the add-on to open it."
        )


def migration(name: str, version: int) -> Callable[[Callable[[Fields], Fields]], None]:
    """Declare how the fields of `name`, as saved in format `version`, become the next format's."""

    def register(step: Callable[[Fields], Fields]) -> None:
        MIGRATIONS[version, name] = step

    return register


def restore(name: str, version: int, fields: Fields) -> Any:
    """Rebuild a saved object. Every pickle names this function, so it never moves."""
    require_known_version(version, FORMAT_VERSION, "This model")
    if provider := PROVIDERS.get(name.partition("/")[0]):
        importlib.import_module(provider)
    for saved_in in range(version, FORMAT_VERSION):
        if step := MIGRATIONS.get((saved_in, name)):
            fields = step(fields)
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
