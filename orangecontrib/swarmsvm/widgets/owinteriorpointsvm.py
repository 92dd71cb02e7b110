from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWInteriorPointSVM(Trainer):
    name = "Interior Point SVM"
    description = "An SVM trained in a few Newton steps through the inside of the box."
    icon = icon("interior-point-svm")
    priority = 130
    keywords = "svm, qp, primal-dual"

    LEARNER = SVMLearner
    SOLVERS = ("interior-point",)
