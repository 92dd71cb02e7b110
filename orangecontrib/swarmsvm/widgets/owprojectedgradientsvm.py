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
