import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from mlhet.core.stats.multiplicity import benjamini_hochberg


def test_benjamini_hochberg_agrees_with_scipy():
    p = np.random.default_rng(0).random(40).round(1) ** 3
    assert_allclose(benjamini_hochberg(p), stats.false_discovery_control(p))
