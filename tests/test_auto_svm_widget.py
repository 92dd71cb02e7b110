"""The Auto-SVM widget: its card, its decisions, and what a saved workflow brings back."""

import ast
import pickle

import canvas
import numpy as np
import pytest
from helpers import blobs, table
from make_tutorials import FOLDER
from Orange.data import Table, TimeVariable
from Orange.distance import Manhattan
from Orange.evaluation import AUC
from Orange.preprocess import Discretize, PreprocessorList
from test_hard_tables_in_widgets import awkward_tables

from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner, matrix_kernel
from orangecontrib.swarmsvm.presenters.practice import churn_table, prices_table, visits_table
from orangecontrib.swarmsvm.presenters.reviews import reviews_table
from orangecontrib.swarmsvm.search.search import Search

HEART = Table("heart_disease")


def reopened(widget, driven, data):
    return widget("Auto-SVM", **ast.literal_eval(repr(driven.settings()))).send("Data", data)


def test_decisions_change_the_model_and_the_learner_with_no_new_search(widget, monkeypatch):
    data = churn_table(1200)
    auto = widget("Auto-SVM", effort="quick").send("Data", data)
    usual, risk = auto.output("Model")(data), auto.output("Model")(data, 1)
    monkeypatch.setattr(Search, "run", lambda *_: pytest.fail("It searched again."))
    auto.edit("decide", "costs").edit("miss_cost", 20.0)
    np.testing.assert_array_equal(auto.output("Model")(data), 20 * risk[:, 1] > risk[:, 0])
    assert auto.output("Learner").params["costs"] == 20
    auto.edit("decide", "share").edit("follow_up", 10.0)
    assert auto.output("Evaluation Results").predicted.mean() == pytest.approx(0.1, abs=0.002)
    assert "it flags 10% of the rows" in auto.it.details.text()
    np.testing.assert_array_equal(auto.edit("decide", "usual").output("Model")(data), usual)


def test_the_held_out_results_feed_oranges_widgets(widget):
    auto = widget("Auto-SVM", effort="quick", scoring="auc").send("Data", HEART)
    results = auto.output("Evaluation Results")
    np.testing.assert_array_equal(results.actual, HEART.Y[results.row_indices])
    assert AUC(results)[0] == pytest.approx(auto.output("Model").card.score, abs=0.01)
    for name in ("Confusion Matrix", "ROC Analysis", "Calibration Plot", "Performance Curve"):
        assert not widget(name).send("Evaluation Results", results).error
    scores = auto.output("Feature Scores")
    assert set(scores.get_column("Feature")) == {a.name for a in HEART.domain.attributes}


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(effort="quick")], ids=repr)
def test_rank_takes_our_learners(widget, learner):
    rank = widget("Rank").send("Scorer", learner, 1).send("Data", prices_table(300))
    scores = rank.output("Scores")
    ranked = scores.get_column("Feature")[np.argsort(-scores.get_column(learner.name))]
    assert set(ranked[:2]) == {"Area (m²)", "District"}


def test_new_data_gets_intervals_as_columns(widget):
    auto, new = (
        widget("Auto-SVM", effort="quick").send("Data", prices_table(400)),
        prices_table(900, 1),
    )
    model = auto.output("Model")
    found = auto.send("New Data", new).output("Predictions")
    assert auto.output("Model") is model
    np.testing.assert_allclose(found.get_column("Predicted Price"), model(new))
    narrow = auto.edit("coverage", 50).output("Predictions")
    for priced, share in ((found, 90), (narrow, 50)):
        low, high = (priced.get_column(f"{end} ({share}%)") for end in ("Low", "High"))
        assert np.mean((low <= new.Y) & (new.Y <= high)) == pytest.approx(share / 100, abs=0.07)
    assert "New Data can't be predicted" in auto.send("New Data", HEART).error
    assert auto.output("Predictions") is None and auto.output("Model") is not None


@pytest.mark.parametrize("how", ["finished", "continued", "stopped"])
def test_reopening_gives_the_same_model_and_card_with_no_search(widget, monkeypatch, how):
    auto = widget("Auto-SVM", effort="quick", evaluations=10**6 if how == "stopped" else None)
    auto.send("Data", HEART, wait=False)
    if how == "stopped":
        canvas.wait_until(lambda: "so far" in auto.sentence)
        auto.it.stop_button.click()
    if how == "continued":
        auto.wait().it.continue_button.click()
    model = auto.wait().output("Model")
    monkeypatch.setattr(Search, "run", lambda *_: pytest.fail("It searched again."))
    again = reopened(widget, auto, HEART).output("Model")
    np.testing.assert_allclose(again(HEART, 1), model(HEART, 1), atol=1e-6)
    assert str(again.card) == str(model.card)
    assert len(repr(auto.settings())) < 20_000


def test_other_rows_or_settings_get_a_search_of_their_own(widget):
    auto = widget("Auto-SVM", effort="quick").send("Data", HEART)
    fresh = AutoSVMLearner(effort="quick")(HEART[:200])
    np.testing.assert_array_equal(
        reopened(widget, auto, HEART[:200]).output("Model")(HEART, 1), fresh(HEART, 1)
    )
    assert len(auto.edit("evaluations", 12).output("Search History")) == 12


def test_the_group_column_can_be_switched_off_and_named(widget):
    auto = widget("Auto-SVM", effort="quick").send("Data", visits_table(360))
    assert "a new “Patient”" in auto.sentence
    auto.it.structure.edited.emit("groups", None)
    assert auto.wait().output("Model").card.score > 0.9
    auto.it.structure.edited.emit("groups", "Patient")
    assert auto.wait().output("Model").card.score < 0.85
    assert "named 'Patient'" in auto.send("Data", HEART).error


def test_the_report_leads_with_the_answer_and_ends_with_the_settings(widget):
    auto = widget("Auto-SVM", effort="quick").send("Data", churn_table(1000))
    report = auto.report()
    places = [
        report.index(part) for part in ("Expect an AUC", "running number", "What matters", "Effort")
    ]
    assert places == sorted(places) and "exp(" not in report


def test_scores_that_dont_suit_the_target_are_not_offered(widget):
    auto = widget("Auto-SVM", evaluations=4)
    combo = auto.it.form.controls["scoring"]
    for data, offered in ((HEART[:60], "AUC"), (prices_table(60), "RMSE")):
        auto.send("Data", data)
        shown = [
            combo.itemText(i) for i in range(combo.count()) if combo.model().item(i).isEnabled()
        ]
        assert {"AUC", "RMSE"} & set(shown) == {offered}


def tutorial(number):
    return canvas.Workflow(next(FOLDER.glob(f"{number}-*.ows")))


def test_the_churn_tutorial():
    with tutorial(15) as workflow:
        auto = workflow.widgets["Auto-SVM"]
        card = auto.model.card
        assert not workflow.errors() and card.scoring == "auc" and "Customer no." in card.notes[0]
        assert np.mean(auto.data.Y == 0) == pytest.approx(0.93, abs=0.005)
        catch = card.results.catch(1)
        assert catch.caught > 0.6 * catch.wanted


def test_the_tutorial_on_repeated_measurements():
    with tutorial(16) as workflow:
        careful, careless = (
            workflow.widgets[n].model.card for n in ("Auto-SVM", "Auto-SVM, no groups")
        )
        new = visits_table(6000, seed=1)
        real = np.mean(workflow.widgets["Auto-SVM"].model(new) == new.Y)
        assert careless.score > 0.97 and careful.interval[0] < real < careful.interval[1]
        # A reader who adds up the confusion matrix must find that figure on the card.
        assert careful.text(careful.results.measured("accuracy")) in str(careful)


def test_the_tutorial_on_prices():
    with tutorial(17) as workflow:
        canvas.wait_until(lambda: workflow.widgets["Priced homes"].input is not None)
        priced = workflow.widgets["Priced homes"].input.table
        low, high = (priced.get_column(f"{end} (90%)") for end in ("Low", "High"))
        assert 0.82 <= np.mean((low <= priced.Y) & (priced.Y <= high)) <= 0.97
        assert np.corrcoef(high - low, priced.Y)[0, 1] > 0.5


def tables_for_the_card():
    X, y = blobs(40)
    visits = visits_table(240)
    days = np.where(np.arange(240) % 17, 1.7e9 + 86_400 * np.arange(240), np.nan)
    marked = table(X, y, ["<b>a</b>", "=1+1"], names=["<i>x</i>", "名", "a&b", "x"])
    return awkward_tables() | {
        "two rows": table(X[:2], [0, 1]),
        "three numbers": table(X[:3], X[:3, 0]),
        "a constant target": table(X, np.full(40, 7.0)),
        "a wild target": table(X, np.r_[9999, X[1:, 0]]),
        "one column": table(np.arange(60.0)[:, None], np.arange(60.0) ** 2),
        "a tally": Table("titanic"),
        "text": reviews_table(150),
        "dated visits": visits.add_column(TimeVariable("Seen"), days, to_metas=True),
        "markup": marked,
    }


@pytest.mark.parametrize("kind", tables_for_the_card())
def test_every_table_gets_a_whole_card(widget, kind):
    data = tables_for_the_card()[kind]
    auto = widget("Auto-SVM", effort="quick", evaluations=6, decide="share")
    auto.send("Data", data).send("New Data", data)
    assert not auto.error and len(auto.output("Predictions")) == len(data)
    card = pickle.loads(pickle.dumps(auto.output("Model"))).card
    assert card.interval[0] <= card.score <= card.interval[1] and "nan" not in str(card)
    assert np.isfinite(list(card.importances.values())).all()
    for name in card.effects:
        auto.it.pages["Features"].chooser.setCurrentText(name)
        auto.it.pages["Features"].chooser.activated.emit(0)
    assert "<b>a" not in auto.report() and "<i>" not in auto.report()


def test_a_matrix_and_a_preprocessor_get_a_card_too(widget):
    iris = Table("iris")
    kernel, rows = matrix_kernel(Manhattan(iris))
    auto = widget("Auto-SVM", evaluations=8).send("Kernel", kernel).send("Data", rows)
    card = auto.output("Model").card
    assert card.score > 0.9 and not card.notes and not card.importances and auto.report()
    auto.send("Kernel", None).send("Preprocessor", PreprocessorList([Discretize()]))
    assert auto.send("Data", iris).output("Model").card.score > 0.85
