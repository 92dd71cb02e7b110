"""Comparing learners over data sets, as both theses do. It needs neither Orange nor Qt."""

from .comparison import Comparison, compare
from .experiment import Contender, Run
from .protocol import Dataset, Protocol

__all__ = ["Comparison", "Contender", "Dataset", "Protocol", "Run", "compare"]
