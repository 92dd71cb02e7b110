"""The controls that choose a kernel by name, for a widget with no Kernel on its input."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...base.settings import Spec, specs
from ...kernels import Kernel
from ...kernels.algebra import KINDS
from ...kernels.library import COEF0, DEGREE, GAMMA

KERNEL_OPTIONS = {
    "kernel": Spec(
        "rbf",
        "Kernel",
        "How the likeness of two rows is measured. RBF suits most data; Kernel Builder has more.",
        choices={name: KINDS[name].title for name in ("rbf", "linear", "poly", "sigmoid")},
    ),
    "gamma": GAMMA,
    "degree": replace(DEGREE, low=1),
    "coef0": replace(COEF0, default=1.0),
}


def unused_kernel_options(name: str, given: Kernel | None) -> set[str]:
    """The settings that the named kernel lacks; all of them, if a kernel is `given`."""
    if given is not None:
        return set(KERNEL_OPTIONS)
    return KERNEL_OPTIONS.keys() - specs(KINDS.get(name, KINDS["rbf"])).keys() - {"kernel"}


def kernel_arguments(values: Mapping[str, Any], given: Kernel | None) -> dict[str, Any]:
    """The settings' `values`, as a learner takes them."""
    return {**values, "gamma": values["gamma"] or "scale", "kernel": given or values["kernel"]}
