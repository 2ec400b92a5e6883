import numpy as np
import pytest
from scipy import stats

from mlhet.core.stats.influence import Units, interval, weighted_mean

RNG = np.random.default_rng(0)
X, Y, WEIGHTS = RNG.normal(3, 1, 60), RNG.normal(5, 1, 60), RNG.integers(1, 9, 60).astype(float)


def test_clusters_of_one_size_give_the_t_test_of_their_means():
    units, gap = Units.of(np.arange(60) // 5 * 7), weighted_mean(X) - weighted_mean(Y)
    test = stats.ttest_1samp((X - Y).reshape(12, 5).mean(axis=1), -1.9)
    estimate = units.estimate(gap)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(test.confidence_interval()))
    assert units.p_value(gap, -1.9) == pytest.approx(test.pvalue)


def test_arithmetic_carries_the_derivatives_along():
    def combined(weights):
        x, y = weighted_mean(X, weights), weighted_mean(Y, weights)
        return (1 - x * y) / (y + 2) - 3 * x / 2

    nudged = np.array([combined(WEIGHTS * (1 + 1e-6 * row)).value for row in np.eye(60)])
    assert combined(WEIGHTS).influence == pytest.approx((nudged - combined(WEIGHTS).value) / 1e-6, abs=1e-6)


def test_copies_of_a_row_equal_repeated_rows():
    counted = Units(int(WEIGHTS.sum()), copies=WEIGHTS).estimate(weighted_mean(X, WEIGHTS))
    assert counted.se == pytest.approx(stats.sem(X.repeat(WEIGHTS.astype(int))))


def test_an_interval_is_symmetric_on_its_scale():
    ratio, share = interval(0.1, 0.05, scale="log"), interval(0.1, 0.05, scale="logit")
    assert (ratio.low, ratio.high) == pytest.approx(stats.lognorm(0.5, scale=0.1).interval(0.95))
    odds = np.array(stats.lognorm(0.05 / 0.09, scale=1 / 9).interval(0.95))
    assert [share.low, share.high] == pytest.approx(odds / (1 + odds))
