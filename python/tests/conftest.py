import os
from pathlib import Path

import pytest

os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, scikit-learn skips one of its checks.


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[2] / "samples"


@pytest.fixture(scope="session")
def built():
    """The folder of the C++ build, which has the command and `serve`."""
    return Path(os.environ["PLUMBLINE_BUILD_DIR"])
