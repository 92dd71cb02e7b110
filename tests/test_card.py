"""Auto-SVM's score holds on new rows, and its card says what an analyst needs."""

import pickle

import numpy as np
import pandas as pd
import pytest
import structured
from Orange.data import ContinuousVariable, Table
from Orange.evaluation import CrossValidation
from sklearn import metrics
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from structured import DAY, table_of

from orangecontrib.swarmsvm import AutoSVC, AutoSVR
from orangecontrib.swarmsvm.card import Study
from orangecontrib.swarmsvm.learners import AutoSVMLearner
from orangecontrib.swarmsvm.presenters.practice import churn_table, prices_table


def quick(**settings):
    return AutoSVMLearner(effort="quick", **settings)


def numbers(X):
    return pd.DataFrame(X).add_prefix("x")


def visits():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(80), 6)
    X = rng.normal(size=(80, 8))[who] + 0.2 * rng.normal(size=(480, 8))
    return X, rng.random(80)[who] < 0.5, who


@pytest.mark.parametrize("is_named", [True, False])
def test_the_score_for_new_patients_leads_and_that_for_known_ones_stands_beside_it(is_named):
    X, y, who = visits()
    frame = numbers(X).assign(Patient=[f"P{w}" for w in who]) if is_named else numbers(X)
    card = quick()(table_of(frame, y, ["Patient"] * is_named)).card
    assert card.interval[0] < 0.55 and card.score < 0.66 and card.familiar_score > 0.9
    assert ("“Patient”" if is_named else "near-copies") in card.notes[0]
    assert card.text(card.familiar_score) in str(card)


def test_the_checks_can_be_switched_off_or_overruled():
    X, y, who = visits()
    assert quick(groups=None)(table_of(numbers(X), y)).card.score > 0.9
    assert AutoSVC(effort="quick", cv=5).fit(X, y).estimated_score_ > 0.9
    for settings in ({}, {"cv": GroupKFold(4)}):
        assert AutoSVC(effort="quick", **settings).fit(X, y, groups=who).card_.score < 0.66


def test_a_few_rows_of_noise_sampled_with_replacement():
    rng = np.random.default_rng(0)
    rows = rng.integers(30, size=200)
    card = quick()(table_of(numbers(rng.normal(size=(30, 5))[rows]), rows % 2 > 0)).card
    assert card.interval[0] < 0.5 and card.score < 0.72 and "exact copies" in card.notes[0]


@pytest.mark.parametrize("name", ["date", "day", "record"])
def test_a_trend_goes_on_and_the_score_is_for_later_rows(name):
    days = np.arange(400)
    sales = 100 + days / 2 + np.random.default_rng(0).normal(0, 3, 400)
    frame = pd.DataFrame({name: 1.7e9 + DAY * days if name == "date" else days})
    data = table_of(frame.assign(x=np.sin(days**2)), sales)
    model = quick()(data[:300])
    assert metrics.root_mean_squared_error(sales[300:], model(data[300:])) < 4.5
    assert 2.5 < model.card.score < 4.5 and "later rows" in model.card.headline


def test_times_and_a_splitter_from_python():
    days = np.arange(300)
    X, y = days[:, None] / 7, days + np.random.default_rng(0).normal(0, 3, 300)
    dated = AutoSVR(effort="quick").fit(X, y, times=pd.date_range("2020-01-01", periods=300))
    split = AutoSVR(effort="quick", cv=TimeSeriesSplit(3)).fit(X, y)
    for model, first in ((dated, 120), (split, 75)):
        assert len(model.card_.results.actual) == 300 - first
        assert model.predict([[350 / 7]])[0] == pytest.approx(350, abs=6)


@pytest.mark.parametrize("scaling", ["standard", "none"])
def test_a_running_number_in_a_sorted_file_is_left_out(scaling):
    rng, y = np.random.default_rng(0), np.arange(1000) >= 500
    data = table_of(pd.DataFrame({"no": 10_000 + np.arange(1000), "x": rng.normal(y)}), y)
    model = quick(scaling=scaling)(data)
    assert model.card.interval[0] < 0.69 < model.card.interval[1] + 0.02 < 0.8
    assert (
        np.mean(model(data) == y) == pytest.approx(0.69, abs=0.02) and "“no”" in model.card.notes[0]
    )
    assert model.card.importances["no"] == 0
    np.testing.assert_allclose(model(data.X + [1e6, 0], model.Probs), model(data, model.Probs))


def test_a_column_that_gives_the_answer_away_is_named_next_to_the_score():
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.4
    refund = np.where(y, rng.uniform(10, 90, 600), np.nan)
    card = quick()(table_of(pd.DataFrame({"x": rng.normal(y), "refund": refund}), y)).card
    assert card.score > 0.98 and card.giveaways == ["refund"]
    assert card.score_without == pytest.approx(0.7, abs=0.06)
    assert f"Without “refund”, expect only {card.text(card.score_without)}" in card.headline


@pytest.mark.parametrize("name", ["iris", "titanic", "housing"])
def test_an_ordinary_table_gets_no_notes(name):
    card = quick()(Table(name)).card
    assert card.notes == [] and card.familiar_score is None and card.beats_baseline
    assert card.interval[0] < card.score < card.interval[1]
    assert set(card.importances) == {a.name for a in Table(name).domain.attributes}


@pytest.fixture(scope="module")
def churn():
    return AutoSVMLearner()(churn_table(2500)), churn_table(20_000, seed=1)


def test_a_rare_class_gets_a_score_that_shows_skill(churn):
    model, new = churn
    card, risk = model.card, model(new, model.Probs)[:, 1]
    assert (card.scoring, card.baseline) == ("auc", 0.5)
    assert card.interval[0] < metrics.roc_auc_score(new.Y, risk) < card.interval[1]
    in_top_tenth = new.Y[risk > np.quantile(risk, 0.9)].sum() / new.Y.sum()
    assert np.interp(0.1, *card.results.gains(1)) == pytest.approx(in_top_tenth, abs=0.08)
    assert "The riskiest 10% of rows hold" in str(card) and "“leaves” rows" in str(card)


def test_importances_and_effects_tell_the_truth(churn):
    card = churn[0].card
    ranked = list(card.importances)
    assert set(ranked[-2:]) == {"Region", "Customer no."} and "Support calls" in ranked[:2]
    calls = card.effects["Support calls"]
    risk = dict(zip(calls.values, calls.outputs[:, 1], strict=True))
    assert risk[3] > 2.5 * risk[1]


def test_costs_and_shares_move_the_decision_with_no_new_search(churn):
    model, new = churn
    risk = model(new, model.Probs)
    for costs in (20, {"leaves": 20}):
        costly = model.deciding(costs=costs)
        np.testing.assert_array_equal(costly(new), 20 * risk[:, 1] > risk[:, 0])
        np.testing.assert_array_equal(costly(new, model.Probs), risk)
    catch = costly.card.results.catch(1)
    assert catch.caught / catch.wanted == pytest.approx(costly(new)[new.Y == 1].mean(), abs=0.08)
    assert model.deciding(follow_up=0.05)(new).mean() == pytest.approx(0.05, abs=0.012)
    np.testing.assert_array_equal(costly.deciding()(new), model(new))
    with pytest.raises(ValueError, match="'goes' is not among the classes"):
        quick(costs={"goes": 3})(new)


def test_the_quoted_accuracy_is_that_of_the_model_as_it_decides():
    rng = np.random.default_rng(0)
    y = np.array(["no", "yes"])[rng.integers(2, size=4000)]
    X = rng.normal((y == "yes")[:, None], size=(4000, 2))
    model = AutoSVC(effort="quick", costs={"yes": 8}).fit(X[:600], y[:600])
    accuracy = model.score(X[600:], y[600:])
    assert accuracy < 0.7 and model.card_.score == model.estimated_score_
    assert model.score_interval_[0] < accuracy < model.score_interval_[1]


def test_intervals_cover_and_are_wider_where_errors_are_larger():
    model, new = quick()(prices_table(700)), prices_table(4000, seed=1)
    dear = model(new) > np.median(model(new))
    for coverage, slack in ((0.5, 0.08), (0.9, 0.05)):
        low, high = model.predict_interval(new, coverage)
        inside = (low <= new.Y) & (new.Y <= high)
        for rows in (dear, ~dear):
            assert inside[rows].mean() == pytest.approx(coverage, abs=slack)
    assert (high - low)[dear].mean() > 1.5 * (high - low)[~dear].mean()
    assert "e+" not in str(model.card)


def test_a_frame_with_categories_gets_intervals_and_its_own_names():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(list("ab"), 2400), "size": rng.normal(size=2400)})
    y = (
        frame["size"]
        + rng.normal(0, np.where(frame["kind"] == "a", 0.1, 0.6))
        + (frame.kind == "a")
    )
    model = AutoSVR(effort="quick").fit(frame[:400], y[:400])
    low, high = pickle.loads(pickle.dumps(model)).predict_interval(frame[400:], 0.9)
    assert np.mean((low <= y[400:]) & (y[400:] <= high)) == pytest.approx(0.9, abs=0.05)
    assert list(model.card_.importances) == ["size", "kind"]


def test_a_saved_model_keeps_its_card_and_test_and_score_never_makes_one(monkeypatch):
    data = prices_table(200)
    model = quick()(data)
    opened = pickle.loads(pickle.dumps(model))
    assert str(opened.card) == str(model.card) and opened.card.importances == model.card.importances
    np.testing.assert_array_equal(opened.predict_interval(data), model.predict_interval(data))
    monkeypatch.setattr(Study, "_card", lambda _: pytest.fail("The card was made."))
    CrossValidation(k=2)(data, [quick()], suppresses_exceptions=False)


def test_the_baseline_and_the_linear_model_are_what_they_say():
    case = structured.plain(np.random.default_rng(3))
    X = case.data.X[:, :2]
    y = 3 * X[:, 0] + np.random.default_rng(0).normal(size=len(X))
    card = AutoSVR(effort="quick").fit(X, y).card_
    assert card.baseline == pytest.approx(y.std()) and card.linear == pytest.approx(1, abs=0.12)


def test_orange_explain_works_on_our_models():
    explainer = pytest.importorskip("orangecontrib.explain.explainer")
    data = prices_table(200)
    model = quick()(data)
    values, _, _, base = explainer.compute_shap_values(model, data[:3], data)
    np.testing.assert_allclose(base[0] + values[0].sum(axis=1), model(data[:3]), rtol=1e-6)
    area = data.domain.index(ContinuousVariable("Area (m²)"))
    assert np.abs(values[0]).sum(axis=0)[area] > np.abs(values[0]).sum(axis=0)[-1]


def test_intervals_allow_for_the_rows_that_the_folds_lacked():
    """Without noise the errors fall quickly with more rows, so the folds' are too large."""
    X, y = make_friedman1(4500, 5, noise=0, random_state=0)
    model = AutoSVR(effort="quick").fit(X[:500], y[:500])
    low, high = model.predict_interval(X[500:], 0.9)
    assert 0.87 < np.mean((low <= y[500:]) & (y[500:] <= high)) < 0.93
