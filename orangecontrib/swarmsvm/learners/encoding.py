"""The encoding, in the terms of Orange's domains."""

import numpy as np
from Orange.data import Domain

from ..base.arrays import Matrix
from ..base.storage import Fields, migration, stored
from ..encoding import Encoding, Schema


def schema_of(domain: Domain) -> Schema:
    """What the columns of a table's `X` stand for."""
    features = list(enumerate(domain.attributes))
    return Schema(
        tuple(feature.name for _, feature in features),
        {place: tuple(feature.values) for place, feature in features if feature.is_discrete},
        tuple(place for place, feature in features if feature.is_time),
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
