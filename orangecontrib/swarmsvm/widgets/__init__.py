"""The Swarm SVM category of the toolbox."""

from importlib.resources import files

from ..learners import libsvm  # noqa: F401  (importing it registers the file format)
from .common.icons import icon

NAME = "Swarm SVM"
DESCRIPTION = "Support vector machines, trained by swarms and by classical solvers."
BACKGROUND = "#CFE8F3"
ICON = icon("category")
PRIORITY = 100

WIDGET_HELP_PATH = ((str(files("orangecontrib.swarmsvm.help") / "index.html"), None),)
