import ast
import gc
import random
import threading
from pathlib import Path

import canvas
import numpy as np
import pytest
from harness import widget_classes
from helpers import blobs, table
from Orange.data import Table
from Orange.distance import Manhattan
from Orange.misc import DistMatrix
from Orange.modelling import ConstantLearner
from Orange.preprocess import Normalize
from test_hard_inputs import unusable_tables

from orangecontrib.swarmsvm import kernels, solvers, widgets
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.widgets.views.comparison import VIEWS

NAMES = list(widget_classes())
TRAINERS = [name for name, kind in widget_classes().items() if hasattr(kind, "SOLVERS")]
IRIS, HEART = Table("iris"), Table("heart_disease")
ENDLESS = {"iterations": 10**9, "published": True}


def test_the_toolbox():
    assert len(NAMES) == len(list(Path(widgets.__file__).parent.glob("ow*.py")))
    assert len({kind.icon for kind in widget_classes().values()}) == len(NAMES)
    assert {solver for name in TRAINERS for solver in widget_classes()[name].SOLVERS} == set(
        solvers.SOLVERS
    )


@pytest.mark.parametrize("name", TRAINERS)
def test_a_trainer(widget, name):
    trainer = widget(name)
    assert isinstance(trainer.output("Learner"), SVMLearner) and trainer.output("Model") is None
    for method in trainer.it.SOLVERS:
        trainer.edit("method", method).send("Data", IRIS)
        assert trainer.output("Learner").params["solver"].name == method
        assert np.mean(trainer.output("Model")(IRIS) == IRIS.Y) > 0.9
        assert "held-out rows, against 33.3%" in trainer.sentence
        assert "support vectors" in trainer.it.ending.text()
        assert "of the optimum" in trainer.it.ending.text()
    assert set(trainer.output("Support Vectors").ids) < set(IRIS.ids) | {-1}
    assert len(trainer.output("Convergence")) >= 3 and trainer.output("Coefficients") is None
    assert trainer.edit("kernel", "linear").output("Coefficients").X.shape == (5, 4)
    trainer.send("Kernel", kernels.Laplacian(0.25))
    assert "0.25‖x−z‖₁" in trainer.it.formula.text() and "kernel" in trainer.it.form.irrelevant
    assert trainer.output("Coefficients") is None and "<img" in trainer.report()
    assert trainer.send("Data", None).output("Model") is None


@pytest.mark.parametrize("name", [*TRAINERS, "Auto-SVM"])
def test_bad_data_names_the_cause_and_clears_the_outputs(widget, name):
    trainer, good = widget(name, iterations=20, evaluations=5), table(*blobs(30))
    for cause, data in unusable_tables().items():
        assert trainer.send("Data", good).output("Model") is not None and not trainer.error
        assert (
            cause.replace("several targets", "multiple target") in trainer.send("Data", data).error
        )
        assert trainer.output("Model") is trainer.output("Support Vectors") is None


def test_numbers_of_any_size_can_be_typed(widget):
    trainer = widget("Fast SVM")
    box = trainer.it.form.controls["gamma"]
    for text, value in (
        ("1e-7", 1e-7),
        ("0.001", 0.001),
        ("nonsense", 0.001),
        ("nan", 0.001),
        ("25000", 25e3),
        ("", "scale"),
    ):
        box.lineEdit().setText(text)
        box.editingFinished.emit()
        assert trainer.output("Learner").params["gamma"] == value
    trainer.it.form.controls["C"].stepBy(-1)
    assert trainer.output("Learner").params["C"] == 0.5


def test_stop_replace_and_delete_during_a_fit(widget):
    trainer = widget("PSO SVM", **ENDLESS).send("Data", IRIS, wait=False)
    canvas.wait_until(lambda: "iteration" in trainer.sentence)
    assert trainer.it.plot.plotItem.items
    trainer.it.stop_button.click()
    assert trainer.wait().output("Model").outcome.status == "stopped"
    assert "was stopped" in trainer.sentence
    trainer.send("Data", IRIS[::2], wait=False).it.stop_button.click()
    trainer.it.stop_button.click()
    assert trainer.wait().output("Model") is None and "Stopped" in trainer.sentence
    trainer.send("Data", IRIS, wait=False).send("Data", HEART, wait=False).edit("iterations", 5)
    assert trainer.output("Model").domain.class_var == HEART.domain.class_var
    trainer.edit("iterations", 10**9, wait=False).delete()
    assert trainer.output("Model") is None


def test_refits_leave_nothing_behind(widget):
    trainer = widget("Fast SVM").send("Data", table(*blobs(40)))

    def after(refits):
        for number in range(refits):
            trainer.edit("C", 1.0 + number, wait=number % 2)
        gc.collect()
        return len(gc.get_objects()), threading.active_count(), len(trainer.it.children())

    (objects, *counts), (later_objects, *later_counts) = after(20), after(200)
    assert later_counts <= counts
    assert later_objects - objects < 400


def test_auto_svm(widget):
    auto = widget("Auto-SVM", effort="quick", select_features=True).send("Data", HEART)
    assert "Expect an accuracy of" in auto.sentence and "interval" in auto.sentence
    tried, kernel = len(auto.output("Search History")), auto.output("Kernel")
    assert set(auto.output("Selected Features").domain.attributes) <= set(HEART.domain.attributes)
    assert (
        np.mean(
            widget("SMO SVM", C=10.0)
            .send("Kernel", kernel)
            .send("Data", HEART)
            .output("Model")(HEART)
            == HEART.Y
        )
        > 0.8
    )
    auto.it.continue_button.click()
    assert len(auto.wait().output("Search History")) > tried and "What matters" in auto.report()
    assert (
        auto.send("Learner", SVMLearner(solver="smo"), wait=False).output("Learner").params["inner"]
        == "smo"
    )
    assert "takes a trainer" in auto.send("Learner", ConstantLearner()).error


def test_stopping_auto_svm_keeps_the_best_so_far(widget):
    auto = widget("Auto-SVM", evaluations=10**6).send("Data", HEART, wait=False)
    canvas.wait_until(lambda: "so far" in auto.sentence)
    auto.it.stop_button.click()
    assert auto.wait().output("Model") is not None and "cut short" in str(auto.it.Information.notes)


def test_kernel_builder(widget):
    builder = widget("Kernel Builder")
    assert builder.output("Kernel") == kernels.RBF()
    editor = builder.send("Data", IRIS).it.editor
    assert "Positive semidefinite" in builder.sentence and builder.output("Distances").shape == (
        150,
        150,
    )
    editor.add()
    for name, value in (
        ("kind", "laplacian"),
        ("weight", -0.5),
        ("gamma", 2.0),
        ("columns", ["petal width"]),
    ):
        editor.form.edited.emit(name, value)
    assert builder.wait().output("Kernel") == kernels.RBF() - 0.5 * kernels.Laplacian(2).on(
        ["petal width"]
    )
    assert "Indefinite" in builder.sentence and "petal width" in builder.it.formula.text()
    assert widget("Kernel Builder", **builder.settings()).output("Kernel") == builder.output(
        "Kernel"
    )
    editor.remove()
    for gamma, caution in ((1e5, "identity"), (1e-7, "constant")):
        editor.edit("gamma", gamma)
        assert caution in builder.wait().sentence
    assert "infinite" in builder.send("Data", unusable_tables()["'x2' has an infinite"]).error
    assert builder.output("Distances") is None


def test_kernel_builder_on_a_matrix(widget):
    builder = widget("Kernel Builder").send("Distances", Manhattan(IRIS))
    trainer = (
        widget("Fast SVM")
        .send("Kernel", builder.output("Kernel"))
        .send("Data", builder.output("Data"))
    )
    assert np.mean(trainer.output("Model")(IRIS) == IRIS.Y) > 0.9
    assert "not in the kernel's matrix" in trainer.send("Data", HEART).error
    lopsided = DistMatrix(np.triu(np.ones((150, 150)), 1), IRIS)
    assert (
        "Average if asymmetric" in builder.send("Distances", lopsided).error
        and builder.output("Kernel") is None
    )
    assert builder.edit("average", True).output("Kernel") is not None
    assert builder.send("Distances", None).output("Kernel") == kernels.RBF()


def shown_text(evaluation):
    grid = evaluation.it.grid
    return " ".join([evaluation.sentence, *(cell for row in grid.rows for cell in row)]).lower()


@pytest.mark.parametrize(
    "learners",
    [
        [SVMLearner()],
        [SVMLearner(), SVMLearner()],
        [ConstantLearner(), ConstantLearner()],
        [SVMLearner(C=-1)],
        [SVMLearner(), SVMLearner(max_iter=1), SVMLearner(C=-1), ConstantLearner()],
    ],
    ids=["single", "identical", "no variance", "all fail", "mixed"],
)
def test_every_view_is_sensible(widget, learners, tmp_path):
    from orangewidget.io import PngFormat

    evaluation = widget("SVM Evaluation", folds=3)
    for key, learner in enumerate(learners):
        evaluation.send("Learners", learner, key)
    evaluation.send("Data", IRIS, 1).send("Data", Table("housing")[:60], 2)
    assert (
        len(evaluation.output("Runs")) == 6 * len(learners) == 3 * len(evaluation.output("Summary"))
    )
    for place in (0, 1):
        evaluation.it.data_box.setCurrentIndex(place)
        for view in VIEWS:
            text = shown_text(evaluation.edit("view", view))
            assert evaluation.sentence.endswith(".") and not {"nan", "inf", "nan."} & set(
                text.split()
            )
            assert VIEWS[view][0] in evaluation.report()
            PngFormat.write_image(str(tmp_path / "view.png"), evaluation.it.picture)
            if len(learners) == 2 and view in ("significance", "ranks"):
                assert "0 of 1 pairs" in text or "no difference" in text


def test_evaluation_reruns_only_what_is_new(widget):
    evaluation = (
        widget("SVM Evaluation", folds=3).send("Data", IRIS, 1).send("Learners", SVMLearner(), 1)
    )
    before = evaluation.it.comparison.runs
    evaluation.send("Learners", ConstantLearner(), 2)
    assert set(before) < set(evaluation.it.comparison.runs)
    evaluation.send("Kernels", kernels.Linear(), 1).send("Kernels", kernels.RBF(), 2)
    assert len(evaluation.output("Evaluation Results").learner_names) == 3
    assert "Connect Test Data" in evaluation.edit("sampling", "test").error
    assert len(evaluation.send("Test Data", IRIS[::5]).output("Evaluation Results").actual) == 30


def test_stopping_an_evaluation_keeps_its_runs(widget):
    endless = SVMLearner(solver=solvers.named("pso", **ENDLESS))
    evaluation = (
        widget("SVM Evaluation", folds=2, time_limit=None)
        .send("Data", IRIS, 1)
        .send("Learners", SVMLearner(), 1)
    )
    evaluation.send("Learners", endless, 2, wait=False).it.stop_button.click()
    assert len(evaluation.wait().output("Runs")) == 2 and evaluation.it.continue_button.isEnabled()


def test_swarm_lab(widget):
    lab = widget("Swarm Lab")
    assert set(lab.it.frames[0].marks) == {"predator", "local", "opposition"}
    assert set(lab.edit("predator", False).edit("scout_local", False).it.frames[0].marks) == {
        "opposition"
    }
    lab.it.player.step()
    assert "Iteration 2" in lab.sentence
    assert len(lab.edit("evaluations", 500).edit("mode", "race").output("Results")) == 15


def test_datasets(widget):
    datasets = widget("SVM Datasets").edit("shape", "threenorm").edit("features", 20)
    assert datasets.output("Data").X.shape == (500, 20)


def test_names_stay_text(widget):
    from AnyQt.QtCore import Qt

    markup = "<b>x</b>"
    data = table(
        *blobs(60, 3, classes=3), classes=[markup, "=1+1", "猫"], names=[markup, "α", "Margin"]
    )
    data.name = markup
    trainer = (
        widget("Fast SVM", learner_name=markup)
        .send("Kernel", kernels.RBF().on([markup]))
        .send("Data", data)
    )
    assert [meta.name for meta in trainer.output("Support Vectors").domain.metas] == [
        "α (1)",
        "Margin (1)",
    ]
    evaluation = (
        widget("SVM Evaluation", folds=2)
        .send("Data", data, 1)
        .send("Learners", trainer.output("Learner"), 1)
    )
    explorer = widget("SVM Explorer", features=[markup, "α"]).send("Data", data)
    for driven in (trainer, evaluation, explorer):
        assert markup not in driven.report() and "&lt;b&gt;x" in driven.report()
        assert driven.it.sentence.textFormat() == Qt.PlainText
    assert explorer.it.plot.legend.items[0][1].item.toPlainText() == markup
    assert markup in explorer.it.plot.getAxis("bottom").label.toPlainText()


@pytest.mark.parametrize("name", NAMES)
def test_settings_are_versioned_literals(widget, name):
    saved = widget(name).settings()
    assert ast.literal_eval(repr(saved)) == saved and saved["__version__"] == 1
    newer = widget(name, __version__=2, invention=7)
    assert "newer version" in newer.error
    assert newer.settings()["from_newer_version"] == {"version": 2, "settings": {"invention": 7}}
    assert "newer version" in widget(name, **newer.settings()).error


def test_settings_that_an_older_release_kept_come_back(widget):
    kept = {"version": 1, "settings": {"C": 7.0}}
    reopened = widget("Fast SVM", __version__=1, from_newer_version=kept)
    assert not reopened.error
    assert reopened.settings()["C"] == 7 and reopened.settings()["from_newer_version"] is None


@pytest.mark.parametrize("name", NAMES)
def test_random_use(widget, name):
    rng, small = random.Random(name), IRIS[::4]
    offers = {
        Table: [
            small,
            HEART[:40],
            Table("housing")[:40],
            Table("titanic")[::40],
            *unusable_tables().values(),
        ],
        kernels.Kernel: [kernels.Sigmoid(), kernels.RBF().on(["age"]), kernels.Linear()],
        DistMatrix: [Manhattan(small), DistMatrix(np.eye(3))],
    }
    others = {
        "Preprocessor": [Normalize()],
        "Model": [SVMLearner()(small), ConstantLearner()(small)],
    }
    driven = widget(
        name, evaluations=100 if name == "Swarm Lab" else 6, iterations=30, folds=2, runs=1
    )
    inputs, options = driven.it.get_signals("inputs"), driven.it.options()
    choices = {
        n: list(s.choices or (False, True))
        for n, s in options.items()
        if s.choices or isinstance(s.default, bool)
    }
    choices.pop("effort", None)
    for _ in range(45):
        action, wait = rng.random(), rng.random() < 0.6
        if action < 0.55 and inputs:
            signal = rng.choice([*inputs, inputs[0]])
            values = (
                offers.get(signal.type)
                or others.get(signal.name)
                or [SVMLearner(), ConstantLearner()]
            )
            driven.send(signal.name, rng.choice(values), 1, wait=wait)
            if rng.random() < 0.25:
                driven.send(signal.name, None, 1, wait=wait)
        elif action < 0.85 and choices:
            setting = rng.choice(list(choices))
            driven.edit(setting, rng.choice(choices[setting]), wait=wait)
        elif action < 0.93:
            driven.it.stop_button.click()
        else:
            driven.report()
    driven.wait()
    assert not (driven.error and driven.output("Model"))
    assert not driven.it.isInvalidated()
