import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from orangecontrib.swarmsvm import minimize
from orangecontrib.swarmsvm.optimizers import FUNCTIONS, METHODS
from orangecontrib.swarmsvm.optimizers.population import Objective
from orangecontrib.swarmsvm.optimizers.scouts import LocalScout
from orangecontrib.swarmsvm.optimizers.swarm import PREDATOR_PREY, Swarm


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_a_minimum(method):
    result = minimize(lambda x: ((x - 1.5) ** 2).sum(), [(-5, 5)] * 3, method, 6000)
    assert isinstance(result, optimize.OptimizeResult) and result.success
    np.testing.assert_allclose(result.x, 1.5, atol=0.05)


@given(st.sampled_from(list(METHODS)), st.integers(1, 400), st.integers(0, 99), st.integers(1, 5))
def test_budget_box_and_seed(method, budget, seed, dimensions):
    seen, box = [], [(-1 - d, 2 * d) for d in range(dimensions)]

    def function(x):
        seen.append(x)
        return np.cos(3 * x).sum()

    result = minimize(function, box, method, budget, seed)
    assert len(seen) == result.nfev == budget
    assert ((np.array(box)[:, 0] <= seen) & (seen <= np.array(box)[:, 1])).all()
    assert result.fun == min(np.cos(3 * x).sum() for x in seen)
    seen.clear()
    batched = minimize(
        lambda X: [function(x) for x in X], box, method, budget, seed, vectorized=True
    )
    assert len(seen) == batched.nfev == budget
    assert batched.fun == min(np.cos(3 * x).sum() for x in seen)
    if method in ("de", "fsde"):  # the swarms follow a newer leader when valued one by one
        np.testing.assert_array_equal(batched.x, result.x)


@pytest.mark.parametrize(
    ("method", "name", "bound"),
    [("de", "sphere", 1e-15), ("hmrpso", "zakharov", 1e-6), ("sppo", "ellipsoid", 1e-7)],
)
def test_table_6_1(method, name, bound):
    """The thesis has 6e-23, 5e-9 and 3e-9. Other readings of it give 845, 0.2 and 3e-4."""
    assert minimize(FUNCTIONS[name].at, FUNCTIONS[name].bounds(40), method).fun < bound


def test_the_gains_of_a_swarms_parts_add_up():
    f, box = FUNCTIONS["rastrigin"], np.full(30, 5.0)
    rng, scouts = np.random.default_rng(0), [LocalScout()]
    swarm = Swarm(Objective(f, -box, box), 20, rng, PREDATOR_PREY, scouts, wave=1)
    first = swarm.best_values.min()
    for step in range(500):
        swarm.step(step / 500)
    assert set(swarm.gains) == {"flight", "predator", "local"} and min(swarm.gains.values()) > 0
    assert sum(swarm.gains.values()) == pytest.approx(first - swarm.best_values.min())


def test_the_predator_escapes_rastrigins_traps():
    f = FUNCTIONS["rastrigin"]
    hunted, calm = (
        minimize(f, f.bounds(10), max_evaluations=80_000, predator=p, scouts=[], vectorized=True)
        for p in (True, False)
    )
    assert hunted.fun < 1.1 < 5 < calm.fun


def test_callback_scouts_and_nan():
    frames = []
    result = minimize(
        lambda x: np.nan if x[0] < 0 else x[0],
        [(-1, 1)],
        scouts=["boundary"],
        callback=lambda r: frames.append(r) or r.nit == 3,
    )
    assert (result.nit, result.success, set(frames[0].marks)) == (
        3,
        False,
        {"predator", "boundary"},
    )
    assert result.fun >= 0


@pytest.mark.parametrize(
    "bad", [{"method": "sa"}, {"scouts": ["x"]}, {"bounds": [(1, 0)]}, {"bounds": [(0, np.inf)]}]
)
def test_bad_arguments(bad):
    with pytest.raises(ValueError, match="method|scout|bounds"):
        minimize(**{"fun": sum, "bounds": [(0, 1)], **bad})


def test_the_functions_have_their_known_optima():
    known = {
        "rosenbrock": (1, 0),
        "whitley": (1, 0),
        "schwefel": (420.968746, 0),
        "michalewicz": ((2.202906, 1.570796), -1.801303),
    }
    known |= {"shubert": ((-7.0835, 4.8580), -186.7309), "rana": (-514.0417, -512.7532)}
    assert len(FUNCTIONS) == 16
    for name, function in FUNCTIONS.items():
        place, value = known.get(name, (function.shift + function.centre, 0))
        assert function(np.broadcast_to(place, 2)) == pytest.approx(value, abs=2e-3), name
    points = np.random.default_rng(0).normal(size=(4, 6))
    np.testing.assert_allclose(FUNCTIONS["rosenbrock"](points), optimize.rosen(points.T))


def test_boundary_optima():
    function = FUNCTIONS["sphere"].on_boundary(2000, seed=1)
    assert np.mean(function.shift == 0) == pytest.approx(0.8, abs=0.03)
    assert np.mean(function.shift == 100) == pytest.approx(0.16, abs=0.03)
    assert function(function.shift) == 0 == function.low
