"""What SVM Explorer was given to draw."""

from dataclasses import dataclass

from Orange.base import Learner, Model
from Orange.data import Table, Variable

from ...learners.base import BaseLearner
from ...learners.model import SVMModel
from ...learners.one_class import OneClassLearner, OneClassModel
from ...learners.prepared import require_target
from ...learners.svm import SVMLearner
from .features import telling_features
from .front import Front
from .plane import Plane
from .scene import Scene
from .sources import on_plane, require_drawable, scene_of_learner, scene_of_model


@dataclass(frozen=True, eq=False)
class Subject:
    """Data and a model or, with no model, a learner. It is checked when it is made."""

    data: Table
    learner: Learner
    model: Model | None

    def __post_init__(self) -> None:
        if not isinstance(self.model or self.learner, SVMModel | BaseLearner):
            raise ValueError("SVM Explorer draws the learners and models of Swarm SVM only.")
        if self.model is not None:
            require_drawable(self.model)
        if self._is_one_class:
            return
        require_target(self.data.domain)
        if self.model is not None and self.target != self.model.domain.class_var:
            raise ValueError("The model was trained for another target than this data's.")

    @property
    def _is_one_class(self) -> bool:
        return isinstance(self.model or self.learner, OneClassModel | OneClassLearner)

    @property
    def target(self) -> Variable | None:
        """None for a one-class SVM, which ignores any."""
        return None if self._is_one_class else self.data.domain.class_var

    @property
    def is_trainer(self) -> bool:
        """Whether it is trained here as a single SVM, so that it can be varied and replayed."""
        return self.model is None and isinstance(self.learner, SVMLearner)

    @property
    def cost(self) -> float | None:
        """The learner's C, if a slider can vary it."""
        if not self.is_trainer:
            return None
        is_unused = self.learner.params["nu"] is not None and self.data.domain.has_discrete_class
        return None if is_unused else self.learner.cost

    @property
    def has_front(self) -> bool:
        """Whether it is the C-SVM, whose loss the front shows."""
        params = self.learner.params if self.is_trainer else None
        return params is not None and params["nu"] is None and params["loss"] != "squared"

    def plane(self, features: list[str]) -> Plane:
        """On the named features or, with none, on those that matter most."""
        names = features or telling_features(self.data, self.target, self.model)
        return Plane.of(self.data, names, self.target)

    def scene(self, plane: Plane, cost: float, narrowing: float, replay: bool) -> Scene:
        """A trainer's C and γ are multiplied by `cost` and `narrowing`."""
        if self.model is not None:
            return scene_of_model(self.model, plane)
        return scene_of_learner(on_plane(self.learner, plane, cost, narrowing), plane, replay)

    def front(self, plane: Plane, costs: list[float], narrowing: float) -> Front:
        """Over those multiples of the trainer's C."""
        return Front.of(on_plane(self.learner, plane, 1.0, narrowing), plane, costs)
