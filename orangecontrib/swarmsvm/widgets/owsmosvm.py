from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWSMOSVM(Trainer):
    name = "SMO SVM"
    description = "An SVM trained two variables at a time."
    icon = icon("smo-svm")
    priority = 120
    keywords = "svm, sequential minimal optimisation, mvp"

    LEARNER = SVMLearner
    SOLVERS = ("smo", "mvp")
    IDEA = (
        "Sequential minimal optimisation. Take two α that are far from their best, and solve for "
        "those two exactly, with the rest held still. Each step is cheap, and there are many."
    )
