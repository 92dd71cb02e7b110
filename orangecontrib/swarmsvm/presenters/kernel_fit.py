"""Whether a trained model's kernel suits its rows."""

import numpy as np

from ..base.arrays import spaced
from ..estimators.fit import Fit
from ..gram.diagnosis import Diagnosis
from ..kernels import Linear, Precomputed

PROBES = 60
MOST_NEIGHBOURS = 100_000  # among which a probe's likest row is sought


def kernel_caution(fit: Fit) -> str:
    """Says so if the kernel is nearly the identity or nearly constant, and what to change."""
    kernel, X = fit.expansion.kernel, fit.data.X
    if kernel is None or all(isinstance(f, Linear | Precomputed) for f in kernel.kernel.factors):
        return ""  # there is no width to change
    # In a plain sample of a large table, rows lie far apart and a sound kernel would look like
    # the identity. So each probe brings its likest row along.
    X = X[:MOST_NEIGHBOURS]
    probes = spaced(X.shape[0], PROBES)
    likeness = kernel(X[probes], X)
    likeness[np.arange(len(probes)), probes] = -np.inf
    rows = np.union1d(probes, likeness.argmax(axis=1))
    return Diagnosis.of(kernel(X[rows]), None).caution if len(rows) > 1 else ""
