"""SVM Explorer's sentences."""

import numpy as np

from ...base.wording import counted, number
from ...kernels import Kernel
from .scene import Frame, Scene
from .sources import narrowed


def frame_sentence(scene: Scene, frame: Frame, replaying: bool) -> str:
    """The counts of support vectors and errors, and what the picture leaves out."""
    target, crossed = scene.plane.target, int(frame.drawing.crossed.sum())
    parts = []
    if scene.alpha is not None:
        vectors = counted(int(np.count_nonzero(frame.alpha)), "support vector")
        parts.append(f"{vectors}, {frame.bounded.sum():,} of them at the limit C.")
    if target is None:
        parts.append(f"Outliers: {crossed:,} of {counted(len(scene.plane.rows), 'row')}.")
    elif target.is_discrete:
        parts.append(f"{counted(crossed, 'row')} misclassified.")
    if replaying:
        parts.insert(0, f"Iteration {frame.iteration:,}:")
    elif not scene.model.outcome.solved:
        parts.append("Training ended short of the optimum.")
    return " ".join(filter(None, [*parts, scene.caption, scene.plane.note]))


def width_words(kernel: Kernel | None, factor: float) -> str:
    """A kernel's γ, or else the `factor` on its widths. Empty if it has no width."""
    if kernel is None or narrowed(kernel, 2) == kernel:
        return ""
    if gamma := getattr(kernel, "gamma", None):
        return f"Kernel's γ = {number(gamma, 3)}"
    return f"Kernel's γ × {number(factor, 3)}"
