from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWPredatorPreySVM(Trainer):
    name = "Predator-Prey SVM"
    description = "An SVM trained by a swarm with a predator and scouts."
    icon = icon("predator-prey-svm")
    priority = 30
    keywords = "svm, swarm, sppo, scouts"

    LEARNER = SVMLearner
    SOLVERS = ("sppo",)
