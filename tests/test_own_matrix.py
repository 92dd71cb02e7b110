import pickle

import numpy as np
import pytest
from helpers import blobs, table
from Orange.data import Domain, StringVariable, Table
from Orange.distance import Euclidean, Manhattan
from Orange.evaluation import CA, CrossValidation
from Orange.misc import DistMatrix
from scipy.spatial.distance import cdist

from orangecontrib.swarmsvm import SVC, kernels
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner, matrix_kernel


def test_a_matrix_of_distances_equals_the_kernel_on_features():
    data = table(*blobs())
    kernel, rows = matrix_kernel(Euclidean(data))
    order = np.random.default_rng(0).permutation(80)
    train, test = rows[order[:50]], rows[order[50:]]
    own, plain = (
        SVMLearner(kernel=k, scaling="none", probability=False)(train)
        for k in (kernel.replace(gamma=0.2), kernels.RBF(0.2))
    )
    np.testing.assert_allclose(
        *(model.predictor.decisions(model.encoded(test)) for model in (own, plain)), atol=0.01
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda k: SVMLearner(kernel=k),
        lambda k: SVMLearner(kernel=k + kernels.RBF()),
        lambda k: AutoSVMLearner(kernel=k, evaluations=6),
    ],
)
def test_held_out_rows_and_labels_change_nothing(make):
    X, y = blobs(70)
    other_X, other_y = X.copy(), y.copy()
    other_X[50:], other_y[50:] = 40 * X[50:] + 3, 1 - y[50:]
    found = []
    for data in (table(X, y), table(other_X, other_y)):
        kernel, rows = matrix_kernel(Manhattan(data))
        found.append(make(kernel)(rows[:50])(rows[:50], 1))
    np.testing.assert_array_equal(*found)


def test_labels_in_a_matrix_file_are_enough(tmp_path):
    X, y = blobs(60)
    lines = [
        "\t".join(["ab"[label], *map(str, row)]) for label, row in zip(y, cdist(X, X), strict=True)
    ]
    (tmp_path / "own.dst").write_text("60 asymmetric row_labels\n" + "\n".join(lines))
    kernel, rows = matrix_kernel(DistMatrix.from_file(str(tmp_path / "own.dst")))
    np.testing.assert_array_equal(rows.Y, y)
    assert (
        CA(CrossValidation(k=3)(rows, [SVMLearner(kernel=kernel)], suppresses_exceptions=False))[0]
        > 0.85
    )


def test_a_bare_matrix_takes_its_rows_from_the_data():
    X, y = blobs(60)
    kernel, rows = matrix_kernel(DistMatrix(np.exp(-cdist(X, X))), table(X, y), "similarities")
    assert np.mean(SVMLearner(kernel=kernel)(rows[::2])(rows[1::2]) == y[1::2]) > 0.85


def test_rows_are_found_by_content_and_never_guessed():
    data = Table("iris")
    kernel, rows = matrix_kernel(Manhattan(data[:140]))
    model = pickle.loads(pickle.dumps(SVMLearner(kernel=kernel)(rows[::2])))
    expected, reloaded = model(rows, 1), Table("iris")
    np.testing.assert_allclose(
        model(reloaded[:140].transform(Domain(data.domain.attributes)), 1), expected
    )
    with pytest.raises(ValueError, match="not in the kernel's matrix"):
        model(reloaded)
    impostors = Table.from_numpy(
        data.domain, data.X[:5] + 0.05, data.Y[:5], ids=data.ids[:5].copy()
    )
    with pytest.raises(ValueError, match="5 of these 5 rows"):
        model(impostors)


def test_bad_matrices_name_the_cause():
    good = np.ones((3, 3)) - np.eye(3)
    lopsided, gap = good + np.triu(good), np.where(np.eye(3), np.nan, good)
    for matrix, cause in (
        (lopsided, "not symmetric.*Average"),
        (gap, "NaN.*row 1, column 1"),
        (good[:2], "square"),
    ):
        with pytest.raises(ValueError, match=cause):
            matrix_kernel(DistMatrix(matrix))
    with pytest.raises(ValueError, match="not symmetric"):
        SVC(kernel="precomputed").fit(lopsided, [0, 1, 1])
    with pytest.raises(ValueError, match="3 rows, but the data has 150"):
        matrix_kernel(DistMatrix(good), Table("iris"))
    np.testing.assert_array_equal(
        matrix_kernel(DistMatrix(lopsided), average=True)[0].matrix, 1.5 * good
    )


def test_timestamps_tell_rows_apart_after_saving(tmp_path):
    X, y = blobs(61)
    lines = [f"{1.7e9 + row / 2}\t{'ab'[label]}" for row, label in enumerate(y)]
    (tmp_path / "rows.tab").write_text("when\ty\nc\td\n\tclass\n" + "\n".join(lines))
    data = Table(str(tmp_path / "rows.tab"))
    kernel, rows = matrix_kernel(DistMatrix(cdist(X[:60], X[:60]), data[:60]))
    model = SVMLearner(kernel=kernel)(rows)
    data.save(str(tmp_path / "again.tab"))
    reloaded = Table(str(tmp_path / "again.tab"))
    np.testing.assert_allclose(model(reloaded[:60], 1), model(rows, 1))
    with pytest.raises(ValueError, match="1 of these 61 rows are not in"):
        model(reloaded)


def labelled_file(folder, labels, X):
    rows = zip(labels, cdist(X, X), strict=True)
    lines = ["\t".join([label, *map(str, row)]) for label, row in rows]
    (folder / "own.dst").write_text(f"{len(X)} asymmetric row_labels\n" + "\n".join(lines))
    return DistMatrix.from_file(str(folder / "own.dst"))


def test_a_file_and_a_table_are_matched_by_name(tmp_path):
    X, y = blobs(60)
    names, order = np.array([f"p{i}" for i in range(60)]), np.random.default_rng(0).permutation(60)
    data = table(X, y).add_column(StringVariable("name"), names)
    distances = labelled_file(tmp_path, names[order], X[order])
    for part in (data, data[50:10:-1]):
        kernel, rows = matrix_kernel(distances, part)
        np.testing.assert_array_equal(rows.ids, part.ids)
        np.testing.assert_allclose(kernel.matrix, cdist(part.X, part.X))
    with pytest.raises(ValueError, match="matched by 'name'.*no row named 'p0'"):
        matrix_kernel(labelled_file(tmp_path, ["other", *names[1:]], X), data)
    with pytest.raises(ValueError, match="values of 'y' in another order"):
        matrix_kernel(labelled_file(tmp_path, [f"c{c}" for c in y[order]], X[order]), data)
