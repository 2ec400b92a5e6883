import numpy as np
import pytest
from pytest import approx

from mlhet.core.stats.pooling import random_effects


def test_groups_that_agree_by_chance_get_the_common_effect_interval():
    pooled = random_effects([0.9, 0.901, 0.899], [0.12] * 3)
    assert (pooled.mean.low, pooled.mean.high) == approx((0.9 - 0.392, 0.9 + 0.392), abs=1e-4)
    assert pooled.prediction.low < pooled.prediction_higgins.low <= pooled.mean.low


@pytest.mark.parametrize("seed", range(12))
def test_the_test_agrees_with_the_interval_on_any_scale(seed):
    random = np.random.default_rng(seed)
    values, variances = random.normal(0.6, seed % 3 / 2, 5), random.uniform(0.1, 0.9, 5)
    pooled, tiny = random_effects(values, variances), random_effects(values / 1e6, variances / 1e12)
    assert (pooled.p_value < 0.05) == (pooled.mean.low > 0 or pooled.mean.high < 0)
    assert tiny.prediction.low * 1e6 == approx(pooled.prediction.low)
    assert np.dot(pooled.weights, values) == approx(pooled.mean.value)
