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
    IDEA = (
        "Let the α break their constraints (the dashed line), but at a price. Solve that easier "
        "problem, adjust the price by how far they are off, and repeat until they obey."
    )
