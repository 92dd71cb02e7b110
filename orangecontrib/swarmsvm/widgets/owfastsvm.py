from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWFastSVM(Trainer):
    name = "Fast SVM"
    description = "The everyday SVM: exact and fast, for classes or numbers."
    icon = icon("fast-svm")
    priority = 20
    keywords = "svm, libsvm, decomposition, classification, regression"

    LEARNER = SVMLearner
    SOLVERS = ("decomposition",)
