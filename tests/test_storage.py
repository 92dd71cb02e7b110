"""What users saved with a released format opens, whole. The fixtures never change."""

import ast
import json
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import canvas
import numpy as np
import pytest
from make_fixtures import fixture_tables
from Orange.data import Table
from sklearn.base import clone

from orangecontrib.swarmsvm.base import storage
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner

VERSIONS = [Path(__file__).parent / "fixtures" / f"v{n + 1}" for n in range(storage.FORMAT_VERSION)]


@pytest.mark.parametrize(
    "path",
    [path for folder in VERSIONS for path in sorted(folder.glob("*.pkcls"))],
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)
def test_saved_models_predict_the_same(path):
    data, expected = (
        fixture_tables()[path.suffixes[0][1:]],
        json.loads((path.parent / "predictions.json").read_text()),
    )
    model = pickle.loads(path.read_bytes())
    np.testing.assert_allclose(
        model(data, int(data.domain.has_discrete_class)), expected[path.stem], atol=1e-8
    )


@pytest.mark.parametrize(
    "path",
    [path for folder in VERSIONS for path in sorted(folder.glob("*.pickle"))],
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickled_estimators_predict_the_same_and_fit_again(path):
    data = fixture_tables()[path.suffixes[0][1:]]
    expected = json.loads((path.parent / "estimators.json").read_text())[path.stem]
    model = pickle.loads(path.read_bytes())
    for opened in (model, pickle.loads(pickle.dumps(model))):
        for method, values in expected.items():
            np.testing.assert_allclose(getattr(opened, method)(data.X), values, atol=1e-8)
    again = clone(model).fit(data.X, data.Y)
    if hasattr(again, "score"):
        assert again.score(data.X, data.Y) > 0.6
    else:
        np.testing.assert_allclose(again.score_samples(data.X), model.score_samples(data.X), 0.01)


@pytest.mark.parametrize("folder", VERSIONS[2:], ids=lambda p: p.name)
def test_a_saved_card_opens_whole(folder):
    model = pickle.loads((folder / "auto-learnt.prices.pkcls").read_bytes())
    data = fixture_tables()["prices"]
    low, high = model.predict_interval(data)
    assert np.mean((low <= data.Y) & (data.Y <= high)) > 0.85
    assert next(iter(model.card.importances)) == "a" and "Expect a typical" in str(model.card)


@pytest.mark.parametrize("folder", VERSIONS[: storage.SETTINGS_VERSION], ids=lambda p: p.name)
def test_saved_workflows_keep_every_setting(folder):
    root = ElementTree.parse(folder / "every-widget.ows").getroot()
    titles = {node.get("id"): node.get("title") for node in root.iter("node")}
    with canvas.Workflow(folder / "every-widget.ows") as workflow:
        assert not workflow.errors() and len(titles) == 16
        for saved in root.iter("properties"):
            widget, values = (
                workflow.widgets[titles[saved.get("node_id")]],
                ast.literal_eval(saved.text),
            )
            assert values.items() <= widget.settingsHandler.pack_data(widget).items()


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(evaluations=10)], ids=repr)
def test_a_saved_model_has_no_private_class_and_no_other_row(learner):
    data = Table("iris")
    trained = learner.train(data)
    saved = pickle.dumps(trained.model)
    ours = {
        arg
        for _, arg, _ in pickletools.genops(saved)
        if isinstance(arg, str) and "orangecontrib" in arg
    }
    assert ours == {"orangecontrib.swarmsvm.base.storage"}
    inside = np.array([row.tobytes() in saved for row in data.X])
    np.testing.assert_array_equal(inside, trained.estimator.alpha_ > 0)


def test_a_model_loads_in_a_new_process(tmp_path):
    data = Table("heart_disease")
    model = SVMLearner()(data)
    (tmp_path / "model.pkcls").write_bytes(pickle.dumps(model))
    code = (
        "import pickle, Orange; print(pickle.load(open('model.pkcls', "
        "'rb'))(Orange.data.Table('heart_disease'), 1).tolist())"
    )
    np.testing.assert_allclose(
        ast.literal_eval(
            subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        ),
        model(data, 1),
    )


def test_newer_formats_are_refused_and_older_ones_migrated(monkeypatch):
    model = SVMLearner()(Table("iris"))
    current = pickle.dumps(model)
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        newer = pickle.dumps(model)
        later.setitem(
            storage.MIGRATIONS,
            (storage.FORMAT_VERSION - 1, "orange/model"),
            lambda fields: fields | {"name": "new"},
        )
        assert pickle.loads(current).name == "new"
    with pytest.raises(ValueError, match="newer version.*Update the add-on"):
        pickle.loads(newer)
