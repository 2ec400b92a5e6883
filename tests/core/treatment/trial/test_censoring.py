import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from mlhet.core.treatment.rules.value import fixed_values
from mlhet.core.treatment.trial.censoring import default_horizon
from mlhet.core.treatment.trial.hazards import cox_coefficients, telling_terms
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.kaplan_meier import survival_curves


def made(table, markers=("x1", "x2"), **options):
    return make_trial(table.assign(flat=0), "arm", "time", markers=markers, event="died", **options)


def kaplan_meier(table):
    return stats.ecdf(stats.CensoredData.right_censored(table.time, table.died == 0)).sf


def arm_values(trial):
    values = fixed_values(trial, np.zeros(len(trial), int)).doubly_robust.everyone
    return dict(zip(trial.labels.arms, values, strict=True))


@pytest.mark.parametrize("digits", [0, 1, 6])
def test_without_markers_the_means_are_kaplan_meiers_whatever_the_ties(censored, digits):
    table, steps = censored(digits=digits), np.arange(200_000) / 100_000
    for arm, own in table.groupby("arm"):
        curve = kaplan_meier(own)
        survival, mean = (
            arm_values(made(table, "flat", horizon=2, scale=s))[arm] for s in ("survival", "mean")
        )
        assert survival.value == pytest.approx(curve.evaluate(2), abs=1e-9)
        assert mean.value == pytest.approx(2 * curve.evaluate(steps).mean(), abs=2e-5)


@pytest.mark.parametrize("name", ["gbsg2", "actg175"])
@pytest.mark.parametrize(("scale", "key"), [("mean", "rmst"), ("survival", "survival")])
def test_values_and_errors_are_those_of_rs_survival(reference_data, name, scale, key):
    spec = json.loads((reference_data / "trials" / "survival_expected.json").read_text())[name]
    table = pd.read_csv(reference_data / "trials" / f"{name}.csv").assign(flat=0)
    options = {"event": spec["event"], "horizon": spec["horizon"], "scale": scale}
    values = arm_values(make_trial(table, spec["arm"], spec["time"], markers="flat", **options))
    assert len(values) == len(spec["arms"])
    for arm, ours in values.items():
        value, se = spec["arms"][str(arm)][key], spec["arms"][str(arm)][f"{key}_se"]
        assert (ours.value, ours.se) == pytest.approx((value, se), abs=se / 50)


@pytest.mark.parametrize("scale", ["mean", "survival"])
def test_markers_remove_the_bias_of_censoring_that_depends_on_them(censored, scale):
    table = censored(20_000, informative=1.2)
    rate = np.exp(-stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000))
    truth = np.mean(-np.expm1(-2 * rate) / rate if scale == "mean" else np.exp(-2 * rate))
    adjusted, crude = (
        arm_values(made(table, each, horizon=2, scale=scale))[1] for each in (["x1", "x2"], "flat")
    )
    assert abs(adjusted.value - truth) < 2.5 * adjusted.se
    assert crude.value - truth > 5 * crude.se


def test_with_nobody_censored_early_the_outcome_is_the_time_up_to_the_horizon(censored):
    table = censored().assign(died=lambda t: (t.time < 1.5) * 1)
    assert_allclose(made(table, horizon=1.5).as_given().benefit, np.minimum(table.time, 1.5))


def test_a_time_to_something_good_is_turned_round(censored):
    assert_allclose(made(censored(), lower_is_better=True).benefit, -made(censored()).benefit)


def test_cox_coefficients_maximise_the_partial_likelihood(censored):
    table = censored(digits=1).sort_values("time")
    x, failed = table[["x1", "x2"]].to_numpy(), table.died.to_numpy(bool)
    step = np.unique(table.time, return_inverse=True)[1]

    def loss(beta):
        return -sum(
            x[i] @ beta - np.log(np.exp(x[step >= step[i]] @ beta).sum()) for i in np.flatnonzero(failed)
        )

    assert_allclose(cox_coefficients(x, step, failed, 0), optimize.minimize(loss, [0, 0]).x, atol=1e-4)
    assert telling_terms(np.column_stack([x[:, ::-1], 2 * x[:, 1]]), step, failed) == [1]


@pytest.mark.parametrize(("last", "horizon"), [(2020, 2000), (59.3, 55), (4.9, 4.8), (60, 60), (0.37, 0.36)])
def test_the_default_horizon_is_a_round_time_with_a_tenth_of_each_arm_at_risk(last, horizon):
    time = np.concatenate([np.linspace(0, last, 91), np.full(9, 10 * last), np.full(100, 5 * last)])
    assert default_horizon(time, np.repeat([0, 1], 100)) == horizon


def test_curves_and_numbers_at_risk_overall_and_by_advice(censored):
    table = censored(digits=1)
    trial = made(table, horizon=2)
    curves = survival_curves(trial, (trial.x([1])[:, 0] > 0) * 1)
    for arms, patients in ((curves.overall, table), (curves.by_advice[1], table[table.x2 > 0])):
        assert [trial.labels.arms[curve.arm] for curve in arms] == [0, 1]
        for curve, (_, own) in zip(arms, patients.groupby("arm"), strict=True):
            assert_allclose(curve.event_free[1:], kaplan_meier(own).evaluate(curve.times[1:]))
            assert curve.at_risk == {t: (own.time >= t).sum() for t in (0, 0.5, 1, 1.5, 2)}


def test_an_arm_gets_a_slope_of_its_own_only_where_the_shared_one_does_not_fit(censored):
    table = censored(digits=1).sort_values("time")
    x, failed = table[["x1", "x2"]].to_numpy(), table.died.to_numpy(bool)
    step = np.unique(table.time, return_inverse=True)[1]
    fitted = x @ cox_coefficients(x, step, failed)
    assert telling_terms(x, step, failed, offset=fitted) == []
    assert telling_terms(x, step, failed, offset=fitted + 0.5 * x[:, 1]) == [1]
    shifted = cox_coefficients(x, step, failed, 0, offset=-x[:, 0])
    assert_allclose(shifted, cox_coefficients(x, step, failed, 0) + np.array([1, 0]), atol=1e-4)
