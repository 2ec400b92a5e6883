import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from mlhet import InputError, auc, effect_sizes
from mlhet.core.effects.measures.auc import auc_of_classes, auc_value
from mlhet.core.stats.intervals import auc_score_limit

LABELS = [0, 0, 1, 1]


def test_agrees_with_every_pair_counted(drawn, obuchowski):
    labels, scores, _, ids = drawn
    for given, subjects in ((None, np.arange(len(ids))), (ids, ids)):
        (area,), covariance = obuchowski(labels, [scores], subjects)
        result = auc(labels, scores, id=given)
        assert (result.value, result.se**2) == approx((area, covariance.item()), rel=1e-12)
    classes = scores[labels == 1], scores[labels == 0]
    assert auc_value(*classes) == auc_of_classes(*classes).value == result.value


@pytest.mark.parametrize("digits", [1, 4, 12])
def test_large_samples_across_pieces_and_threads(digits):
    random = np.random.default_rng(digits)
    labels = random.random(450_000) < 0.3
    scores = (random.normal(size=len(labels)) + labels).round(digits)
    assert auc(labels, scores).value == approx(roc_auc_score(labels, scores), abs=1e-12)


def test_direction_is_never_flipped():
    assert auc(LABELS, [4, 2, 3, 1]).value == 0.25
    assert "--positive" in effect_sizes(LABELS, [4, 2, 3, 1]).cautions[0]
    assert auc(["case", "case", "control", "control"], [4, 3, 2, 1]).value == 1


def test_ties_count_half_and_near_ties_do_not():
    tied = auc(LABELS, [1, 2, 2, 3])
    assert (tied.value, tied.se**2) == approx((0.875, 0.03125))
    assert auc(LABELS, [1, 2, np.nextafter(2, 3), 3]).value == 1
    assert auc([0, 1], [0.0, -0.0]).value == 0.5


@pytest.mark.parametrize(
    "scores", [[1, 3, 2, np.nan], [1, 3, 2, None], pd.Series([1, 3, 2, None], dtype="Int64")]
)
def test_a_missing_score_is_left_out_and_counted(scores):
    result = auc(LABELS, scores)
    assert (result.value, result.n_dropped, result.n_positive) == (0.5, 1, 1)
    assert math.isnan(result.low)


@pytest.mark.parametrize("ci", ["logit", "delong", "bootstrap"])
def test_perfect_separation_keeps_an_interval(ci):
    result = effect_sizes([0] * 20 + [1] * 20, np.arange(40), ci=ci)
    assert result.auc.value == result.auc.high == 1
    assert 0.8 < result.auc.low < 1
    assert result.d_ml_auc.value == math.inf and math.isfinite(result.d_ml_auc.low)


def test_constant_scores_have_an_interval_around_a_half():
    result = auc([0, 1] * 20, np.ones(40))
    assert result.low < 0.4 and result.high == approx(1 - result.low)


def test_score_limit_solves_newcombes_equation():
    limit = auc_score_limit(0.9, 12, 30)
    q1, q2, others = limit / (2 - limit), 2 * limit**2 / (1 + limit), (12 + 30) / 2 - 1
    variance = (limit * (1 - limit) + others * (q1 + q2 - 2 * limit**2)) / (12 * 30)
    assert (0.9 - limit) / math.sqrt(variance) == approx(1.959964)


def test_negating_the_scores_mirrors_the_interval(drawn):
    labels, scores, *_ = drawn
    one, other = auc(labels, scores), auc(labels, -scores)
    assert (one.low, one.high) == approx((1 - other.high, 1 - other.low))


def test_repeated_rows_add_nothing():
    once = auc(LABELS, [1, 3, 2, 4])
    repeated = auc(LABELS * 10, [1, 3, 2, 4] * 10, id=list("abcd") * 10)
    assert (repeated.se**2, repeated.low, repeated.high) == approx((0.125, once.low, once.high))
    assert auc(LABELS * 10, [1, 3, 2, 4] * 10).se ** 2 == approx(0.0066, abs=5e-5)


@pytest.mark.parametrize(
    ("labels", "scores", "message"),
    [
        ([1, 1], [1, 2], "only one class"),
        (LABELS, [1, 2, 3], "4 rows in 'labels' but 3 in 'score'"),
        (LABELS, ["a", "b", "c", "d"], '"a" is not a number'),
        (LABELS, [1j, 2, 3, 4], "one real number"),
        (LABELS, [1, 2, np.nan, np.nan], "class 1"),
        (LABELS, np.ones((4, 2)), "one column"),
        (1, 1, "not a single value"),
    ],
)
def test_bad_input(labels, scores, message):
    with pytest.raises(InputError, match=message):
        auc(labels, scores)


def test_rows_without_a_subject_are_said():
    result = effect_sizes([0, 0, 1, 1, 1], [1, 3, 2, 4, 5], id=["a", "b", "c", "c", None])
    assert result.n_dropped == 1 and "Rows with no value in 'id' (1) are left out." in result.notes
