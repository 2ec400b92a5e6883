import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from mlhet import InputError, auc, compare_paired, sample_size
from mlhet.core.effects.calibration.information import _mean_for
from mlhet.core.stats.scales import d_of_auc
from mlhet.views import report_of


def test_gives_the_numbers_of_pmvalsampsize():
    """pmvalsampsize 0.2.1: C = 0.8, prevalence 0.2, widths 0.1, 0.2 and 0.3, log odds N(−1.78, 1.25²)."""
    size = sample_size(auc=0.8, prevalence=0.2, log_odds_sd=1.25)
    assert (size.n_auc, size.n_observed_expected, size.n, size.n_difference) == (471, 1538, 1538, None)
    assert size.n_slope == approx(1289, rel=0.002)


@pytest.mark.parametrize(("area", "prevalence"), [(0.6, 0.5), (0.8, 0.2), (0.97, 0.02), (0.75, 0.9)])
def test_the_implied_log_odds_have_the_auc_and_the_prevalence(area, prevalence):
    sd = sample_size(auc=area, prevalence=prevalence).precision.log_odds_sd
    random = np.random.default_rng(0)
    log_odds = random.normal(_mean_for(prevalence, sd), sd, 300_000)
    labels = random.random(len(log_odds)) < expit(log_odds)
    assert labels.mean() == approx(prevalence, abs=0.003)
    assert auc(labels, log_odds).value == approx(area, abs=0.004)


@pytest.mark.parametrize("correlation", [0.0, 0.85])
def test_the_power_is_that_of_the_paired_tests_error(correlation):
    n, random = 200_000, np.random.default_rng(0)
    labels = np.arange(n) % 4 == 0
    one, other = random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n).T
    scores = {"a": one + d_of_auc(0.75) * labels, "b": other + d_of_auc(0.78) * labels}
    se = compare_paired(labels, scores).pairs[0].auc_difference.se
    needed = n * ((1.96 + 0.8416) * se / 0.03) ** 2
    size = sample_size(auc=0.75, prevalence=0.25, versus=0.78, correlation=correlation)
    assert size.n_difference == approx(needed, rel=0.025)


@pytest.mark.parametrize("area", [0.501, 0.7, 0.999])
@pytest.mark.parametrize("prevalence", [1e-6, 0.5, 0.999])
def test_the_ends_of_every_range_give_the_least_size_that_suffices(area, prevalence):
    size = sample_size(auc=area, prevalence=prevalence, width=0.001, versus=0.6, correlation=0.999)
    assert size.precision.auc_width(size.n_auc) == approx(0.001, rel=1e-3)
    assert size.precision.slope_width(size.n_slope) == approx(0.3, rel=0.01)
    assert size.precision.power(size.n_difference) >= 0.8 - 1e-9
    assert report_of(size).sections[0].blocks


def test_equal_aucs_are_refused():
    with pytest.raises(InputError, match="equal AUCs"):
        sample_size(auc=0.8, prevalence=0.2, versus=0.8)
