"""Scenes from a learner, which is trained on the plane alone, and from a finished model."""

from dataclasses import replace

import numpy as np

from ...base import monitor
from ...base.arrays import Array, dense
from ...base.wording import counted, listed
from ...estimators.formulations import NuRegression
from ...estimators.tasks import Regression
from ...estimators.training_set import content_keys
from ...kernels import BaseKernel, Kernel, Precomputed
from ...learners.base import BaseLearner
from ...learners.model import SVMModel
from ...learners.svm import KernelLearner, SVMLearner
from ...solvers import Form
from .plane import Plane
from .scene import Scene

WIDEST_DENSE = 1000  # columns; wider rows stay sparse


def narrowed(kernel: Kernel, factor: float) -> Kernel:
    """The fitted kernel with every γ multiplied, and every σ divided, by `factor`."""

    def change(one: BaseKernel) -> BaseKernel:
        if gamma := getattr(one, "gamma", None):
            return one.replace(gamma=gamma * factor)
        if sigma := getattr(one, "sigma", None):
            return one.replace(sigma=sigma / factor)
        return one

    return kernel.map(change)


def _require_formula(kernel: Kernel) -> None:
    if any(isinstance(factor, Precomputed) for factor in kernel.factors):
        raise ValueError("A kernel on your own matrix has no values between the rows to draw.")


def on_plane(learner: BaseLearner, plane: Plane, cost: float, narrowing: float) -> BaseLearner:
    """The learner for the plane's features; a trainer, with its C and γ multiplied."""
    learner = learner.changed(preprocessors=None)
    if isinstance(kernel := learner.params["kernel"], Kernel):
        _require_formula(kernel)
        if kernel.is_learnt:
            raise ValueError(
                "This kernel was learnt for all its features, and can't be trained on two. "
                "Connect the trainer's Model in place of its Learner."
            )
        learner = learner.changed(kernel=kernel.map(lambda factor: factor.replace(columns=None)))
    if not isinstance(learner, KernelLearner):
        return learner
    prepared = learner.prepare(plane.table)
    if not isinstance(learner, SVMLearner):  # one class, whose scaling leaves the tails as they are
        fitted = prepared.kernel(learner.kernel().scaled(prepared.scaling)).fit(prepared.X).kernel
        return learner.changed(kernel=narrowed(fitted, narrowing))
    fitted = prepared.kernel(learner.kernel()).fit(prepared.X, prepared.y).kernel
    return learner.changed(
        C=learner.cost * cost,
        kernel=narrowed(fitted, narrowing),
        probability=False,  # so that the boundary lies midway between the margins
        log2_C=None,
        log2_gamma=None,
    )


def _tube_width(model: SVMModel, plane: Plane, alpha: Array) -> float:
    """ε in the target's units: the tube passes through the nearest support vectors."""
    if model.domain.has_discrete_class or not alpha.any():
        return 0.0
    shift, scale = model.target_units
    predicted = shift + scale * model.predictor.predict(model.encoded(plane.data[plane.rows]))
    errors = np.abs(predicted - plane.table.Y)
    return float(errors[alpha > 0].min())


def scene_of_learner(learner: BaseLearner, plane: Plane, replay: bool) -> Scene:
    """Trains a learner that `on_plane` made."""
    with monitor.watching(replace(monitor.current(), replay=replay)):
        trained = learner.train(plane.table)
    model = trained.model
    caption = ""
    if others := len(plane.data.domain.attributes) - len(plane.axes):
        names = listed([axis.name for axis in plane.axes])
        caption = f"Trained on {names} alone, with {counted(others, 'other feature')} left out."
    if not isinstance(learner, KernelLearner):
        caption = f"Auto-SVM's model. {caption}"
        return replace(scene_of_model(model, plane), caption=caption)
    if plane.target is None:
        return Scene(model, plane, caption, None, kernel=learner.kernel())
    epsilon = 0.0
    if isinstance(task := model.predictor.task, Regression):
        is_found = isinstance(task, NuRegression)
        epsilon = (trained.estimator.epsilon_ if is_found else task.epsilon) * model.target_units[1]
    fit = trained.fit if replay else None
    alpha = None if task.form is Form.LEAST_SQUARES else trained.estimator.alpha_
    return Scene(model, plane, caption, alpha, epsilon, learner.kernel(), fit)


def _alpha_of(model: SVMModel, plane: Plane) -> Array:
    """A model keeps its support vectors but not their places, so rows are matched by content."""
    X = model.encoded(plane.data[plane.rows])
    keys = content_keys(dense(X) if X.shape[1] < WIDEST_DENSE else X).astype(np.float32).tolist()
    alpha = np.zeros(len(keys))
    for member in model.predictor.members:
        own = content_keys(member.vectors).astype(np.float32).tolist()
        sizes = dict(zip(own, np.abs(member.coefficients).max(axis=0), strict=True))
        alpha += [sizes.get(key, 0.0) for key in keys]
    return alpha


def require_drawable(model: SVMModel) -> None:
    """Refuse a model that can't be asked about points between the rows."""
    for member in model.predictor.members:
        if member.kernel:
            _require_formula(member.kernel.kernel)


def scene_of_model(model: SVMModel, plane: Plane) -> Scene:
    """The model as it is: a slice through it, if it has other features."""
    if missing := [axis.name for axis in plane.axes if axis not in model.original_domain]:
        raise ValueError(f"The model doesn't use the feature '{missing[0]}'.")
    caption = "The connected model."
    if others := len(model.original_domain.attributes) - len(plane.axes):
        caption = (
            f"A slice of the connected model, with {counted(others, 'other feature')} held at "
            "typical values. A point's mark comes from all its features, so it may seem misplaced."
        )
    caption = " ".join([caption, *model.notes_on(plane.data)])
    alpha = _alpha_of(model, plane)
    # A one-class boundary has been moved off its support vectors, an average of models has no one
    # margin, and a loss other than the SVM's rests on every row.
    if plane.target is None or len(model.predictor.members) > 1 or alpha.all():
        return Scene(model, plane, caption, None)
    return Scene(model, plane, caption, alpha, _tube_width(model, plane, alpha))
