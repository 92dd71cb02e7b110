"""The search's settings, and what each effort stands for."""

from typing import NamedTuple

from ..base.settings import Spec


class Effort(NamedTuple):
    evaluations: int
    particles: int  # in each family's swarm
    folds: int
    sample: int  # rows that the swarms work on
    race: int  # the most rows on which their best candidates are then raced


EFFORTS = {
    "quick": Effort(40, 4, 5, 1000, 8_000),
    "standard": Effort(150, 6, 5, 1500, 24_000),
    "thorough": Effort(600, 10, 10, 1500, 100_000),
    "published": Effort(21_020, 20, 20, 2000, 0),
}
CLASS_SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "f1": "F1",
    "mcc": "MCC",
}
REGRESSION_SCORES = {"rmse": "RMSE", "mae": "MAE", "r2": "R²"}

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
        "What to make best. F1 is the rarer class's, or the mean over three or more classes.",
        choices={None: "Accuracy or RMSE", **CLASS_SCORES, **REGRESSION_SCORES},
    ),
    "select_features": Spec(
        False, "Select features", "Also search for how many of the most useful features to keep."
    ),
    "space": Spec(
        "families",
        "Search space",
        "Five families of kernels and scalings, or the thesis's signed mixture of three RBFs.",
        choices={"families": "Kernel families", "thesis": "Three RBFs (thesis)"},
        advanced=True,
    ),
    "inner": Spec(
        "auto",
        "Inner trainer",
        "Automatic is exact for a semidefinite candidate and the swarm for an indefinite one.",
        choices={"auto": "Automatic", "swarm": "Always the swarm"},
        advanced=True,
    ),
    "evaluations": Spec(
        None, "Candidates", "How many to try.", 1, 10**6, True, blank="by effort", advanced=True
    ),
    "folds": Spec(
        None, "Folds", "For scoring each candidate.", 2, 50, True, blank="by effort", advanced=True
    ),
}
