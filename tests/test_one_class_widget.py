"""One-Class SVM on tables with planted outliers, and the choice between C and ν."""

import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, table
from Orange.data import Domain, Table
from sklearn import svm

from orangecontrib.swarmsvm import kernels

IRIS = Table("iris")


def planted(form=np.asarray):
    """No target. The first five of 250 rows are far out, each in another feature."""
    X = np.random.default_rng(0).normal(size=(250, 5))
    X[np.arange(5), np.arange(5)] = 9
    data = table(form(X), np.zeros(250), names=list("abcde"))
    return data.transform(Domain(data.domain.attributes))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix])
def test_it_finds_what_was_planted(widget, form):
    data = planted(form)
    finder = widget("One-Class SVM", share=2.0).send("Data", data)
    assert finder.sentence == "Outliers: 5 of 250 rows (2%)."
    assert list(finder.output("Outliers").ids) == list(data.ids[:5])
    assert list(finder.output("Inliers").ids) == list(data.ids[5:])
    scored = finder.output("Data")
    np.testing.assert_array_equal(scored.get_column("Outlier"), np.arange(250) < 5)
    np.testing.assert_array_equal(scored.get_column("Outlier score") >= 0, np.arange(250) < 5)
    assert sorted((row[0], row[-1][0]) for row in finder.it.grid.rows) == list(
        zip("12345", "abcde", strict=True)
    )
    assert "most unusual rows" in finder.report()
    assert finder.send("Data", None).output("Outliers") is finder.output("Model") is None


def test_predictions_takes_the_model_for_new_rows(widget):
    data = planted()
    finder = widget("One-Class SVM").send("Kernel", kernels.Laplacian()).send("Data", data[5:])
    new = Table.from_numpy(data.domain, [[0, 0, 0, 0, 0], [0, 30, 0, 0, 0]])
    shown = widget("Predictions").send("Predictors", finder.output("Model"), 1).send("Data", new)
    assert list(shown.output("Selected Predictions").metas[:, 0]) == [0, 1]


def test_its_own_output_and_a_target_do_no_harm(widget):
    first = widget("One-Class SVM").send("Data", IRIS)
    again = widget("One-Class SVM").send("Data", first.output("Data"))
    assert again.output("Data").domain.class_var == IRIS.domain.class_var
    scores = again.output("Data").metas
    np.testing.assert_array_equal(scores[:, :2], scores[:, 2:])


@pytest.mark.parametrize("source", ["Learner", "Model"])
def test_explorer_draws_it(widget, source):
    data = planted()[:, :2]
    finder = widget("One-Class SVM").send("Data", data)
    explorer = widget("SVM Explorer").send(source, finder.output(source)).send("Data", data)
    drawing, model = explorer.it.frame.drawing, finder.output("Model")
    np.testing.assert_array_equal(drawing.crossed, finder.output("Data").get_column("Outlier"))
    on_boundary = Table.from_numpy(data.domain, np.concatenate(drawing.boundaries))
    assert np.abs(model.scores(on_boundary)).max() < 0.02 * np.ptp(model.scores(data))
    assert explorer.it.narrowing.isEnabled() == (source == "Learner")


@pytest.mark.parametrize("name", ["Fast SVM", "SMO SVM"])
def test_nu_in_place_of_c(widget, name):
    X, y = blobs(150)
    trainer = widget(name, formulation="nu", nu=0.7, gamma=0.2, scaling="none")
    trainer.send("Data", table(X, y))
    assert "C" in trainer.it.form.irrelevant and "held-out" in trainer.sentence
    theirs = svm.NuSVC(nu=0.7, gamma=0.2).fit(X, y).support_
    assert len(trainer.output("Support Vectors")) == pytest.approx(len(theirs), abs=2)
    assert "largest feasible ν is 0.2" in trainer.send("Data", table(X, np.arange(150) < 15)).error
    assert trainer.edit("formulation", "c").output("Model") is not None


@pytest.mark.parametrize("formulation", ["nu", "squared"])
@pytest.mark.parametrize("name", ["iris", "housing"])
def test_other_formulations_are_scored_and_drawn(widget, formulation, name):
    data = Table(name)
    trainer = widget("Fast SVM", formulation=formulation).send("Data", data)
    assert "held-out" in trainer.sentence and not list(trainer.it.Warning.active)
    explorer = widget("SVM Explorer").send("Learner", trainer.output("Learner")).send("Data", data)
    assert explorer.it.frame.bounded.any() == (formulation == "nu")
    explorer.it.player.step()
    assert explorer.wait().it.scene.fit is not None and not explorer.error


def test_other_trainers_offer_only_c(widget):
    assert not {"formulation", "nu"} & set(widget("PSO SVM").it.form.controls)
