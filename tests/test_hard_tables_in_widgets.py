"""Awkward tables through the widgets, against independent references."""

import canvas
import numpy as np
import pytest
import scipy.sparse as sp
from helpers import blobs, table
from Orange.evaluation import CrossValidation
from scipy.spatial.distance import cdist
from test_hard_inputs import unusable_tables

from orangecontrib.swarmsvm import kernels
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner


def awkward_tables():
    X, y = blobs(45, classes=3)
    words = np.random.default_rng(0).poisson(0.05, (45, 200))
    gaps = np.column_stack([np.where(X > 2, np.nan, X), np.full(45, np.nan)])
    return {
        "timestamps": table(X + [1e9, 0, 0, 0], y),
        "an ID": table(np.column_stack([X, np.arange(45) * 1e6]), y),
        "a class with one row": table(X, np.r_[3, y[1:]]),
        "an absent class": table(X, 2 * y),
        "weights": table(X, y, weights=np.arange(45) % 4.0),
        "opposite duplicates": table(np.tile(X, (2, 1)), np.r_[y, 2 - y]),
        "equal rows": table(np.ones((45, 2)), y),
        "gaps": table(gaps, np.r_[np.nan, y[1:]], list("abc")),
        "words": table(sp.csr_matrix(np.column_stack([X, words])), y),
        "wide": table(*blobs(24, 3000)),
    }


@pytest.mark.parametrize("kind", awkward_tables())
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_evaluation_predicts_as_test_and_score_does(widget, kind):
    data = awkward_tables()[kind]
    # Left to itself, it would hold equal rows out together, which Test and Score doesn't.
    groups = None if kind == "opposite duplicates" else "auto"
    evaluation = widget("SVM Evaluation", folds=3, groups=groups)
    learners = [
        SVMLearner(),
        SVMLearner(kernel="linear", scaling="none"),
        AutoSVMLearner(evaluations=6),
    ]
    for key, learner in enumerate(learners):
        evaluation.send("Learners", learner, key)
    ours = evaluation.send("Data", data, 1).output("Evaluation Results")
    theirs = CrossValidation(k=3)(data[~np.isnan(data.Y)], learners, suppresses_exceptions=False)
    assert all(run.solved for run in evaluation.it.comparison.runs)
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-9)


@pytest.mark.parametrize("kind", awkward_tables())
def test_kernel_builder_sends_the_kernels_distances(widget, kind):
    data, builder = awkward_tables()[kind], widget("Kernel Builder", scaling="none")
    builder.send("Data", data).it.editor.edit("gamma", 0.01)
    assert builder.wait().output("Kernel") == kernels.RBF(0.01) and not builder.error
    X = data.X.toarray() if sp.issparse(data.X) else data.X
    if kind == "gaps":
        gaps = np.isnan(X[:, :4])
        X = np.column_stack([np.where(gaps, np.nanmean(X[1:, :4], axis=0), X[:, :4]), gaps])
    expected = np.sqrt(2 - 2 * np.exp(-0.01 * cdist(X, X, "sqeuclidean")))
    np.testing.assert_allclose(builder.output("Distances"), expected, atol=1e-6)


@pytest.mark.parametrize("cause", unusable_tables())
def test_evaluation_names_the_cause(widget, cause):
    evaluation = widget("SVM Evaluation", folds=2).send("Learners", SVMLearner(), 1)
    assert evaluation.send("Data", table(*blobs(30)), 1).output("Evaluation Results") is not None
    evaluation.send("Data", unusable_tables()[cause], 1)
    said = " ".join([evaluation.error, *map(str, evaluation.it.Warning.active)])
    assert cause in said or "only 0 labelled rows" in said
    assert evaluation.output("Evaluation Results") is None


def test_evaluation_has_no_time_limit_unless_asked_and_then_says_so(widget):
    evaluation = widget("SVM Evaluation", folds=2).send("Learners", AutoSVMLearner(), 1)
    assert evaluation.it.time_limit is None
    evaluation.edit("time_limit", 0.001).send("Data", table(*blobs(200)), 1)
    assert "cut short by a time limit: 2" in str(evaluation.it.Warning.caution)


def test_evaluation_says_when_another_method_stood_in(widget):
    learner = SVMLearner(kernel="linear", scaling="none", solver="smo")
    evaluation = widget("SVM Evaluation", folds=2).send("Learners", learner, 1)
    evaluation.send("Data", awkward_tables()["an ID"], 1)
    assert "Runs by another method: 2" in str(evaluation.it.Warning.caution)


def test_evaluations_results_leave_its_earlier_messages_standing(widget):
    good, evaluation = table(*blobs(30)), widget("SVM Evaluation", folds=2)
    evaluation.send("Learners", SVMLearner(), 1).send("Test Data", good).send("Data", good, 1)
    evaluation.send("Data", unusable_tables()["no target"], 2)
    assert len(evaluation.output("Runs")) == 2
    assert any("no target" in str(message) for message in evaluation.it.Warning.active)
    assert any("is not used" in str(message) for message in evaluation.it.Information.active)


@pytest.mark.parametrize("kind", awkward_tables())
def test_trainers_explorer_and_one_class_cope(widget, kind):
    data = awkward_tables()[kind]
    trainer = widget("Fast SVM", kernel="linear").send("Data", data)
    assert "held-out" in trainer.sentence or "too few rows" in trainer.sentence
    model = trainer.edit("kernel", "rbf").output("Model")
    np.testing.assert_allclose(model(data, model.Probs), SVMLearner()(data)(data, model.Probs))

    finder = widget("One-Class SVM", share=10.0).send("Data", data)
    flagged = finder.output("Data").get_column("Outlier")
    np.testing.assert_array_equal(flagged, finder.output("Model")(data))
    assert np.average(flagged, weights=data.W if data.has_weights() else None) < 0.2

    explorer = widget("SVM Explorer", show_front=True).send("Data", data)
    canvas.wait_until(lambda: explorer.it.front is not None or explorer.error)
    assert not explorer.error
    assert explorer.send("Model", model).output("Model") is model
