import math
import re
import warnings

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.preprocessing import SplineTransformer

from mlhet import InputError, calibration
from mlhet.core.effects.calibration.pooling import SCALES, entry_of
from mlhet.core.stats.pooling import random_effects
from mlhet.views import report_of
from mlhet.views.formats import render

MEASURES = ("observed_expected", "intercept", "slope", "brier", "scaled_brier")


def drawn(n, truth=lambda x: x, seed=0):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1, 1.3, n)
    return (random.random(n) < expit(truth(log_odds))).astype(int), expit(log_odds)


def only(*columns, **options):
    return calibration(*columns, **options).overall[0]


@pytest.mark.parametrize("n", [400, 60_000])
def test_agrees_with_scikit_learn_whether_or_not_rows_share_cells(n):
    y, p = drawn(n, lambda x: 0.3 + 0.7 * x)
    row = only(y, p)
    peer = LogisticRegression(C=1e14, solver="newton-cholesky", tol=1e-12).fit(logit(p)[:, None], y)
    assert row.slope.value == approx(peer.coef_[0, 0], abs=1e-6)
    shift = optimize.brentq(lambda a: expit(a + logit(p)).sum() - y.sum(), -5, 5)
    assert row.intercept.value == approx(shift, abs=1e-6)
    assert row.observed_expected.value == approx(y.sum() / p.sum())
    assert row.brier.value == approx(brier_score_loss(y, p))
    assert row.scaled_brier.value == approx(1 - row.brier.value / y.var())
    assert (len(row.cells.rows) < n / 4) == (n > 400)


def test_errors_agree_with_the_jackknife():
    y, p = drawn(500)
    row, rest = only(y, p), ~np.eye(500, dtype=bool)
    ratios, briers = rest @ y / (rest @ p), rest @ (y - p) ** 2 / 499
    assert row.observed_expected.se == approx(math.sqrt(499 * ratios.var()), rel=0.01)
    assert row.brier.se == approx(math.sqrt(499 * briers.var()), rel=0.01)
    left = np.log(briers / (rest @ y / 499 * (1 - rest @ y / 499)))
    reach = math.log((1 - row.scaled_brier.low) / (1 - row.scaled_brier.value))
    assert reach == approx(1.96 * math.sqrt(499 * left.var()), rel=0.02)


def test_an_overconfident_models_intercept_gets_the_robust_interval():
    y, p = drawn(4000, lambda x: 0.2 * x)
    p = expit(3 * logit(p))
    intercept = only(y, p).intercept
    fitted = expit(intercept.value + logit(p))
    information = (fitted * (1 - fitted)).sum()
    assert intercept.se == approx(information**-0.5)
    assert intercept.high - intercept.value == approx(1.96 * math.dist(y, fitted) / information, rel=1e-3)


@pytest.mark.parametrize("copies", [4, 60])
def test_copies_of_a_subject_add_no_precision(copies):
    y, p = drawn(600)
    once = only(y, p)
    repeated = only(np.tile(y, copies), np.tile(p, copies), id=np.tile(np.arange(600), copies))
    for name in MEASURES:
        one, other = getattr(once, name), getattr(repeated, name)
        assert other.value == approx(one.value, abs=1e-6)
        assert other.high - other.low == approx(one.high - one.low, rel=0.1)
    widths = [np.mean(row.curve.high - row.curve.low) for row in (once, repeated)]
    assert widths[1] == approx(widths[0], rel=0.15)


def test_the_curve_follows_a_bend_that_the_slope_misses():
    def truth(x):
        return x + 0.7 * np.sin(2 * (x + 1)) + 0.05 * (x + 1)

    y, p = drawn(40_000, truth)
    result = calibration(y, p)
    curve = result.overall[0].curve
    middle = (curve.predicted > 0.07) & (curve.predicted < 0.65)
    true = expit(truth(logit(curve.predicted)))
    assert curve.observed[middle] == approx(true[middle], abs=0.03)
    assert np.abs(true - curve.predicted)[middle].max() > 0.12 and curve.bend_p < 1e-6
    basis = SplineTransformer(n_knots=12, knots="quantile").fit_transform(logit(p)[:, None])
    peer = LogisticRegression(C=1e3, solver="newton-cholesky").fit(basis, y).predict_proba(basis)[:, 1]
    assert curve.mean_gap == approx(np.abs(peer - p).mean(), abs=0.003)
    assert "Well calibrated" not in report_of(result).verdict


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_net_benefit_is_its_definition(prevalence):
    y, p = drawn(300)
    p = p.round(2)  # so that many lie on a threshold
    result = calibration(y, p, prevalence=prevalence)
    weights = np.where(y, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean())) if prevalence else None
    for t, model, treat_all, low, high in zip(*result.net_benefit(result.overall[0]), strict=True):
        assert low < model < high
        worth = y - (1 - y) * t / (1 - t)
        assert model == approx(np.average((p >= t) * worth, weights=weights), abs=1e-12)
        assert treat_all == approx(np.average(worth, weights=weights), abs=1e-12)


def test_zero_and_one_are_taken_as_rounded():
    y, p = drawn(2000, lambda x: 2 * x)
    p = expit(2 * logit(p)).round(2)
    y[np.flatnonzero(p == 0)] = 0
    y[np.flatnonzero(p == 0)[0]] = 1
    result = calibration(y, p)
    assert result.overall[0].slope.value == approx(only(y, p.clip(0.005, 0.995)).slope.value)
    assert result.overall[0].brier.value == approx(brier_score_loss(y, p))
    assert "0 as 0.005" in result.notes[0] and "certain and wrong for 1 " in result.cautions[0]


@pytest.mark.parametrize(
    ("p", "reason"),
    [([0.1, 0.2, 0.7, 0.8], "separate"), ([0.1, 0.5, 0.5, 0.8], "separate"), ([0.3] * 4, "same")],
)
def test_an_undefined_slope_has_its_reason(p, reason):
    result = calibration([0, 0, 1, 1], p)
    row = result.overall[0]
    assert math.isnan(row.slope.value) and row.curve is None and reason in result.notes[0]
    assert math.isfinite(row.intercept.high)


@pytest.mark.parametrize(
    ("p", "reason"),
    [
        ([-1, 0.2, 0.7, 0.8], "between 0 and 1"),
        ([5, 20, 70, 80], "by 100"),
        ([0, 1, 0, 1], "predicted labels"),
    ],
)
def test_other_scores_are_refused(p, reason):
    with pytest.raises(InputError, match=reason) as caught:
        calibration([0, 0, 1, 1], p)
    assert caught.value.option == "--score"


def test_sites_that_err_in_opposite_ways_are_not_called_fine():
    site = np.arange(8000) % 8
    y, p = drawn(8000, lambda x: x + np.linspace(-0.8, 0.8, 8)[site])
    result = calibration(y, p, by=site)
    ratio = result.pooled[0].observed_expected
    assert ratio.prediction.low < 0.6 and ratio.prediction.high > 1.5 and ratio.homogeneity_p < 1e-6
    assert "groups differ" in report_of(result).verdict
    assert result.results[3].slope == only(y[site == 3], p[site == 3]).slope


def test_many_small_sites_lose_most_of_the_bias_of_their_own_variances():
    y, p = drawn(12_000)
    result = calibration(y, p, by=np.arange(len(y)) % 300)
    for name in "observed_expected", "intercept", "slope":
        there = SCALES[name][0]
        true = there(getattr(result.overall[0], name).value)
        by_own = random_effects(
            *zip(*filter(None, (entry_of(site, name) for site in result.results)), strict=True)
        )
        assert (
            abs(there(getattr(result.pooled[0], name).mean.value) - true) < abs(by_own.mean.value - true) / 2
        ), name


def test_the_band_of_repeated_subjects_is_no_narrower_than_that_of_single_rows():
    y, p = drawn(200)
    single, repeated = only(y, p).curve, only(y, p, id=np.arange(200) % 199).curve
    assert np.all(
        logit(repeated.high) - logit(repeated.low) > 0.97 * (logit(single.high) - logit(single.low))
    )


def test_a_site_without_events_lowers_the_pooled_ratio():
    y, p = drawn(300)
    site = np.arange(300) % 3
    y[site == 2] = 0
    result = calibration(y, p, by=site)
    assert result.results[2].observed_expected.high == approx(stats.gamma.ppf(0.975, 1) / p[site == 2].sum())
    assert (result.pooled[0].observed_expected.n_groups, result.pooled[0].slope.n_groups) == (3, 2)


@pytest.mark.parametrize(
    ("n", "truth", "words"),
    [
        (20_000, lambda x: x, "Well calibrated"),
        (150, lambda x: x, "cannot rule it out"),
        (5000, lambda x: x + 0.6, "are too low:"),
        (5000, lambda x: 0.5 * x - 1.2, "too high and too extreme"),
        (5000, lambda x: 1.6 * x + 0.4, "too cautious"),
        (5000, lambda x: -x, "wrong way round"),
    ],
)
def test_the_verdict_names_the_fault(n, truth, words):
    log_odds = stats.norm.ppf((np.arange(n) + 0.5) / n, -1, 1.3)
    y = np.diff(expit(truth(log_odds)).cumsum().round(), prepend=0)  # the expected events, without noise
    assert words in report_of(calibration(y, expit(log_odds))).verdict


def without_noise(n, mean=-1):
    """Log odds, and labels that have the expected number of events everywhere."""
    log_odds = stats.norm.ppf((np.arange(n) + 0.5) / n, mean, 1.3)
    return log_odds, np.diff(expit(log_odds).cumsum().round(), prepend=0)


def test_two_sites_give_no_range_for_a_third():
    result = calibration(*drawn(300), by=np.arange(300) % 2)
    assert np.isnan(result.pooled[0].observed_expected.prediction.high)
    assert "Expect" not in report_of(result).verdict


def test_a_case_control_sample_does_not_make_a_right_model_too_low():
    log_odds, y = without_noise(20_000, -3)
    kept = (y == 1) | (np.cumsum(y == 0) % 10 == 0)
    y_kept, p = y[kept], expit(log_odds[kept])
    assert "too low" in report_of(calibration(y_kept, p)).verdict
    result = calibration(y_kept, p, prevalence=y.mean())
    assert result.overall[0].mean_risk == approx(y.mean(), rel=0.01)
    assert report_of(result).verdict.startswith("Well calibrated")
    assert "too extreme" in report_of(calibration(y_kept, expit(2 * logit(p)), prevalence=0.1)).verdict


def test_sites_that_differ_only_in_slope_are_said_to_differ():
    log_odds, y = without_noise(1000, 0)
    p = expit(np.outer([0.5, 1, 2], log_odds)).ravel()
    verdict = report_of(calibration(np.tile(y, 3), p, by=np.repeat([0, 1, 2], 1000))).verdict
    assert "groups differ" in verdict and "a slope of" in verdict


def test_brier_scores_of_different_rows_are_not_ranked():
    y, p = drawn(600)
    assert "best Brier" in report_of(calibration(y, {"a": p, "b": p**2})).verdict
    assert (
        "best Brier" not in report_of(calibration(y, {"a": p, "easy": np.where(p < 0.2, p, np.nan)})).verdict
    )


def test_noise_is_not_said_to_beat_treating_all_or_none():
    log_odds, y = without_noise(1500)
    verdict = report_of(calibration(y, expit(np.random.default_rng(0).permutation(log_odds)))).verdict
    assert verdict.endswith("not shown to tell the classes apart.")


@pytest.mark.parametrize("seed", range(80))
def test_tiny_and_extreme_samples_give_a_report_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    n = random.choice([2, 3, 5, 8, 30, 200])
    values = [*random.choice([0, 0.5, 1, 1e-320, 1e-30, 1 - 1e-16, np.nan], 3), *random.random(seed % 5)]
    columns = {name: random.choice(values, n) for name in "ab"[: 1 + seed % 2]}
    choices = {
        "by": random.choice(["x", "y", "z", None], n),
        "id": random.integers(0, n, n),
        "prevalence": 0.01,
    }
    options = {key: value for key, value in choices.items() if random.random() < 0.5}
    with warnings.catch_warnings(action="error"):
        try:
            report = report_of(calibration(random.integers(0, 2, n), columns, **options))
        except InputError:
            return
        assert all(render(report, format, {}) for format in ("json", "csv", "markdown", "table"))


def test_a_model_judged_on_its_own_rows_has_an_intercept_of_zero_and_not_of_noise():
    p = np.tile([1 / 3] * 3 + [0.4] * 5, 50) + 1e-9
    assert only(np.tile([0, 0, 1, 0, 1, 1, 0, 0], 50), p).intercept.value == 0


def test_the_band_of_net_benefit_is_that_of_a_mean_in_a_large_sample():
    y, p = drawn(20_000)
    curve = only(y, p).net_benefit
    for t, model, _, low, high in np.transpose(curve)[[4, 29, 59]]:
        reach = 1.96 * stats.sem((p >= t) * (y - (1 - y) * t / (1 - t)))
        assert (model - low, high - model) == approx((reach, reach), rel=0.06)


def test_a_few_lucky_patients_make_no_high_threshold_useful():
    log_odds, y = without_noise(12_000, -5.5)
    result = calibration(np.append(y, [1] * 7), np.append(expit(log_odds), [0.96] * 7))
    curve = result.overall[0].net_benefit
    assert np.all(curve.gain[(curve.threshold > 0.5) & (curve.threshold < 0.96)] > 0)
    useful = report_of(result).data["results"][0]["useful_thresholds"]
    # Seven of seven show no more than a risk above the lower limit of that share.
    assert (
        useful[0]["low"] < 0.01
        and useful[-1]["high"] < stats.binomtest(7, 7).proportion_ci(method="wilson").low
    )
    assert int(re.search(r"little assured gain above (\d+)%", report_of(result).verdict)[1]) < 20


@pytest.mark.parametrize("given", ["0.05,0.125", "12.5%, 5%", (0.05, 0.125)])
def test_chosen_thresholds_bound_the_curve_the_table_and_the_verdict(given):
    log_odds, y = without_noise(20_000, -2.5)
    report = report_of(calibration(y, expit(log_odds), thresholds=given))
    (row,) = report.data["results"]
    assert row["useful_thresholds"] == [{"low": 0.05, "high": 0.125}] and "5% to 12.5%" in report.verdict
    table, chart = report.sections[1].blocks
    assert [line[0] for line in table.rows] == ["5%", "6%", "8%", "10%", "12%", "12.5%"]
    assert chart.x_range == (0.05, 0.125)


@pytest.mark.parametrize("given", ["5,30", "0.1", "0.1,0.1", "-0.1,0.2", "a,b", "0.1,nan", "0.1,0.2,0.3"])
def test_other_thresholds_are_refused(given):
    with pytest.raises(InputError, match="two different risks"):
        calibration(*drawn(50), thresholds=given)


def test_a_yes_or_no_test_stands_beside_a_model():
    y, p = drawn(20_000)
    result = calibration(y, {"model": p, "rule": np.where(p > 0.5, "yes", "no")})
    rule = result.overall[1]
    found, alarms = np.mean((p > 0.5) & (y == 1)), np.mean((p > 0.5) & (y == 0))
    t = rule.net_benefit.threshold
    assert rule.net_benefit.model == approx(found - alarms * t / (1 - t)) and math.isnan(rule.slope.value)
    verdict = report_of(result).verdict
    assert verdict.startswith("Well calibrated") and "model does more good than rule at 1% to" in verdict


def test_treating_all_is_drawn_without_a_kink_and_each_model_has_a_band():
    y, p = drawn(500)
    chart = report_of(calibration(y, {"a": p, "b": p**2})).sections[1].blocks[-1]
    _, everyone, *models = chart.series
    assert everyone.y == approx(y.mean() - (1 - y.mean()) * everyone.x / (1 - everyone.x))
    assert [each.name for each in models if each.band] == ["a", "b"]


def test_the_curve_is_not_drawn_where_no_event_fixes_it():
    log_odds, y = without_noise(900, -0.5)
    p = np.append(expit(log_odds), np.geomspace(1e-4, 0.005, 93))
    row = only(np.append(y, np.zeros(93)), p)
    assert row.curve.predicted[0] == approx(p[:900][y == 1].min(), rel=0.01) and row.curve.high[0] < 0.2
    assert row.risk_groups.observed[0] == 0 and row.risk_groups.high[0] < 0.04


@pytest.mark.parametrize("swapped", [0, 1])
def test_classes_that_hardly_overlap_are_far_too_cautious(swapped):
    p, y = np.linspace(0.41, 0.55, 60), np.repeat([0, 1], 30)
    y[29:31] = y[29:31][:: -1 if swapped else 1]
    result = calibration(y, p)

    def deviance(slope):
        x = slope * (logit(p) - logit(p[29:31]).mean())
        return optimize.minimize_scalar(lambda a: 2 * np.logaddexp(0, (1 - 2 * y) * (a + x)).sum()).fun

    slope = result.overall[0].slope
    assert deviance(slope.low) - (deviance(slope.value) if swapped else 0) == approx(3.84, abs=0.01)
    assert "far too cautious" in report_of(result).verdict
    assert "wrong way round" in report_of(calibration(1 - y, p)).verdict


@pytest.mark.parametrize(
    "options", [{}, {"by": np.arange(600) % 3}, {"by": np.arange(600) % 2, "reference": 0}]
)
def test_every_table_and_figure_has_a_caption(options):
    y, p = drawn(600)
    for scores in p, {"a": p, "b": p**2}:
        blocks = list(report_of(calibration(y, scores, **options)).blocks())
        assert len(blocks) > 6 and all(len(block.caption) > 40 for block in blocks)
