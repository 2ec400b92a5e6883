import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from mlhet import effect_sizes
from mlhet.core.effects.measures.separation import separation
from mlhet.core.effects.ordered.ranks import SortedScores


def cohen(labels, scores, pooled_sd="weighted"):
    cases, controls = scores[labels == 1], scores[labels == 0]
    weights = [len(cases) - 1, len(controls) - 1] if pooled_sd == "weighted" else None
    variance = np.average([cases.var(ddof=1), controls.var(ddof=1)], weights=weights)
    return (cases.mean() - controls.mean()) / math.sqrt(variance)


@pytest.mark.parametrize("pooled_sd", ["weighted", "equal"])
@pytest.mark.parametrize("by_subject", [False, True])
def test_closed_form_is_the_jackknife(drawn, pooled_sd, by_subject):
    labels, scores, _, ids = drawn
    ids = ids if by_subject else np.arange(len(ids))
    strata = [set(ids[labels == 1]), set(ids[labels == 0])]
    strata = [set(ids)] if strata[0] & strata[1] else strata
    variance = sum(
        (len(stratum) - 1) * np.var([cohen(labels[ids != i], scores[ids != i], pooled_sd) for i in stratum])
        for stratum in strata
    )
    d = effect_sizes(labels, scores, id=ids, pooled_sd=pooled_sd).d_ml1
    assert (d.value, d.se**2) == approx((cohen(labels, scores, pooled_sd), variance), rel=1e-10)
    assert d.high - d.value > 1.96 * d.se


def test_mean_difference_has_welchs_interval(drawn):
    labels, scores, *_ = drawn
    welch = stats.ttest_ind(scores[labels == 1], scores[labels == 0], equal_var=False).confidence_interval()
    difference = effect_sizes(labels, scores).mean_difference
    assert (difference.low, difference.high) == approx(tuple(welch), abs=1e-6)


def test_common_language_and_hedges_g(drawn):
    labels, scores, *_ = drawn
    result = effect_sizes(labels, scores)
    spread = math.hypot(scores[labels == 1].std(ddof=1), scores[labels == 0].std(ddof=1))
    assert result.common_language.value == approx(stats.norm.cdf(result.mean_difference.value / spread))
    assert result.hedges_g.value == approx(cohen(labels, scores) * (1 - 3 / (4 * len(labels) - 9)), rel=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1e300, 0), (1e-300, 0), (1, 1e7)])
def test_units_do_not_matter(drawn, scale, offset):
    labels, scores, *_ = drawn
    plain, moved = (effect_sizes(labels, values).d_ml1 for values in (scores, scores * scale + offset))
    assert vars(moved) == approx(vars(plain), rel=1e-6)


def test_the_allowance_for_skew_fades_in_large_samples():
    random = np.random.default_rng(0)

    def reach_in_errors(n):
        d = effect_sizes([1, 0] * n, random.exponential([4, 1] * n)).d_ml1
        return (d.value - d.low) / d.se

    assert reach_in_errors(100) > 2.4
    assert reach_in_errors(200_000) == approx(1.96, abs=0.02)


def test_skew_widens_the_interval_toward_zero_but_not_past_it():
    labels = np.arange(100) % 2
    scores = np.exp(stats.norm.ppf((np.arange(100) // 2 + 0.5) / 50) + 1.5 * labels)
    result, mirrored = effect_sizes(labels, scores), effect_sizes(labels, -scores).d_ml1
    d = result.d_ml1
    assert 0 <= d.low < d.value - 3 * d.se and any("far scores" in note for note in result.notes)
    assert d.value - d.low > d.high - d.value > 2 * d.se
    assert (mirrored.low, mirrored.high) == approx((-d.high, -d.low))


def test_saturated_probabilities_with_one_mistake_still_show_an_effect():
    labels = np.arange(46) < 40
    distances = np.random.default_rng(0).uniform(0, 0.004, 46)
    distances[0] = 0.69
    d = effect_sizes(labels, abs(labels - distances)).d_ml1
    assert 1 < d.low < 4 < d.value < 3 * d.se


def test_saturated_probabilities_without_a_mistake_allow_for_some():
    labels = np.arange(100) % 2
    scores = abs(labels - np.linspace(0, 0.004, 100))
    with_mistakes = np.r_[1 - scores[:2], scores[2:]]
    d = effect_sizes(labels, scores).d_ml1
    assert d.value > 500 and 3 < d.low < cohen(labels, with_mistakes)


def test_symmetric_scores_get_no_allowance():
    labels = np.arange(200) % 2
    d = effect_sizes(labels, stats.norm.ppf((np.arange(200) // 2 + 0.5) / 100) + labels).d_ml1
    assert (d.value - d.low, d.high - d.value) == approx((1.972 * d.se,) * 2, rel=0.005)


def test_an_infinite_score_keeps_its_rank_only():
    result = effect_sizes([0, 0, 1, 1], [1, 3, 2, math.inf])
    assert result.auc.value == 0.75 and math.isnan(result.d_ml1.value)
    assert any("infinite" in note for note in result.notes)


def test_scores_without_spread():
    assert effect_sizes([0, 0, 0, 1, 1, 1], [0.1] * 3 + [0.7] * 3).d_ml1.value == math.inf
    assert math.isnan(effect_sizes([0, 0, 0, 1, 1, 1], [0.1] * 6).d_ml1.value)
    lonely = effect_sizes([0, 0, 0, 1, 1, 1], [0.1, 0.1, 0.1, 0.7, 0.7, 0.9])
    assert math.isnan(lonely.d_ml1.low) and any("One subject" in note for note in lonely.notes)


@pytest.mark.parametrize(
    "shape", [lambda z: z, lambda z: np.exp(2 * z), np.round], ids=["normal", "skewed", "rating"]
)
def test_runs_of_a_very_large_class_give_the_jackknife_of_its_rows(monkeypatch, shape):
    random = np.random.default_rng(0)
    scores = SortedScores(*(np.sort(shape(random.normal(mean, 1, 300_001))) for mean in (1, 0)))
    in_runs = separation(scores, "weighted")
    monkeypatch.setattr("mlhet.core.effects.measures.separation._LEAST_RUNS", 10**9)
    by_rows = separation(scores, "weighted")
    for name in "mean_difference", "d_ml1", "common_language":
        ours, exact = getattr(in_runs, name), getattr(by_rows, name)
        assert (ours.value - ours.low, ours.high - ours.value) == approx(
            (exact.value - exact.low, exact.high - exact.value), 1e-5
        )
