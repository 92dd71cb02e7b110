"""The search's settings, and what each effort stands for."""

from typing import NamedTuple

from ..base.settings import Spec
from ..estimators.scores import SCORES


class Effort(NamedTuple):
    """What a search may spend."""

    evaluations: int  # the most candidates
    particles: int  # in each family's swarm
    folds: int
    held_rows: int  # folds are used until they hold out about this many
    sample: int  # training rows that the swarms work on
    finalists: int  # that are then trained on all of each fold's rows
    polished: int  # the best of those, whose neighbours are then tried too
    members: int  # the most in the committee
    learnt: int  # kinds of learnt kernel
    steps: int  # of learning, shared among the folds
    batch: int  # the most rows in such a step
    trees: int  # kinds of kernel that are learnt by boosting


EFFORTS = {
    "quick": Effort(14, 2, 5, 700, 400, 1, 0, 4, 1, 56, 256, 0),
    "standard": Effort(120, 6, 5, 1500, 400, 4, 0, 6, 2, 160, 448, 1),
    "thorough": Effort(400, 8, 5, 4000, 500, 8, 3, 8, 4, 560, 704, 2),
    "published": Effort(21_020, 20, 20, 10**9, 2000, 1, 0, 1, 0, 0, 0, 0),
}

EVOLVED_TIMES = 15  # the effort's candidates, since a structure takes far more to find than a width

SEARCH_OPTIONS = {
    "effort": Spec(
        "standard",
        "Effort",
        "How many candidates to try. Published is the thesis's own search, and takes hours.",
        choices={name: name.capitalize() for name in EFFORTS},
    ),
    "scoring": Spec(
        None,
        "Score",
        "Automatic is accuracy, AUC if one class has most rows, or RMSE for numbers. "
        "F1 is the rarer class's, or the mean over three or more classes.",
        choices={None: "Automatic"} | {name: score.title for name, score in SCORES.items()},
    ),
    "select_features": Spec(
        False, "Select features", "Also search for how many of the most useful features to keep."
    ),
    "space": Spec(
        "families",
        "Search space",
        "Learnt and plain kernels; the thesis's signed mixture of three RBFs; or one readable "
        "formula, evolved by genetic programming, which takes longer.",
        choices={
            "families": "Kernel families",
            "thesis": "Three RBFs (thesis)",
            "evolved": "Evolved kernel",
        },
        advanced=True,
    ),
    "inner": Spec(
        "auto",
        "Inner trainer",
        "What trains each candidate: the exact methods, or the thesis's predator-prey swarm.",
        choices={"auto": "Automatic", "swarm": "Always the swarm"},
        advanced=True,
    ),
    "evaluations": Spec(
        None, "Candidates", "The most to try.", 1, 10**6, True, blank="by effort", advanced=True
    ),
    "folds": Spec(
        None, "Folds", "For scoring each candidate.", 2, 50, True, blank="by effort", advanced=True
    ),
}
