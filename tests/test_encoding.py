"""Categories, gaps and dates, from Orange's tables and from DataFrames."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange import evaluation, preprocess
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, table_from_frame

from orangecontrib.swarmsvm.base.arrays import dense
from orangecontrib.swarmsvm.encoding import Encoding, Kind, Schema
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner
from orangecontrib.swarmsvm.learners.encoding import schema_of

LEARNERS = [SVMLearner(), AutoSVMLearner(effort="quick")]


def encoded(train, test=None):
    encoding = Encoding.of_frame(pd.DataFrame(train))
    found = encoding.transform_frame(pd.DataFrame(train if test is None else test))
    return dict(zip(encoding.labels, dense(found).T.tolist(), strict=True))


def test_each_column_says_what_it_is():
    columns = {"age": [20, None, 40, 30], "job": ["b", "a", None, "b"], "size": [1, 2, 3, 4]}
    assert encoded(columns) == {
        "job=b": [1, 0, 0, 1],
        "job=a": [0, 1, 0, 0],
        "job is missing": [0, 0, 1, 0],
        "age is missing": [0, 1, 0, 0],
        "age": [20, 30, 40, 30],
        "size": [1, 2, 3, 4],
    }
    encoding = pickle.loads(pickle.dumps(Encoding.of_frame(pd.DataFrame(columns))))
    assert encoding.sources == ["job", "job", "job", "age", "age", "size"]
    assert list(encoding.kinds) == [Kind.INDICATOR] * 3 + [Kind.GAP_FLAG] + [Kind.NUMBER] * 2


@pytest.mark.parametrize(
    ("column", "numbers"),
    [
        (pd.array([1, None, 3], "Int64"), [1, 3]),
        (pd.array([1, None, 3], "Float32"), [1, 3]),
        (pd.array([True, None, False], "boolean"), [1, 0]),
        ([True, None, False], [1, 0]),
        ([Decimal("1.5"), None, Decimal(3)], [1.5, 3]),
        (pd.Series([1, pd.NA, 2.5], dtype=object), [1, 2.5]),
        (pd.to_datetime(["1970-01-02", None, "1970-01-03"]), [86_400, 172_800]),
        (pd.to_datetime(["1970-01-01 01:00+01:00", None, "1970-01-01 02:00+01:00"]), [0, 3600]),
        ([datetime.date(1970, 1, 2), None, datetime.date(1970, 1, 1)], [86_400, 0]),
        (pd.PeriodIndex(["1970-01", None, "1970-02"], freq="M"), [0, 31 * 86_400]),
        (pd.to_timedelta(["1min", None, "2s"]), [60, 2]),
    ],
)
def test_types_that_are_numbers(column, numbers):
    found = encoded({"x": column})
    assert found["x is missing"] == [0, 1, 0] and found["x"][::2] == numbers


@pytest.mark.parametrize("dtype", ["category", "object", "string"])
def test_types_that_are_categories(dtype):
    train = {"x": pd.Series(["a", "b", None, "a"], dtype=dtype)}
    test = {"extra": [0, 0, 0], "x": pd.Categorical(["b", "new", "a"], ["new", "b", "a"])}
    assert encoded(train, test) == {"x=a": [0, 0, 1], "x=b": [1, 0, 0], "x is missing": [0, 1, 0]}


def test_new_rows_are_read_as_the_training_rows_were():
    train = {"code": pd.Categorical([1, 1, 2]), "day": pd.to_datetime(["1970-01-01"] * 3)}
    found = encoded(train, {"day": ["1970-01-02", None], "code": [2.0, np.nan]})
    assert found == {"code=1": [0, 1], "code=2": [1, 0], "day": [86_400, 0]}
    assert encoded({"empty": [np.nan] * 2}, {"empty": ["a", 2]}) == {"empty is missing": [1, 1]}
    with pytest.raises(ValueError, match="lacks.*'day'"):
        encoded(train, {"code": [1]})
    with pytest.raises(ValueError, match="'x' held numbers in training, but here it has '1,5'"):
        encoded({"x": [1.0, 2.0]}, {"x": ["1", "1,5"]})


def test_no_row_stands_in_for_an_unseen_name_or_a_wild_value():
    train = {"name": [f"n{i}" for i in range(21)], "x": [*range(20), 9999]}
    found = encoded(train, {"name": ["new"], "x": [np.nan]})
    assert found.pop("x") == [10] and not np.any(list(found.values()))


def test_a_frame_and_its_table_are_encoded_alike():
    frame = pd.DataFrame(
        {
            "job": pd.Categorical(["b", "a", None, "b"], ["unused", "a", "b"]),
            "age": [20, None, 40, 30],
            "day": pd.date_range("2020-01-01", periods=4),
        }
    )
    data = table_from_frame(frame)
    schema = schema_of(data.domain)
    ours, theirs = Encoding.of_frame(frame), Encoding.fit(data.X, schema)
    assert ours.schema == theirs.schema
    np.testing.assert_array_equal(ours.transform_frame(frame), theirs.transform(data.X, schema))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_storage_order_and_weights_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((12, 6)) * (rng.random((12, 6)) < rng.random(6))
    X[:, 1] = rng.integers(3, size=12)
    X[rng.random(X.shape) < rng.random(6) ** 3] = np.nan
    schema, copies = Schema(tuple("abcdef"), {1: ("x", "y", "z")}), rng.integers(4, size=12)
    copies[0] = 1
    expected = Encoding.fit(rng.permutation(X.repeat(copies, 0)), schema).transform(X, schema)
    assert np.isfinite(expected).all()
    for stored in (X, sp.csr_matrix(X)):
        found = Encoding.fit(stored, schema, copies / 7).transform(stored, schema)
        np.testing.assert_allclose(dense(found), expected, atol=1e-9)


def fruit(colours, classes=("no", "yes"), rows=90):
    rng = np.random.default_rng(len(colours))
    colour, ripe = DiscreteVariable("colour", colours), DiscreteVariable("ripe", classes)
    codes = np.arange(rows) % len(colours)
    y = [classes.index("yes" if colours[code] == "red" else "no") for code in codes]
    domain = Domain([colour, ContinuousVariable("size")], ripe)
    return Table.from_numpy(domain, np.column_stack([codes, rng.random(rows)]), np.array(y, float))


@pytest.mark.parametrize(
    "learner", [*LEARNERS, SVMLearner(preprocessors=[preprocess.Continuize()])], ids=repr
)
def test_categories_and_classes_are_matched_by_name(learner):
    train = fruit(("blue", "green", "red"))
    model = learner(train)
    for test in (
        fruit(("green", "red")),
        fruit(("red", "green", "blue"), ("yes", "no")),
        fruit(("green", "red", "blue"), ("maybe", "yes", "no")),
    ):
        np.testing.assert_array_equal(model(test), test.Y)
        assert model(test[1]) == test.Y[1]
    assert evaluation.CA(evaluation.TestOnTestData()(train, test, [learner])) == 1
    wider = fruit(("amber", "blue", "green", "red", "violet"))
    gaps = wider.copy()
    with gaps.unlocked():
        gaps.X[np.isin(gaps.X[:, 0], (0, 4)), 0] = np.nan
    np.testing.assert_array_equal(model(wider, model.Probs), model(gaps, model.Probs))


def test_sparse_rows_without_a_target_stay_sparse():
    X = sp.random(60, 300, 0.05, "csr", random_state=0)
    features = [ContinuousVariable(f"w{i}") for i in range(300)]
    data = Table.from_numpy(Domain(features, ContinuousVariable("y")), X, np.arange(60.0))
    model, new = SVMLearner()(data), Table.from_numpy(Domain(features), X)
    assert sp.issparse(model.encoded(new))
    np.testing.assert_array_equal(model(new), model(data))


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("column", [0, 1], ids=["category", "number"])
def test_a_gap_is_information(learner, column):
    data = fruit(("blue", "green", "red"), rows=240).copy()
    with data.unlocked():
        data.Y[:] = np.random.default_rng(1).integers(2, size=240)
        data.X[data.Y == 1, column] = np.nan
    assert np.mean(learner(data[:160])(data[160:]) == data.Y[160:]) > 0.97
