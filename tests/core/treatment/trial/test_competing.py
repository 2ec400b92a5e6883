import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mlhet import InputError, evaluate_rule, fit_rule
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.treatment.rules.value import arm_values
from mlhet.core.treatment.trial.intake import make_trial

SETTINGS = {"event": "status=home", "competing": "dead", "horizon": 2, "lower_is_better": True}


def drug_only_kills(n=600, seed=0, informative=0.0, digits=3):
    """Discharge has the rate exp(x)/2 in both arms, and death 0.2 without the drug and 0.6 with it."""
    rng = np.random.default_rng(seed)
    x, arm = rng.normal(size=n), rng.integers(2, size=n)
    times = rng.exponential(1 / np.array([np.exp(x) / 2, 0.2 + 0.4 * arm, 0.4 * np.exp(-informative * x)]))
    status = np.array(["home", "dead", "censored"])[times.argmin(axis=0)]
    return pd.DataFrame(
        {"x": x, "flat": 0, "arm": arm, "days": times.min(axis=0).round(digits), "status": status}
    )


def made(table, markers="x", **options):
    return make_trial(table, "arm", "days", markers=markers, **options)


def aalen_johansen(table, cause, horizon):
    """By the definition, one time after another: the incidence, and the area under it."""
    free, incidence, area = 1.0, 0.0, 0.0
    for time in sorted(set(table.days[table.days <= horizon])):
        at_risk, now = np.sum(table.days >= time), table.status[table.days == time]
        rise = free * np.sum(now == cause) / at_risk
        incidence, area = incidence + rise, area + rise * (horizon - time)
        free *= 1 - np.sum(now != "censored") / at_risk
    return incidence, area


@pytest.mark.parametrize("digits", [3, 1])
def test_with_no_markers_the_values_are_aalen_and_johansens(digits):
    table = drug_only_kills(n=300, digits=digits)
    for position, scale in enumerate(["survival", "mean"]):
        trial = made(table, "flat", scale=scale, **SETTINGS)
        for arm, value in zip(trial.labels.arms, arm_values(trial).everyone, strict=True):
            home, dead = (aalen_johansen(table[table.arm == arm], each, 2) for each in ("home", "dead"))
            shown = trial.conduct.incidences[str(arm)]
            assert_allclose(
                [value.value, shown.event.value, shown.competing.value], [home[position], home[0], dead[0]]
            )


def test_a_drug_that_only_kills_is_the_worse_arm_though_the_sick_are_censored():
    errors = []
    for seed in range(6):
        table = drug_only_kills(n=8000, seed=seed, informative=0.8)
        trial = made(table, scale="survival", **SETTINGS)
        values, home = arm_values(trial), np.exp(table.x) / 2
        assert trial.labels.arms[values.better_arm] == 0 and trial.conduct.competing_differs
        for arm, value in zip(trial.labels.arms, values.everyone, strict=True):
            either = home + 0.2 + 0.4 * arm
            truth = np.mean(home / either * -np.expm1(-2 * either))
            errors.append([value.value - truth, trial.conduct.incidences[str(arm)].event.value - truth])
    with_markers, without = np.mean(errors, axis=0)
    assert abs(with_markers) < 0.008 < 0.03 < without


def test_a_censored_patient_is_credited_with_an_incidence_that_allows_for_the_competing_event():
    table = drug_only_kills(n=6000).assign(x=0.0)
    table.loc[:19, ["days", "status", "arm"]] = 0.001, "censored", 1
    trial = made(table, scale="survival", **SETTINGS).as_given()
    assert trial.benefit[:20].mean() == pytest.approx(trial.benefit[table.arm == 1].mean(), abs=0.01)


@pytest.mark.parametrize(
    "words, event, first",
    [
        ({}, "home", {"--competing": "dead"}),
        ({"censored": "dead"}, "home", {"--competing": "dead"}),
        ({"home": "deceased", "censored": "alive"}, "dead", {"--event": "status=dead,deceased"}),
        ({"home": "deceased", "censored": "dead"}, "dead", {"--event": "status=dead,deceased"}),
        ({"home": "2", "dead": "1", "censored": "0"}, "2", {"--competing": "1"}),
        ({"home": "1", "dead": "2", "censored": "3"}, "1", {"--competing": None}),
    ],
)
def test_a_further_value_of_the_event_stops(words, event, first):
    table = drug_only_kills().replace(words)
    with pytest.raises(Stop) as caught:
        made(table, event=f"status={event}")
    assert caught.value.answers[0].options == first
    assert made(table, event=f"status={event}", competing="none").labels.competing is None


def test_several_words_for_the_end_of_follow_up_do_not_stop():
    trial = made(
        drug_only_kills().replace({"home": "Lost to follow-up", "censored": "Alive"}), event="status=dead"
    )
    assert trial.account.notes[0].startswith("Counted as censored in status: Alive")


@pytest.mark.parametrize(
    "options, named",
    [
        ({"event": "status=home", "competing": "home"}, "both the event and"),
        ({"event": "status=home", "competing": "gone"}, "the values in"),
        ({"event": "none", "competing": "dead"}, "for a censored time"),
    ],
)
def test_a_competing_value_that_makes_no_sense_is_refused(options, named):
    with pytest.raises(InputError, match=named):
        made(drug_only_kills(), **options)


def test_a_rule_is_evaluated_with_its_own_competing_event_and_direction():
    fit = fit_rule(drug_only_kills(), "arm", "days", markers="x", scale="survival", **SETTINGS)
    result = evaluate_rule(fit.rule, drug_only_kills(seed=1), "arm", "days")
    assert (result.trial.labels.competing, result.trial.labels.sooner_is_better) == ("dead", True)
    assert "The arms differ in the competing event, dead" in " ".join(repr(result).split())


def test_a_rule_is_evaluated_on_a_trial_in_which_nobody_had_its_competing_event():
    fit = fit_rule(drug_only_kills(), "arm", "days", markers="x", scale="survival", **SETTINGS)
    table = drug_only_kills(seed=1).replace({"dead": "censored"})
    result = evaluate_rule(fit.rule, table, "arm", "days")
    assert (result.trial.labels.competing, result.trial.labels.sooner_is_better) == (None, True)
