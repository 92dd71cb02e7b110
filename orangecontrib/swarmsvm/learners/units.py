"""The units in which a single SVM sees a numeric target, where held-out rows must decide.

If a few far values are slips or codes, the ordinary rows should set C and ε. If they are a real
group, such as the few large claims, an SVM in the ordinary rows' units can never reach them.

Where the features say nothing, an SVM in the usual units follows the noise, and does worse than a
constant. In narrower units its predictions stay near the middle.
"""

from typing import NamedTuple

import numpy as np

from ..base import monitor
from ..base.arrays import Array, column_moments
from ..estimators import SVR
from ..estimators.tasks import Regression
from ..estimators.training_set import TrainingSet, content_keys
from ..kernels import RBF, Kernel
from .prepared import Prepared

DISPUTED = 2.0  # a standard deviation this many times the robust spread leaves the units in doubt
JUDGED_ROWS = 3000
ROUGH_TOLERANCE = 0.01
NARROWINGS = 0.3, 0.1  # of the usual spread
LITTLE_SKILL = 0.9  # of a constant's squared error
# One feature that explains this share of the variance, and more than luck, spares the test.
PLAIN_SIGNAL, LUCKY_SQUARES = 0.1, 20
FURTHEST = 4  # spreads from the median, past which a target's size doesn't count in the test
NARROWED_NOTE = (
    "The features say little about the target: on held-out rows, the usual model did about as "
    "well as a constant, or worse. A more cautious one, as with a lower C, took its place."
)


class _Errors(NamedTuple):
    """Of held-out predictions."""

    absolute: float  # to which a slip adds the same in any units
    squared: float  # as a share of a constant's


def is_automatic(kernel: Kernel) -> bool:
    """Whether it is the default. Whoever sets a kernel or its width must see what that does."""
    return isinstance(kernel, RBF) and kernel.gamma is None


def tamed(y: Array, units: tuple[float, float]) -> Array:
    """The targets in these units, without the size of the far ones."""
    return ((y - units[0]) / units[1]).clip(-FURTHEST, FURTHEST)


def _held_out_errors(kernel: Kernel, rows: TrainingSet, spread: float, usual: float) -> _Errors:
    """Of an SVM that sees the target in units of `spread`, where `usual` is the robust one."""
    y = (rows.y - np.median(rows.y)) / spread
    fit = SVR(kernel=kernel, tol=ROUGH_TOLERANCE).fit_in_detail(
        rows.X, y, rows.weights, validate=True
    )
    if fit.held_out is None:
        return _Errors(np.inf, 0.0)
    held, shares, decisions = fit.held_out
    weights = fit.data.weights[held] * shares
    actual, said = spread * fit.data.y[held], spread * fit.predictor.output(decisions)
    absolute = np.average(np.abs(said - actual), weights=weights)
    actual, said = np.clip([actual, said], -FURTHEST * usual, FURTHEST * usual)
    constant = weights @ (actual - np.average(actual, weights=weights)) ** 2
    return _Errors(float(absolute), float(weights @ (said - actual) ** 2 / (constant or np.inf)))


def _has_plain_signal(prepared: Prepared, targets: Array) -> bool:
    """Whether one feature alone clearly follows the target."""
    shares = prepared.weights / prepared.weights.sum()
    apart = targets - shares @ targets
    variances = column_moments(prepared.X, shares)[1] * (shares @ apart**2)
    explained = ((shares * apart) @ prepared.X) ** 2 / np.where(variances > 0, variances, np.inf)
    # Copies of a row are no further evidence.
    observations = len(np.unique((content_keys(prepared.X) + targets)[shares > 0]))
    return bool(explained.max() > max(PLAIN_SIGNAL, LUCKY_SQUARES / observations))


def _narrowed(kernel: Kernel, rows: TrainingSet, spread: float, usual: float) -> float:
    """`spread` if it shows skill on held-out rows; else the best of it and some narrower ones."""
    errors = {spread: _held_out_errors(kernel, rows, spread, usual).squared}
    if errors[spread] > LITTLE_SKILL:
        for narrower in (share * usual for share in NARROWINGS):
            errors[narrower] = _held_out_errors(kernel, rows, narrower, usual).squared
    return min(errors, key=errors.__getitem__)


def checked_units(
    robust: tuple[float, float], kernel: Kernel, prepared: Prepared
) -> tuple[float, float]:
    """`robust`'s shift and spread, or another spread if that predicts held-out rows better."""
    (shift, usual), y, weights = robust, prepared.y, prepared.weights
    deviation = float(np.sqrt(np.cov(y, aweights=weights, ddof=0)))
    is_disputed = DISPUTED * usual < deviation < np.inf
    may_be_noise = is_automatic(kernel) and not _has_plain_signal(prepared, tamed(y, robust))
    if not (is_disputed or may_be_noise):
        return robust
    rows = TrainingSet.of(prepared.X, y, weights, Regression(0.0))
    few = rows.part(rows.sample(JUDGED_ROWS))
    spread = usual
    with monitor.quietly():
        if is_disputed:
            spreads = usual, float(np.sqrt(usual * deviation)), deviation
            spread = min(spreads, key=lambda s: _held_out_errors(kernel, few, s, usual).absolute)
        if not may_be_noise:
            return shift, spread
        found = _narrowed(kernel, few, spread, usual)
        if found < spread and len(few) < len(rows):  # all the rows may show what a sample doesn't
            found = _narrowed(kernel, rows, spread, usual)
    return shift, found
