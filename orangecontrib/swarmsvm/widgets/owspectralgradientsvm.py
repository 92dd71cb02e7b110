from ..learners import SVMLearner
from .common.icons import icon
from .common.trainer import Trainer


class OWSpectralGradientSVM(Trainer):
    name = "Spectral Gradient SVM"
    description = "An SVM trained by Barzilai-Borwein steps on an augmented Lagrangian."
    icon = icon("spectral-gradient-svm")
    priority = 150
    keywords = "svm, spgal, barzilai-borwein"

    LEARNER = SVMLearner
    SOLVERS = ("spgal",)
    IDEA = (
        "Follow the slope, with a step whose length is guessed from the step before (Barzilai and "
        "Borwein). Some steps overshoot, and that is allowed. A penalty keeps the classes' α in "
        "balance."
    )
