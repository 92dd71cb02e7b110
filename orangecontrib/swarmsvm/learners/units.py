"""The units in which a single SVM sees a target that has a few far values.

If those are slips or codes, the ordinary rows should set C and ε. If they are a real group, such as
the few large claims, an SVM in the ordinary rows' units can never reach them. Held-out rows decide.
"""

import numpy as np

from ..base import monitor
from ..estimators import SVR
from ..estimators.tasks import Regression
from ..estimators.training_set import TrainingSet
from ..kernels import Kernel
from .prepared import Prepared

DISPUTED = 2.0  # a standard deviation this many times the robust spread leaves the units in doubt
JUDGED_ROWS = 3000
ROUGH_TOLERANCE = 0.01


def _held_out_error(kernel: Kernel, rows: TrainingSet, spread: float) -> float:
    """The mean absolute error, to which a slip adds the same in any units."""
    y = (rows.y - np.median(rows.y)) / spread
    fit = SVR(kernel=kernel, tol=ROUGH_TOLERANCE).fit_in_detail(
        rows.X, y, rows.weights, validate=True
    )
    if fit.held_out is None:
        return np.inf
    held, shares, decisions = fit.held_out
    errors = np.abs(fit.predictor.output(decisions) - fit.data.y[held])
    return spread * float(np.average(errors, weights=fit.data.weights[held] * shares))


def checked_units(
    robust: tuple[float, float], kernel: Kernel, prepared: Prepared
) -> tuple[float, float]:
    """`robust`'s shift and spread, or a wider spread if that predicts held-out rows better."""
    (shift, spread), y, weights = robust, prepared.y, prepared.weights
    deviation = float(np.sqrt(np.cov(y, aweights=weights, ddof=0)))
    if not DISPUTED * spread < deviation < np.inf:
        return robust
    rows = TrainingSet.of(prepared.X, y, weights, Regression(0.0))
    rows = rows.part(rows.sample(JUDGED_ROWS))
    spreads = spread, float(np.sqrt(spread * deviation)), deviation
    with monitor.quietly():
        return shift, min(spreads, key=lambda spread: _held_out_error(kernel, rows, spread))
