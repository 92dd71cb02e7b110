"""Groups, near-copies, dates and running numbers are found, and ordinary tables are left alone."""

import numpy as np
import pandas as pd
import pytest
import structured
from Orange.data import Table
from sklearn.datasets import make_blobs
from structured import table_of

from orangecontrib.swarmsvm.checks import examine
from orangecontrib.swarmsvm.estimators.tasks import Classification, Regression
from orangecontrib.swarmsvm.estimators.training_set import TrainingSet
from orangecontrib.swarmsvm.evaluation.datasets import Synthetic
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.learners.metas import meta_columns


def findings(data, **choices):
    prepared = SVMLearner().prepare(data)
    task = Classification(prepared.y.max() + 1) if data.domain.has_discrete_class else Regression()
    rows = TrainingSet.of(prepared.X, prepared.y, prepared.weights, task)
    extras = meta_columns(data, prepared.origins)
    return examine(prepared.X, rows, prepared.encoding, extras, **choices)


def numbers(X, y):
    return table_of(pd.DataFrame(X).add_prefix("x"), y)


def left_out(found):
    return [column.name for column in found.left_out]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("named", ["meta", "feature", "number"])
def test_patients_are_found_by_their_column(named, seed):
    found = findings(structured.grouped(np.random.default_rng(seed), named).data)
    assert found.group_column == "Patient" and "“Patient”" in found.notes[0]
    assert left_out(found) == ["Patient"] * (named == "number")


@pytest.mark.parametrize(("columns", "jitter"), [(3, 0.05), (8, 0.25), (30, 0.3)])
def test_near_copies_without_a_name_stay_together(columns, jitter):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(80), 8)
    X = rng.normal(size=(80, columns))[who] + jitter * rng.normal(size=(640, columns))
    groups = findings(numbers(X, rng.random(80)[who] < 0.5)).design.groups
    assert np.mean(groups == groups[who * 8]) > 0.95 and len(set(groups)) > 40


def test_fixed_traits_give_a_patient_away():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(80), 8)
    X = np.c_[rng.normal(size=(80, 2))[who], rng.normal(size=(640, 6))]
    found = findings(numbers(X, rng.random(80)[who] < 0.5))
    assert len(set(zip(found.design.groups, who, strict=True))) == 80 and not found.left_out


@pytest.mark.parametrize("kind", ["trend", "walk", "turn"])
def test_change_over_time_is_found(kind):
    cases = (structured.dated(np.random.default_rng(seed), kind) for seed in range(4))
    assert [findings(case.data).time_column for case in cases] == ["date"] * 4


def test_a_running_number_is_left_out_unless_it_helps_on_later_rows():
    rng, number = np.random.default_rng(0), 10_000 + np.arange(1000)
    x = rng.normal(size=1000)
    in_batches = rng.integers(2, size=20).repeat(50)
    for y in (number >= 10_500, x / 2 + 2 * in_batches + rng.normal(size=1000) > 1, np.sort(x)):
        found = findings(numbers(np.c_[number, x], y))
        assert left_out(found) == ["x0"] and "“x0” is a running number" in found.notes[0]
        assert not found.is_cautious
    found = findings(numbers(np.c_[number, x], x + number / 200 + rng.normal(size=1000)))
    assert found.time_column == "x0" and not found.left_out


def ordinary_tables():
    yield from map(Table, ("iris", "zoo", "titanic", "housing", "heart_disease"))
    for shape in ("checkerboard", "spirals"):
        X, y = Synthetic(shape=shape, rows=800).generate()
        yield numbers(X, y > 0)
    X, y = make_blobs(800, 8, centers=8, random_state=0)
    yield numbers(X, y % 2 == 0)
    yield numbers(np.arange(200)[:, None], np.sin(np.arange(200) / 10))
    codes = np.arange(900) % 45
    noise = np.random.default_rng(0).normal(size=900)
    yield table_of(pd.DataFrame({"product": [f"p{c}" for c in codes], "x": noise}), codes % 5 < 2)
    for seed in range(20):
        yield structured.plain(np.random.default_rng(seed)).data


def test_ordinary_tables_are_not_suspect():
    assert [found.notes for found in map(findings, ordinary_tables()) if found.notes] == []


def test_the_user_can_name_or_switch_off_both_columns():
    patients = structured.grouped(np.random.default_rng(0), "meta").data
    assert not findings(patients, groups=None).is_cautious
    assert not findings(structured.dated(np.random.default_rng(0)).data, time=None).is_cautious
    plain = structured.plain(np.random.default_rng(0)).data
    found = findings(plain, groups="region", time="year")
    assert (found.group_column, found.time_column, found.left_out) == ("region", "year", ())
    with pytest.raises(ValueError, match="no feature or meta named 'ward'"):
        findings(plain, groups="ward")
    with pytest.raises(ValueError, match="'region' can't order the rows"):
        findings(plain, time="region")


@pytest.mark.parametrize("named", ["meta", "nowhere"])
def test_the_order_of_the_rows_is_irrelevant(named):
    data = structured.grouped(np.random.default_rng(1), named).data
    order = np.random.default_rng(0).permutation(len(data))
    np.testing.assert_array_equal(
        findings(data).design.groups[order], findings(data[order]).design.groups
    )
