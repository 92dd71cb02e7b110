"""Population optimisers over a box. They know nothing of SVMs."""

from .functions import FUNCTIONS
from .minimize import METHODS, minimize

__all__ = ["FUNCTIONS", "METHODS", "minimize"]
