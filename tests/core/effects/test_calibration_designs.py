"""Calibration with counts, weights, censoring, a known prevalence, fixed groups and several classes."""

import math
import warnings

import numpy as np
import pytest
from pytest import approx
from scipy import optimize
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from mlhet import InputError, calibration
from mlhet.core.effects import intake
from mlhet.core.effects.calibration import decisions
from mlhet.views import report_of
from mlhet.views.formats import render
from tests.core.effects.designs import KINDS, drawn, extras, followed, numbers_in

MEASURES = ("observed_expected", "intercept", "slope", "brier", "scaled_brier")


def only(*columns, **options):
    return calibration(*columns, **options).overall[0]


@pytest.mark.parametrize("kind", KINDS)
def test_a_count_equals_repeated_rows(kind):
    y, p, random = drawn(300)
    count, options = random.integers(0, 4, 300), extras(kind, 300, random)
    repeated = {key: np.repeat(each, count) if np.ndim(each) else each for key, each in options.items()}
    expected = numbers_in(calibration(y.repeat(count), p.repeat(count), **repeated))
    assert numbers_in(calibration(y, p, count=count, **options)) == approx(expected, abs=1e-7)


@pytest.mark.parametrize("kind", ["plain", "prevalence", "weights", "censored"])
def test_counts_too_large_to_repeat_give_the_same_calibration(kind, monkeypatch):
    y, p, random = drawn(300)
    options = {"count": random.integers(20, 60, 300), **extras(kind, 300, random)}
    repeated = only(y, p, **options)
    monkeypatch.setattr(intake, "MOST_REPEATED", 10)
    counted = only(y, p, **options)
    assert counted.scores.size <= 300 < repeated.scores.size and counted.n == repeated.n
    for name in *MEASURES, "observed_risk":
        ours, theirs = (vars(getattr(row, name)) for row in (counted, repeated))
        assert ours == approx(theirs, abs=2e-4, nan_ok=True), name
    assert np.array(counted.net_benefit) == approx(np.array(repeated.net_benefit), abs=2e-4)
    assert counted.curve.high == approx(repeated.curve.high, abs=2e-4)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "weights"])
@pytest.mark.parametrize("factor", [1e-9, 3e7])
def test_scaling_the_weights_changes_nothing(kind, factor):
    y, p, random = drawn(300)
    weights, options = random.uniform(1, 20, 300), extras(kind, 300, random)
    expected = numbers_in(calibration(y, p, sample_weight=weights, **options))
    assert numbers_in(calibration(y, p, sample_weight=weights * factor, **options)) == approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "weights"])
def test_equal_weights_give_the_unweighted_result(kind):
    y, p, random = drawn(300)
    options = extras(kind, 300, random)
    weighted = calibration(y, p, sample_weight=np.full(300, 7.0), **options)
    assert numbers_in(weighted) == approx(numbers_in(calibration(y, p, **options)), abs=1e-7)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "censored"])
def test_no_censoring_equals_the_plain_result(kind):
    y, p, random = drawn(300)
    options, time = extras(kind, 300, random), np.where(y, random.random(300), 1 + random.integers(0, 2, 300))
    timed = numbers_in(
        calibration(y, p, time=time, horizon=1, **options), ("horizon", "concordance", "n_censored")
    )
    assert timed == approx(numbers_in(calibration(y, p, **options)), abs=1e-7)


def by_peers(y, p, weights, mean_risk=None):
    slope = LogisticRegression(C=1e14, solver="newton-cholesky", tol=1e-12).fit(logit(p)[:, None], y, weights)
    brier, risk = brier_score_loss(y, p, sample_weight=weights), np.average(y, weights=weights)
    return {
        "observed_expected": risk / (mean_risk or np.average(p, weights=weights)),
        "intercept": optimize.brentq(lambda a: weights @ (expit(a + logit(p)) - y), -5, 5),
        "slope": slope.coef_[0, 0],
        "brier": brier,
        "scaled_brier": 1 - brier / (risk * (1 - risk)),
        "benefit": np.average((p >= 0.3) * (y - (1 - y) * 0.3 / 0.7), weights=weights),
    }


def values_of(row):
    benefit = row.net_benefit.model[row.net_benefit.threshold == 0.3].item()
    return {name: getattr(row, name).value for name in MEASURES} | {"benefit": benefit}


@pytest.mark.parametrize("n", [400, 60_000])
def test_weighted_measures_agree_with_scikit_learn(n):
    y, p, random = drawn(n)
    weights = random.uniform(1, 20, n) * (1 + y)
    assert values_of(only(y, p, sample_weight=weights)) == approx(by_peers(y, p, weights), abs=1e-6)


def test_a_prevalence_is_a_weight_for_each_class():
    y, p, _ = drawn(500)
    weights = np.where(y, 0.1 / y.mean(), 0.9 / (1 - y.mean()))
    known, weighted = only(y, p, prevalence=0.1), only(y, p, sample_weight=weights)
    assert values_of(known) == approx(by_peers(y, p, weights), abs=1e-6)
    assert known.curve.observed == approx(weighted.curve.observed)
    assert known.risk_groups.observed == approx(weighted.risk_groups.observed)
    # The observed risk is then known, and only the mean of the probabilities is uncertain.
    variance = sum(share**2 * p[y == c].var() / np.sum(y == c) for c, share in enumerate([0.9, 0.1]))
    ratio = known.observed_expected
    assert ratio.se / ratio.value == approx(math.sqrt(variance) / known.mean_risk, rel=0.01)


@pytest.mark.parametrize("competing", [0, 0.3])
def test_censored_measures_agree_with_a_kaplan_meier_curve_by_hand(competing):
    status, p, time, _ = followed(400, competing=competing)
    losses = np.sort(time[(status == 0) & (time < 1)])
    staying = [np.prod([1 - 1 / np.sum(time >= t) for t in losses[losses < end]]) for end in time.clip(max=1)]
    weights = ((status > 0) | (time >= 1)) / np.array(staying)
    row = only(status, p, time=time, horizon=1, positive=1, **({"competing": 2} if competing else {}))
    assert values_of(row) == approx(by_peers(status == 1, p, weights, p.mean()), abs=1e-6)


@pytest.mark.parametrize(
    "kind", ["both", *(pytest.param(each, marks=pytest.mark.slow) for each in ("weights", "censored"))]
)
def test_errors_agree_with_the_jackknife(kind):
    status, p, time, random = followed(250)
    columns = {"time": time} if kind != "weights" else {}
    columns |= {"sample_weight": random.uniform(1, 3, 250)} if kind != "censored" else {}
    horizon = {"horizon": 1} if "time" in columns else {}
    row = only(status, p, **columns, **horizon)
    left_out = [
        values_of(
            only(status[rest], p[rest], **{key: each[rest] for key, each in columns.items()}, **horizon)
        )
        for rest in ~np.eye(250, dtype=bool)
    ]
    errors = {name: math.sqrt(249 * np.var([each[name] for each in left_out])) for name in left_out[0]}
    for name in "observed_expected", "intercept", "brier":
        assert getattr(row, name).se == approx(errors[name], rel=0.04), name
    at = row.net_benefit.threshold == 0.3
    assert (row.net_benefit.high - row.net_benefit.low)[at] / 2 == approx(2 * errors["benefit"], rel=0.06)


def test_censoring_does_not_make_a_right_model_too_high():
    status, p, time, _ = followed(20_000)
    assert "too high" in report_of(calibration(status, p)).verdict
    result = calibration(status, p, time=time, horizon=1)
    assert report_of(result).verdict.startswith("Well calibrated") and not result.cautions


def test_loss_that_follows_the_risk_gets_a_caution():
    status, p, time, random = followed(3000)
    leaves = (p > 0.4) & (random.random(3000) < 0.6)
    result = calibration(status * ~leaves, p, time=np.where(leaves, 0.01, time), horizon=1)
    assert "high scores were more often lost" in result.cautions[0]


def test_the_verdict_names_the_fixed_group_that_the_model_fails():
    _, p, random = drawn(12_000)
    sex = np.tile(["female", "male", "male"], 4000)
    y = random.random(12_000) < expit(logit(p) + 0.5 * (sex == "female"))
    result = calibration(y, p, by=sex, groups="fixed")
    report = report_of(result)
    assert report.verdict.startswith("For group female, the probabilities are too low.")
    assert "new group" not in report.verdict and "pooled" not in report.data
    gap = next(each for each in report.data["differences"] if each["measure"] == "observed_expected")
    women, men = (only(y[sex == each], p[sex == each]).observed_expected for each in ("female", "male"))
    assert (gap["group"], gap["reference"], gap["value"]) == (
        "female",
        "male",
        approx(women.value - men.value),
    )
    assert gap["high"] - gap["low"] == approx(2 * 1.96 * math.hypot(women.se, men.se), rel=0.01)
    assert all(row["curve"] for row in report.data["results"])


def test_groups_of_the_same_subjects_are_compared_in_pairs():
    y, p, _ = drawn(400)
    columns, by = (np.tile(y, 2), np.append(p, 0.9 * p)), np.repeat(["a", "b"], 400)
    apart, paired = (
        calibration(*columns, by=by, reference="a", id=ids).differences[0].difference
        for ids in (None, np.tile(np.arange(400), 2))
    )
    assert apart.low < 0 < paired.low and apart.value == approx(paired.value)


def test_each_class_is_judged_against_the_rest():
    random = np.random.default_rng(0)
    p = softmax(random.normal(size=(3000, 3)), axis=1)
    y = (random.random(3000)[:, None] > p.cumsum(axis=1)).sum(axis=1)
    result = calibration(y, p)
    for code, row in enumerate(result.results):
        assert values_of(row) == approx(values_of(only(y == code, p[:, code])))
    report = report_of(result)
    assert "best Brier" not in report.verdict
    assert sum(getattr(block, "title", "").startswith("Decision") for block in report.blocks()) == 3
    two = only(y, p, positive=1, negative=0)
    assert values_of(two) == approx(values_of(only(y[y < 2], (p[:, 1] / p[:, :2].sum(axis=1))[y < 2])))
    with pytest.raises(InputError, match="one class"):
        calibration(y, p, prevalence=0.1)


@pytest.mark.parametrize("seed", range(60))
def test_tiny_and_extreme_studies_give_a_report_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    n = random.choice([3, 8, 40, 90, 200])
    values = [*random.choice([0, 0.5, 1, 1e-320, 1e-30, 1 - 1e-16, np.nan], 3), *random.random(seed % 5)]
    columns = {"a": random.choice(values, n), **({"test": random.integers(0, 2, n)} if seed % 3 == 0 else {})}
    choices = [
        {
            "by": random.choice(["x", "y", "z", None], n, p=[0.6, 0.3, 0.05, 0.05]),
            "groups": ["fixed", "sampled"][seed % 2],
        },
        {"id": random.integers(0, random.choice([1, 3, n]), n)},
        {"prevalence": random.choice([1e-6, 0.3, 0.999])},
        {"thresholds": [(0, 1), (0.001, 0.002), (0.99, 1)][seed % 3]},
        {"sample_weight": random.choice([0, 1e-12, 1, 1e6], n)},
        {"count": random.choice([0, 1, random.choice([3, 10**9])], n)},
        {"time": random.integers(0, 6, n), "horizon": random.integers(2, 6)},
    ]
    options = {key: value for each in choices if random.random() < 0.4 for key, value in each.items()}
    with warnings.catch_warnings(action="error"):
        try:
            report = report_of(calibration(random.integers(0, 2, n), columns, **options))
        except InputError:
            return
        assert all(render(report, format, {}) for format in ("json", "csv", "markdown", "table"))
        assert list(report.blocks())


@pytest.mark.parametrize("kind", ["subjects", "censored"])
@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_a_band_from_a_few_passes_is_nearly_that_from_all(kind, prevalence, monkeypatch):
    y, p, random = drawn(10_000)
    options = extras(kind, 10_000, random) | {"prevalence": prevalence}
    exact = only(y, p, **options).net_benefit
    monkeypatch.setattr(decisions, "_MOST_INFLUENCES", 1)
    quick = only(y, p, **options).net_benefit
    assert not np.array_equal(quick.low, exact.low)
    assert quick.high - quick.low == approx(exact.high - exact.low, rel=0.08)


def test_slight_weights_do_not_widen_the_intervals_of_large_clusters():
    y, p, random = drawn(6000)
    wards = random.integers(0, 30, 6000)
    equal, weighted = (only(y, p, id=wards, sample_weight=w) for w in (None, random.uniform(1, 1.1, 6000)))
    for name in *MEASURES, "observed_risk":
        assert np.ptp(limits(weighted, name)) == approx(np.ptp(limits(equal, name)), rel=0.15), name
    assert weighted.net_benefit.low[:80] == approx(equal.net_benefit.low[:80], abs=0.003)


def limits(row, name):
    return getattr(row, name).low, getattr(row, name).high
