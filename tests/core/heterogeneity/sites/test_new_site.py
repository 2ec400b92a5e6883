"""What a model keeps elsewhere, where its threshold fails, and which site is odd."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mlhet import Estimate, site_heterogeneity
from mlhet.core.heterogeneity.sites.models import threshold
from mlhet.core.heterogeneity.sites.models.kept import share_kept
from mlhet.core.heterogeneity.sites.models.new_site import odd_site
from mlhet.views import report_of


def analyse(table, **options):
    return site_heterogeneity(table, "label", "site", **{"repeats": 1, **options})


def test_kept_is_a_ratio_of_effect_sizes_with_a_jackknife_over_sites():
    rng, weights = np.random.default_rng(0), np.array([10.0, 40, 25, 30, 15])
    home, away = rng.uniform(0.8, 0.9, 5), np.where(np.eye(5), np.nan, rng.uniform(0.6, 0.8, (5, 5)))

    def ratio(sites):
        pairs = [(home[j], away[j, k], weights[j] * weights[k]) for j in sites for k in sites if j != k]
        at_home, elsewhere, weight = np.transpose(pairs)
        return norm.ppf(np.average(elsewhere, weights=weight)) / norm.ppf(np.average(at_home, weights=weight))

    without = [ratio(np.delete(range(5), k)) for k in range(5)]
    found = share_kept(home, away, weights)
    assert found.value == pytest.approx(ratio(range(5)))
    assert found.high - found.value == pytest.approx(2.776 * math.sqrt(4 * np.var(without)), rel=1e-3)


@pytest.mark.parametrize(("f", "model"), [(0.5, "lda"), (0.5, "svm"), (1, "lda")])
def test_a_model_keeps_f_of_its_effect_though_it_has_few_subjects(consortium, f, model):
    found = [analyse(consortium(((30, 30),) * 6, p=40, d=3, f=f, seed=s), model=model) for s in range(8)]
    assert np.mean([each.kept.value for each in found]) == pytest.approx(f, abs=0.07)
    assert "of its effect size at the others" in report_of(found[0]).verdict


def test_no_share_is_kept_of_no_effect(consortium):
    result = analyse(consortium(d=0))
    assert math.isnan(result.kept.value) and "keeps" not in report_of(result).verdict


def test_a_shifted_site_keeps_its_auc_and_loses_its_threshold(consortium):
    table = consortium(((80, 80),) * 6, p=8, d=0)
    table["x0"] = np.random.default_rng(1).normal(2.0 * table.label)
    sound = analyse(table)
    assert not sound.threshold_fails_at and sound.odd_site is None
    assert sound.specificity_range.low < norm.cdf(1) < sound.specificity_range.high
    result = analyse(table.assign(x0=table.x0 + 2 * (table.site == "s3")))
    assert result.threshold_fails_at == ("s3",) and result.odd_site is None
    assert result.specificity_range.low < sound.specificity_range.low - 0.2
    assert result.new_site_auc.value == pytest.approx(sound.new_site_auc.value, abs=0.01)
    assert "The threshold fails at s3 (specificity 0.1" in report_of(result).verdict
    assert result.local_controls_gain.value > 0.02 > sound.local_controls_gain.high


def test_a_site_without_the_effect_is_odd_and_its_threshold_is_not_blamed(consortium):
    table = consortium(((80, 80),) * 6, p=8, d=0)
    table["x0"] = np.random.default_rng(1).normal(2.0 * table.label * (table.site != "s2"))
    result = analyse(table)
    assert result.odd_site == "s2" and not result.threshold_fails_at
    assert "The odd site is s2" in report_of(result).verdict


def test_a_site_is_seldom_called_odd_by_chance():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(300):
        errors = rng.uniform(0.2, 0.7, 8)
        aucs = 1 / (1 + np.exp(-rng.normal(1, np.hypot(errors, 0.3))))
        found = [Estimate(auc, se=error * auc * (1 - auc)) for auc, error in zip(aucs, errors, strict=True)]
        alarms.append(odd_site(found, np.full((8, 2), 50)) is not None)
    assert np.mean(alarms) <= 0.08


def test_sound_thresholds_are_seldom_said_to_fail():
    rng, counts = np.random.default_rng(0), np.full((10, 2), 15)
    alarms = [bool(threshold.failing_sites(rng.binomial(counts, 0.6) / 15, counts)) for _ in range(400)]
    assert np.mean(alarms) <= 0.07


def test_the_range_of_a_rate_holds_a_new_sites():
    rng, counts, held = np.random.default_rng(0), np.full(10, 50), []
    for _ in range(200):
        true = 1 / (1 + np.exp(-rng.normal(1.2, 0.7, 30)))
        found = threshold.rate_range(rng.binomial(counts, true[:10]) / counts, counts)
        held += list((found.low <= true[10:]) & (true[10:] <= found.high))
    assert 0.92 <= np.mean(held) < 0.995


def test_fcon1000(reference_data):
    result = site_heterogeneity(pd.read_csv(reference_data / "sites/fcon1000.csv.gz"), "sex", positive=1)
    assert result.threshold_fails_at[0] == "ICBM" and result.f.low < result.kept.value < result.f.high
    assert result.new_site_auc.value == pytest.approx(0.89, abs=0.01) and result.odd_site == "Newark"
