"""What the parts of `thesis.py` share: the cache of results, figures, and the size of a run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Memory
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

PAGES = Path(__file__).parent.parent / "docs" / "theses"
# Keyed by a function's own source and arguments, so empty it after changing the package.
cached = Memory("build/theses", verbose=0).cache


@dataclass(frozen=True)
class Size:
    """How much of each experiment is run. The defaults are those of the pages in docs/theses."""

    data: Path
    runs: int = 3  # of an optimiser on a function; Silva has 50
    folds: int = 20  # as Silva has
    problems: int = 20  # generated; Bello has 50
    rows: int = 1000  # the most in one of Bello's problems; he has 5,000
    seconds: float = 3.0  # for one of Bello's solvers on one problem; he has 1,200
    candidates: int = 83  # of the two-level swarm; Silva has 20,000


def spread(values: Sequence[float] | np.ndarray, digits: int = 1) -> str:
    """The mean and the standard deviation."""
    if not len(values):
        return "–"
    return f"{np.mean(values):.{digits}f} ± {np.std(values):.{digits}f}"


@contextmanager
def figure(name: str, caption: str, panels: int, columns: int) -> Iterator[list[Axes]]:
    """Panels to draw on, with the first one's legend. The page gets a link to the picture."""
    rows = -(-panels // columns)
    drawing = Figure((max(2.6 * columns, 9), 2.2 * rows + 1), dpi=90, layout="constrained")
    axes = [drawing.add_subplot(rows, columns, place + 1) for place in range(panels)]
    yield axes
    drawing.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    path = PAGES / f"{name}.png"
    drawing.savefig(path)
    # A palette makes the file a fifth of the size.
    Image.open(path).convert("RGB").quantize(48, Image.Quantize.MAXCOVERAGE).save(path)
    print(f"\n### {caption}\n\n![{caption}]({path.name})")
