"""Learning a kernel's widths by gradient steps on a Gaussian process's marginal likelihood.

The kernel is an interaction term, an additive term and a linear term. The first two have a length
for each of the features' `Segments`, and the third a weight for each number. Each step sees a
fresh batch of a few hundred rows, so the cost doesn't grow with the table.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .. import loops
from ..base.arrays import Array, in_order_of_appearance
from ..base.linalg import Cholesky
from ..base.monitor import checkpoint
from .algebra import Kernel, sum_of
from .segments import Positions, Segments
from .warped import Warped

LEAST_NOISE = 1e-3  # of the target's variance; float32 can't factorise with much less
LANES = 32  # a batch of whole vectors spares the loops a remainder that costs as much as the rest
NEIGHBOURHOODS = 4  # in a batch of near rows
NOISE_RATE = 2.5  # relative to the others; tables differ in their noise by orders of magnitude
MOMENTUM, MEMORY = 0.7, 0.95  # Adam's, short since the steps are few
WEIGHT_RANGE = 0.05, 20.0  # times the mean; no single row may decide a batch


@dataclass(frozen=True)
class Schedule:
    """How a kernel is learnt."""

    form: str = "matern"  # of the interaction term, or "laplacian"
    steps: int = 50
    batch: int = 256
    rate: float = 0.25  # it falls to a tenth
    feature_spread: float = 1.0  # the prior's, of a feature's log width about the common one
    segment_spread: float = 0.5  # and of a segment's about its feature's
    segment_rate: float = 0.3  # relative to `rate`; 0 learns one width a feature
    near_share: float = 0.5  # of batches that hold neighbours, and so show the fine detail


class Signal(NamedTuple):
    """What the kernel is to explain."""

    targets: Array  # a column for each output
    weights: Array
    emphasis: Array  # how often each row is drawn, relative to the others

    @classmethod
    def of_numbers(cls, y: Array, weights: Array) -> Self:
        """A numeric target."""
        return cls(y[:, None], weights, np.ones(len(y)))

    @classmethod
    def of_classes(cls, y: Array, weights: Array) -> Self:
        """Rows of rare classes are drawn more often, or a batch would hold next to none."""
        y = in_order_of_appearance(y)  # so that names can't matter
        sizes = np.bincount(y)
        if len(sizes) <= 2:
            return cls(1.0 * y[:, None], weights, 1 / sizes[y])
        return cls(np.eye(len(sizes), dtype=np.float32)[y], weights, sizes[y] ** -0.5)


class Widths(NamedTuple):
    """What is learnt, as logarithms; also a gradient with respect to those."""

    interaction: Array  # for each segment
    additive: Array  # for each segment
    linear: Array  # for each number
    sizes: Array  # of the interaction term and of the noise

    @classmethod
    def from_flat(cls, flat: Array, segments: Segments) -> Self:
        """The reverse of `np.concatenate`."""
        count = len(segments.lengths)
        return cls(*np.split(flat, [count, 2 * count, len(flat) - 2]))

    @property
    def noise(self) -> float:
        """As a share of the target's variance."""
        return float(np.exp(self.sizes[1])) + LEAST_NOISE


def _lengths(segments: Segments, logs: Array, form: str) -> tuple[Array, Array]:
    """The segments' lengths, and the power of exp(logs) in them, which squaring brings to 1."""
    powers = 1 - 0.5 * segments.is_numeric * (form == "matern")
    return segments.lengths * np.exp(powers * logs), powers


def kernel_of(widths: Widths, segments: Segments, form: str) -> Kernel:
    """The kernel, in units of the noise, so that C = 1 suits it."""
    lengths = _lengths(segments, widths.interaction, form)[0]
    if form == "matern":  # a level's 0/1 column will be squared
        lengths = np.where(segments.is_numeric, lengths, np.sqrt(lengths))
    additive = _lengths(segments, widths.additive, "additive")[0]
    terms = [
        (np.exp(widths.sizes[0]), Warped.of(form, segments.curves(lengths))),
        (1.0, Warped.of("additive", segments.curves(additive))),
    ]
    trends = {
        number.column: (tuple(number.trend[0].tolist()), tuple((scale * number.trend[1]).tolist()))
        for number, scale in zip(segments.numbers, np.exp(widths.linear / 2), strict=True)
    }
    if trends:
        terms.append((1.0, Warped.of("linear", trends)))
    return sum_of((weight / widths.noise, [term]) for weight, term in terms)


class _Distances:
    """One term's distances within a batch, and the way back from their slopes to its widths."""

    def __init__(
        self, segments: Segments, logs: Array, form: str, at: Positions, rows: int | None = None
    ) -> None:
        self._segments, self._at = segments, at
        self.lengths, self._powers = _lengths(segments, logs, form)
        places = segments.places(self.lengths, at)
        self._points = places, at.segments[len(segments.numbers) :], form == "matern"
        self.values = np.empty((rows or places.shape[1], places.shape[1]), np.float32)
        loops.widths.distances(*self._points, self.values)

    def gradient(self, slopes: Array) -> Array:
        by_place = np.empty_like(self._points[0])
        loops.widths.slopes(*self._points, slopes, by_place)
        return self._segments.length_slopes(by_place, self._at) * self.lengths * self._powers


def _interaction(form: str, distances: Array) -> tuple[Array, Array]:
    """The kernel's values, and their slopes. Far values are kept clear of subnormal numbers."""
    if form == "laplacian":
        values = np.exp(-np.minimum(distances, 20))
        return values, -values
    root = np.sqrt(3 * np.minimum(distances, 130))
    decay = np.exp(-root)
    return (1 + root) * decay, -1.5 * decay


def _inverse(gram: Array, noise: Array) -> Array:
    """With more noise, where float32's rounding outweighs it."""
    for factor in 10.0 ** np.arange(8):
        with suppress(np.linalg.LinAlgError):
            return Cholesky(gram, factor * noise).inverse()
    raise ValueError("The widths can't be learnt on these features.")


def likelihood_gradient(
    widths: Widths, segments: Segments, form: str, at: Positions, targets: Array, weights: Array
) -> Widths:
    """Of minus the log marginal likelihood of a batch, with a free intercept."""
    near = _Distances(segments, widths.interaction, form, at)
    along = _Distances(segments, widths.additive, "additive", at)
    values, slopes = _interaction(form, near.values)
    size, linear = float(np.exp(widths.sizes[0])), np.exp(widths.linear).astype(np.float32)
    gram = (at.trends.T * linear) @ at.trends
    gram += size * values
    gram -= along.values
    gram += float(along.lengths.sum() / 2)
    inverse = _inverse(gram, widths.noise / weights)
    sums = inverse.sum(axis=0)
    # The slope for each entry of the matrix is (K⁻¹ − ααᵀ)/2, with the intercept projected out.
    alpha = inverse @ targets - np.outer(sums, sums @ targets / sums.sum())
    outputs = targets.shape[1]
    factor = np.column_stack([alpha / outputs**0.5, sums / np.sqrt(abs(sums.sum()))])
    by_entry = np.subtract(inverse, factor @ factor.T.copy(), out=inverse)
    by_entry *= outputs / 2
    by_noise = (by_entry.diagonal() / weights).sum() * (widths.noise - LEAST_NOISE)
    return Widths(
        size * near.gradient(by_entry * slopes),
        -along.gradient(by_entry),
        np.einsum("ji,ji->j", at.trends @ by_entry, at.trends) * linear,
        np.array([size * np.vdot(by_entry, values), by_noise]),
    )


class _Adam:
    """Steps on a vector of logarithms, under a normal prior about their start."""

    def __init__(
        self, size: int, rate: float | Array, precision: float, is_pooled: bool = False
    ) -> None:
        self.offsets, self._mean, self._square = np.zeros((3, size))
        self._rate, self._precision, self._is_pooled = rate, precision, is_pooled

    def step(self, gradient: Array, number: int, slowing: float) -> None:
        gradient = gradient + self._precision * self.offsets
        self._mean += (1 - MOMENTUM) * (gradient - self._mean)
        self._square += (1 - MEMORY) * (gradient**2 - self._square)
        # With one scale for all, a segment that few rows lie in moves little.
        square = self._square.mean() if self._is_pooled else self._square
        scale = np.sqrt(square / (1 - MEMORY**number)) + 1e-8
        self.offsets -= slowing * self._rate * self._mean / (1 - MOMENTUM**number) / scale


class _Hierarchy:
    """The widths, each a sum of a part for its term, one for its feature and one of its own."""

    def __init__(self, segments: Segments, schedule: Schedule, batch_share: float) -> None:
        self._segments, count = segments, len(segments.starts) - 1
        own, numbers = segments.features, np.arange(len(segments.numbers))
        sizes = [len(own), len(own), len(numbers), 1, 1]
        self._terms = np.repeat(np.arange(5), sizes)
        self._features = np.concatenate([own, count + own, 2 * count + numbers])
        self._start = np.log([0.45 / count, 0.1 / count, 0.1 / count, 1, 0.2])[self._terms]
        rate = schedule.rate
        self._by_term = _Adam(5, rate * np.array([1, 1, 1, 1, NOISE_RATE]), 0.0)
        self._by_feature = _Adam(
            2 * count + len(numbers), rate, batch_share / schedule.feature_spread**2
        )
        precision = batch_share / schedule.segment_spread**2
        self._by_segment = [
            _Adam(len(own), rate * schedule.segment_rate, precision, is_pooled=True)
            for _ in range(2)
        ]

    @property
    def widths(self) -> Widths:
        flat = self._start + self._by_term.offsets[self._terms]
        flat[:-2] += self._by_feature.offsets[self._features]
        own = np.concatenate([level.offsets for level in self._by_segment])
        flat[: len(own)] += own
        return Widths.from_flat(flat, self._segments)

    def step(self, gradient: Widths, number: int, slowing: float) -> None:
        flat = np.concatenate(gradient)
        self._by_term.step(np.bincount(self._terms, flat), number, slowing)
        self._by_feature.step(np.bincount(self._features, flat[:-2]), number, slowing)
        for level, own in zip(self._by_segment, gradient, strict=False):
            level.step(own, number, slowing)


def _drawn(emphasis: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` different rows, in the order in which they were drawn."""
    waits = rng.standard_exponential(len(emphasis)) / emphasis
    first = np.argpartition(waits, count - 1)[:count]
    return first[np.argsort(waits[first])]


def learn_widths(
    segments: Segments,
    positions: Positions,
    signal: Signal,
    schedule: Schedule,
    seed: int | Sequence[int],
) -> Widths:
    """The widths that explain `signal`."""
    rng, count = np.random.default_rng(seed), len(signal.weights)
    batch = min(schedule.batch, count)
    if batch > 2 * LANES:
        batch -= batch % LANES
    shares = signal.emphasis / signal.emphasis.sum()
    centred = signal.targets - shares @ signal.targets
    targets = (centred / (np.sqrt((shares @ centred**2).mean()) or 1.0)).astype(np.float32)
    weights = np.clip(signal.weights / signal.weights.mean(), *WEIGHT_RANGE)
    # A batch has this share of the table's evidence, so it meets the same share of the prior.
    hierarchy = _Hierarchy(segments, schedule, min(batch * (shares @ shares), 1.0))

    for step in range(schedule.steps):
        checkpoint()
        widths, progress = hierarchy.widths, step / schedule.steps
        if count > batch and progress >= 0.2 and rng.random() < schedule.near_share:
            pool = _drawn(shares, int(batch * (count / batch) ** rng.uniform(0.5, 1)), rng)
            apart = _Distances(
                segments, widths.interaction, schedule.form, positions.of_rows(pool), NEIGHBOURHOODS
            ).values
            nearest = np.argsort(apart, axis=1)[:, :batch].T.ravel()
            rows = pool[nearest[np.sort(np.unique(nearest, return_index=True)[1])[:batch]]]
        else:
            rows = _drawn(shares, batch, rng)
        gradient = likelihood_gradient(
            widths, segments, schedule.form, positions.of_rows(rows), targets[rows], weights[rows]
        )
        hierarchy.step(gradient, step + 1, 1 - 0.9 * progress)
    return hierarchy.widths
