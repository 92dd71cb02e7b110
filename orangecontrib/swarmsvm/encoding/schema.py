"""What a table's columns are called, and what their numbers stand for."""

from dataclasses import dataclass, field

from ..base.storage import stored


@stored("schema")
@dataclass(frozen=True)
class Schema:
    """Describes a matrix in which a category is the place of its value, and a gap is NaN."""

    names: tuple[str, ...]
    values: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by categorical column
    dates: tuple[int, ...] = ()  # the columns that hold seconds since 1970

    @classmethod
    def of_numbers(cls, count: int) -> "Schema":
        """For a plain matrix, whose columns scikit-learn calls x0, x1 and so on."""
        return cls(tuple(f"x{place}" for place in range(count)))
