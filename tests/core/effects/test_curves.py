import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

from mlhet import effect_sizes


def test_the_curve_has_the_auc_and_lies_in_its_band(drawn):
    labels, scores, _, ids = drawn
    result = effect_sizes(labels, scores, id=ids)
    x, y, low, high = result.curves.roc
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(y, x) == approx(result.auc.value)
    assert (low <= y).all() and (y <= high).all() and (high - low).mean() > 0.1


def test_large_samples_are_thinned_and_all_scores_are_binned():
    random = np.random.default_rng(0)
    labels = random.random(200_000) < 0.01
    scores = np.exp(random.normal(size=len(labels)) + labels)
    result = effect_sizes(labels, scores)
    x, y, *_ = result.curves.roc
    assert len(x) < 1000 and np.trapezoid(y, x) == approx(result.auc.value, abs=1e-3)
    bins = result.curves.bins
    assert bins.clipped and result.at_threshold(3).curves.bins is bins
    inside = scores[labels].clip(bins.edges[0], bins.edges[-1])
    assert bins.positive.tolist() == np.histogram(inside, bins.edges)[0].tolist()


def test_a_rating_has_a_bin_for_each_point():
    bins = effect_sizes([0, 0, 0, 1, 1, 1], [1, 2, 2, 2, 4, 5]).curves.bins
    assert (bins.edges[0], bins.positive.tolist(), bins.negative.tolist()) == (
        0.5,
        [0, 1, 0, 1, 1],
        [1, 2, 0, 0, 0],
    )


@pytest.mark.parametrize("most_false", [0.1, 0.37, 1])
def test_partial_auc_agrees_with_scikit_learn(drawn, most_false):
    labels, scores, *_ = drawn
    result = effect_sizes(labels, scores, partial=(1 - most_false, 1))
    assert result.partial_auc_mcclish.value == approx(roc_auc_score(labels, scores, max_fpr=most_false))


def test_partial_areas_add_up_and_the_whole_has_delongs_error(drawn):
    labels, scores, _, ids = drawn
    parts = [
        effect_sizes(labels, scores, partial=ends).partial_auc.value
        for ends in ((0, 0.3), "0.3,0.8", (1, 0.8))
    ]
    whole = effect_sizes(labels, scores, partial=(0, 1), id=ids)
    assert (sum(parts), whole.partial_auc.se) == approx((whole.auc.value, whole.auc.se))


def test_partial_error_is_the_spread_between_samples():
    random, labels = np.random.default_rng(0), np.arange(1000) % 2
    areas = [effect_sizes(labels, random.normal(labels), partial=(0.6, 0.9)).partial_auc for _ in range(500)]
    assert np.mean([area.se for area in areas]) == approx(np.std([area.value for area in areas]), rel=0.1)
