from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWFilterSQPSVM(Trainer):
    name = "Filter SQP SVM"
    description = "An SVM trained by trust-region steps that must pass a filter."
    icon = icon("filter-sqp-svm")
    priority = 170
    keywords = "svm, trust region, fqp, fal"

    LEARNER = SVMLearner
    SOLVERS = ("fqp", "fal")
    IDEA = (
        "Sequential quadratic programming. Take the best step inside a trust region (the "
        "squares), which grows as steps succeed. A filter accepts a step only if, against each "
        "point that it keeps, the value or the balance is better."
    )
