from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from mlhet.core.treatment.rules.confirmation import Rivals
from mlhet.core.treatment.rules.value import compare_policies, fixed_values
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial


def with_means(means, n=300, **options):
    """A trial without markers whose arms have exactly these means, and an SD of 1."""
    noise = stats.zscore(np.random.default_rng(0).normal(size=(len(means), n)), axis=1)
    arm, outcome = np.repeat(range(len(means)), n), (noise + np.array(means)[:, None]).ravel()
    trial = make_trial(np.zeros(len(arm)), arm, outcome, **options)
    return trial, fixed_values(trial, np.zeros(len(arm), int)).doubly_robust


def test_treating_everyone_alike_is_worth_that_arms_mean(simulate):
    x, arm, outcome = simulate(n=500, share=0.7)
    weighted = fixed_values(Trial.simulated(x, arm, outcome), np.zeros(500, int)).weighted
    assert weighted.rule.value == pytest.approx(outcome[arm > 0].mean())
    assert weighted.rule.se == pytest.approx(stats.sem(outcome[arm > 0]), rel=0.002)


def test_values_are_net_of_costs_in_the_outcomes_own_direction():
    trial, values = with_means([5, 4, 3], lower_is_better=True, cost={2: 1.5})
    found = {arm: each.value for arm, each in zip(trial.labels.arms, values.everyone, strict=True)}
    assert found == pytest.approx({0: 5, 1: 4, 2: 4.5})
    assert trial.labels.arms[values.better_arm] == 1
    assert all(each.low < each.value < each.high for each in values.everyone)


def test_whether_the_arms_differ_agrees_with_an_analysis_of_variance():
    trial, values = with_means([0, 0.1, 0.25])
    expected = stats.f_oneway(*(trial.benefit[trial.given == code] for code in range(3))).pvalue
    assert values.arms_differ_p == pytest.approx(expected, rel=0.1)
    assert [trial.labels.arms[code] for code in values.close_arms] == [1]


def test_rules_that_differ_between_folds_widen_the_rules_intervals(simulate):
    x, arm, outcome = simulate(effect=lambda x: 0.5)
    trial, codes = Trial.simulated(x, arm, outcome), np.array([0, 0, 0, 1, 1])
    steady, varied = (
        compare_policies(trial, (x[:, 0] < 0) * 1, np.repeat(each[:, None], 400, axis=1))[1]
        for each in (0 * codes, codes)
    )
    between = np.var([outcome[trial.given == code].mean() for code in codes], ddof=1)
    assert varied.rule.se**2 == pytest.approx(steady.rule.se**2 + between)
    assert varied.gain.se**2 == pytest.approx(steady.gain.se**2 + between)
    assert (varied.rule.value, varied.everyone) == (steady.rule.value, steady.everyone)


def test_a_rule_that_remembers_its_patients_gains_nothing_by_it(simulate, held_out_advice):
    trial = Trial.simulated(*simulate(effect=lambda x: 0.0))

    def remember(patients):
        lucky = np.where(patients.benefit > 3, patients.given, 1 - patients.given)
        known = dict(zip(patients.x([0])[:, 0], lucky, strict=True))
        return SimpleNamespace(
            markers=(), choose=lambda m: np.array([known.get(x, 0) for x in m.values[:, 0]])
        )

    assert not held_out_advice(trial, remember).any()


@pytest.mark.parametrize(("behind", "each_power"), [(5.0, 0.8), (0.0, 0.8**0.5)])
def test_patients_to_confirm_against_one_arm_and_against_two_that_tie(behind, each_power):
    rivals = Rivals(np.array([0, behind]), 4 * np.eye(2))
    expected = ((stats.norm.ppf(0.975) + stats.norm.ppf(each_power)) * 2 / 0.1) ** 2
    assert rivals.patients_to_confirm(0.1) == pytest.approx(expected, rel=0.02 if behind == 0 else 0.001)
    assert rivals.patients_to_confirm(0) == rivals.patients_to_confirm(np.nan) == np.inf
