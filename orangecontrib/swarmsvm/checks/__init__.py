"""Finding what would make a score too good to hold: groups, near-copies, dates and row numbers."""

from .columns import Column, Kind
from .examine import AUTO, Findings, examine

__all__ = ["AUTO", "Column", "Findings", "Kind", "examine"]
