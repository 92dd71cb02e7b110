import gzip

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.io import FileFormat

from orangecontrib.swarmsvm.learners import LibsvmFormat, SVMLearner

CLEAN = "1 1:0.5 3:2\n-1 2:1.5\n1 1:1 3:1\n-1 1:-1 2:2\n"
VARIANTS = {
    "clean": CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "comments": ("# größe\n\n" + CLEAN.replace("\n", " # row\n")).encode("latin-1"),
    "spelled": b"+1 1:5e-1 3:2 \n-1.000000\t2:1.5\n1.0 1:1 3:1\n-1 1:-1 2:2",
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "zipped.gz": gzip.compress(CLEAN.encode()),
}


def read(folder, content, name="a1a"):
    (folder / name).write_bytes(content)
    return LibsvmFormat(str(folder / name)).read()


@pytest.mark.parametrize("name", VARIANTS)
def test_files_as_people_save_them(tmp_path, name):
    data = read(tmp_path, VARIANTS[name], name)
    assert data.is_sparse() and data.domain.class_var.values == ("-1", "1")
    np.testing.assert_array_equal(
        data.X.toarray(), [[0.5, 0, 2], [0, 1.5, 0], [1, 0, 1], [-1, 2, 0]]
    )
    np.testing.assert_array_equal(data.Y, [1, 0, 1, 0])


def test_a_narrower_test_file_with_one_class(tmp_path):
    model = SVMLearner(C=10)(read(tmp_path, CLEAN.encode()))
    narrow, wide = (
        read(tmp_path, text) for text in (b"+1 1:1\n+1 2:2\n", b"+1 1:1 3:0\n-1 2:2 4:9\n")
    )
    np.testing.assert_allclose(model(narrow, 1), model(wide, 1))
    assert model(narrow)[1] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"1 1:1\n1 2:x\n", "Line 2"),
        (b"1 1:1\n\n1 3:1 2:1\n", "Line 3.*sorted"),
        (b"a,b,c\n1,2,3\n", "Line 1"),
        (b"", "no rows"),
        (b"1 1:1,5\n", "Line 1.*decimal comma"),
        (b"1 1:1\n2 1:inf\n", "Line 2.*infinite"),
        (b"1 1:1\n1,3 1:2\n", "Line 2.*several labels"),
        (b"1 1:1\n1:2 2:1\n", "Line 2.*no label"),
        (b"1 qid:1 1:1\n2 1:2\n", "1 of the 2 rows have a qid"),
        (b"1 0:1 1:4 2:6\n2 0:2 1:6 2:18\n", "precomputed kernel"),
        (b"1 0:3 1:1 2:0 3:1\n2 0:1 1:4 2:6 3:1\n", "precomputed kernel"),
        (b"1 0:? 1:4 2:6\n", "precomputed kernel"),
        (b"1 999999999:1\n", "columns; the limit"),
        (b"1 99999999999999999999:1\n", "Line 1"),
    ],
)
def test_malformed_files(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["iris.libsvm", "housing.svmlight"])
def test_saving_and_opening(tmp_path, name):
    data = Table(name.partition(".")[0])
    data.save(str(tmp_path / name))
    again = Table(str(tmp_path / name))
    np.testing.assert_allclose(again.X.toarray(), data.X)
    np.testing.assert_allclose(again.Y, data.Y)
    assert again.domain.has_discrete_class == data.domain.has_discrete_class


def test_a_refusal_leaves_the_old_file(tmp_path):
    read(tmp_path, CLEAN.encode(), "old.libsvm")
    with pytest.raises(ValueError, match="missing"):
        Table("heart_disease").save(str(tmp_path / "old.libsvm"))
    assert (tmp_path / "old.libsvm").read_text() == CLEAN


def test_other_formats_are_left_alone():
    assert not any(
        isinstance(FileFormat.get_reader(f"x.{end}"), LibsvmFormat)
        for end in ("tab", "csv", "tab.gz")
    )
    with pytest.raises(OSError):
        FileFormat.get_reader("notes.txt.bak")


def lines_of(X, labels, first=1):
    rows = (" ".join(f"{j + first}:{x:.3f}" for j, x in enumerate(row) if x) for row in X)
    return "\n".join(f"{label} {row}" for label, row in zip(labels, rows, strict=True)).encode()


@pytest.mark.parametrize(("low", "high"), [(10, 90), (0, 8), (1, 26), (0, 40), (1990, 1995)])
def test_a_model_from_either_file_of_a_problem_predicts_the_other(tmp_path, low, high):
    X = np.random.default_rng(0).random((325, 1))
    y = np.round(low + (high - low) * X[:, 0]).astype(int)
    parts = slice(300), slice(300, None), slice(300, 308)
    large, small, tiny = (read(tmp_path, lines_of(X[part], y[part])) for part in parts)
    if low == 10:
        assert large.domain.has_continuous_class and small.domain.has_continuous_class
    for train, test, actual in (
        (large, small, y[300:]),
        (large, tiny, y[300:308]),
        (small, large, y[:300]),
    ):
        model = SVMLearner(C=100)(train)
        found = model(test[:, test.domain.attributes])
        if train.domain.has_discrete_class:
            found = np.array(train.domain.class_var.values, float)[found.astype(int)]
        assert np.abs(found - actual).mean() < (high - low) / 4
        if train.domain.class_var != test.domain.class_var:
            np.testing.assert_array_equal(model(test), found)


@pytest.mark.parametrize("first", [0, 1])
def test_the_same_rows_in_any_file_get_the_same_predictions(tmp_path, first):
    X = np.random.default_rng(0).normal(size=(60, 4))
    X[40:, 3] = 0
    data = read(tmp_path, lines_of(X, X.argmax(axis=1) + 5, first))
    model = SVMLearner()(data)
    for ending in ("svm", "tab", "csv"):
        data.to_dense().save(path := str(tmp_path / f"again.{ending}"))
        np.testing.assert_allclose(model(Table(path), 1), model(data, 1))
    plain = Domain(
        [ContinuousVariable(a.name) for a in data.domain.attributes], data.domain.class_var
    )
    other = SVMLearner()(Table.from_numpy(plain, data.X.toarray(), data.Y))
    narrow = read(tmp_path, lines_of(X[40:], X[40:].argmax(axis=1) + 5, first))
    narrow = narrow[:, narrow.domain.attributes]
    np.testing.assert_allclose(other(narrow, 1), other(data[40:], 1))


def test_query_ids_row_numbers_and_rows_without_labels(tmp_path):
    text = b"2 qid:7 1:1 3:2\n1 qid:7 3:1\n1 qid:4 1:3\n"
    data = read(tmp_path, text)
    assert [str(row["qid"]) for row in data] == ["7", "7", "4"]
    data[:, ["x3", "x1", "label", "qid"]].save(str(tmp_path / "again.svm"))
    assert (tmp_path / "again.svm").read_bytes() == text
    numbered = read(tmp_path, b"1 0:1 1:5\n2 0:2 1:3\n1 0:3 1:4\n")
    assert [a.name for a in numbered.domain.attributes] == ["x1"]
    unlabelled = read(tmp_path, b"1:1 3:2\n\n2:5 # new\n")
    assert unlabelled.domain.class_var is None
    np.testing.assert_array_equal(unlabelled.X.toarray(), [[1, 0, 2], [0, 5, 0]])
