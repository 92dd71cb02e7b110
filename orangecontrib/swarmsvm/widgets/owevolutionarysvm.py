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
    IDEA = (
        "Each individual is a whole solution. The better ones win tournaments, and breed by "
        "crossover and mutation. So each generation (darker) drifts towards the optimum (the "
        "star), without ever using the slope."
    )
