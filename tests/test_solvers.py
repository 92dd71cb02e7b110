"""The contract that every solver keeps, on every formulation."""

import numpy as np
import pytest
from helpers import ALL, EXACT, blobs, brief, dual_value, wave
from sklearn import svm
from soak import check_one

from orangecontrib.swarmsvm import SVC, SVR, kernels, solvers
from orangecontrib.swarmsvm.base import monitor
from orangecontrib.swarmsvm.gram.matrix import StoredGram
from orangecontrib.swarmsvm.solvers import Status

FORMULATIONS = {
    "binary": (*blobs(), None, {}),
    "multi-class": (*blobs(90, classes=3), None, {}),
    "weighted": (*blobs(), np.linspace(0.2, 3, 80), {"class_weight": {0: 2, 1: 0.5}}),
    "regression": (*wave(), None, {"epsilon": 0.2}),
    "weighted regression": (*wave(), np.linspace(0.2, 3, 60), {"epsilon": 0.0}),
}
KERNELS = {"rbf": kernels.RBF(0.4), "linear": kernels.Linear()}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("formulation", FORMULATIONS)
@pytest.mark.parametrize("name", ALL)
def test_contract(name, formulation, kernel):
    X, y, weights, extra = FORMULATIONS[formulation]
    numeric, K = "epsilon" in extra, KERNELS[kernel](X)
    settings = {"C": 2, "kernel": kernel, "gamma": 0.4, **extra}
    settings |= {} if numeric else {"decision_function_shape": "ovo"}
    ours, again = (
        (SVR if numeric else SVC)(solver=brief(name), **settings).fit(X, y, weights)
        for _ in range(2)
    )
    theirs = (svm.SVR if numeric else svm.SVC)(tol=1e-6, **settings).fit(X, y, weights)
    found, best = (dual_value(model, K, y if numeric else None) for model in (ours, theirs))

    np.testing.assert_array_equal(ours.dual_coef_, again.dual_coef_)
    limit = (
        2
        * (np.ones(len(y)) if weights is None else weights)
        * (1 if numeric else ours.class_weight_[y])
    )
    assert (np.abs(ours.dual_coef_) <= limit[ours.support_] * (1 + 1e-12)).all()
    assert abs(ours.dual_coef_.sum()) < 1e-8
    assert found <= best * (1 + 1e-6)
    assert (best - found) / best <= ours.outcome_.gap + 1e-6
    assert (ours.status_ == "optimal") == (name in EXACT)
    if name in EXACT:
        assert found == pytest.approx(best, rel=1e-4)
        method = "predict" if numeric else "decision_function"
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=0.02)


def problem(rows=300):
    X, y = blobs(rows)
    return solvers.classification(StoredGram(kernels.RBF(0.5)(X)), y == 1, np.full(rows, 10.0))


@pytest.mark.parametrize("name", ALL)
def test_cancelling_budgets_and_deadlines(name):
    solver, unreachable = solvers.named(name), 1e-15
    with monitor.watching(monitor.Monitor(should_stop=lambda: True, trace=True)):
        cancelled = solvers.solve(problem(), solver, unreachable)
        with pytest.raises(monitor.Cancelled):
            SVC(solver=name).fit(*blobs())
    late = solvers.solve(problem(), solver, unreachable, deadline=0)
    spent = solvers.solve(problem(), solver.replace(iterations=1), unreachable)
    assert [s.status for s in (cancelled, late, spent)] == [
        Status.CANCELLED,
        Status.OUT_OF_TIME,
        Status.OUT_OF_ITERATIONS,
    ]
    assert all(solution.certificate.feasible for solution in (cancelled, late, spent))


@pytest.mark.parametrize(
    "name", [name for name in ALL if hasattr(solvers.named(name), "published")]
)
def test_published_forms_tell_the_truth(name):
    best = solvers.solve(problem(60), solvers.named("smo"), 1e-8).certificate.dual
    found = solvers.solve(problem(60), solvers.named(name, published=True, iterations=2000))
    assert found.iterations > 0
    if found.status is Status.OPTIMAL:
        assert found.certificate.dual == pytest.approx(best, rel=1e-4)
    else:
        assert not found.certificate.holds(1e-3)


def test_ksvm_as_published_misses_the_optimum():
    x, positive = np.array([-1.0, 1, 3]), np.array([False, True, True])
    small = solvers.classification(
        StoredGram(np.outer(x, x) + np.eye(3)), positive, np.full(3, 10.0)
    )
    default, published = (
        solvers.solve(small, solvers.named("ksvm", published=p), 1e-6) for p in (False, True)
    )
    np.testing.assert_allclose(np.abs(default.beta), [1 / 3, 1 / 3, 0], atol=1e-5)
    np.testing.assert_allclose(np.abs(published.beta), [7 / 12, 7 / 12, 0], atol=1e-3)
    assert (default.status, published.status) == (Status.OPTIMAL, Status.OWN_STOP)


def test_the_published_predator_prey_swarm_beats_the_other_populations():
    X, y = blobs(250, 8)
    duals = {
        n: SVC(solver=solvers.named(n, published=True)).fit(X, y).outcome_.dual
        for n in ("sppo", "es", "pso")
    }
    assert duals["sppo"] > duals["es"] > duals["pso"]


@pytest.mark.parametrize("mutation", ["gaussian", "switching", "sparsity"])
def test_every_mutation_makes_progress(mutation):
    short, long = (
        solvers.solve(problem(60), solvers.named("es", mutation=mutation, iterations=n))
        for n in (1, 300)
    )
    assert long.certificate.dual > short.certificate.dual


def sparse_words(rows=6000):
    from scipy.sparse import random

    X = random(rows, 1200, 0.01, "csr", random_state=0)
    return X, (X @ np.cos(np.arange(1200)) > 0).astype(int)


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        (lambda: blobs(4000, 6), {"C": 10}),  # a head start, working sets and shrinking
        (lambda: blobs(2300, 130), {"C": 1}),  # the row cache
        (lambda: blobs(8300, 115), {"C": 0.3}),  # float32 in front of it
        (lambda: blobs(3000, 10), {"kernel": "linear"}),  # the primal start
        (sparse_words, {"kernel": "linear"}),  # coordinate descent
        (lambda: sparse_words(1100), {"kernel": "linear", "epsilon": 0.1}),
        (lambda: sparse_words(1400), {"kernel": "linear", "C": 300}),
        (lambda: blobs(400, 2), {"C": 1e4}),  # Newton steps
        (lambda: blobs(2000, 5), {"solver": "sppo"}),
        (lambda: wave(1800), {"epsilon": 0.1}),
        (lambda: wave(1200), {"epsilon": 0.1, "kernel": "linear"}),
    ],
)
def test_the_paths_for_larger_problems(data, settings):
    X, y = data()
    numeric, shared = "epsilon" in settings, {k: v for k, v in settings.items() if k != "solver"}
    ours, theirs = (
        (SVR if numeric else SVC)(**settings).fit(X, y),
        (svm.SVR if numeric else svm.SVC)(**shared).fit(X, y),
    )
    K = ours.kernel_(X)
    found, best = (dual_value(model, K, y if numeric else None) for model in (ours, theirs))
    assert ours.status_ == "optimal"
    assert found == pytest.approx(ours.outcome_.dual, rel=1e-6)
    assert found > best * (1 - 1e-4)


@pytest.mark.parametrize("seed", range(140))
def test_generated_problems_are_never_falsely_optimal(seed):
    assert check_one(seed)[1] in list(Status)


def test_unknown_names_and_settings():
    with pytest.raises(ValueError, match="no solver 'sgd'"):
        solvers.named("sgd")
    with pytest.raises(ValueError, match="no setting 'particles'"):
        solvers.named("smo", particles=3)


@pytest.mark.parametrize("name", ALL)
def test_watching_changes_nothing(name):
    plain = solvers.solve(problem(), brief(name))
    with monitor.watching(monitor.Monitor(trace=True)):
        watched = solvers.solve(problem(), brief(name))
    np.testing.assert_array_equal(watched.beta, plain.beta)
    assert len(watched.trace) >= max(len(plain.trace), 10 * (name in ("smo", "decomposition")))


@pytest.mark.parametrize("name", ["decomposition", "smo", "pso"])
def test_a_request_to_finish_gives_the_model_so_far(name):
    X, y = blobs(1500)
    model = SVC(C=100, solver=name, probability=True)
    with monitor.watching(monitor.Monitor(should_finish=lambda: True)):
        model.fit_in_detail(X, y)
    assert model.status_ == "stopped" and str(model.outcome_).startswith("Stopped early")
    assert model.score(X, y) > 0.6
