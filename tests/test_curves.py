"""The compiled piecewise linear curves, beside NumPy's."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.swarmsvm.kernels import Warped
from orangecontrib.swarmsvm.kernels.curves import Curves


@given(st.integers(0, 10_000), st.sampled_from([0, 1, 127, 300]), st.integers(1, 9))
def test_they_are_numpys(seed, rows, columns):
    rng = np.random.default_rng(seed)
    knots = [np.unique(rng.normal(size=rng.integers(1, 70)).round(1)) for _ in range(columns)]
    curves = [(own, rng.normal(size=len(own))) for own in knots]
    X = (2 * rng.normal(size=(columns, rows))).round(rng.integers(1, 4)).T  # some on the knots
    X[:1] = rng.choice([-np.inf, np.inf], columns)
    wanted = [np.interp(column, *curve) for column, curve in zip(X.T, curves, strict=True)]
    np.testing.assert_allclose(Curves(curves)(X), np.column_stack(wanted), atol=1e-12)


def test_a_repeated_knot_is_a_step_and_a_gap_stays_one():
    step = Curves([((0, 1, 1, 2), (0, 1, 5, 6))])
    X = np.array([[0.5], [1.0], [1.5], [np.nan]])
    np.testing.assert_array_equal(step(X).ravel(), [0.5, 5, 5.5, np.nan])


def test_other_columns_are_refused():
    with pytest.raises(ValueError, match="a column for each curve"):
        Curves([((0,), (0,))])(np.zeros((3, 2)))


def test_a_terms_copies_share_its_curves_and_save_them_as_plain_tuples():
    given = (((0, 10), (0, 1)), ((1, 2), (3, 7)))
    term = Warped("additive", columns=[0, 1], curves=given)
    assert term.replace(gamma=2).curves is term.curves
    assert (term.curves, hash(term.curves)) == (given, hash(given))
    assert term([[0, 1]], [[10, 2]]) == 5 / 2 - 5
    saved = pickle.dumps(term)
    assert b"Curves" not in saved
    assert pickle.loads(saved) == term
