import numpy as np
from pytest import approx
from scipy import stats
from scipy.special import expit

from mlhet import compare_paired
from mlhet.core.stats.pooling import random_effects
from mlhet.views import report_of

RANDOM = np.random.default_rng(0)
LOG_ODDS = RANDOM.normal(-1, 1.5, 1800)
LABELS = RANDOM.random(1800) < expit(LOG_ODDS)
TRUE, NOISY = expit(LOG_ODDS), expit(LOG_ODDS + RANDOM.normal(size=1800))
SITE = np.arange(1800) % 6


def test_probabilities_beat_their_cubes_though_they_rank_alike():
    result = compare_paired(LABELS, {"cubed": TRUE**3, "true": TRUE, "raw": LOG_ODDS})
    peer = stats.ttest_rel((LABELS - TRUE**3) ** 2, (LABELS - TRUE) ** 2)
    pair, *others = result.pairs
    assert (pair.auc_difference.value, pair.p_value) == (0, 1) and not any(each.brier for each in others)
    assert (pair.brier.difference.low, pair.brier.difference.high) == approx(
        tuple(peer.confidence_interval())
    )
    assert pair.brier.p_adjusted == approx(peer.pvalue, rel=1e-6, abs=0)
    assert "true has better probabilities than cubed" in report_of(result).verdict


def test_copies_of_a_subject_add_nothing_to_the_test_of_brier_scores():
    once = compare_paired(LABELS, {"a": TRUE, "b": NOISY}).pairs[0].brier
    twice = {"a": np.tile(TRUE, 2), "b": np.tile(NOISY, 2)}
    again = compare_paired(np.tile(LABELS, 2), twice, id=np.arange(3600) % 1800).pairs[0].brier
    assert vars(again.difference) == approx(vars(once.difference))


def test_the_sites_own_differences_are_pooled():
    result = compare_paired(LABELS, {"noisy": NOISY, "true": TRUE}, by=SITE)
    alone = [
        compare_paired(LABELS[at], {"a": NOISY[at], "b": TRUE[at]}).pairs[0]
        for at in np.eye(6, dtype=bool)[:, SITE]
    ]
    (pooled,) = result.pooled
    for ours, parts in (
        (pooled.auc, [pair.auc_difference for pair in alone]),
        (pooled.brier, [pair.brier.difference for pair in alone]),
    ):
        expected = random_effects(
            [part.value for part in parts], [np.mean([part.se**2 for part in parts])] * 6
        )
        near, far = sorted([ours.mean.low, ours.mean.high], key=abs)
        assert near == approx(min(expected.mean.low, expected.mean.high, key=abs))
        assert abs(far) == approx(abs(expected.mean.value) + stats.t.ppf(0.975, 5) * expected.mean.se)
        assert ours.prediction.high == approx(expected.prediction.high)
    report = report_of(result)
    assert report.verdict.startswith("Pooled over 6 groups, true has a higher AUC than noisy, by 0.0")
    assert report.data["pooled"][0]["auc_difference"].high < 0


def test_a_model_that_only_knows_the_site_wins_overall_but_not_within_sites():
    labels = RANDOM.random(1800) < expit(LOG_ODDS + SITE - 2.5)
    scores = {"plain": LOG_ODDS, "with site": LOG_ODDS + SITE + RANDOM.normal(0, 0.05, 1800)}
    assert compare_paired(labels, scores).pairs[0].auc_difference.high < -0.05
    assert abs(compare_paired(labels, scores, by=SITE).pooled[0].auc.mean.value) < 0.005


def test_rounding_is_no_difference():
    brier = compare_paired(LABELS, {"a": TRUE, "b": TRUE.round(7)}).pairs[0].brier
    assert (brier.difference.value, brier.p_value) == (0, 1) and np.isnan(brier.difference.low)
