"""Comparing learners over data sets, as both theses do. It needs neither Orange nor Qt."""

from .comparison import Comparison, compare
from .experiment import Contender, Dataset, Protocol, Run

__all__ = ["Comparison", "Contender", "Dataset", "Protocol", "Run", "compare"]
