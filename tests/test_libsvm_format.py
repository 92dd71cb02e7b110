import gzip

import numpy as np
import pytest
from Orange.data import Table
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
        (b"1 1:1,5\n", "Line 1"),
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
