"""SVM Explorer's picture is the model's, and its front is scikit-learn's."""

import canvas
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, table
from Orange.data import Domain, Table
from sklearn import svm
from sklearn.metrics import hinge_loss

from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner

IRIS = Table("iris")


def drawn(explorer):
    return [axis.name for axis in explorer.it.plane.axes]


@pytest.mark.filterwarnings("ignore:The model was trained with")
@pytest.mark.parametrize("source", ["default", "Learner", "Model"])
def test_the_boundary_is_the_models(widget, source):
    names = ["petal length", "petal width"]
    explorer = widget("SVM Explorer", features=names).send("Data", IRIS)
    if source != "default":
        learner = SVMLearner(kernel="poly", coef0=1)
        explorer.send(source, learner if source == "Learner" else learner(IRIS))
    plane, frame, model = explorer.it.plane, explorer.it.frame, explorer.output("Model")

    def predicted(points):
        return model(Table.from_numpy(Domain(plane.axes), points))

    np.testing.assert_array_equal(frame.drawing.regions.ravel(), predicted(plane.grid))
    on_line, step = np.concatenate(frame.drawing.boundaries), np.diff(plane.ticks[:, :2]).ravel()
    around = np.array(
        [predicted(on_line + step * way) for way in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    )
    assert (np.ptp(around, axis=0) > 0).mean() > 0.98
    np.testing.assert_array_equal(frame.drawing.crossed, model(IRIS) != IRIS.Y)
    assert frame.alpha.any() and ("slice" if source == "Model" else "left out") in explorer.sentence


def test_sliders_replay_and_selection(widget):
    from AnyQt.QtCore import QRectF

    data = table(*blobs(80, 2))
    explorer = widget("SVM Explorer").send("Data", data).send("Learner", SVMLearner(solver="smo"))
    vectors = np.count_nonzero(explorer.it.frame.alpha)
    explorer.it.cost.slider.setValue(-15)
    final = explorer.wait().it.frame.alpha
    assert np.count_nonzero(final) > vectors
    assert explorer.it.cost.label.text() == "Cost C = 0.0316"
    assert explorer.it.narrowing.label.text() == "Kernel's γ = 0.5"
    explorer.it.player.step()
    explorer.wait().it.player.step()
    assert explorer.it.frame.moved.sum() == 2 and "Iteration 2" in explorer.sentence
    explorer.it.player.slider.setValue(10**6)
    np.testing.assert_allclose(explorer.it.frame.alpha, final, atol=1e-3)
    explorer.it.select_area(QRectF(0, -99, 99, 198), False)
    assert len(explorer.output("Selected Data")) == (data.X[:, 0] >= 0).sum()
    assert not explorer.send("Learner", SVMLearner(kernel="linear")).it.narrowing.isEnabled()


def test_the_tube(widget):
    housing = Table("housing")
    explorer = widget("SVM Explorer", features=["LSTAT", "RM"]).send("Data", housing)
    upper, lower = explorer.it.frame.drawing.margins
    scale = explorer.output("Model").target_units[1]
    np.testing.assert_allclose((upper - lower)[:, 1], 0.2 * scale)
    assert scale == pytest.approx(housing.Y.std(), rel=0.25)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_it_draws_the_features_that_matter_until_the_user_chooses(widget, form):
    X = np.random.default_rng(0).normal(size=(400, 6))
    data = table(form(X), X[:, 2] * X[:, 4] > 0, names=list("abcdef"))
    explorer = widget("SVM Explorer").send("Data", data)
    assert drawn(explorer) == ["c", "e"]
    other = table(form(X), X[:, 1] + X[:, 5] > 0, names=list("abcdef"))
    assert drawn(explorer.send("Model", SVMLearner()(other))) == ["b", "f"]
    assert explorer.it.frame.drawing.boundaries
    explorer.it.chooser.chosen.emit(["a", "d"])
    assert drawn(explorer.send("Model", None)) == explorer.settings()["features"] == ["a", "d"]


@pytest.mark.parametrize("name", ["iris", "housing"])
def test_it_draws_auto_svm(widget, name):
    data, learner = Table(name)[::3], AutoSVMLearner(evaluations=5)
    explorer = widget("SVM Explorer").send("Data", data).send("Learner", learner)
    assert explorer.it.frame.drawing.boundaries and not explorer.it.cost.isEnabled()
    assert explorer.send("Model", learner(data)).it.frame.drawing.boundaries


def test_the_front_and_a_click_on_it(widget):
    from AnyQt.QtCore import QPointF, Qt
    from AnyQt.QtTest import QTest

    X, y = blobs(120, 2)
    explorer = widget("SVM Explorer", show_front=True)
    explorer.send("Learner", SVMLearner(kernel="linear", scaling="none")).send("Data", table(X, y))
    canvas.wait_until(lambda: explorer.it.front is not None)
    front = explorer.it.front
    for place in (2, 4, 6, 8):
        theirs = svm.SVC(kernel="linear", C=front.costs[place], tol=1e-6).fit(X, y)
        assert front.margins[place] == pytest.approx(2 / np.linalg.norm(theirs.coef_), rel=0.01)
        loss = hinge_loss(y, theirs.decision_function(X))
        assert front.losses[place] == pytest.approx(loss, rel=0.01)

    explorer.it.show()
    canvas.wait_until(lambda: True)
    plot = explorer.it.front_view.trade_off
    spot = plot.plotItem.vb.mapViewToScene(QPointF(np.log10(front.margins[2]), front.losses[2]))
    QTest.mouseClick(plot.viewport(), Qt.LeftButton, pos=plot.mapFromScene(spot))
    assert explorer.wait().it.frame.alpha.max() == pytest.approx(front.costs[2])
    assert explorer.it.front is front and explorer.report().count("<img") == 3
