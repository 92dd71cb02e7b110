"""Our learners and models in Orange's own widgets."""

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner

HEART = Table("heart_disease")


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(evaluations=8)], ids=repr)
def test_from_save_model_to_the_evaluation_plots(widget, learner, tmp_path):
    model, path = learner(HEART), str(tmp_path / "model.pkcls")
    saver, loader = widget("Save Model").send("Model", model), widget("Load Model")
    saver.it.filename = path
    saver.it.do_save()
    loader.it.add_path(path)
    loader.it.open_file()
    predictions = widget("Predictions").send("Data", HEART)
    results = predictions.send("Predictors", loader.output("Model"), 1).output("Evaluation Results")
    np.testing.assert_allclose(results.probabilities[0], model(HEART, 1))
    for name in ("ROC Analysis", "Calibration Plot", "Confusion Matrix"):
        assert not widget(name).send("Evaluation Results", results).error


def test_svm_evaluation_feeds_oranges_plots(widget):
    evaluation = widget("SVM Evaluation", folds=3).send("Data", HEART, 1)
    results = evaluation.send("Learners", SVMLearner(), 1).output("Evaluation Results")
    for name in ("ROC Analysis", "Calibration Plot", "Confusion Matrix"):
        shown = widget(name).send("Evaluation Results", results)
        assert not shown.error
    shown.it.select_wrong()
    assert len(shown.output("Selected Data")) == (results.predicted[0] != results.actual).sum()


def test_parameter_fitter_takes_a_trainers_learner(widget):
    fitter = widget("Parameter Fitter").send("Data", Table("iris")[::3])
    fitter.send("Learner", widget("SMO SVM").output("Learner"))
    assert not fitter.error and fitter.it.graph.items()
    assert (fitter.it.minimum, fitter.it.maximum) == (-8, 12)
