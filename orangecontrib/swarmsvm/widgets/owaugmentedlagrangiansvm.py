from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWAugmentedLagrangianSVM(Trainer):
    name = "Augmented Lagrangian SVM"
    description = "An SVM trained by multiplier iterations."
    icon = icon("augmented-lagrangian-svm")
    priority = 160
    keywords = "svm, admm, ksvm, kpg"

    LEARNER = SVMLearner
    SOLVERS = ("ksvm", "kpg")
