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
    IDEA = (
        "A particle swarm flies towards its leader. A predator (red) scares particles away from "
        "there, and scouts (green) try steps of their own. With a usual kernel, the scout that "
        "takes SMO steps does nearly all the work. As published, the flight and the predator do."
    )
