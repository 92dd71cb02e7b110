from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWPSOSVM(Trainer):
    name = "PSO SVM"
    description = "An SVM trained by a plain particle swarm, which stagnates early."
    icon = icon("pso-svm")
    priority = 100
    keywords = "svm, particle swarm"

    LEARNER = SVMLearner
    SOLVERS = ("pso",)
