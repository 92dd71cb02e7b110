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
    IDEA = (
        "A barrier keeps every α away from its limits, and is lowered step by step. So a few "
        "Newton steps pass through the inside of the box. Each is costly, as it factorises the "
        "kernel matrix."
    )
