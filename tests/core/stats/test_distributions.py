import numpy as np
import pytest
from scipy import stats

from mlhet.core.stats.distributions import t95


def test_t95_is_scipys_on_both_sides_of_the_series():
    dfs = [1, 2.5, 10, 29.9, 30, 30.1, 47.3, 200, 1e6, 1e300, np.inf]
    assert list(map(t95, dfs)) == pytest.approx(stats.t.ppf(0.975, dfs), abs=1e-9, rel=0)
