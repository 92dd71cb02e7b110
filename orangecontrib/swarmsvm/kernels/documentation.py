"""A kernel's `help()`, built from the settings that it declares."""

from textwrap import fill
from typing import TypeVar

from ..base.settings import specs
from .algebra import BaseKernel

K = TypeVar("K", bound=type[BaseKernel])

COLUMNS = """columns : sequence of int or str, default=None
    The features that this kernel reads, by position or name. None is all of them."""
BLANKS = {"auto": "None sets it from the training rows.", "Trainer's": "None is the trainer's."}


def documented(cls: K) -> K:
    """Add numpydoc's Parameters and Examples to a kernel's docstring."""
    entries = []
    for name, spec in sorted(specs(cls).items(), key=lambda item: item[1].advanced):
        kind = "int" if spec.whole else "float"
        if spec.choices:
            kind = "{" + ", ".join(map(repr, spec.choices)) + "}"
        text = f"{spec.help} {BLANKS.get(spec.blank, '')}"
        text = fill(text, 88, initial_indent="    ", subsequent_indent="    ")
        entries.append(f"{name} : {kind}, default={spec.default!r}\n{text}")
    example = f">>> SVC(kernel=kernels.{cls.__name__}()).fit(X, y)  # doctest: +SKIP"
    sections = [cls.__doc__ or "", "", "Parameters", "-" * 10, *entries, COLUMNS]
    cls.__doc__ = "\n".join([*sections, "", "Examples", "-" * 8, example])
    return cls
