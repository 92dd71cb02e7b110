"""SVM Evaluation agrees with Auto-SVM about what a good score is."""

import numpy as np
import pytest
import structured
from helpers import table
from Orange.modelling import ConstantLearner

from orangecontrib.swarmsvm import SVC
from orangecontrib.swarmsvm.evaluation import Contender, Dataset, Protocol, compare
from orangecontrib.swarmsvm.learners import SVMLearner


def evaluated(widget, data, *learners, **settings):
    evaluation = widget("SVM Evaluation", folds=4, **settings)
    for key, learner in enumerate(learners):
        evaluation.send("Learners", learner, key)
    return evaluation.send("Data", data, 0)


def score(evaluation, measure):
    return evaluation.output("Summary").get_column(measure)[0]


def test_a_model_that_catches_nobody_scores_nothing_and_ranks_last(widget):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    data = table(X, (X[:, 0] + rng.normal(size=1200) > 2.7).astype(int))
    weighted = SVMLearner(class_weight="balanced", kernel="linear")
    evaluation = evaluated(widget, data, ConstantLearner(), weighted)
    assert score(evaluation, "F1") == 0
    assert "best AUC" in evaluation.sentence and "commonest class gets 0.5" in evaluation.sentence
    assert evaluation.it.grid.rows[-1][:2] == ["(baseline)", "0.5"]
    assert evaluation.edit("view", "ranking").it.grid.rows[0][1] == weighted.name
    assert "Bello's H" in evaluation.edit("rank_by", "h").sentence


def patients_with_random_labels():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(80), 5)
    return rng.normal(size=(80, 6))[who] + 0.1 * rng.normal(size=(400, 6)), who % 2, who


@pytest.mark.parametrize("sampling", ["folds", "split"])
def test_near_copies_are_held_out_together_unless_switched_off(widget, sampling):
    X, y, _ = patients_with_random_labels()
    evaluation = evaluated(widget, table(X, y), SVMLearner(C=100, gamma=1), sampling=sampling)
    assert score(evaluation, "Accuracy") < 0.7 and "near-copies" in evaluation.report()
    evaluation.it.structure.edited.emit("groups", None)
    assert score(evaluation.wait(), "Accuracy") > 0.95 and evaluation.settings()["groups"] is None


def test_exact_copies_and_running_numbers_dont_pass_for_skill(widget):
    rng = np.random.default_rng(0)
    rows, y = rng.integers(60, size=300), np.arange(300) // 150
    resampled = table(rng.normal(size=(60, 5))[rows], rows % 2)
    numbered = table(np.c_[np.arange(300), rng.normal(size=300)], y)
    for data in (resampled, numbered):
        assert score(evaluated(widget, data, SVMLearner(C=100)), "Accuracy") < 0.72


def test_dated_rows_are_tested_on_later_ones(widget):
    data = structured.dated(np.random.default_rng(0), "trend").data
    evaluation = evaluated(widget, data, SVMLearner())
    assert evaluation.output("Evaluation Results").row_indices.min() >= 0.39 * len(data)
    evaluation.it.structure.edited.emit("time", "gone")
    assert "named 'gone'" in str(evaluation.wait().it.Warning.caution)


def test_groups_from_python():
    X, y, who = patients_with_random_labels()
    data = Dataset.of("visits", X, y, groups=[f"P{w}" for w in who])
    found = compare([data], [Contender("svm", SVC())], Protocol(folds=4, repeats=2))
    assert [len(set(who[run.rows])) for run in found.runs] == [20] * 8


def test_the_two_tests_never_contradict_each_other(widget):
    X, y, _ = patients_with_random_labels()
    alike = evaluated(widget, table(X, y), SVMLearner(), SVMLearner(C=1.01), view="significance")
    assert alike.sentence.startswith("No difference") and "ANOVA" not in alike.sentence
    assert "so no pair counts as different" in alike.edit("test", "plain").sentence
