"""Speed on cases drawn from a seed, beside scikit-learn and scikit-learn-intelex.

Fixed cases invite tuning to them. So fix the worst case of one seed, and quote another seed.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from common import Kept, geometric_mean, heading, row, timed
from sklearn import datasets, svm
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.preprocessing import normalize, scale

import orangecontrib.swarmsvm as ours
from orangecontrib.swarmsvm.estimators.warm_up import warm_up_everything

FORMULATIONS = {
    "SVC": 0.5, "SVR": 0.17, "NuSVC": 0.1, "NuSVR": 0.07, "OneClassSVM": 0.1, "squared": 0.06,
}  # fmt: skip
KERNELS = {"rbf": 0.6, "linear": 0.13, "poly": 0.13, "laplacian": 0.07, "learnt": 0.07}
INTERFACES = {"estimator": 0.7, "probabilities": 0.15, "learner": 0.15}
ROWS = 200, 20_000
MATRIX_ROWS = 5000  # the most where the peer needs the whole matrix
REST = 0.05  # seconds for the last contender's threads to stop spinning
PEER_WORK = 2e9  # a peer is stopped after this many iterations times rows, which flatters it


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.2g}")


@dataclass(frozen=True)
class Case:
    seed: int
    formulation: str
    kernel: str
    interface: str
    rows: int
    features: int
    classes: int  # of the generated data
    C: float
    nu: float
    width: float  # γ, in units of the automatic one
    is_sparse: bool
    is_weighted: bool

    @classmethod
    def draw(cls, seed: int, number: int) -> "Case":
        rng = np.random.default_rng([seed, number])
        formulation, kernel, interface = (
            str(rng.choice(list(odds), p=list(odds.values())))
            for odds in (FORMULATIONS, KERNELS, INTERFACES)
        )
        if formulation == "OneClassSVM":  # which has no labels to learn from, and no stock learner
            kernel, interface = kernel.replace("learnt", "rbf"), "estimator"
        has_classes = formulation.endswith("SVC")
        needs_matrix = kernel in ("laplacian", "learnt") or formulation == "squared"
        is_sparse = rng.random() < 0.15 and kernel != "learnt"
        is_plain = interface == "probabilities" and not has_classes
        return cls(
            seed=int(rng.integers(2**31)),
            formulation=formulation,
            kernel=kernel,
            interface="estimator" if is_plain else interface,
            rows=int(_log_uniform(rng, ROWS[0], MATRIX_ROWS if needs_matrix else ROWS[1])),
            features=int(_log_uniform(rng, *((100, 10_000) if is_sparse else (4, 200)))),
            classes=int(_log_uniform(rng, 3, 30)) if has_classes and rng.random() < 0.35 else 2,
            C=_log_uniform(rng, 0.1, 10 if kernel in ("linear", "poly") else 100),
            nu=round(rng.uniform(0.2, 0.6), 2),
            width=_log_uniform(rng, 0.2, 3),
            is_sparse=is_sparse,
            is_weighted=rng.random() < 0.25,
        )

    def __str__(self) -> str:
        words = [self.formulation, self.kernel, f"{self.rows:,} × {self.features:,}"]
        words += [f"{self.classes} classes"] if self.classes > 2 else []
        words += [f"{name}={value:g}" for name, value in self._strengths().items()]
        words += [f"γ×{self.width:g}", self.interface]
        words += ["sparse"] if self.is_sparse else []
        words += ["weighted"] if self.is_weighted else []
        return ", ".join(words)

    @property
    def has_classes(self) -> bool:
        return self.formulation.endswith("SVC")

    def _strengths(self) -> dict[str, float]:
        both = {"C": self.C, "nu": self.nu}
        names = {"NuSVC": ["nu"], "OneClassSVM": ["nu"], "NuSVR": ["C", "nu"]}
        return {name: both[name] for name in names.get(self.formulation, ["C"])}

    def data(self) -> tuple[Any, np.ndarray, np.ndarray | None]:
        """Rows of about unit variance or length, targets with some noise, and weights."""
        rng = np.random.default_rng(self.seed)
        if self.is_sparse:
            X, y, signal = self._words(rng)
        else:
            informative = min(self.features, max(self.features // 2, 6), 30)
            classes = min(self.classes, 2 ** (informative - 1))
            X, y = datasets.make_classification(
                self.rows, self.features, n_informative=informative, n_redundant=0,
                n_classes=classes, flip_y=0.05, shuffle=False, random_state=self.seed,
            )  # fmt: skip
            order = rng.permutation(self.rows)
            X, y = scale(X)[order], y[order]
            signal = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 2 + X[:, 3]
        if not self.has_classes:
            y = scale(scale(signal) + rng.normal(0, 0.3, self.rows))
        return X, y, rng.uniform(0.5, 2, self.rows) if self.is_weighted else None

    def _words(self, rng: np.random.Generator) -> tuple[Any, np.ndarray, np.ndarray]:
        """Like a bag of words with Zipf's frequencies, 25 to a row."""
        rows = np.arange(self.rows, dtype=np.int32).repeat(25)
        columns = (self.features ** rng.random(len(rows))).astype(np.int32) - 1
        shape = self.rows, self.features
        X = normalize(sp.csr_matrix((np.ones(len(rows)), (rows, columns)), shape))
        signal = X @ rng.normal(size=self.features)
        ranks = (scale(signal) + rng.normal(0, 0.3, self.rows)).argsort().argsort()
        return X, ranks * self.classes // self.rows, signal

    def _settings(self) -> dict[str, Any]:
        gamma = self.width / (1 if self.is_sparse else self.features)
        settings = {"kernel": self.kernel, "gamma": gamma, "coef0": 1.0, **self._strengths()}
        if self.has_classes and self.interface != "estimator":
            settings["probability"] = True
        return settings

    def _learnt(self, X: np.ndarray, y: np.ndarray) -> ours.kernels.Kernel:
        """Learning the kernel is the same work for every contender, so it isn't timed."""
        return ours.kernels.Learnt().fit(X, y).kernel

    def ours(self) -> Callable[[], Any]:
        """Our fit, ready to time."""
        (X, y, weights), settings = self.data(), self._settings()
        if self.formulation == "squared":
            settings["loss"] = "squared"
        if self.kernel == "learnt":
            settings["kernel"] = self._learnt(X, y)
        if self.interface == "learner":
            from orangecontrib.swarmsvm.learners import SVMLearner

            return partial(SVMLearner(scaling="none", **settings), self._table(X, y, weights))
        kind = getattr(ours, self.formulation.replace("squared", "SVR"))
        return partial(kind(**settings).fit, X, y, weights)

    def _table(self, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Any:
        from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

        target = ContinuousVariable("y")
        if self.has_classes:
            target = DiscreteVariable("y", [f"c{value}" for value in range(y.max() + 1)])
        features = [ContinuousVariable(f"x{column}") for column in range(self.features)]
        return Table.from_numpy(Domain(features, target), X, 1.0 * y, W=weights)

    def peer(self, module: Any) -> Callable[[], Any] | None:
        """The same fit by scikit-learn's `svm` or intelex's, if it has the formulation.

        For a kernel that it lacks, it computes the matrix: a learnt one with our evaluator.
        """
        (X, y, weights), settings = self.data(), self._settings()
        needs_matrix = self.kernel in ("laplacian", "learnt")
        is_accelerated = not needs_matrix and self.formulation not in ("squared", "OneClassSVM")
        if module is not svm and not is_accelerated:
            return None
        matrix = partial(laplacian_kernel, gamma=settings["gamma"])
        if self.kernel == "learnt":
            matrix = self._learnt(X, y).fit(X)
        if needs_matrix:
            settings["kernel"] = "precomputed"
        if self.formulation == "squared":
            model = KernelRidge(alpha=1 / settings.pop("C"), **settings)
        else:
            limit = {"max_iter": int(PEER_WORK / self.rows), "cache_size": 4000}
            model = getattr(module, self.formulation)(**settings, **limit)
        return lambda: model.fit(matrix(X) if needs_matrix else X, y, weights)


def main() -> None:
    import sklearnex.svm as intelex

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--kept", default="", help="a file in which to keep scikit-learn's times")
    given = parser.parse_args()
    kept = Kept(given.kept)
    warnings.simplefilter("ignore")
    warm_up_everything()

    heading("Cases", ["Number", "Case", "Our s", "× scikit-learn", "× intelex"])
    ratios: dict[str, list[float]] = {"scikit-learn's SVMs": [], "intelex": [], "KernelRidge": []}
    for number in range(given.cases):
        case = Case.draw(given.seed, number)
        own = timed(case.ours(), 0.1, rest=REST, longest=1)[0]
        found = [kept.seconds(repr(case), case.peer(svm)) / own]
        ratios["KernelRidge" if case.formulation == "squared" else "scikit-learn's SVMs"] += found
        if accelerated := case.peer(intelex):
            found.append(timed(accelerated, 0.1, rest=0, longest=0.2)[0] / own)
            ratios["intelex"].append(found[1])
        row(number, case, own, *found)

    heading("Summary", ["Peer", "Cases", "Times as fast", "Lowest", "Cases lost"])
    for peer, found in ratios.items():
        if found:
            row(peer, len(found), geometric_mean(found), min(found), sum(r < 1 for r in found))


if __name__ == "__main__":
    main()
