from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWProjectedGradientSVM(Trainer):
    name = "Projected Gradient SVM"
    description = "An SVM trained by gradient or Newton steps along the faces of the box."
    icon = icon("projected-gradient-svm")
    priority = 140
    keywords = "svm, rosen, newton, pgc, pgn"

    LEARNER = SVMLearner
    SOLVERS = ("pgc", "pgn")
    IDEA = (
        "Follow the slope until an α meets one of its limits. Hold it there, and go on along that "
        "wall of the box. Free it again if the slope comes to point inwards."
    )
