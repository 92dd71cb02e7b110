from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWEvolutionarySVM(Trainer):
    name = "Evolutionary SVM"
    description = "An SVM trained by an evolution strategy."
    icon = icon("evolutionary-svm")
    priority = 110
    keywords = "svm, evolution strategy, evosvm"

    LEARNER = SVMLearner
    SOLVERS = ("es",)
