"""The kernel that learns its widths from whatever rows it is trained on."""

from dataclasses import dataclass
from functools import reduce
from operator import add, mul

import numpy as np

from ..base import limits
from ..base.arrays import Array, Matrix, spaced
from ..base.threads import serial_blas
from .algebra import BaseKernel, Kernel
from .learning import Schedule, Signal, kernel_of, learn_widths
from .library import RBF
from .segments import Segments
from .warped import Warped

MOST_FEATURES = 300  # past this, a batch of rows says too little about each width
MOST_ROWS = 30_000  # all the batches together hold no more


@dataclass(frozen=True)
class Learnt(BaseKernel):
    """A kernel with a width for each feature, learnt from the training rows and their targets.

    Fitting turns it into a sum of three `Warped` terms: a Matérn term for interactions, an additive
    term and a linear term. Neighbouring 0/1 columns that exclude each other are one category. The
    sum is scaled so that C = 1 suits it. A trainer learns it anew in each fit, so cross-validation
    stays honest.

    Parameters
    ----------
    columns : sequence of int or str, optional
        By default, all of them. At most 300 features, with a category counted once.

    Examples
    --------
    >>> model = SVC(kernel=Learnt()).fit(X, y)  # doctest: +SKIP
    >>> print(model.kernel_)  # doctest: +SKIP
    """

    kind, title, pattern = "learnt", "Learnt widths", "Learnt(x,z)"
    scalable = False

    def learn(self, X: Matrix, columns: Array, signal: Signal) -> Kernel:
        """The kernel for those columns of X."""
        rows = spaced(X.shape[0], MOST_ROWS)
        X, signal = X[rows][:, columns], Signal(*(part[rows] for part in signal))
        segments, schedule = Segments.of(X, MOST_FEATURES), Schedule(steps=80)
        if segments is None:
            advice = "Choose another kernel, or fewer features."
            limits.require_at_most(len(columns), MOST_FEATURES, "features to learn on", advice)
            return RBF(columns=tuple(columns))  # nothing varies, so any kernel will do
        with serial_blas:
            widths = learn_widths(segments, segments.positions(X), signal, schedule, 0)

        def placed(term: BaseKernel) -> BaseKernel:
            assert isinstance(term, Warped)
            return term.renamed(columns.__getitem__)

        return kernel_of(widths, segments, schedule.form).map(placed)


def with_learnt_terms(
    kernel: Kernel, X: Matrix, weights: Array, targets: Array | None, columns: list[Array]
) -> Kernel:
    """The kernel with each `Learnt` factor learnt. `columns` are each factor's.

    Whole-number `targets` are classes.
    """
    if targets is None:
        raise ValueError("Learning the widths needs a target, and the data has none.")
    are_classes = np.issubdtype(targets.dtype, np.integer)
    signal = (Signal.of_classes if are_classes else Signal.of_numbers)(targets, weights)
    factors = (
        factor.learn(X, own, signal) if isinstance(factor, Learnt) else factor
        for factor, own in zip(kernel.factors, columns, strict=True)
    )
    products = [reduce(mul, [next(factors) for _ in own]) * weight for weight, own in kernel.terms]
    return reduce(add, products)
