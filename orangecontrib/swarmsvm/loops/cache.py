"""Keeps compiled loops on disk, each for one version of everything that is compiled into it.

numba's own cache looks only at a loop's own file, so after an upgrade a caller would keep its
callee's old code. It also raises on a damaged file, or if no folder is writable.
"""

import ast
import gc
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


def _constants(value: object) -> str:
    """What numba would freeze of something that is imported from outside the loops."""
    if isinstance(value, ModuleType):
        return repr([(name, _constants(v)) for name, v in vars(value).items() if name.isupper()])
    return repr(value) if isinstance(value, int | float | str | tuple) else ""


@cache
def version_of(module: str) -> str:
    """A digest of a module of loops, of those that it imports, and of the constants that it does.

    Comments, docstrings and layout don't count, as they change no compiled code.
    """
    tree = ast.parse(Path(__file__).with_name(f"{module}.py").read_bytes())
    imported: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.ImportFrom) and node.level == 1:
            siblings = [node.module] if node.module else [alias.name for alias in node.names]
            imported += map(version_of, siblings)
        elif isinstance(node, ast.ImportFrom) and node.level > 1:
            source = import_module("." * node.level + (node.module or ""), __package__)
            imported += [_constants(getattr(source, alias.name, None)) for alias in node.names]
    return hashlib.sha256(repr([ast.dump(tree), imported]).encode()).hexdigest()[:12]


class _VersionedCache(FunctionCache):
    """The version is part of each file's name, so two versions can never share a file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._module = function.__module__.rpartition(".")[2]
        version = version_of(self._module)
        self._prefix = f"{self._module}.{sys.implementation.cache_tag}.{version}"
        name = f"{self._prefix}.{function.__name__}-{numba.__version__}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, version)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that can't be replaced
            super().save_overload(signature, compiled)
            self._drop_other_versions()

    def _drop_other_versions(self) -> None:
        for path in Path(self.cache_path).glob(f"{self._module}.*.nb[ic]"):
            python = path.name.split(".")[1]
            is_for_another_python = (
                python.startswith("cpython") and python != sys.implementation.cache_tag
            )
            if not (path.name.startswith(self._prefix) or is_for_another_python):
                path.unlink(missing_ok=True)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Compiling makes so many objects that looking for cycles would take an eighth of the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def cached_jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit(cache=True, **options)`, for a function in this package."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        dispatcher.compile = _uncollected()(dispatcher.compile)
        # numba tries NUMBA_CACHE_DIR, the package's folder and the user's. With none writable,
        # each process compiles for itself.
        with suppress(RuntimeError):
            dispatcher._cache = _VersionedCache(function)
        return dispatcher

    return decorate
