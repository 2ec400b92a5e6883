import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from mlhet import InputError, compare_paired, compare_unpaired, effect_sizes
from mlhet.core.heterogeneity.model.equations import d_own, d_test


@pytest.mark.parametrize("by_subject", [False, True])
def test_paired_agrees_with_every_pair_counted(drawn, obuchowski, by_subject):
    labels, first, second, ids = drawn
    ids = ids if by_subject else np.arange(len(ids))
    areas, covariance = obuchowski(labels, [first, second], ids)
    se = math.sqrt(np.array([1, -1]) @ covariance @ [1, -1])
    (pair,) = compare_paired(labels, {"a": first, "b": second}, id=ids).pairs
    assert (pair.auc_difference.value, pair.auc_difference.se) == approx((areas[0] - areas[1], se))
    assert pair.p_value == pair.p_adjusted == approx(2 * stats.norm.sf(abs(areas[0] - areas[1]) / se))


def test_a_long_table_gives_the_paired_test_of_the_wide_one(drawn):
    labels, first, second, ids = drawn
    wide = compare_paired(labels, {"a": first, "b": second}, id=ids)
    model = np.repeat(["a", "b"], len(ids))
    long = compare_paired(np.tile(labels, 2), np.r_[first, second], by=model, id=np.tile(ids, 2))
    assert long.pairs[0].p_value == approx(wide.pairs[0].p_value)


def test_each_pair_uses_the_rows_that_have_both(drawn):
    labels, first, second, _ = drawn
    table = pd.DataFrame({"a": first, "b": second, "c": first + second, "d": -second})
    table.loc[:9, "b"] = table.loc[5:12, "c"] = np.nan
    pairs = compare_paired(labels, table).pairs
    assert [pair.first + pair.second for pair in pairs] == ["ab", "ac", "ad", "bc", "bd", "cd"]
    for pair in pairs:
        both = table[[pair.first, pair.second]].dropna()
        (alone,) = compare_paired(labels[both.index], both).pairs
        assert (pair.n, pair.p_value) == approx((len(both), alone.p_value))
    ranked = sorted(pair.p_value for pair in pairs)
    for pair in pairs:
        holm = max((6 - i) * p for i, p in enumerate(ranked) if p <= pair.p_value)
        assert pair.p_adjusted == approx(min(holm, 1))


def test_rows_that_a_pair_leaves_out_are_said(drawn):
    labels, first, second, _ = drawn
    second[:3] = np.nan
    assert f"both scores ({len(labels) - 3})" in compare_paired(labels, {"a": first, "b": second}).cautions[0]
    first[:3] = np.nan
    assert not compare_paired(labels, {"a": first, "b": second}).cautions


@pytest.mark.parametrize("ci", ["logit", "bootstrap"])
def test_scores_in_the_same_order_do_not_differ(drawn, ci):
    labels, scores, _, ids = drawn
    (pair,) = compare_paired(labels, {"a": scores, "b": np.exp(scores)}, id=ids, ci=ci).pairs
    assert (pair.auc_difference.value, pair.p_value) == (0, 1)


def test_a_difference_without_variance_is_not_tested():
    result = compare_paired([0, 0, 1, 1], {"a": [1, 2, 3, 4], "b": [1, 1, 1, 1]})
    assert math.isnan(result.pairs[0].p_value) and any("cannot be tested" in note for note in result.notes)


def test_columns_are_compared_within_each_group(drawn):
    labels, first, second, _ = drawn
    site = np.arange(len(labels)) % 2
    pairs = compare_paired(labels, {"a": first, "b": second}, by=site).pairs
    alone = compare_paired(labels[1::2], {"a": first[1::2], "b": second[1::2]}).pairs[0]
    assert (pairs[1].group, pairs[1].p_value) == ("1", approx(alone.p_value))


def test_fieller_limits_solve_their_equation():
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    train, test = random.normal(1.5 * labels), random.normal(0.7 * labels)
    f = compare_unpaired(labels, train, labels, test).f
    rows = [effect_sizes(labels, scores) for scores in (train, test)]
    d = [row.d_ml_auc.value for row in rows]
    se = [math.sqrt(2) * row.auc.se / stats.norm.pdf(stats.norm.ppf(row.auc.value)) for row in rows]
    assert f.value == approx(d[1] / d[0])
    z = [(d[1] - limit * d[0]) / math.hypot(se[1], limit * se[0]) for limit in (f.low, f.high)]
    assert z == approx([1.959964, -1.959964])
    pooled = compare_unpaired(labels, train, labels, test, subtypes=4, overlap=1).f
    assert d_test(1, pooled.high, 4, 1) / d_own(1, pooled.high, 4) == approx(f.high)


def test_f_is_unbounded_or_undefined_where_it_must_be():
    labels, weak, perfect = [0, 0, 0, 1, 1, 1], [1, 3, 5, 2, 4, 6], [1, 2, 3, 4, 5, 6]
    f = compare_unpaired(labels, weak, labels, weak).f
    assert (f.value, f.low, f.high) == (1, -1, 1)
    for train in (perfect, weak[::-1]):
        result = compare_unpaired(labels, train, labels, weak)
        assert math.isnan(result.f.value) and any("f is undefined" in note for note in result.notes)


@pytest.mark.parametrize("subtypes", [1, 5])
def test_f_stops_at_one_where_the_test_sample_does_better(subtypes):
    labels, noise = np.arange(400) % 2, np.random.default_rng(0).normal(size=400)
    result = compare_unpaired(labels, noise + 0.8 * labels, labels, noise + 2 * labels, subtypes=subtypes)
    train, test = (row.d_ml_auc.value for row in result.sizes.overall)
    assert (result.f.value, result.f.high, result.pairs[0].angle) == (1, 1, 0)
    assert result.pairs[0].ratio.value == approx(test / train) and test > 2 * train


def test_samples_are_matched_by_column_name(drawn):
    labels, first, second, _ = drawn
    result = compare_unpaired(
        labels, {"a": first, "b": second}, labels, {"c": first, "B": second, "a": first}
    )
    assert [pair.auc_difference.value for pair in result.pairs] == [0, 0] and result.f is None
    with pytest.raises(InputError, match="share no score"):
        compare_unpaired(labels, {"a": first, "b": second}, labels, {"c": first})


def test_nothing_or_too_much_to_compare():
    with pytest.raises(InputError, match="nothing to compare"):
        compare_paired([0, 1], [1, 2])
    with pytest.raises(InputError, match="limit is 200,000"):
        compare_paired([0, 1], np.ones((2, 700)))


@pytest.mark.parametrize("kind", [list, pd.Series, lambda ids: np.ma.masked_equal(ids, 0)])
def test_samples_that_share_subjects_are_pointed_out(drawn, kind):
    labels, first, second, ids = drawn
    for other, shared in ((ids, True), (ids + 1000, False)):
        result = compare_unpaired(labels, first, labels, second, train_id=kind(ids), test_id=kind(other))
        assert any("different subjects" in caution for caution in result.cautions) == shared
