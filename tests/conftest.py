import os
from pathlib import Path

# The tests run side by side, and their matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
pytest.register_assert_rewrite("tests.support")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that cannot be shipped; see CONTRIBUTING.md."""
    if "NONIGNORABLE_DATA" not in os.environ:
        pytest.skip("NONIGNORABLE_DATA is not set")
    return Path(os.environ["NONIGNORABLE_DATA"])
