import numpy as np
import pytest
from helpers import ALL, blobs, brief, table
from Orange import preprocess
from Orange.classification import CalibratedLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.ensembles.stack import StackedFitter
from Orange.evaluation import CA, R2, CrossValidation
from sklearn import svm
from sklearn.preprocessing import StandardScaler

from orangecontrib.swarmsvm import kernels
from orangecontrib.swarmsvm.learners import AutoSVMLearner, SVMLearner
from orangecontrib.swarmsvm.presenters import tables
from orangecontrib.swarmsvm.presenters.linear import LinearModel


def validated(data, learner, folds=5):
    return CrossValidation(k=folds)(data, [learner], suppresses_exceptions=False)


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(effort="quick")], ids=repr)
@pytest.mark.parametrize(
    ("name", "least"),
    [("titanic", 0.78), ("heart_disease", 0.8), ("iris", 0.94), ("zoo", 0.88), ("housing", 0.8)],
)
def test_defaults_are_good(learner, name, least):
    assert (R2 if name == "housing" else CA)(validated(Table(name), learner))[0] >= least


def test_the_learner_is_a_standardised_svc():
    X, y = blobs()
    X = X * [1, 10, 100, 1000] + 5
    model, scaled = SVMLearner(probability=False)(table(X, y)), StandardScaler().fit_transform(X)
    np.testing.assert_allclose(
        -model.predictor.decisions(X)[:, 0],
        svm.SVC().fit(scaled, y).decision_function(scaled),
        atol=0.01,
    )


@pytest.mark.parametrize(
    "step",
    [
        preprocess.Normalize(norm_type=preprocess.Normalize.NormalizeBySpan),
        preprocess.Scale(scale=preprocess.Scale.Span),
    ],
)
def test_no_second_scaling_after_preprocess(step):
    data = Table("iris")
    expected = SVMLearner(scaling="none")(step(data))(data, 1)
    np.testing.assert_allclose(SVMLearner()(step(data))(data, 1), expected)
    np.testing.assert_allclose(SVMLearner(preprocessors=[step])(data)(data, 1), expected)
    assert not np.allclose(SVMLearner(preprocessors=[preprocess.Impute()])(data)(data, 1), expected)


@pytest.mark.parametrize("name", ["heart_disease", "housing"])
def test_coefficients_are_in_the_datas_units(name):
    data = Table(name)
    trained = SVMLearner(kernel="linear").train(data)
    found, X = LinearModel.of(trained).table(), trained.prepared.X
    expected = (
        trained.model(data) if name == "housing" else trained.model.predictor.decisions(X)[:, 0]
    )
    np.testing.assert_allclose(found.X[0, 0] + X @ found.X[1:, 0], expected, atol=1e-7)
    assert LinearModel.of(SVMLearner().train(data)) is None


def test_margins_of_the_support_vectors():
    vectors = tables.support_vectors(SVMLearner().train(Table("heart_disease")))
    alpha, margin = vectors.get_column("α"), vectors.get_column("Margin")
    np.testing.assert_allclose(margin[alpha < 1], 1, atol=2e-3)
    assert (margin[alpha == 1] < 1.002).all()


def test_a_kernel_on_named_features():
    data = Table("heart_disease")
    chosen = SVMLearner(kernel=kernels.RBF().on(["chest pain", "age"]))(data)(data, 1)
    part = data[:, ["age", "chest pain", data.domain.class_var]]
    assert np.abs(chosen - SVMLearner()(part)(part, 1)).mean() < 0.03
    with pytest.raises(ValueError, match="'height', which the data lacks"):
        SVMLearner(kernel=kernels.RBF().on(["height"]))(data)


def test_class_weights_by_name():
    data = Table("iris")[50:]
    assert (SVMLearner(class_weight={"Iris-virginica": 50})(data)(data) == 2).mean() > 0.53


@pytest.mark.parametrize("learner", [SVMLearner(), AutoSVMLearner(evaluations=8)], ids=repr)
def test_inside_oranges_meta_learners(learner):
    data = Table("heart_disease")
    for wrapped in (CalibratedLearner(learner), StackedFitter([learner, TreeLearner()], k=2)):
        assert np.mean(wrapped(data)(data) == data.Y) > 0.8
    assert learner(data)(data[0]) in (0, 1)


def test_permutation_plot():
    from Orange.widgets.evaluate.owpermutationplot import permutation

    scores = permutation(Table("heart_disease"), SVMLearner(), 2)
    assert scores[4][0] > 0.85 > 0.65 > max(scores[4][1:])


@pytest.mark.parametrize("name", ALL)
def test_parameter_fitter(name):
    from Orange.widgets.evaluate.owparameterfitter import _search

    learner = SVMLearner(solver=brief(name))
    for parameter in learner.fitted_parameters:
        (_, low), (_, high) = _search(
            table(*blobs(42)), learner, parameter, learner.params, [-4, 4]
        )[0]
        assert low != high


def test_progress_reaches_the_callback():
    seen = []
    SVMLearner()(Table("iris"), progress_callback=seen.append)
    assert seen and min(seen) >= 0 and max(seen) == pytest.approx(1)


def noise_and_wave(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6))
    domain = Domain([ContinuousVariable(f"x{i}") for i in range(6)], ContinuousVariable("y"))
    targets = rng.normal(size=rows), X[:, 0] * X[:, 1]
    return [Table.from_numpy(domain, X, y) for y in targets]


def test_a_target_of_noise_is_predicted_as_well_as_by_its_mean():
    noise, _ = noise_and_wave(1300)
    trained, new = SVMLearner().train(noise[np.arange(300).repeat(2)]), noise[300:]
    assert np.mean((trained.model(new) - new.Y) ** 2) < 1.05 * new.Y.var()
    assert "A more cautious one" in trained.prepared.notes[-1]


def test_a_signal_or_a_chosen_width_keeps_the_usual_units():
    noise, wave = noise_and_wave(300)
    for learner, data in ((SVMLearner(), wave), (SVMLearner(gamma=0.2), noise)):
        assert learner(data).target_units[1] == pytest.approx(data.Y.std())


@pytest.mark.parametrize("is_numeric", [False, True])
def test_noisy_numbers_do_not_drown_a_category(is_numeric):
    rng = np.random.default_rng(0)
    codes = rng.integers(12, size=1200)
    X = np.column_stack([rng.normal(size=(1200, 30)), codes])
    features = [ContinuousVariable(f"x{i}") for i in range(30)]
    features.append(DiscreteVariable("kind", list("abcdefghijkl")))
    target = ContinuousVariable("y") if is_numeric else DiscreteVariable("y", ["even", "odd"])
    data = Table.from_numpy(Domain(features, target), X, codes % 2.0)
    trained = SVMLearner().train(data[:200])
    assert "They were given more weight" in " ".join(trained.prepared.notes)
    assert np.mean((trained.model(data[200:]) - data.Y[200:]) ** 2) < 0.05
    assert SVMLearner(gamma=0.03).prepare(data[:200]).scaling == "standard"
