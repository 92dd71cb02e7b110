"""Every results table of both theses beside ours, and what the swarms do.

Each part is printed, and written with its figures to docs/theses. Results are kept in build/theses,
so a run that is stopped carries on where it was. Times are processor times on one thread.
"""

import io
import os
from contextlib import redirect_stdout
from dataclasses import fields
from importlib import import_module

os.environ |= {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

from common import arguments
from pages import PAGES, Size

PARTS = ("optimisers", "silva", "two_level", "bello", "swarms", "hard_kernels", "evolved")

if __name__ == "__main__":
    sizes = {field.name: field.default for field in fields(Size) if field.name != "data"}
    given = vars(arguments(__doc__, PARTS, **sizes))
    parts, size = given.pop("only"), Size(**given | {"data": given["data"].resolve()})
    PAGES.mkdir(exist_ok=True)
    for part in parts:
        with redirect_stdout(io.StringIO()) as page:
            import_module(part).report(size)
            print(f"\nWritten by `python benchmarks/thesis.py --data DATA --only {part}`.")
        print(page.getvalue())
        (PAGES / f"{part}.md").write_text(page.getvalue(), encoding="utf-8")
