import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

from mlhet import InputError, auc, effect_sizes
from mlhet.core.stats.pooling import random_effects, reml


def test_reml_with_equal_variances_is_the_excess_variance():
    values = np.random.default_rng(0).normal(size=9)
    assert reml(values, np.full(9, 0.1)) == approx(values.var(ddof=1) - 0.1)
    assert reml(values, np.full(9, 10.0)) == 0


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_the_likelihood_of_contrasts_and_weighted_regression(seed):
    random, k = np.random.default_rng(seed), 3 + seed
    site = random.integers(0, k, 80 * k)
    labels = random.integers(0, 2, len(site))
    scores = random.normal(labels * random.normal(1, 0.5 * (seed % 2), k)[site])
    areas = [auc(labels[site == i], scores[site == i]) for i in range(k)]
    y = special.logit([area.value for area in areas])
    v = np.array([(area.se / (area.value * (1 - area.value))) ** 2 for area in areas])
    contrasts = np.diff(np.eye(k), axis=0)

    def loss(between):
        return -stats.multivariate_normal(cov=contrasts * (v + between) @ contrasts.T).logpdf(contrasts @ y)

    between = optimize.minimize_scalar(loss, bounds=(0, 10), options={"xatol": 1e-10}).x
    (mean,), ((variance,),) = np.polyfit(np.zeros(k), y, 0, w=(v + between) ** -0.5, cov=True)
    pooled = effect_sizes(labels, scores, by=site).pooled[0]
    assert pooled.tau**2 == approx(between, abs=1e-6)
    for estimate, df, spread in (
        (pooled.auc, k - 1, variance),
        (pooled.prediction_higgins, k - 2, variance + between),
    ):
        reach = max(stats.t.ppf(0.975, df) * math.sqrt(spread), stats.norm.ppf(0.975) / np.sum(1 / v) ** 0.5)
        limits = special.expit([mean - reach, mean + reach])
        assert (estimate.low, estimate.high) == approx(tuple(limits), abs=1e-5)

    sizes = np.array([1 / (1 / area.n_positive + 1 / area.n_negative) for area in areas])
    expected = random_effects(y, v, sizes).through(special.expit).prediction
    assert (pooled.prediction.low, pooled.prediction.high) == approx((expected.low, expected.high))
    residual = np.diag(1 / v) - np.outer(1 / v, 1 / v) / (1 / v).sum()
    assert pooled.i_squared == approx(between / (between + (k - 1) / residual.trace()), abs=1e-5)
    assert pooled.homogeneity_p == approx(stats.chi2.sf(y @ residual @ y, k - 1))


def test_awkward_groups_are_listed():
    labels = [0, 0, 1, 1] * 3 + [1, 1, 0]
    scores = [1, 3, 2, 4, 1, 2, 2, 4, 1, 2, 3, 4, 5, 6, 7]
    result = effect_sizes(labels, scores, by=[*"aaaabbbbccccdd", None])
    assert [row.name for row in result.results] == list("abcd") and result.pooled[0].n_groups == 3
    assert math.isnan(result.results[3].auc.value) and result.results[3].sensitivity.value == 1
    assert {row.threshold for row in result.results} == {result.threshold}
    notes = " ".join(result.notes)
    assert "no variance: d." in notes and "limit implies: c." in notes and "in no group" in notes


@pytest.mark.parametrize("misplaced", [0, 1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_small_and_nearly_perfect_site_hardly_widens_the_range(misplaced, sign):
    random = np.random.default_rng(0)
    sizes = [10, 12, 15, 15, 20, 20, 30, 40, 40, 60, 80, 100]
    site = np.repeat(np.arange(12), 2 * np.array(sizes))
    labels = np.arange(len(site)) % 2
    scores = sign * random.normal(labels * random.normal(1.4, 0.3, 12)[site])
    without = effect_sizes(labels, scores, by=site).pooled[0].prediction
    own = np.r_[np.arange(20), 19.5 - misplaced, 30 + np.arange(10)]
    columns = np.r_[labels, [0] * 20, [1] * 11], np.r_[scores, sign * own]
    pooled = effect_sizes(*columns, by=np.r_[site, [12] * 31]).pooled[0]
    assert pooled.n_groups == 13
    assert (pooled.prediction.low, pooled.prediction.high) == approx((without.low, without.high), abs=0.02)


def test_sites_that_are_all_perfect_are_pooled():
    labels = np.arange(160) % 2
    pooled = effect_sizes(labels, labels + np.arange(160) / 200, by=np.arange(160) // 40).pooled[0]
    assert 0.95 < pooled.auc.low < 0.995 < pooled.auc.value < 1


def test_too_many_groups_are_refused():
    with pytest.raises(InputError, match="over 10,000 different values") as caught:
        effect_sizes([0, 1] * 10_000, np.arange(20_000), by=np.arange(20_000))
    assert caught.value.option == "--by"
