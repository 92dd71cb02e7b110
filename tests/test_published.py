"""Bello's solvers as he ran them, and what the predator-prey swarm does."""

from itertools import product

import numpy as np
import pytest
from helpers import blobs
from sklearn import svm

from orangecontrib.swarmsvm import SVC, kernels, solvers
from orangecontrib.swarmsvm.gram.matrix import StoredGram
from orangecontrib.swarmsvm.solvers import Status

X, Y = blobs(60)


def dual(K, y=Y, convex=True):
    return solvers.classification(StoredGram(K), y == 1, np.ones(len(y)), convex)


def libsvm(K):
    model, beta = svm.SVC(kernel="precomputed", tol=1e-8).fit(K, Y), np.zeros(len(Y))
    beta[model.support_] = model.dual_coef_[0]
    return beta


def published(problem, name, **settings):
    return solvers.solve(problem, solvers.named(name, published=True, **settings), 1e-9)


@pytest.mark.parametrize("name", ["kpg", "pgc", "spgal", "fqp", "fal"])
def test_a_singular_matrix_is_regularised_and_the_true_gap_is_kept(name):
    K = X @ X.T
    found, best = published(dual(K), name), libsvm(K)
    assert (found.status, found.ridge) == (Status.OWN_STOP, 1)
    np.testing.assert_allclose(found.beta, libsvm(K + np.eye(len(K))), atol=0.03)
    shortfall = np.abs(best).sum() - best @ K @ best / 2 - found.certificate.dual
    assert 0.1 < shortfall <= found.certificate.gap


def test_ksvm_meets_its_own_stop_on_a_linear_kernel():
    found = published(dual(X @ X.T), "ksvm")
    assert found.status is Status.OWN_STOP and not found.status.solved
    assert abs(found.beta.sum()) <= 1e-5


def test_a_definite_matrix_is_left_alone():
    assert published(dual(kernels.RBF(1.0)(X)), "spgal").ridge == 0


def test_the_two_filter_methods_take_their_own_feasibility_steps():
    """The optimality step keeps Σβ, so its error after one iteration is the other step's."""
    problem = dual(kernels.RBF(1.0)(X))
    fqp, fal = (published(problem, name, iterations=1) for name in ("fqp", "fal"))
    assert abs(fqp.beta.sum() - 1e-8) < 1e-12 < abs(fal.beta.sum() - 1e-8) < 1e-8
    fqp, fal = (published(problem, name) for name in ("fqp", "fal"))
    assert fqp.status is fal.status is Status.OWN_STOP
    np.testing.assert_allclose(fqp.beta, fal.beta, atol=1e-3)


def test_the_pair_scout_does_most_on_a_convex_problem_and_the_flight_as_published():
    problem = dual(kernels.RBF(0.5)(X))
    default, plain = solvers.solve(problem, solvers.SPPO()), published(problem, "sppo")
    assert list(default.gains) == ["Flight", "Predator", "Pair scout"]
    assert default.gains["Pair scout"] > 0.8 * sum(default.gains.values())
    assert list(plain.gains) == ["Flight", "Predator", "Local scout", "Boundary scout"]
    assert max(plain.gains, key=plain.gains.get) == "Flight" and min(plain.gains.values()) >= 0


def test_the_swarm_finds_the_best_basin_where_smo_does_not():
    """A concave problem has its optimum on a corner, and 14 variables have few enough to list."""
    y, corners = np.arange(14) % 2, np.array(list(product((0.0, 1.0), repeat=14)))
    betas = corners * (2 * y - 1)
    betas, missed = betas[betas.sum(axis=1) == 0], 0
    for seed in range(8):
        factor = np.random.default_rng(seed).normal(size=(14, 14))
        K = -factor @ factor.T
        best = (np.abs(betas).sum(axis=1) - (betas @ K * betas).sum(axis=1) / 2).max()
        smo, swarm = (solvers.solve(dual(K, y, False), solvers.named(n)) for n in ("smo", "sppo"))
        assert swarm.status is Status.LOCAL_OPTIMUM
        assert swarm.certificate.dual == pytest.approx(best)
        missed += smo.certificate.dual < 0.999 * best
    assert missed >= 3


def test_a_search_for_basins_stops_at_its_deadline():
    problem = dual(kernels.Sigmoid(1, -1)(X), convex=False)
    found = solvers.solve(problem, solvers.SPPO(), deadline=0)
    assert found.iterations == 0 and found.certificate.feasible


def test_the_summary_has_the_ending_the_ridge_and_the_gains():
    solver = solvers.named("ksvm", published=True)
    text = str(SVC(kernel="linear", solver=solver).fit(X, Y).outcome_)
    assert "own stopping rule" in text and "1 was added to the kernel's diagonal" in text
    gains = SVC(solver="sppo").fit(*blobs(90, classes=3)).outcome_.gains
    assert max(gains, key=gains.get) == "Pair scout"
