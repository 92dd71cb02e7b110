"""Run scikit-learn's own SVM tests, from its installed copy, with our classes in place of its own.

    python tools/stand_in.py [pytest's options]

docs/python.md lists the tests that fail, and why.
"""

import sys
import tempfile
from pathlib import Path

import pytest
from sklearn import svm

from orangecontrib import swarmsvm

NAMES = "SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"
MODULES = "test_svm.py", "test_sparse.py"


def main(options: list[str]) -> int:
    for name in NAMES:
        setattr(svm, name, getattr(swarmsvm, name))
    tests = [str(Path(svm.__file__).parent / "tests" / module) for module in MODULES]
    with tempfile.TemporaryDirectory() as folder:  # keeps this project's pytest settings out
        settings = Path(folder, "pytest.ini")
        settings.touch()
        package = str(Path(svm.__file__).parents[1])
        own = ["-c", str(settings), "--rootdir", package, "--confcutdir", package]
        return pytest.main([*own, "-q", "-p", "no:cacheprovider", *options, *tests])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
