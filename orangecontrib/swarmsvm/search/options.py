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
    "quick": Effort(
        evaluations=14, particles=2, folds=5, held_rows=700, sample=400, finalists=1, polished=0,
        members=4, learnt=1, steps=56, batch=256, trees=0,
    ),
    "standard": Effort(
        evaluations=120, particles=6, folds=5, held_rows=1500, sample=400, finalists=4, polished=0,
        members=6, learnt=2, steps=160, batch=448, trees=1,
    ),
    "thorough": Effort(
        evaluations=400, particles=8, folds=5, held_rows=4000, sample=500, finalists=8, polished=3,
        members=8, learnt=4, steps=560, batch=704, trees=2,
    ),
    "published": Effort(
        evaluations=21_020, particles=20, folds=20, held_rows=10**9, sample=2000, finalists=1,
        polished=0, members=1, learnt=0, steps=0, batch=0, trees=0,
    ),
}  # fmt: skip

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
