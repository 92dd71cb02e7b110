"""What a user should know about a training table, in plain sentences."""

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ..base.arrays import Array, spaced
from ..base.tails import wild_targets
from ..base.wording import listed
from ..encoding.text import why_not_numbers

TEXTS_READ = 2000  # of a column, to judge whether it was meant as numbers
MOST_NOTES = 3  # on such columns; the rest are only named


def why_text(data: Table, variable: Variable) -> str | None:
    """If a column of text or categories was meant as numbers, what kept it from being read so."""
    if variable.is_continuous:
        return None
    texts = variable.values if variable.is_discrete else data.get_column(variable)
    sample = (str(texts[place]) for place in spaced(len(texts), TEXTS_READ))
    return why_not_numbers([text for text in dict.fromkeys(sample) if text])


def numbers_read_as_text(data: Table) -> list[str]:
    """A note for each column that File read as text or categories, though it is of numbers."""
    domain, notes = data.domain, {}
    texts = [meta for meta in domain.metas if meta.is_string]
    categories = [feature for feature in domain.attributes if isinstance(feature, DiscreteVariable)]
    for variable in (*domain.class_vars, *texts, *categories):
        if cause := why_text(data, variable):
            fate = "text and is not used" if variable.is_string else "categories, not as numbers"
            notes[variable.name] = f"'{variable.name}' was read as {fate}, because {cause}."
    shown = list(notes.values())[:MOST_NOTES]
    if others := [f"'{name}'" for name in notes][MOST_NOTES:]:
        shown.append(f"The like holds for {listed(others)}.")
    if shown:
        shown[-1] += " Correct the file, or open it with CSV File Import."
    return shown


def wild_target_note(target: Variable, y: Array, weights: Array, origins: Array) -> list[str]:
    """Points out the rows, counted from 1 as Data Table does, whose target is beyond belief."""
    wild = np.flatnonzero(wild_targets(y, weights) & (origins >= 0))
    if not len(wild):
        return []
    rows = listed([f"row {origins[row] + 1} ({y[row]:g})" for row in wild])
    return [
        f"'{target.name}' is far beyond its other values in {rows}. Check for a slip, or a code "
        "for a missing value."
    ]
