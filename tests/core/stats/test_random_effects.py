import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

from mlhet.core.stats.pooling import random_effects, variances_by_size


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


@pytest.mark.parametrize(("k", "tau"), [(3, 0.5), (5, 0), (6, 1), (12, 0.4)])
def test_the_prediction_weighs_each_tau_by_the_likelihood_of_the_contrasts(k, tau):
    random = np.random.default_rng(k)
    v = random.uniform(0.03, 0.2, k)
    y, contrasts = random.normal(1, np.sqrt(v + tau**2)), np.diff(np.eye(k), axis=0)

    def mass_below(limit):
        def density(tau):
            (centre,), ((error,),) = np.polyfit(np.zeros(k), y, 0, w=(v + tau**2) ** -0.5, cov="unscaled")
            likelihood = stats.multivariate_normal.pdf(
                contrasts @ y, cov=contrasts * (v + tau**2) @ contrasts.T
            )
            return likelihood * special.ndtr((limit - centre) / np.sqrt(error + tau**2))

        return integrate.quad(density, 0, 1e4, points=[0.3, 3, 30, 300], epsabs=0, epsrel=1e-5)[0]

    pooled, whole = random_effects(y, v), mass_below(np.inf)
    for side, tail in ("low", 0.025), ("high", 0.975):
        ours, usual = getattr(pooled.prediction, side), getattr(pooled.prediction_higgins, side)
        share = mass_below(ours) / whole
        assert share == approx(tail, abs=1e-4) or (ours == usual and abs(share - 0.5) > 0.475)
        assert abs(ours - pooled.mean.value) >= abs(usual - pooled.mean.value)


def test_one_wild_variance_does_not_set_the_variances_by_size():
    assert variances_by_size([0.3, 0.05], [10, 30]) == approx([0.1875, 0.0625])
    assert variances_by_size([0.1] * 19 + [1e9], [10] * 20).max() < 0.2


def test_with_sizes_the_noisy_groups_at_one_end_count_toward_the_range():
    values = np.linspace(0, 3, 12)
    variances = 0.05 * np.exp(values)
    own, by_size = random_effects(values, variances), random_effects(values, [variances.mean()] * 12)
    pooled = random_effects(values, variances, [30] * 12)
    assert pooled.mean == own.mean and pooled.prediction.low == own.prediction.low
    assert pooled.prediction.high == approx(by_size.prediction.high)
    assert pooled.prediction.high > own.prediction.high + 0.2
    assert random_effects(values, variances, [30] * 12, trust=0).mean.value == approx(1.5)
