"""Columns that File read in another type than was meant, or that new data lacks."""

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.preprocess import Normalize

from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.learners.conversion import DataWarning

pytestmark = pytest.mark.filterwarnings(
    "error::orangecontrib.swarmsvm.learners.conversion.DataWarning"
)
SIZES = np.random.default_rng(0).uniform(1, 9, 120).round(2)


@pytest.fixture
def opened(tmp_path):
    def through_a_file(**columns):
        rows = ["\t".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
        header = "\t".join("c#y" if name == "y" else name for name in columns)
        (tmp_path / "rows.tsv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return Table(str(tmp_path / "rows.tsv"))

    return through_a_file


def with_commas(numbers):
    return [str(number).replace(".", ",") for number in numbers]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (with_commas(SIZES), "text and is not used.*a decimal comma"),
        (with_commas(SIZES.round() + 0.5), "categories.*a decimal comma"),
        (["n/a", *SIZES[1:]], "text and is not used.*'n/a' among its numbers"),
        ([f"{1000 * size:,.0f}" for size in SIZES], "a comma between thousands"),
        ([f"{size}%" for size in SIZES], "a unit"),
    ],
)
def test_numbers_read_as_text_are_named_with_the_cause(opened, texts, cause):
    data = opened(size=texts, other=SIZES[::-1], y=SIZES > 5)
    [note] = SVMLearner().train(data).prepared.notes
    with pytest.warns(DataWarning, match=f"'size' was read as.*{cause}") as warned:
        SVMLearner()(data)
    assert note in [str(warning.message) for warning in warned]


def test_the_cause_is_named_when_nothing_is_left_to_learn(opened):
    with pytest.raises(ValueError, match="no features.*'size'.*decimal comma"):
        SVMLearner().train(opened(size=with_commas(SIZES), y=SIZES > 5))


def test_names_and_codes_get_no_note(opened):
    names, rooms = [f"P{i}" for i in range(120)], ["1", "2", "3", "4+"] * 30
    data = opened(name=names, rooms=rooms, size=SIZES, y=SIZES > 5)
    assert not SVMLearner().train(data).prepared.notes


@pytest.mark.parametrize("step", [lambda data: data, Normalize()], ids=["raw", "normalised"])
def test_a_few_new_rows_are_read_as_the_training_rows_were(opened, step):
    rooms, colour = ["1", "2", "7", "9+"] * 30, list("abcde") * 24
    data = opened(rooms=rooms, colour=colour, size=SIZES.round(), y=SIZES > 5)
    model = SVMLearner()(step(data))
    new = opened(rooms=rooms[:3], colour=colour[:3], size=SIZES[:3].round())
    assert new.domain["rooms"].is_continuous
    np.testing.assert_allclose(model.predict_proba(new), model(data[:3], model.Probs))
    new = opened(rooms=rooms[:4], colour=colour[:4], size=[*SIZES[:3].round(), "n/a"])
    with pytest.warns(DataWarning, match="'size' held numbers.*'n/a', so 1 of its values"):
        np.testing.assert_allclose(model(new, model.Probs)[:3], model(data[:3], model.Probs))


def test_dates_beside_a_word(opened):
    days = [str(np.datetime64("2020-01-01") + np.timedelta64(day, "D")) for day in range(120)]
    data = opened(day=days, y=np.arange(120.0))
    model = SVMLearner()(data)
    with pytest.warns(DataWarning, match="'day' held dates.*'soon', so 1 of"):
        np.testing.assert_allclose(model(opened(day=[*days[:9], "soon"]))[:9], model(data[:9]))


def test_codes_written_with_and_without_decimals(opened):
    flags = (SIZES > 5) * 1
    data = opened(flag=flags, size=SIZES[::-1], y=flags)
    new = opened(flag=flags * 1.0, size=SIZES[::-1], y=flags)
    assert new.domain["flag"].values == ("0.0", "1.0")
    np.testing.assert_array_equal(SVMLearner()(data)(new), flags)


@pytest.mark.parametrize("step", [lambda data: data, Normalize()], ids=["raw", "normalised"])
def test_a_feature_that_new_data_lacks_is_named(step):
    iris = Table("iris")
    model, fewer = SVMLearner()(step(iris)), iris.transform(Domain(iris.domain.attributes[1:]))
    with pytest.warns(DataWarning, match="'sepal length', which this data lacks"):
        assert np.mean(model(fewer) == iris.Y) > 0.9
    assert len(model.notes_on(fewer)) == 1 and not model.notes_on(iris)
    with pytest.raises(Exception, match="no values for any.*'sepal length'"):
        model(Table("housing")[:, :3])
