"""The example workflows, a module for each topic. Each is a function marked with `@lesson`."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

from sheet import Sheet


@dataclass(frozen=True)
class Lesson:
    number: int  # its place under Help → Example Workflows
    make: Callable[[], Sheet]

    @property
    def file_name(self) -> str:
        return f"{self.number:02}-{self.make.__name__.replace('_', '-')}.ows"


def lesson(number: int) -> Callable[[Callable[[], Sheet]], Lesson]:
    """Marks a function that lays out a workflow. Its name becomes the file's."""
    return lambda make: Lesson(number, make)


def every() -> list[Lesson]:
    """The lessons of all the modules here, in order."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    found = [item for module in modules for item in vars(module).values()]
    return sorted((item for item in found if isinstance(item, Lesson)), key=lambda one: one.number)
