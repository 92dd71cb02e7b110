from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWPSOSVM(Trainer):
    name = "PSO SVM"
    description = "An SVM trained by a plain particle swarm, which ends short of the optimum."
    icon = icon("pso-svm")
    priority = 100
    keywords = "svm, particle swarm"

    LEARNER = SVMLearner
    SOLVERS = ("pso",)
    IDEA = (
        "Particle swarm optimisation. Each particle is a whole solution, and flies towards its "
        "own best and the swarm's best (green). They tend to gather there before it is the "
        "optimum (the star)."
    )
