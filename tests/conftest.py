import os
from pathlib import Path

import pytest


@pytest.fixture
def reference_data():
    """Real data sets and other tools' answers, which are not ours to ship."""
    folder = os.environ.get("MLHET_REFERENCE_DATA")
    if not folder:
        pytest.skip("MLHET_REFERENCE_DATA is not set")
    return Path(folder).resolve()
