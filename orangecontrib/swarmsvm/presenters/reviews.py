"""The generated reviews as a table, in the form that Orange3-Text's Bag of Words gives."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from ..evaluation.reviews import VERDICTS, reviews


def reviews_table(rows: int, seed: int = 0) -> Table:
    """Sparse word counts, the verdict as the target, and the text as a meta."""
    made = reviews(rows, seed)
    domain = Domain(
        [ContinuousVariable(word, number_of_decimals=0, sparse=True) for word in made.words],
        DiscreteVariable("Verdict", VERDICTS),
        [StringVariable("Review")],
    )
    texts = np.array(made.texts, object)[:, None]
    table = Table.from_numpy(domain, made.counts, made.y.astype(float), texts)
    table.name = "Product reviews"
    return table
