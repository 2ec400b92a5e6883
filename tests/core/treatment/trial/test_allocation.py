import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from mlhet import InputError, evaluate_rule, fit_rule
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.treatment.rules.value import arm_values
from mlhet.core.treatment.trial.chance_model import fit_chance
from mlhet.core.treatment.trial.imbalance import imbalance
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.overlap import Overlap
from mlhet.core.treatment.trial.prognosis import outlook_terms


def made(table, markers=("severity", "age"), **options):
    return make_trial(table, "arm", "y", markers=markers, **options)


def lead(trial, arm="drug"):
    own = trial.labels.arms.index(arm)
    return trial.mean(trial.value_scores[:, own] - trial.value_scores[:, 1 - own])


def test_an_arm_that_follows_a_marker_stops_until_the_user_says_why(confounded):
    table = confounded()
    with pytest.raises(Stop, match=r'predicted from "severity" \(') as caught:
        made(table)
    assert caught.value.option == "--observational"
    for options in ({"observational": True}, {"propensity": "chance", "treated": "drug"}):
        found = lead(made(table, **options))
        assert found.low < 0 < found.high
    with pytest.raises(InputError, match="one or the other"):
        made(table, observational=True, propensity="chance", treated="drug")


@pytest.mark.parametrize("in_drug, in_usual", [(0.95, 0.05), (0.08, 0.0)])
def test_a_marker_that_the_arm_causes_is_named(confounded, in_drug, in_usual):
    table = confounded(n=1500, link=0)
    table["took"] = np.random.default_rng(1).random(1500) < np.where(table.arm == "drug", in_drug, in_usual)
    with pytest.raises(Stop, match=r'from "took" \('):
        made(table, ["age", "took"])


def test_a_link_through_a_curve_or_through_many_markers_is_seen():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 16))
    for log_odds in (1.5 * np.abs(x[:, 0]) - 1.2, 0.25 * x.sum(axis=1)):
        with pytest.raises(Stop):
            make_trial(x, rng.random(500) < 1 / (1 + np.exp(-log_odds)), rng.normal(size=500))


def test_the_check_of_one_two_valued_marker_is_the_t_test(confounded):
    table = confounded(link=0.2).assign(old=lambda t: t.severity > 0)
    trial = made(table, "old")
    found = imbalance(trial.measured, outlook_terms(trial.measured), trial.given, None, None)
    expected = stats.pearsonr(table.old * 1.0, (table.arm == "drug") * 1.0)
    assert_allclose([found.p_value, found.explained], [expected.pvalue, expected.statistic**2])


def test_the_check_allows_for_the_number_of_markers():
    """The best of 100 markers has a p-value of its own under 0.05 in nearly every randomised trial."""
    rng = np.random.default_rng(0)
    markers = make_trial(rng.normal(size=(120, 100)), np.arange(120) % 2, rng.normal(size=120)).measured
    terms = outlook_terms(markers)
    p = [imbalance(markers, terms, rng.permutation(120) % 2, None, None).p_value for _ in range(400)]
    assert 0.01 < np.mean(np.less(p, 0.05)) < 0.08


def test_estimated_chances_follow_a_curve():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 1))
    truth = 1 / (1 + np.exp(1 - 1.2 * np.abs(x[:, 0])))
    trial = make_trial(x, (rng.random(4000) < truth) * 1, rng.normal(size=4000), observational=True)
    assert np.abs(trial.chances[:, trial.labels.arms.index(1)] - truth[trial.source_rows]).mean() < 0.03


def test_a_patient_s_own_arm_does_not_raise_their_estimated_chance_of_it():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 6))
    treated = rng.logistic(size=100) < x.sum(axis=1) / 2

    def chance_of_first(is_treated):
        return fit_chance(x, np.append(is_treated, treated[1:]), np.full(100, 0.5), None, None).left_out[0]

    assert chance_of_first(True) == pytest.approx(chance_of_first(False), abs=0.02)


def test_a_plain_but_weak_link_is_allowed_for_and_said(confounded):
    trial = made(confounded(n=3000, link=0.45))
    assert "severity by more than randomisation allows" in trial.account.cautions[0]
    assert len(trial) == 3000 and np.ptp(trial.chances[:, 0]) > 0.3


def test_estimated_chances_are_near_the_true_ones_and_balance_the_arms(confounded):
    table = confounded(n=6000)
    trial = made(table, observational=True)
    truth = table.chance.to_numpy()
    assert np.abs(trial.chances[:, trial.labels.arms.index("drug")] - truth[trial.source_rows]).mean() < 0.02
    severity = trial.conduct.estimated.balance[0]
    assert severity.marker == "severity" and severity.before > 1 and severity.after < 0.1
    is_kept = np.isin(np.arange(6000), trial.source_rows)
    assert is_kept[np.abs(truth - 0.5) < 0.42].all() and not is_kept[np.abs(truth - 0.5) > 0.475].any()
    assert trial.conduct.estimated.left_out == np.sum(~is_kept)


def test_the_scores_rest_on_the_chances_where_the_outcome_model_cannot_help():
    """The outcome and the arm both follow a column that is no marker, so only the propensity can undo it."""
    rng = np.random.default_rng(0)
    hidden, x = rng.integers(2, size=6000), rng.normal(size=(6000, 1))
    chance = np.where(hidden, 0.85, 0.3)
    arm = (rng.random(6000) < chance) * 1
    trial = make_trial(x, arm, rng.normal(2 * hidden), propensity=chance, treated=1)
    assert_allclose(trial.value_scores.mean(axis=0), [1, 1], atol=0.1)
    assert_allclose(trial.learning_scores.by_arm.mean(axis=0), [0, 0], atol=0.1)
    # In those with the column at 1, each arm's scores must weigh its errors by its own chance there.
    assert_allclose(trial.value_scores[hidden[trial.source_rows] == 1].mean(axis=0), [2, 2], atol=0.15)
    by_arm = trial.learning_scores.by_arm[hidden[trial.source_rows] == 1].mean(axis=0)
    assert by_arm[0] == pytest.approx(by_arm[1], abs=0.2)


def test_three_arms_get_their_chances():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 2))
    truth = np.exp(x @ [[0, 0.7, 0], [0, 0, -0.7]])
    truth /= truth.sum(axis=1, keepdims=True)
    arm = (rng.random((6000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    trial = make_trial(x, arm, rng.normal(size=6000), observational=True)
    assert np.abs(trial.chances - truth[trial.source_rows][:, trial.labels.arms]).mean() < 0.025


def test_arms_that_do_not_overlap_are_refused(confounded):
    table = confounded().assign(arm=lambda t: np.where(t.age > 60, "drug", "usual"))
    table.loc[:11, "arm"] = "drug"
    with pytest.raises(InputError, match="hardly overlap in age"):
        made(table.assign(age=table.age > 60), observational=True)


def test_the_overlap_survives_saving_and_keeps_a_rule_from_patients_outside_it(confounded):
    table = confounded(n=2000, link=2.5, effect=lambda severity: 2 * severity)
    fit = fit_rule(table, "arm", "y", markers=["severity", "age"], observational=True)
    overlap, everyone = fit.rule.labels.overlap, made(table, propensity="chance", treated="drug").measured
    again = Overlap.from_json(json.loads(json.dumps(overlap.as_json())))
    assert_array_equal(again.covers(everyone), overlap.covers(everyone))
    assert overlap.covers(everyone).sum() == fit.trial.n < 1800
    new = confounded(n=1000, seed=1, link=0, effect=lambda severity: 2 * severity)
    result = evaluate_rule(fit.rule, new, "arm", "y")
    assert result.confirmed and 650 < result.trial.n < 850
    assert any("the rule has no advice" in caution for caution in result.cautions)
    with pytest.raises(InputError, match="damaged"):
        Overlap.from_json({**overlap.as_json(), "curves": []})


def test_estimated_chances_do_not_depend_on_the_order_of_rows_or_the_arms_names(confounded):
    table = confounded()
    other = table.sample(frac=1, random_state=0).replace({"drug": "z", "usual": "a"})
    first, second = (arm_values(made(each, observational=True)).everyone for each in (table, other))
    assert_allclose([each.value for each in first], [each.value for each in second], rtol=1e-9)


def lossy(n, seed=0):
    """The drug adds 1 + x. The usual arm loses the outcomes of those with a low x."""
    rng = np.random.default_rng(seed)
    x, drug = rng.normal(size=n), rng.random(n) < 0.5
    y = rng.normal(x + drug * (1 + x))
    y[~drug & (rng.random(n) < 1 / (1 + np.exp(0.5 + 1.2 * x)))] = np.nan
    return pd.DataFrame({"x": x, "arm": np.where(drug, "drug", "usual"), "y": y})


@pytest.mark.parametrize("missing", ["impute", "drop"])
def test_patients_with_an_outcome_stand_in_for_like_ones_without(missing):
    table = lossy(20_000)
    trial = made(table, "x", missing=missing)
    assert len(trial) == table.y.count()
    values = dict(zip(trial.labels.arms, arm_values(trial).everyone, strict=True))
    assert_allclose([values["usual"].value, values["drug"].value], [0, 1], atol=0.06)
    usual = trial.given == trial.labels.arms.index("usual")
    assert np.average(trial.benefit[usual], weights=trial.arm_weights[usual]) == pytest.approx(0, abs=0.06)


def test_the_tipping_point_is_the_shift_of_the_lost_outcomes_that_uses_up_the_margin():
    table = lossy(4000)
    trial = made(table, "x", missing="impute")
    tipping, lost = arm_values(trial).tipping, table.y[table.arm == "usual"].isna().mean()
    assert trial.labels.arms[tipping.arm] == "usual" and tipping.is_possible
    assert tipping.shift * lost == pytest.approx(lead(trial).low, rel=0.03)
    assert trial.conduct.loss_differs


def test_a_few_lost_outcomes_cannot_overturn_a_large_difference_in_chances():
    rng = np.random.default_rng(0)
    drug = np.arange(1000) % 2
    y = np.where(drug & (np.arange(1000) < 60), np.nan, rng.random(1000) < 0.3 + 0.4 * drug)
    trial = make_trial(rng.normal(size=(1000, 1)), drug, y, good=1, missing="impute")
    tipping = arm_values(trial).tipping
    assert tipping.shift < -1 and not tipping.is_possible
