"""What a trainer's window says about its model, against Orange's own cross-validation."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
from harness import widget_classes
from helpers import blobs, table
from Orange.data import StringVariable, Table
from Orange.evaluation import CA, RMSE, CrossValidation

from orangecontrib.swarmsvm import kernels
from orangecontrib.swarmsvm.presenters.training import gains_sentence
from orangecontrib.swarmsvm.widgets.common.icons import sketch_beside

HEART, HOUSING, TITANIC = Table("heart_disease"), Table("housing"), Table("titanic")


def figures(text):
    return [float(found.replace(",", "")) for found in re.findall(r"(?<= )\d[\d,.]*\b", text)]


def test_accuracy_is_held_out_and_beside_the_commonest_class(widget):
    trainer = widget("Fast SVM", C=100.0).send("Data", HEART)
    score, baseline = figures(trainer.sentence)
    tested = CA(CrossValidation(k=5)(HEART, [trainer.output("Learner")]))[0]
    assert np.mean(trainer.output("Model")(HEART) == HEART.Y) > 0.99
    assert score == pytest.approx(100 * tested, abs=5)
    assert baseline == pytest.approx(100 * 164 / 303, abs=0.05)


def test_the_error_is_in_the_targets_units(widget):
    trainer = widget("Fast SVM").send("Data", HOUSING)
    error, baseline = figures(trainer.sentence)
    tested = RMSE(CrossValidation(k=5)(HOUSING, [trainer.output("Learner")]))[0]
    assert error == pytest.approx(tested, rel=0.12)
    assert baseline == pytest.approx(HOUSING.Y.std(), abs=0.01)


def test_one_wild_target_is_named_and_left_out_of_the_score(widget):
    X = np.random.default_rng(0).normal(size=(200, 2))
    data = Table.from_numpy(None, X, np.r_[9999, X[1:].sum(axis=1)])
    trainer = widget("Fast SVM").send("Data", data)
    assert figures(trainer.sentence)[0] < 0.5 and "leaves out 1 row" in trainer.sentence
    assert "9,999" in str(trainer.it.Warning.caution).replace("9999", "9,999")


@pytest.mark.parametrize("name", ["Fast SVM", "PSO SVM"])
def test_random_labels_get_no_good_score(widget, name):
    rng = np.random.default_rng(0)
    noise = table(rng.normal(size=(600, 30)), rng.permutation(600) % 2)
    assert figures(widget(name, C=10.0, iterations=100).send("Data", noise).sentence)[0] < 56


def test_visits_of_one_patient_are_held_out_together(widget):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 8)
    X = rng.normal(size=(60, 8))[patient] + rng.normal(0, 0.1, (480, 8))
    data = table(X, (rng.permutation(60) % 2)[patient])  # nothing to learn but who is who
    data = data.add_column(StringVariable("patient"), [f"P{p}" for p in patient], to_metas=True)
    trainer = widget("Fast SVM", C=100.0).send("Data", data)
    assert CA(CrossValidation(k=5)(data, [trainer.output("Learner")]))[0] > 0.95
    assert figures(trainer.sentence)[0] < 65 and "a new “patient”" in trainer.it.ending.text()


def test_a_rare_class_is_counted_and_takes_a_weight_by_name(widget):
    trainer = widget("Fast SVM").send("Data", TITANIC)
    *_, survivors, caught, alarms = figures(trainer.sentence)
    assert survivors == 711 and caught < 400
    trainer.edit("class_weight", "by class").it.class_weights.form.edited.emit("yes", 4.0)
    *_, more_caught, more_alarms = figures(trainer.wait().sentence)
    assert more_caught > caught and more_alarms > alarms
    saved = ast.literal_eval(repr(trainer.settings()))
    assert widget("Fast SVM", **saved).output("Learner").params["class_weight"] == {"yes": 4.0}
    assert trainer.send("Data", HEART).output("Model") is not None
    assert list(trainer.it.class_weights.form.controls) == ["0", "1"]
    assert trainer.send("Data", TITANIC).output("Learner").params["class_weight"] == {"yes": 4.0}


def test_a_model_that_catches_nobody_says_so(widget):
    X = np.random.default_rng(0).normal(size=(400, 3))
    trainer = widget("Fast SVM").send("Data", table(X, np.arange(400) < 12, ["stays", "leaves"]))
    assert "it catches 0" in trainer.sentence
    assert "no row of “leaves”" in str(trainer.it.Warning.caution)


@pytest.mark.parametrize(
    "gamma, words", [(50.0, "identity"), (1e-7, "constant"), (None, None), (0.2, None)]
)
def test_a_useless_kernel_is_named(widget, gamma, words):
    trainer = widget("Fast SVM", gamma=gamma).send("Data", HEART)
    assert (words in trainer.it.ending.text()) if words else not list(trainer.it.Warning.active)


def test_a_narrow_kernel_on_many_rows_is_no_identity(widget):
    X = np.random.default_rng(0).random((4000, 2)) * 12
    board = table(X, X.astype(int).sum(axis=1) % 2)
    assert not list(widget("Fast SVM", gamma=200.0).send("Data", board).it.Warning.active)


def test_no_score_is_quoted_that_was_not_held_out(widget):
    assert "too few rows" in widget("Fast SVM").send("Data", table(*blobs(6))).sentence
    hurried = widget("PSO SVM", time_limit=0.001).send("Data", HEART)
    assert "no time to score" in hurried.sentence
    learnt = widget("Fast SVM").send("Kernel", kernels.Learnt()).send("Data", HEART)
    assert "would flatter" in learnt.sentence and learnt.output("Model") is not None


def test_importance_ignores_the_features_units(widget):
    X = np.random.default_rng(0).normal(size=(300, 3))
    data = table(X * [1000, 1, 0.001], X @ [3, 2, 1] > 0)
    found = widget("Fast SVM", kernel="linear").send("Data", data).output("Coefficients")
    importance = found.get_column("Importance")[1:]
    np.testing.assert_allclose(importance, np.abs(found.X[1:, 0]) * data.X.std(axis=0))
    np.testing.assert_allclose(importance / importance[0], [1, 2 / 3, 1 / 3], atol=0.08)


def test_only_study_trainers_open_on_convergence(widget):
    for name, kind in widget_classes().items():
        if hasattr(kind, "SOLVERS"):
            tabs, is_study = widget(name).it.tabs, name != "Fast SVM"
            assert (tabs.tabText(tabs.currentIndex()) == "Convergence") == is_study
            assert Path(sketch_beside(kind.icon)).is_file() == is_study


def test_gains_are_given_as_shares():
    text = gains_sentence({"Flight": 1.0, "Predator": 0.0, "Pair scout": 3.0})
    assert text.endswith("pair scout 75%, flight 25%, predator 0%.")
    assert gains_sentence({}) == ""
