"""The encoding, in the terms of Orange's domains."""

import numpy as np
from Orange.data import ContinuousVariable, Domain

from ..base.arrays import Matrix
from ..base.storage import Fields, migration, stored
from ..encoding import Encoding, Schema


def schema_of(domain: Domain) -> Schema:
    """What the columns of a table's `X` stand for."""
    features = domain.attributes
    # Text brings thousands of plain numbers, and asking each one for its kind is slow.
    others = [(place, f) for place, f in enumerate(features) if type(f) is not ContinuousVariable]
    return Schema(
        tuple([feature.name for feature in features]),
        {place: tuple(feature.values) for place, feature in others if feature.is_discrete},
        tuple(place for place, feature in others if feature.is_time),
    )


@stored("orange/encoding")
class TableEncoding(Encoding):
    """An `Encoding` of Orange's tables."""

    def __call__(self, X: Matrix, domain: Domain, mark_gaps: bool = True) -> Matrix:
        """Encode the `X` of a table with this domain."""
        return self.transform(X, schema_of(domain), mark_gaps)


@migration("orange/encoding", 2)
def _without_gap_columns(fields: Fields) -> Fields:
    """Format 2 has an indicator for every declared value, so its model supplies the schema."""
    fills = fields["fills"]
    return {"schema": Schema(()), "fills": fills, "has_gaps": np.zeros(len(fills), bool)}
