"""From a table's columns to the numbers that a kernel reads, for Orange and pandas alike."""

from .encoder import Encoding, Kind, missing_values
from .frames import read_frame
from .schema import Schema

__all__ = ["Encoding", "Kind", "Schema", "missing_values", "read_frame"]
