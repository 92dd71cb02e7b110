import os

import canvas
import pytest
from hypothesis import HealthCheck, settings

canvas.isolate()
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # test processes run side by side

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def widget():
    """Makes widgets, and fails the test if one raises inside the event loop."""
    from harness import Bench

    with Bench() as bench:
        yield bench
