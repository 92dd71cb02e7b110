"""What is searched. To add a space, write a function like `thesis` and name it in `SPACES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..base.arrays import Array
from ..estimators.tasks import Classification
from ..estimators.training_set import TrainingSet
from ..kernels import RBF, Kernel, Laplacian, Linear
from ..kernels.fitted import FittedKernel
from .candidates import Candidate, Loss
from .evolved import Evolver
from .islands import Axis, Explorer, Family, Island
from .machines import has_classes
from .plan import Plan
from .selection import ranked_features
from .target import Target
from .widths import LearntKernels, LearntTrees, Tuning

Point = dict[str, float]

WIDE = 300  # features, past which ranks and whitening cost more than they give
MOST_SMOOTH_CLASSES = 30  # with more, the pairs are too many for anything but the compiled hinge
MOST_MASKED = 40  # features; a small swarm can't search a longer mask
SLOW_SHARE = 0.04  # of the budget, for a family whose every fold is a factorisation
LEARNT_SHARE = 0.026  # less still, since gradients have done most of the tuning

COST = Axis("log₁₀ C", -1, 3.2, 0)
WIDTH = Axis("log₁₀ γ (relative)", -2.7, 1.3, 0)
EPSILON = Axis("log₁₀ ε", -2, -0.3, -1)
BALANCE = Axis("Class balance", 0, 1, 0.5)
ADDITIVE = Axis("log₁₀ weight of the additive terms", -1.5, 1, 0)
POWER = Axis("Power of the target", 0, 1, 1)
FEATURES = "log₁₀ features kept"
# C and γ. The first is the untuned SVM.
PLAIN_STARTS = [(0, 0), (1, -0.5), (2, -1.6), (0.7, 0.4), (0.3, -1), (1.7, -0.2)]
LEARNT_STARTS = [(0, 0), (0.4, 0), (-0.4, 0), (0, 0.3), (0.3, -0.4)]
KEPT_STARTS = [1, 0.35, 0.5, 0.4, 0.75, 0.25]  # of the features' logarithm


def _starts(axes: Sequence[Axis], points: Sequence[Sequence[float]]) -> list[Point]:
    return [{a.label: a.start + x for a, x in zip(axes, point, strict=False)} for point in points]


@dataclass(frozen=True, eq=False)
class Space:
    """Makes families for a sample of the rows."""

    data: TrainingSet
    plan: Plan
    target: Target

    @cached_property
    def _ranking(self) -> Array:
        return ranked_features(self.data, self.plan.seed)

    def fitted(self, kernel: Kernel) -> Kernel:
        """With its automatic widths set. They only centre the range of the search."""
        data = self.data
        return FittedKernel.fit(kernel, data.X, data.weights, data.strata)[0].kernel

    def best_features(self, kernel: Kernel, count: int) -> Kernel:
        """The kernel on that many of the most useful features; on all, for 0."""
        return kernel.on(np.sort(self._ranking[:count]).tolist()) if count else kernel

    @property
    def smooth_loss(self) -> Loss:
        """The smooth loss, where it can be used."""
        task = self.data.task
        is_crowded = isinstance(task, Classification) and task.classes > MOST_SMOOTH_CLASSES
        return Loss.MARGIN if is_crowded or self.plan.trainer.inner else Loss.SMOOTH

    def family(
        self,
        template: Candidate,
        axes: list[Axis],
        starts: list[Point],
        change: Callable[[Candidate, Point], Candidate],
        share: float = 1.0,
        selects: bool = True,
    ) -> Family:
        """Adds the axes that the loss and the settings call for; `change` sees to the kernel."""
        axes = list(axes)
        if template.loss is Loss.MARGIN and not has_classes(self.data):
            axes.append(EPSILON)
        needs_balance = self.plan.scoring != "accuracy" and self.data.task == Classification(2)
        if template.loss is Loss.MARGIN and needs_balance:
            axes.append(BALANCE._replace(start=1 if self.plan.scoring == "auc" else 0.5))
        if self.plan.select_features and selects:
            most = np.log10(self.data.X.shape[1])
            axes.append(Axis(FEATURES, 0, most, most))
            kept = np.resize(KEPT_STARTS, len(starts))
            starts = [at | {FEATURES: most * own} for at, own in zip(starts, kept, strict=True)]

        def candidate(at: Point) -> Candidate:
            exponent = at.get(POWER.label, 1.0)
            common = replace(
                template,
                C=10 ** at[COST.label],
                epsilon=10 ** at.get(EPSILON.label, EPSILON.start),
                balance=at.get(BALANCE.label, 0.0),
                power=self.target.power(exponent),
                features=round(10 ** at[FEATURES]) if FEATURES in at else 0,
            )
            return change(common, at)

        return Family(axes, candidate, starts, share)

    def islands(self, families: Sequence[Family], first: int = 0) -> list[Explorer]:
        """A swarm for each family. `first` keeps a later call's random numbers apart."""
        effort, seed = self.plan.effort, self.plan.seed
        particles = effort.particles * (2 if self.plan.kernel and len(families) == 1 else 1)
        return [
            Island(family, particles, effort.evaluations, (seed, number))
            for number, family in enumerate(families, first)
        ]

    def plain(self, name: str, base: Kernel, loss: Loss, share: float = 1.0) -> Family:
        """C and one width."""
        fitted = cache(lambda count: self.fitted(self.best_features(base, count)))

        def change(candidate: Candidate, at: Point) -> Candidate:
            kernel = fitted(candidate.features)
            return replace(candidate, kernel=kernel.with_theta(kernel.theta + at[WIDTH.label]))

        axes = [COST, WIDTH]
        template = Candidate(name, base, 1.0, loss)
        return self.family(template, axes, _starts(axes, PLAIN_STARTS), change, share)

    def linear(self, name: str, scaling: str, loss: Loss) -> Family:
        """C alone, about the value that suits the rows' size."""
        base = Linear(scaling=scaling)
        usual = float(self.fitted(RBF(scaling=scaling)).theta[0])
        axes = [Axis(COST.label, usual - 2, usual + 3, usual + 0.3)]

        def change(candidate: Candidate, _: Point) -> Candidate:
            return replace(candidate, kernel=self.best_features(base, candidate.features))

        starts = _starts(axes, [(0,), (1.7,), (-1,), (0.8,)])
        share = max(SLOW_SHARE, 1.5 / self.plan.effort.evaluations)  # at least two values of C
        return self.family(Candidate(name, base, 1.0, loss), axes, starts, change, share)

    def masked(self, loss: Loss) -> Family:
        """Silva's feature selection: an axis for each feature, which is kept if it is over ½."""
        base, count = RBF(scaling=self.plan.scaling), self.data.X.shape[1]
        bits = [Axis(f"Keep feature {column + 1}", 0, 1, 0.6) for column in range(count)]
        fitted = cache(lambda columns: self.fitted(base.on(columns)))

        def change(candidate: Candidate, at: Point) -> Candidate:
            values = np.array([at[bit.label] for bit in bits])
            kernel = fitted(tuple(np.flatnonzero(values >= min(values.max(), 0.5)).tolist()))
            return replace(candidate, kernel=kernel.with_theta(kernel.theta + at[WIDTH.label]))

        template = Candidate("RBF, feature mask", base, 1.0, loss)
        share = 1.0 if loss is Loss.MARGIN else 3 * SLOW_SHARE
        return self.family(template, [COST, WIDTH, *bits], [{}], change, share, selects=False)

    def learnt(self, kernels: LearntKernels, loss: Loss, exponent: float) -> Family:
        """C, the interaction's width, the other terms' weight and a skewed target's power."""
        # The kernel is in units of the noise, which fixes the C that suits each loss.
        usual = {Loss.SMOOTH: (0.0, 0.3), Loss.MARGIN: (-0.5, -0.5)}[loss][has_classes(self.data)]
        axes = [Axis(COST.label, usual - 1, usual + 1, usual), WIDTH._replace(low=-1, high=1)]
        starts = _starts(axes, LEARNT_STARTS)
        axes.append(ADDITIVE)
        if self.target.exponent < 1:
            axes.append(POWER._replace(start=exponent))
            starts.insert(1, {POWER.label: 0.5 if exponent != 0.5 else 0.0})

        def change(candidate: Candidate, at: Point) -> Candidate:
            tuning = Tuning(10 ** at[WIDTH.label], 10 ** at[ADDITIVE.label])
            kernel = self.best_features(tuning.of(kernels.final), candidate.features)
            return replace(candidate, kernel=kernel, tuning=tuning)

        name = kernels.name
        if loss is not self.smooth_loss:
            name += ", hinge" if has_classes(self.data) else ", ε-insensitive"
        template = Candidate(name, kernels.final, 1.0, loss, learnt=kernels)
        return self.family(template, axes, starts, change, LEARNT_SHARE)

    def trees(self, kernels: LearntTrees, exponent: float) -> Family:
        """C and a skewed target's power. Unlike one of widths, this kernel doesn't know its C."""
        axes = [Axis(COST.label, -1, 2, 0.2)]
        starts = _starts(axes, [(0,), (0.6,), (-0.6,), (1.2,)])
        if self.target.exponent < 1:
            axes.append(POWER._replace(start=exponent))

        def change(candidate: Candidate, _: Point) -> Candidate:
            return replace(candidate, kernel=self.best_features(kernels.final, candidate.features))

        template = Candidate(kernels.name, kernels.final, 1.0, self.smooth_loss, learnt=kernels)
        return self.family(template, axes, starts, change, LEARNT_SHARE)

    def learnt_families(self, kernels: LearntKernels, exponent: float, number: int) -> list[Family]:
        """The families of the `number`th learnt kernel, which was learnt on that power."""
        if isinstance(kernels, LearntTrees):
            return [self.trees(kernels, exponent)]
        found = [self.learnt(kernels, self.smooth_loss, exponent)]
        if self.smooth_loss is Loss.SMOOTH and (has_classes(self.data) or number == 1):
            found.append(self.learnt(kernels, Loss.MARGIN, exponent))
        return found


def families(space: Space) -> list[Explorer]:
    """The plain kernels. The search adds learnt ones, once it has a first model to fall back on."""
    scaling, columns = space.plan.scaling, space.data.X.shape[1]
    kernels: dict[str, Kernel] = {"RBF": RBF(scaling=scaling)}
    # The hinge is quick at any C. The ε-insensitive loss is not, and the squared error is as good.
    loss = Loss.MARGIN if has_classes(space.data) else space.smooth_loss
    is_mostly_zero = (space.data.X != 0).sum() < 0.1 * len(space.data) * columns
    if columns <= WIDE or not is_mostly_zero:
        kernels["Laplacian"] = Laplacian(scaling=scaling)
    if has_classes(space.data) and "Laplacian" in kernels:
        kernels["Laplacian, relevance-weighted"] = Laplacian(scaling="relevance")
    if columns > WIDE:
        kernels["RBF, relevance-weighted"] = RBF(scaling="relevance")
    elif has_classes(space.data):
        kernels |= {"RBF, ranks": RBF(scaling="rank"), "RBF, whitened": RBF(scaling="whitened")}
    share = 1.0 if loss is Loss.MARGIN else 1.5 * SLOW_SHARE
    found = [space.plain(name, base, loss, share) for name, base in kernels.items()]
    found.append(space.linear("Linear", scaling, loss))
    if space.plan.select_features and columns <= MOST_MASKED:
        found.append(space.masked(loss))
    return space.islands(found)


def thesis(space: Space, cost: Axis = Axis(COST.label, -3, 3, 0)) -> list[Explorer]:  # noqa: B008
    """Σ wₖ·RBF(γₖ), with C and each γ from 10⁻³ to 10³ and each weight from −1 to 1."""
    plan = space.plan
    base = RBF(1.0, scaling="none" if plan.scaling == "none" else "range")
    usual = float(np.clip(space.fitted(base.replace(gamma=None)).theta[0], -3, 3))
    widths = [Axis(f"log₁₀ γ{k}", -3, 3, usual) for k in "₁₂₃"]
    weights = [Axis(f"Weight {k}", -1, 1, 1 / 3) for k in "123"]

    def change(candidate: Candidate, at: Point) -> Candidate:
        one = space.best_features(base, candidate.features)
        first, second, third = (
            at[weight.label] * one.with_theta([at[width.label]])
            for width, weight in zip(widths, weights, strict=True)
        )
        return replace(candidate, kernel=first + second + third)

    template = Candidate("Three RBFs", base, 1.0)
    family = space.family(template, [cost, *widths, *weights], [{}], change)
    return [Island(family, 20, plan.effort.evaluations, (plan.seed, 0), gentle=False)]


def evolved(space: Space) -> list[Explorer]:
    """Sums and products of kernels on columns of their own, bred by genetic programming."""
    template, plan = Candidate("Evolved", RBF(), 1.0), space.plan
    # The trees choose their own columns. ε and the class balance stay at their usual values.
    family = space.family(template, [COST], [{}], lambda same, _: same, selects=False)
    usual = family.candidate({axis.label: axis.start for axis in family.axes})
    return [Evolver(usual, space.data, lambda k: space.fitted(k.scaled(plan.scaling)), plan.seed)]


def around_kernel(space: Space) -> list[Explorer]:
    """The user's structure, with its numbers tuned; if indefinite, once for each repair."""
    given = space.plan.kernel
    assert given is not None
    if space.plan.select_features and any(f.columns or not f.scalable for f in given.factors):
        raise ValueError("Feature selection needs a kernel on all the features, scaled.")
    base = space.fitted(given.scaled(space.plan.scaling))
    numbers = [
        Axis(f"log₁₀ {p.label}" if p.spec.logarithmic else p.label, p.low, p.high, p.value)
        for p in base.parameters()
    ]

    def change(candidate: Candidate, at: Point) -> Candidate:
        tuned = base.with_theta([at[axis.label] for axis in numbers])
        return replace(candidate, kernel=space.best_features(tuned, candidate.features))

    templates = [Candidate("Your kernel", base, 1.0)]
    if not base.is_psd:
        repairs = ("flip", "clip", "as-is")
        templates = [Candidate(f"Your kernel, {r}", base, 1.0, repair=r) for r in repairs]
    starts = _starts([COST], [(0,), (1.5,)])
    return space.islands([space.family(t, [COST, *numbers], starts, change) for t in templates])


SPACES: dict[str, Callable[[Space], list[Explorer]]] = {
    "families": families,
    "thesis": thesis,
    "evolved": evolved,
    "kernel": around_kernel,
}
