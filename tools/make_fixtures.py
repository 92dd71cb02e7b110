"""Saves a workflow with every widget, and a model from every trainer, in the current format.

It writes only what a new format version lacks. The files of a released version never change.
"""

import json
import pickle
from pathlib import Path
from typing import Any

import canvas
from sheet import Sheet

TESTS = Path(__file__).parent.parent / "tests"
UNBUILT = "matrix", "warped", "trees"  # kernels that need more than their defaults
ESTIMATOR_METHODS = "predict", "predict_proba", "decision_function"


def _other_value(spec: Any) -> Any:
    """Not the default, so that a lost setting shows."""
    if spec.choices is not None:
        return list(spec.choices)[min(1, len(spec.choices) - 1)]
    if isinstance(spec.default, bool):
        return not spec.default
    return (spec.default or 20) * (1 if spec.whole else 2.0) + spec.whole


def workflow(path: Path) -> None:
    from orangecanvas.utils import name_lookup

    from orangecontrib.swarmsvm import kernels
    from orangecontrib.swarmsvm.widgets.views.terms import rows_of

    kernel = 0.5 * kernels.RBF(2).on(["a"]) * kernels.Linear() - kernels.DistanceSubstitution(
        "cosine"
    )
    own = {
        "Kernel Builder": {"terms": rows_of(kernel)},
        "SVM Explorer": {
            "features": ["a", "b"],
            "cost_notch": 4,
            "width_notch": -3,
            "selection": [1, 5],
        },
        "SVM Evaluation": {"chosen_data": 1},
    }
    sheet = Sheet("Every widget", "Each has other settings than its defaults.")
    for place, found in enumerate(canvas.registry().widgets("Swarm SVM")):
        options = name_lookup(found.qualified_name).options()
        values = {name: _other_value(spec) for name, spec in options.items()}
        sheet.node(found.name, place % 4, place // 4, **values | own.get(found.name, {}))
    sheet.save(path)


def fixture_tables() -> dict[str, Any]:
    """From formulas, so that they are the same under every version of NumPy."""
    import numpy as np
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

    X = np.round(np.sin(np.arange(90.0).reshape(30, 3) ** 2), 3)
    numeric, signal = [ContinuousVariable(name) for name in "abc"], X[:, 0] + X[:, 1] ** 2
    kind, label = DiscreteVariable("kind", list("xyz")), DiscreteVariable("label", list("pqr"))
    mixed = np.column_stack([np.where(X > 0.99, np.nan, X), np.arange(30) % 3])
    many = np.round(np.sin(np.arange(360.0).reshape(120, 3) ** 2), 3)
    prices = np.exp(3 + 2 * many[:, 0] + many[:, 1] ** 2 + np.cos(np.arange(120.0) ** 3) / 10)
    return {
        "prices": Table.from_numpy(Domain(numeric, ContinuousVariable("price")), many, prices),
        "classes": Table.from_numpy(Domain(numeric, label), X, np.digitize(signal, [0, 1]) * 1.0),
        "mixed": Table.from_numpy(Domain([*numeric, kind], label), mixed, 2.0 * (signal > 0.5)),
        "numbers": Table.from_numpy(
            Domain(numeric, ContinuousVariable("price")), X.copy(), 100 * signal
        ),
    }


def models() -> dict[str, Any]:
    from Orange.distance import Manhattan

    from orangecontrib.swarmsvm import kernels, solvers
    from orangecontrib.swarmsvm.learners import (
        AutoSVMLearner,
        OneClassLearner,
        SVMLearner,
        matrix_kernel,
    )

    rows = fixture_tables()
    every_kind = sum(kind() for name, kind in kernels.algebra.KINDS.items() if name not in UNBUILT)
    learners = {f"{name}.classes": SVMLearner(solver=name) for name in solvers.SOLVERS} | {
        "auto.mixed": AutoSVMLearner(effort="quick"),
        "auto.numbers": AutoSVMLearner(effort="quick"),
        "every-kernel.mixed": SVMLearner(
            kernel=every_kind + kernels.RBF(scaling="rank") * kernels.RBF(scaling="whitened")
        ),
        "auto-learnt.prices": AutoSVMLearner(),
        "trees.classes": SVMLearner(
            kernel=kernels.Trees(columns=[1, 0], trees=[([0, 1], [0.2, -0.3], [0, 1, 3, 2])])
        ),
        "nu.classes": SVMLearner(nu=0.3),
        "nu.numbers": SVMLearner(nu=0.3),
        "squared.classes": SVMLearner(loss="squared"),
        "squared.numbers": SVMLearner(loss="squared"),
        "one-class.mixed": OneClassLearner(),
        "weighted.mixed": SVMLearner(class_weight="balanced"),
        "linear.numbers": SVMLearner(kernel="linear"),
        "primal.classes": SVMLearner(kernel="linear", C=1e9),
        "matrix.classes": SVMLearner(kernel=matrix_kernel(Manhattan(rows["classes"]))[0]),
    }
    trained = {
        name: (learner(data := rows[name.split(".")[1]]), data)
        for name, learner in learners.items()
    }
    return {
        name: (model, model(data, int(data.domain.has_discrete_class)))
        for name, (model, data) in trained.items()
    }


def save_models(predictions: Path) -> None:
    saved = models()
    for title, (model, _) in saved.items():
        predictions.with_name(f"{title}.pkcls").write_bytes(pickle.dumps(model, 4))
    expected = {title: predicted.round(10).tolist() for title, (_, predicted) in saved.items()}
    predictions.write_text(json.dumps(expected))


def estimators() -> dict[str, Any]:
    """Fitted estimators, by the name of the table that they were fitted on."""
    from orangecontrib.swarmsvm import (
        SVC,
        SVR,
        AutoSVC,
        AutoSVR,
        NuSVC,
        NuSVR,
        OneClassSVM,
        kernels,
    )

    unfitted = {
        "svc.classes": SVC(probability=True),
        "svc-balanced.classes": SVC(probability=True, class_weight="balanced"),
        "svc-linear.classes": SVC(kernel="linear", solver="smo"),
        "svr.numbers": SVR(kernel=kernels.RBF() + kernels.Linear(), C=100),
        "nu-svc.classes": NuSVC(nu=0.3),
        "nu-svr.numbers": NuSVR(C=100),
        "one-class.numbers": OneClassSVM(nu=0.2),
        "auto-svc.classes": AutoSVC(effort="quick"),
        "auto-svr.numbers": AutoSVR(effort="quick"),
    }
    rows = {name: fixture_tables()[name.split(".")[1]] for name in unfitted}
    return {name: model.fit(rows[name].X, rows[name].Y) for name, model in unfitted.items()}


def save_estimators(predictions: Path) -> None:
    expected = {}
    for title, model in estimators().items():
        predictions.with_name(f"{title}.pickle").write_bytes(pickle.dumps(model, 4))
        X = fixture_tables()[title.split(".")[1]].X
        methods = [name for name in ESTIMATOR_METHODS if hasattr(model, name)]
        expected[title] = {name: getattr(model, name)(X).round(10).tolist() for name in methods}
    predictions.write_text(json.dumps(expected))


if __name__ == "__main__":
    canvas.isolate()
    from orangecontrib.swarmsvm.base.storage import FORMAT_VERSION, SETTINGS_VERSION

    for version, marker, save in (
        (SETTINGS_VERSION, "every-widget.ows", workflow),
        (FORMAT_VERSION, "predictions.json", save_models),
        (FORMAT_VERSION, "estimators.json", save_estimators),
    ):
        if not (target := TESTS / "fixtures" / f"v{version}" / marker).exists():
            target.parent.mkdir(exist_ok=True)
            save(target)
