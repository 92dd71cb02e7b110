"""Least squares with coefficients for some landmark rows alone: on very many rows, or on a target
so noisy that a few landmarks give the exact model's predictions.

Every row is learnt from, in time and memory that grow linearly. Conjugate gradients solve the
normal equations, preconditioned by those of a sample (Rudi, Carratino and Rosasco, 2017).
"""

import numpy as np

from ..base.arrays import Array, spaced
from ..base.linalg import Cholesky
from ..base.monitor import checkpoint
from ..base.threads import each
from ..gram.matrix import Gram
from ..solvers.preconditioner import Nystroem
from .smooth import LAST_GAIN, Smooth

MOST_ENTRIES = 18 * 10**7  # between rows and landmarks, which are kept in float32
MOST_LANDMARKS = 3500
BLOCK_ROWS = 1024
SAMPLE = 4  # rows for each landmark, in the preconditioner
JITTER = 1e-6  # of the largest |K|; it keeps coefficients small enough for float32
STEPS = 50
FEWEST_LANDMARKS, PROBES = 128, 384
# Of the noise's variance. On everyday tables, the true change was about a twentieth of its bound.
NEGLIGIBLE_CHANGE = 0.01
BEST_FALL = 10  # of that bound, when the landmarks are doubled


def landmarks_among(sides: Array, count: int) -> Array:
    """Half from each of the two `sides`, as far as the smaller one has them."""
    fewer, more = sorted((np.flatnonzero(sides), np.flatnonzero(~sides)), key=len)
    fewer = fewer[spaced(len(fewer), count // 2)]
    return np.sort(np.r_[fewer, more[spaced(len(more), count - len(fewer))]])


def _change_bound(gram: Gram, landmarks: Array, precisions: Array) -> float:
    """About the most by which the exact model's predictions differ from those on the landmarks.

    It is their mean square, in units of the noise. The landmarks miss a part R of the kernel, and
    to first order that moves row i's prediction by Σ Rᵢⱼαⱼ, where αⱼ has row j's precision as its
    variance. A row's own entry can't help on new rows.
    """
    others = np.delete(np.arange(gram.size), landmarks)
    probes = others[spaced(len(others), PROBES)]
    features = Nystroem(gram, landmarks, JITTER)(probes)
    missed = gram.block(probes, probes) - features @ features.T
    np.fill_diagonal(missed, 0.0)
    return float(gram.size * (precisions[probes] @ missed**2 @ precisions[probes]) / missed.size)


def enough_landmarks(gram: Gram, sides: Array, precisions: Array, most: float) -> Array | None:
    """About the fewest that change no prediction by much; None if `most` of them won't do.

    `precisions` are one over the variance of each row's noise.
    """
    count = FEWEST_LANDMARKS
    while count <= most:
        landmarks = landmarks_among(sides, count)
        excess = _change_bound(gram, landmarks, precisions) / NEGLIGIBLE_CHANGE
        if not excess > 1:
            return landmarks
        count *= 2 ** int(np.ceil(np.log(excess) / np.log(BEST_FALL)))
    return None


class LandmarkRidge:
    """A `smooth.Ridge` whose β is 0 away from the landmarks."""

    def __init__(self, gram: Gram, landmarks: Array) -> None:
        self._landmarks, self._size = landmarks, gram.size
        self._corner = gram.block(landmarks, landmarks)
        self._corner.flat[:: len(landmarks) + 1] += JITTER * gram.magnitude
        self._centre = self._corner.mean(axis=0)  # the bias takes it, which spares digits
        self._blocks = [slice(i, i + BLOCK_ROWS) for i in range(0, gram.size, BLOCK_ROWS)]
        # The last column is the bias's.
        self._design = np.ones((gram.size, len(landmarks) + 1), np.float32)
        everything = np.arange(gram.size)

        def fill(rows: slice) -> None:
            self._design[rows, :-1] = gram.block(everything[rows], landmarks) - self._centre

        each(fill, self._blocks)

    def _fitted(self, theta: Array) -> Array:
        single = theta.astype(np.float32)
        return np.concatenate(each(lambda rows: self._design[rows] @ single, self._blocks))

    def _pulled_back(self, values: Array) -> Array:
        single = values.astype(np.float32)
        parts = each(lambda rows: single[rows] @ self._design[rows], self._blocks)
        return np.sum(parts, axis=0, dtype=float)

    def _penalty(self, theta: Array) -> Array:
        return np.r_[self._corner @ theta[:-1], 0.0]

    def _preconditioner(self, costs: Array) -> Cholesky:
        """Rows are drawn evenly along their summed cost."""
        count = min(SAMPLE * len(self._landmarks), self._size)
        ticks = (np.arange(count) + 0.5) * costs.sum() / count
        rows, times = np.unique(np.searchsorted(costs.cumsum(), ticks), return_counts=True)
        roots = np.sqrt(times * costs.sum() / count)

        def half(first: int) -> Array:
            total = np.zeros((self._design.shape[1],) * 2)
            for start in range(first * BLOCK_ROWS, len(rows), 2 * BLOCK_ROWS):
                checkpoint()
                own = slice(start, start + BLOCK_ROWS)
                scaled = self._design[rows[own]] * roots[own, None]
                total += scaled.T @ scaled
            return total

        hessian, other = each(half, (0, 1))
        hessian += other
        del other
        hessian[:-1, :-1] += self._corner
        return Cholesky(hessian, 1e-12 * hessian.diagonal().max())

    def __call__(self, targets: Array, costs: Array, start: Smooth | None) -> Smooth:
        theta = np.zeros(self._design.shape[1])
        if start is not None:
            beta = start.beta[self._landmarks]
            theta = np.r_[beta, start.bias + self._centre @ beta]

        factor, direction, previous = self._preconditioner(costs), 0 * theta, np.inf
        errors = targets - self._fitted(theta)
        residual = self._pulled_back(costs * errors) - self._penalty(theta)
        left, gained = float(costs @ errors**2), 0.0
        for _ in range(STEPS):
            fresh = factor.solve(residual)
            current = residual @ fresh
            if not current > 0:
                break
            direction = fresh + current / previous * direction
            image = self._pulled_back(costs * self._fitted(direction)) + self._penalty(direction)
            length, previous = current / (direction @ image), current
            theta += length * direction
            residual -= length * image
            gained += length * current
            if length * current <= LAST_GAIN * min(left - gained, 100 * gained):
                break
        beta = np.zeros(self._size)
        beta[self._landmarks] = theta[:-1]
        bias = float(theta[-1] - self._centre @ theta[:-1])
        return Smooth(
            beta, bias, self._fitted(theta).astype(float), float(theta @ self._penalty(theta))
        )
