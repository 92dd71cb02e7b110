"""What the swarms search: each family turns a point in its box into a candidate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..base.arrays import Array
from ..estimators.training_set import TrainingSet
from ..kernels import RBF, Kernel, Laplacian
from ..kernels.fitted import FittedKernel
from .candidates import Candidate, class_count
from .selection import ranked_features

WIDE = 300  # features, past which ranks and whitening cost more than they give
# log₁₀ of C and of γ relative to its automatic value. The first is the untuned SVM.
STARTS = [(0, 0), (1, -0.5), (2, -1.6), (0.7, 0.4), (0.3, -1), (1.7, -0.2)]


class Axis(NamedTuple):
    label: str
    low: float
    high: float
    start: float


COST = Axis("log₁₀ C", -1, 3.2, 0)
WIDTH = Axis("log₁₀ γ (relative)", -2.7, 1.3, 0)
EPSILON = Axis("log₁₀ ε", -2, -0.3, -1)
BALANCE = Axis("Class balance", 0, 1, 0.5)
FEATURES = "log₁₀ features kept"


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    axes: list[Axis]
    kernel: Callable[[Array, int], Kernel]  # from the axes after C, and the number of features
    starts: Array
    repair: str = "as-is"
    balance: float = 0.0

    def candidate(self, point: Array) -> Candidate:
        values = {axis.label: float(x) for axis, x in zip(self.axes, point, strict=True)}
        features = round(10 ** values[FEATURES]) if FEATURES in values else 0
        return Candidate(
            self.name,
            self.kernel(point[1:], features),
            10 ** values[COST.label],
            10 ** values.get(EPSILON.label, -1),
            values.get(BALANCE.label, self.balance),
            features,
            self.repair,
        )


@dataclass(frozen=True, eq=False)
class Space:
    data: TrainingSet
    scoring: str
    scaling: str
    select_features: bool
    seed: int

    def _fitted(self, kernel: Kernel) -> Kernel:
        """Automatic widths only centre the range of the search."""
        return FittedKernel.fit(kernel, self.data.X, self.data.weights, self.data.strata)[0].kernel

    def _family(
        self, name: str, axes: list[Axis], kernel: Callable[[Array, int], Kernel],
        starts: list[tuple[float, ...]], repair: str = "as-is",
    ) -> Family:  # fmt: skip
        axes = (
            axes
            + [EPSILON] * (not class_count(self.data))
            + [BALANCE] * (self.scoring in ("f1", "mcc", "auc"))
        )
        points = np.tile([axis.start for axis in axes], (len(starts), 1)).astype(float)
        points[:, : len(starts[0])] = starts
        if self.select_features:
            most = np.log10(self.data.X.shape[1])
            axes = [*axes, Axis(FEATURES, 0, most, most)]
            kept = np.resize([1, 0.35, 0.5, 0.4, 0.75, 0.25], len(starts))
            points = np.column_stack([points, most * kept])
        return Family(
            name, axes, kernel, points, repair, float(self.scoring == "balanced_accuracy")
        )

    def _chooser(self) -> Callable[[Kernel, int], Kernel]:
        """Gives a kernel on its best features, with its automatic widths set."""
        data = self.data
        if self.select_features:
            ranking = ranked_features(data.X, data.y, data.weights, class_count(data), self.seed)
        return cache(lambda k, count: self._fitted(k.on(np.sort(ranking[:count])) if count else k))

    def families(self) -> list[Family]:
        kernels: dict[str, Kernel] = {
            "RBF": RBF(scaling=self.scaling),
            "Laplacian": Laplacian(scaling=self.scaling),
            "Laplacian, relevance-weighted": Laplacian(scaling="relevance"),
        }
        if self.data.X.shape[1] <= WIDE:
            kernels |= {"RBF, ranks": RBF(scaling="rank"), "RBF, whitened": RBF(scaling="whitened")}
        else:
            kernels["RBF, relevance-weighted"] = RBF(scaling="relevance")
        choose = self._chooser()

        def family(name: str, base: Kernel) -> Family:
            def kernel(point: Array, features: int) -> Kernel:
                fitted = choose(base, features)
                return fitted.with_theta(fitted.theta + point[0])

            return self._family(name, [COST, WIDTH], kernel, list(STARTS))

        return [family(name, base) for name, base in kernels.items()]

    def thesis(self) -> list[Family]:
        """Σ wₖ·RBF(σₖ), with C and each σ from 10⁻³ to 10³ and each weight from −1 to 1."""
        base, choose = (
            RBF(1.0, scaling="none" if self.scaling == "none" else "range"),
            self._chooser(),
        )

        def kernel(point: Array, features: int) -> Kernel:
            one = choose(base, features)
            terms = [
                float(w) * one.with_theta([x]) for x, w in zip(point[:3], point[3:6], strict=True)
            ]
            return terms[0] + terms[1] + terms[2]

        usual = float(np.clip(self._fitted(base.replace(gamma=None)).theta[0], -3, 3))
        axes = [COST._replace(low=-3, high=3)]
        axes += [Axis(f"log₁₀ σ{k}", -3, 3, usual) for k in "₁₂₃"]
        axes += [Axis(f"Weight {k}", -1, 1, 1 / 3) for k in "123"]
        return [self._family("Three RBFs", axes, kernel, [(0,)])]

    def around(self, given: Kernel) -> list[Family]:
        """The user's structure, with its numbers tuned; if indefinite, once for each repair."""
        if self.select_features and any(f.columns or not f.scalable for f in given.factors):
            raise ValueError("Feature selection needs a kernel on all the features, scaled.")
        base = self._fitted(given.scaled(self.scaling))
        axes = [COST] + [
            Axis(f"log₁₀ {p.label}" if p.spec.logarithmic else p.label, p.low, p.high, p.value)
            for p in base.parameters()
        ]
        choose = self._chooser()

        def kernel(point: Array, features: int) -> Kernel:
            tuned = base.with_theta(point[: len(axes) - 1])
            return choose(tuned, features) if features else tuned

        starts: list[tuple[float, ...]] = [(0,), (1.5,)]
        if base.is_psd:
            return [self._family("Your kernel", axes, kernel, starts)]
        repairs = ("flip", "clip", "as-is")
        return [self._family(f"Your kernel, {r}", axes, kernel, starts, r) for r in repairs]
