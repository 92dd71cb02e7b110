"""The compiled loops. Each module loads on first use, so that Orange starts without numba."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import (
        certificate,
        draft,
        faces,
        folds,
        gradients,
        pairs,
        particles,
        primal,
        rows,
        simd,
        tiles,
    )

__all__ = [
    "certificate",
    "draft",
    "faces",
    "folds",
    "gradients",
    "pairs",
    "particles",
    "primal",
    "rows",
    "simd",
    "tiles",
]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    return importlib.import_module(f"{__name__}.{name}")
