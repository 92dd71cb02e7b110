"""Auto-SVM: a swarm that picks the kernel and C, and an honest estimate of the result."""

from .estimators import AutoSVC, AutoSVR

__all__ = ["AutoSVC", "AutoSVR"]
