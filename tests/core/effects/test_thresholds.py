import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from mlhet import InputError, effect_sizes
from mlhet.core.errors import in_python, worded


@pytest.mark.parametrize(
    ("labels", "scores", "threshold", "rejected"),
    [
        ([-1, -1, 1, 1], [-1, 5, 6, 7], 0, None),
        ([-1, -1, 1, 1], [0.1, 0.4, 0.6, 0.9], 0.5, None),
        ([0, 0, 1, 1], [-2, 1, 1, 2], 0, None),
        ([0, 0, 1, 1], [-1, 5, 6, 8], 4.5, 0),
        ([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], 0.25, None),
        ([0, 0, 1, 1], [1, 3, 6, math.inf], 4, None),
    ],
)
def test_default_threshold(labels, scores, threshold, rejected):
    result = effect_sizes(labels, scores)
    assert (result.threshold, result.rejected_threshold) == (approx(threshold), rejected)


def test_a_drifted_threshold_does_not_look_fine():
    result = effect_sizes([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4])
    assert result.accuracy.value == 1 and result.at_rejected is None
    assert "0.5, would put everyone in one class" in result.cautions[0]
    assert not result.at_threshold(0.3).cautions
    assert effect_sizes([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.6]).at_rejected.accuracy.value == 0.75


def test_a_marker_that_is_always_above_zero_gets_no_table_at_zero():
    result = effect_sizes([0, 0, 1, 1], [3, 7, 5, 9])
    assert not result.cautions and "usual threshold" not in repr(result)


def test_a_score_at_the_threshold():
    scores = [-1, 0, 0, 1]
    usual, script = effect_sizes([0, 0, 1, 1], scores), effect_sizes([-1, -1, 1, 1], scores)
    assert (usual.sensitivity.value, usual.specificity.value) == (1, 0.5)
    assert (script.sensitivity.value, script.specificity.value, script.n_at_threshold) == (0.5, 0.5, 2)
    assert script.at_threshold(1).sensitivity.value == 0.5


def test_rules_agree_with_trying_every_threshold(drawn):
    labels, scores, *_ = drawn
    cuts = np.append(np.unique(scores), np.inf)
    found = np.array([(scores[labels == 1] >= cut).mean() for cut in cuts])
    cleared = np.array([(scores[labels == 0] < cut).mean() for cut in cuts])
    youden = effect_sizes(labels, scores, threshold="youden")
    assert youden.balanced_accuracy.value == approx((found + cleared).max() / 2)
    for wanted in (0.3, 0.9, 1):
        sensitive = effect_sizes(labels, scores, sensitivity=wanted)
        assert sensitive.sensitivity.value >= wanted
        assert sensitive.specificity.value == approx(cleared[found >= wanted].max())
        specific = effect_sizes(labels, scores, specificity=wanted)
        assert specific.specificity.value >= wanted
        assert specific.sensitivity.value == approx(found[cleared >= wanted].max())


def test_a_wanted_share_is_not_raised_by_rounding():
    assert effect_sizes([0, 1] * 100, np.arange(200), sensitivity=0.07).sensitivity.value == 0.07


@pytest.mark.parametrize("copies", [1, 5])
def test_cross_validation_removes_the_optimism(copies):
    random = np.random.default_rng(0)
    labels, ids = np.tile(np.arange(30) % 2, copies), np.tile(np.arange(30), copies)
    results = [
        effect_sizes(labels, random.normal(size=30)[ids], id=ids, threshold="youden") for _ in range(100)
    ]
    assert np.mean([result.balanced_accuracy.value for result in results]) > 0.59
    assert np.mean([result.cross_validated.balanced_accuracy.value for result in results]) == approx(
        0.5, abs=0.03
    )


def test_rates_have_wilson_intervals(drawn):
    labels, scores, *_ = drawn
    result = effect_sizes(labels, scores, threshold=0.5, prevalence=labels.mean())
    right = (scores >= 0.5) == labels
    for rate, rows in (("sensitivity", labels == 1), ("specificity", labels == 0), ("accuracy", labels >= 0)):
        wilson = stats.binomtest(right[rows].sum(), rows.sum()).proportion_ci(method="wilson")
        estimate = getattr(result, rate)
        assert (estimate.value, estimate.low, estimate.high) == approx((right[rows].mean(), *wilson))
    assert result.ppv.value == approx(right[scores >= 0.5].mean())
    assert result.npv.value == approx(right[scores < 0.5].mean())


def test_predictive_limits_solve_the_mover_equation(drawn):
    labels, scores, *_ = drawn
    result = effect_sizes(labels, scores, threshold=0.5, prevalence=0.5)
    ratio, top, other = result.ppv.low / (1 - result.ppv.low), result.sensitivity, result.specificity
    reach = math.hypot(top.value - top.low, ratio * (other.value - other.low))
    assert top.value - ratio * (1 - other.value) == approx(reach)


def test_predictive_values_without_false_positives():
    ppv = effect_sizes([0, 1] * 20, [0, 1] * 20, prevalence=0.01).ppv
    assert ppv.value == ppv.high == 1 and 0.03 < ppv.low < 0.1


def test_repeated_rows_leave_the_rates_intervals_as_they_were(drawn):
    labels, scores, *_ = drawn
    ids = np.arange(len(labels))
    once = effect_sizes(labels, scores, prevalence=0.2)
    repeated = effect_sizes(np.tile(labels, 7), np.tile(scores, 7), id=np.tile(ids, 7), prevalence=0.2)
    for rate in ("sensitivity", "specificity", "balanced_accuracy", "accuracy", "ppv", "npv"):
        assert vars(getattr(repeated, rate)) == approx(vars(getattr(once, rate)))


def test_moving_the_threshold_keeps_the_subjects_counts_right():
    random = np.random.default_rng(0)
    ids, labels = random.integers(0, 300, 2000), random.integers(0, 2, 2000)
    scores = (random.normal(size=300)[ids] + random.normal(size=2000) + labels).round(2)
    result = effect_sizes(labels, scores, id=ids)
    for threshold in np.cumsum(random.normal(size=40) * random.choice([0.02, 0.3], 40)):
        right, rows = np.bincount(ids, (scores >= threshold) == labels), np.bincount(ids)
        p, k = right.sum() / 2000, np.count_nonzero(rows)
        size = min(p * (1 - p) / (((right - p * rows) ** 2).sum() * k / (k - 1) / 2000**2), 2000)
        moved = result.at_threshold(threshold)
        assert (p - moved.accuracy.low) ** 2 * size == approx(
            1.959964**2 * moved.accuracy.low * (1 - moved.accuracy.low)
        )
        fresh = effect_sizes(labels, scores, id=ids, threshold=threshold)
        assert moved.balanced_accuracy == fresh.balanced_accuracy


def test_steps_pass_one_distinct_score_each(drawn):
    labels, scores, *_ = drawn
    distinct = np.unique(scores)
    result = effect_sizes(labels, scores, threshold=-100)
    assert result.stepped_threshold(-1) == -100
    for passed in range(1, len(distinct) + 1):
        result = result.at_threshold(result.stepped_threshold(1))
        assert (distinct < result.threshold).sum() == passed and result.n_at_threshold == 0
    assert result.stepped_threshold(1) == result.threshold
    assert (distinct < result.stepped_threshold(-3)).sum() == len(distinct) - 3


def test_steps_in_a_large_sample_are_short_decimals():
    scores = np.random.default_rng(0).normal(size=100_000)
    result = effect_sizes([0, 1] * 50_000, scores, threshold=0)
    threshold = result.stepped_threshold(40)
    assert len(repr(threshold)) <= 6 and (scores < threshold).mean() == approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": "best"}, "number or youden"),
        ({"threshold": math.nan}, "finite"),
        ({"threshold": 0, "sensitivity": 0.9}, "Give one"),
        ({"specificity": 90}, "give 0.9"),
        ({"prevalence": 1}, "below 1"),
        ({"partial": "0.9"}, "two specificities"),
        ({"partial": (90, 100)}, "two specificities"),
        ({"ci": "exact"}, "logit, delong, bootstrap"),
        ({"resamples": 10**9}, "100,000"),
        ({"seed": -1}, "--seed"),
        ({"jobs": 0}, "--jobs"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=worded(message, in_python)):
        effect_sizes([0, 0, 1, 1], [1, 3, 2, 4], **options)
