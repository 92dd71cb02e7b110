"""SVM Evaluation's views. Each draws on a plot, a table or both, and returns its sentence."""

from collections.abc import Callable

from . import quality, speed
from .quality import WEIGHTS
from .speed import AXES
from .view import View

__all__ = ["AXES", "VIEWS", "WEIGHTS", "View"]

# key -> title, function, and the settings that it reads
VIEWS: dict[str, tuple[str, Callable[[View], str], tuple[str, ...]]] = {
    "scores": ("Scores", quality.scores, ("measure",)),
    "ranking": ("Ranking", quality.ranking, ("rank_by", "measure", *WEIGHTS)),
    "significance": ("Significance", quality.significance, ("measure", "test")),
    "ranks": ("Critical difference", quality.critical_difference, ("measure",)),
    "convergence": ("Convergence", speed.convergence, ("against", "curve")),
    "profiles": ("Performance profiles", speed.profiles, ()),
    "survival": ("Run times (Kaplan–Meier)", speed.survival, ()),
    "agreement": ("Solution agreement", speed.agreement, ()),
    "boxes": ("Box plots", quality.box_plots, ("measure",)),
    "time": ("Time against score", speed.time_and_score, ("measure",)),
}
