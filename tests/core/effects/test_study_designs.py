"""Every measure of `effect` and `compare` with counts, sampling weights, censoring, groups and classes."""

import math
from dataclasses import fields

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit, softmax
from sklearn import metrics

from mlhet import Estimate, InputError, auc, compare_paired, compare_unpaired, effect_sizes
from mlhet.core.effects import intake
from mlhet.core.effects.measures import precision
from mlhet.core.effects.ordered import ranks
from mlhet.views import report_of
from mlhet.views.formats import render
from tests.core.effects.designs import KINDS, drawn, extras, followed, numbers_in

N = 240
SETTINGS = {"youden": {"threshold": "youden"}, "bootstrap": {"ci": "bootstrap", "resamples": 100}}


def with_rival(p):
    return {"a": p, "b": expit(logit(p) + np.sin(1e3 * p))}


def effect(y, p, **options):
    return effect_sizes(y, p, partial=(0.7, 1), **options)


def compare(y, p, **options):
    return compare_paired(y, with_rival(p), **options)


def options_of(kind, random):
    return SETTINGS[kind] if kind in SETTINGS else extras(kind, N, random)


def estimates_of(row):
    """Found by their type, so that a new measure is tested too."""
    names = [field.name for field in fields(row)] + ["average_precision"]
    return {name: each for name in names if isinstance(each := getattr(row, name), Estimate)}


def in_each_design(but=None):
    kinds = [kind for kind in (*KINDS, *SETTINGS) if kind != but]
    return lambda test: pytest.mark.parametrize("analyse", [effect, compare])(
        pytest.mark.parametrize("kind", kinds)(test)
    )


@in_each_design()
def test_a_count_equals_repeated_rows(analyse, kind):
    y, p, random = drawn(N)
    count, options = random.integers(0, 4, N), options_of(kind, random)
    repeated = {key: np.repeat(each, count) if np.ndim(each) else each for key, each in options.items()}
    expected = numbers_in(analyse(y.repeat(count), p.repeat(count), **repeated))
    assert numbers_in(analyse(y, p, count=count, **options)) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", ["plain", "prevalence", "weights", "censored", "subjects"])
def test_counts_too_large_to_repeat_give_the_same_measures(kind, monkeypatch):
    y, p, random = drawn(N)
    options = {"count": random.integers(20, 60, N), "partial": (0.7, 1), **extras(kind, N, random)}
    repeated = compare(y, p, **options)
    monkeypatch.setattr(intake, "MOST_REPEATED", 10)
    counted = compare(y, p, **options)
    ours, theirs = (each.sizes.overall[0] for each in (counted, repeated))
    assert ours.curves.scores.size <= N < theirs.curves.scores.size
    assert (ours.n_positive, ours.threshold) == (theirs.n_positive, theirs.threshold)
    pairs = {key: (each, getattr(theirs, key)) for key, each in estimates_of(ours).items()}
    pairs["difference"] = counted.pairs[0].auc_difference, repeated.pairs[0].auc_difference
    for key, (one, other) in pairs.items():
        # Only the allowances for a small sample differ, and with `id` the sample of subjects is small.
        slack = (other.high - other.low) * (0.1 if kind == "subjects" else 0.01)
        assert one.value == approx(other.value, abs=1e-3 if kind == "subjects" else 1e-9), key
        assert (one.low, one.high) == approx((other.low, other.high), abs=slack), key


@in_each_design(but="weights")
def test_scaling_the_weights_changes_nothing(analyse, kind):
    y, p, random = drawn(N)
    weights, options = random.uniform(1, 20, N), options_of(kind, random)
    small, large = (numbers_in(analyse(y, p, sample_weight=weights * k, **options)) for k in (1e-9, 3e7))
    assert small == approx(large, abs=1e-7)


@in_each_design(but="weights")
def test_equal_weights_give_the_unweighted_result(analyse, kind):
    y, p, random = drawn(N)
    options = options_of(kind, random)
    weighted = analyse(y, p, sample_weight=np.full(N, 7.0), **options)
    assert numbers_in(weighted) == approx(numbers_in(analyse(y, p, **options)), abs=1e-9)


@in_each_design(but="censored")
def test_no_censoring_equals_the_plain_result(analyse, kind):
    y, p, random = drawn(N)
    options, time = options_of(kind, random), np.where(y, random.random(N), 1 + random.integers(0, 2, N))
    # The concordance joins the differences between groups, and so the family that is adjusted together.
    plain = numbers_in(analyse(y, p, **options), ["differences"])
    timed = numbers_in(analyse(y, p, time=time, horizon=1, **options))
    assert {key: timed[key] for key in plain} == approx(plain, abs=1e-9)


@pytest.mark.parametrize("n", [300, 3 * ranks.CHUNK])
@pytest.mark.parametrize("digits", [1, 15])
def test_weighted_measures_agree_with_scikit_learn(n, digits):
    y, p, random = drawn(n)
    scores, weights = logit(p).round(digits), random.uniform(1, 20, n)
    row = effect_sizes(y, scores, sample_weight=weights, threshold=-0.5, partial=(0.7, 1)).overall[0]
    called = scores >= -0.5
    expected = {
        "auc": metrics.roc_auc_score(y, scores, sample_weight=weights),
        "partial_auc_mcclish": metrics.roc_auc_score(y, scores, sample_weight=weights, max_fpr=0.3),
        "average_precision": metrics.average_precision_score(y, scores, sample_weight=weights),
        "sensitivity": metrics.recall_score(y, called, sample_weight=weights),
        "specificity": metrics.recall_score(y, called, sample_weight=weights, pos_label=0),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, called, sample_weight=weights),
        "accuracy": metrics.accuracy_score(y, called, sample_weight=weights),
        "ppv": metrics.precision_score(y, called, sample_weight=weights),
        "npv": metrics.precision_score(y, called, sample_weight=weights, pos_label=0),
        "mean_difference": np.polyfit(y, scores, 1, w=weights**0.5)[0],
    }
    assert {key: getattr(row, key).value for key in expected} == approx(expected)
    x, height, _ = metrics.roc_curve(y, scores, sample_weight=weights, drop_intermediate=False)
    roc = row.curves.roc
    assert np.interp(roc.false_positive_rate + roc.sensitivity, x + height, height) == approx(roc.sensitivity)


def test_close_scores_of_either_sign_are_sorted():
    random = np.random.default_rng(0)
    scores = random.choice([-1, 1e-300, 1, np.inf], 2 * ranks.CHUNK) * (
        1 + random.random(2 * ranks.CHUNK) / 1e12
    )
    values, rows = ranks.sorted_with_rows(scores, np.ones(len(scores), bool))
    assert np.array_equal(values, np.sort(scores)) and np.array_equal(values, scores[rows])


def test_the_error_of_average_precision_needs_only_some_of_very_many_scores(monkeypatch):
    y, p, _ = drawn(400_000)
    quick = effect_sizes(y, p).average_precision
    monkeypatch.setattr(precision, "_MOST_FOR_AN_ERROR", len(y))
    assert vars(quick) == approx(vars(effect_sizes(y, p).average_precision), rel=0.01)


def test_the_band_of_precision_ends_in_the_interval_of_the_prevalence():
    y, p, _ = drawn(N)
    curves = effect_sizes(y, p).curves
    reach = 1.96 * math.sqrt(1 / y.sum() + 1 / (N - y.sum())) * np.array([0, -1, 1])
    assert [each[-1] for each in curves.precision(None)] == approx(
        [1, *expit(logit(y.mean()) + reach)], abs=0.01
    )
    assert curves.precision(0.1)[2][-1] == approx(0.1)


def test_average_precision_at_a_prevalence_weighs_the_classes():
    y, p, _ = drawn(N)
    weights = np.where(y, 0.05 / y.mean(), 0.95 / (1 - y.mean()))
    expected = metrics.average_precision_score(y, p, sample_weight=weights)
    assert effect_sizes(y, p, prevalence=0.05).average_precision.value == approx(expected)


def staying(ending, time, before):
    """The Kaplan-Meier chance of not having been lost before each of some times. Events come first."""
    lost = np.unique(time[ending == 0])
    leaving = ((time == lost[:, None]) & (ending == 0)).sum(axis=1)
    kept = 1 - leaving / (leaving + (time > lost[:, None]).sum(axis=1))
    return np.array([kept[lost < each].prod() for each in before])


@pytest.mark.parametrize("competing", [0, 0.3])
@pytest.mark.parametrize("digits", [1, 15])
def test_auc_and_concordance_agree_with_a_count_of_all_pairs(competing, digits):
    ending, p, time, _ = followed(N, competing=competing)
    p, time = p.round(digits), time.round(digits)
    row = effect_sizes(ending, p, time=time, horizon=0.9, positive=1, competing=2 if competing else None)
    chance = staying(ending, time, np.minimum(time, 0.9))
    case, other = (ending == 1) & (time <= 0.9), (ending == 2) & (time <= 0.9)
    control, wins = ~case & (other | (time >= 0.9)), (np.sign(p[:, None] - p) + 1) / 2
    assert row.auc.value == approx(np.average(wins, weights=np.outer(case / chance, control / chance)))
    assert row.n_censored == N - case.sum() - control.sum()
    later = (time[:, None] < time) | ((time[:, None] == time) & ~case)
    pairs = later * (case / chance**2)[:, None] + ~later * np.outer(case / chance, other / chance)
    assert row.concordance.value == approx(np.average(wins, weights=pairs))


@pytest.mark.parametrize(
    ("names", "offered"),
    [([0, 1, 2], "2"), (["alive", "cvd", "other"], "other"), (["a", "b", "c"], None)],
)
def test_a_third_ending_gets_a_question(names, offered):
    ending, p, time, _ = followed(N, competing=0.3)
    with pytest.raises(InputError, match="compete") as caught:
        effect_sizes(np.array(names)[ending], p, time=time, horizon=1, positive=names[1])
    assert [answer.options["--competing"] for answer in caught.value.answers] == [offered, "none"]


def test_calling_everyone_positive_gives_kaplan_and_meiers_risk_with_greenwoods_error():
    ending, p, time, _ = followed(N)
    at_risk = (time >= time[ending == 1, None]).sum(axis=1)
    free = np.prod(1 - 1 / at_risk)
    ppv = effect_sizes(ending, p, time=time, horizon=1, threshold=0).ppv
    assert ppv.value == approx(1 - free)
    assert ppv.se == approx(free * np.sum(1 / at_risk / (at_risk - 1)) ** 0.5, rel=0.005)


def test_censoring_is_estimated_within_each_site():
    ending, p, time, random = followed(600)
    site = random.integers(0, 2, 600)
    early = (site == 1) & (random.random(600) < 0.5) & (time > 0.2)
    ending, time = ending * ~early, np.where(early, 0.2, time)
    chance = np.empty(600)
    for own in (site == 0, site == 1):
        chance[own] = staying(ending[own], time[own], np.minimum(time[own], 1))
    weights = ((ending == 1) | (time >= 1)) / chance
    expected = metrics.roc_auc_score(ending, p, sample_weight=weights)
    assert effect_sizes(ending, p, time=time, horizon=1, by=site).auc.value == approx(expected)


def test_the_methods_say_so_if_the_sites_share_one_curve_of_censoring():
    ending, p, time, _ = followed(N)
    for site, is_own in ((np.arange(N) % 2, True), ((time < 0.5).astype(int), False)):
        report = report_of(effect_sizes(ending, p, time=time, horizon=1, by=site))
        assert ("within each value" in report.methods) == is_own
        assert any("over all of them together" in note for note in report.notes) != is_own


@in_each_design()
def test_every_table_and_figure_has_a_caption(analyse, kind):
    y, p, random = drawn(N)
    blocks = report_of(analyse(y, p, **options_of(kind, random))).blocks()
    assert [block for block in blocks if getattr(block, "caption", None) == ""] == []


@pytest.mark.parametrize("kind", ["weights", "censored", "everything"])
def test_errors_agree_with_the_jackknife(kind):
    ending, p, time, random = followed(N, competing=0.3 * (kind != "weights"))
    unit = np.arange(N) // (3 if kind == "everything" else 1)
    columns = {"sample_weight": random.uniform(1, 5, N)} if kind in ("weights", "everything") else {}
    columns |= ({"time": time} if kind != "weights" else {}) | ({"id": unit} if kind == "everything" else {})
    options = {"positive": 1, "threshold": 0.3} | ({"horizon": 1} if "time" in columns else {})
    options |= {"competing": 2} if ending.max() == 2 else {}

    def measured(rows):
        result = compare(
            ending[rows], p[rows], **{key: each[rows] for key, each in columns.items()}, **options
        )
        row, pair = result.sizes.overall[0], result.pairs[0]
        found = [row.auc, row.average_precision, row.sensitivity, row.specificity, row.accuracy, row.ppv]
        found += [row.npv, pair.auc_difference, pair.brier.difference]
        return found + ([row.concordance, pair.concordance.difference] if row.concordance else [])

    left_out = np.array([[each.value for each in measured(unit != k)] for k in np.unique(unit)])
    errors = left_out.std(axis=0) * math.sqrt(len(left_out) - 1)
    assert [each.se for each in measured(slice(None))] == approx(errors, rel=0.06)


@pytest.mark.parametrize("design", ["plain", "weights", "censored"])
def test_a_few_large_clusters_are_not_taken_for_a_few_subjects(design):
    y, p, random = drawn(30_000)
    options = {"id": random.integers(0, 30, len(y)), **extras(design, len(y), random)}
    row = effect(y, p, threshold=0.3, **options).overall[0]
    found = estimates_of(row)
    three = np.where(y, 2, random.integers(0, 2, len(y))), np.c_[(1 - p) / 2, (1 - p) / 2, p]
    found["macro"] = effect_sizes(
        *three, id=options["id"], sample_weight=options.get("sample_weight")
    ).macro_auc
    del found["d_ml1"], found["hedges_g"], found["common_language"]  # which allow for far scores, by subject
    assert {key for key, each in found.items() if each.high - each.low > 0.15} == set()
    assert {key for key, each in found.items() if each.se and each.high - each.low > 5 * each.se} == set()
    assert np.median(row.curves.roc.high - row.curves.roc.low) < 0.06


def test_a_heavy_cell_that_the_sample_missed_widens_the_limit():
    """No case is missed among 30. If 1 in 20 negative tests was verified, that says little."""
    y, called = np.repeat([1, 0, 0], 30), np.repeat([1, 1, 0], 30)
    by_test, by_class = (
        effect_sizes(y, called, sample_weight=np.where(sampled, 1, 20)).sensitivity for sampled in (called, y)
    )
    plain = effect_sizes(y, called).sensitivity
    assert by_test.low < 30 / (30 + 20) and by_class.low == approx(plain.low, abs=0.01)


def test_two_samples_each_keep_their_own_design():
    ending, p, time, random = followed(N)
    second, q, later, _ = followed(N, seed=1)
    weights = random.uniform(1, 20, N)
    both = compare_unpaired(
        ending, p, second, q, train_time=time, test_time=later, horizon=1, test_sample_weight=weights
    )
    one = auc(ending, p, time=time, horizon=1)
    other = auc(second, q, time=later, horizon=1, sample_weight=weights)
    found = both.pairs[0].auc_difference
    assert (found.value, found.se) == approx((one.value - other.value, math.hypot(one.se, other.se)))


def test_fixed_groups_get_differences_and_no_new_group():
    y, p, random = drawn(4000)
    sex = random.choice(["man", "woman"], 4000, p=[0.6, 0.4])
    scores = logit(p) + (sex == "woman") * random.normal(0, 3, 4000)
    result = effect_sizes(y, scores, by=sex, groups="fixed")
    men, women = (auc(y[sex == each], scores[sex == each]) for each in ("man", "woman"))
    gap = next(gap for gap in result.differences if gap.measure == "auc")
    assert (gap.group, gap.reference, result.pooled) == ("woman", "man", (None,))
    reach = 1.96 * math.hypot(men.se, women.se) * np.array([0, -1, 1])
    found = gap.difference.value, gap.difference.low, gap.difference.high
    assert found == approx(women.value - men.value + reach, abs=2e-3)
    report = report_of(result)
    assert "AUC" in report.verdict.partition("largest gap")[2] and "new" not in render(report, "text", {})


def test_groups_of_the_same_subjects_are_not_judged_together():
    y, p, _ = drawn(N)
    scores = np.r_[p, np.sin(1e3 * p) ** 2]
    model = np.repeat(["good", "poor"], N)
    result = effect_sizes(np.tile(y, 2), scores, by=model, reference="good", id=np.tile(np.arange(N), 2))
    paired = compare_paired(y, {"poor": scores[N:], "good": p}).pairs[0].auc_difference
    gap = result.differences[0].difference
    assert (gap.value, gap.low, gap.high) == approx((paired.value, paired.low, paired.high), abs=0.01)
    verdict = report_of(result).verdict
    assert f"{result.results[0].auc.value:.3f} (good)" in verdict and "classifier" not in verdict


def test_each_class_is_measured_against_the_rest():
    random = np.random.default_rng(0)
    y, weights = random.choice(3, N, p=[0.5, 0.3, 0.2]), random.uniform(1, 20, N)
    risks = softmax(random.normal(size=(N, 3)) + np.eye(3)[y], axis=1)
    result = effect_sizes(y, risks, sample_weight=weights)
    each = metrics.roc_auc_score(y, risks, sample_weight=weights, multi_class="ovr", average=None)
    assert [row.auc.value for row in result.results] == approx(each)
    assert result.macro_auc.value == approx(each.mean())
    left_out = [
        effect_sizes(y[rows], risks[rows], sample_weight=weights[rows]).macro_auc.value
        for rows in ~np.eye(N, dtype=bool)
    ]
    assert result.macro_auc.se == approx(np.std(left_out) * math.sqrt(N - 1), rel=0.06)
    two = effect_sizes(y, risks, positive=1, negative=0)
    assert two.auc.value == approx(auc(y[y < 2], (risks[:, 1] / risks[:, :2].sum(axis=1))[y < 2]).value)


def test_a_risk_is_cut_at_its_prevalence_where_a_half_is_of_no_use():
    random = np.random.default_rng(0)
    p = expit(random.normal(-3, 1, 5000))
    y = random.random(5000) < p
    result = effect_sizes(y, p)
    assert (result.threshold, result.threshold_origin) == (float(f"{y.mean():.2g}"), "prevalence")
    assert "(the prevalence)" in report_of(result).understood


@pytest.mark.parametrize(
    ("keyword", "wrong", "message"),
    [
        ("sample_weight", -1, "is negative"),
        ("sample_weight", math.nan, "is missing"),
        ("sample_weight", math.inf, "is infinite"),
        ("count", 1.5, "not a whole number"),
        ("count", -2, "is negative"),
        ("time", -1, "is negative"),
    ],
)
def test_one_bad_value_is_refused(keyword, wrong, message):
    y, p, _ = drawn(N)
    values = np.r_[np.ones(N - 1), wrong]
    with pytest.raises(InputError, match=message) as caught:
        effect_sizes(y, p, **{keyword: values}, horizon=1 if keyword == "time" else None)
    assert caught.value.option == "--" + keyword.replace("_", "-")


@pytest.mark.parametrize(
    ("horizon", "message"),
    [(2.5, "follow-up in time ends at 2"), (0.01, "too few events"), (None, "give horizon")],
)
def test_a_horizon_must_lie_within_follow_up_and_after_some_events(horizon, message):
    ending, p, time, _ = followed(N)
    with pytest.raises(InputError, match=message):
        effect_sizes(ending, p, time=time, horizon=horizon)


@pytest.mark.parametrize("seed", range(40))
def test_tiny_and_extreme_studies_give_a_report_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    n = random.choice([4, 8, 30, 60])
    y, scores = random.integers(0, 2, n), random.random((n, 2)).round(random.choice([0, 1, 9]))
    scores += random.choice([0, 0, 5]) * y[:, None]
    scores[random.random((n, 2)) < random.choice([0, 0.2])] = np.nan
    designs = [
        {"sample_weight": random.choice([0, 1e-12, 1, 1e6], n)},
        {"count": random.choice([0, 1, 3, 10**9], n)},
        {"time": random.integers(0, 5, n), "horizon": 3},
        {"id": random.integers(0, random.choice([2, n]), n)},
        {"by": random.integers(0, 3, n), "groups": random.choice(["fixed", "sampled"]).item()},
        {"threshold": "youden"},
        {"ci": "bootstrap", "resamples": 100},
    ]
    options = {key: each for design in designs if random.random() < 0.5 for key, each in design.items()}
    for analyse in (effect_sizes, compare_paired):
        try:
            result = analyse(y, scores, **options)
        except InputError:
            continue
        text = render(report_of(result), "text", {}) + report_of(result).methods
        assert " nan" not in text.lower()
        for row in getattr(result, "sizes", result).every_row:
            for key, each in estimates_of(row).items():
                assert not each.low > each.high + 1e-9, key
