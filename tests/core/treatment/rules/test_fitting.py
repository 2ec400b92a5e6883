from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mlhet import fit_rule
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.saved_value import within_reach
from mlhet.core.treatment.rules.value import fixed_values
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def test_the_value_is_near_the_truth_also_with_unequal_arms(simulate):
    values = fit_rule(*simulate(n=4000, share=0.75)).held_out
    best = 3 + 2 / np.sqrt(np.pi)  # the mean of |X1 − X2|
    for each in (values.doubly_robust, values.weighted):
        assert each.rule.value == pytest.approx(best, abs=3 * each.rule.se)
        assert [arm.value for arm in each.everyone] == pytest.approx([3, 3], abs=0.2)
    assert values.doubly_robust.rule.se < values.weighted.rule.se


def test_a_given_propensity_removes_confounding():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (4000, 1))
    chance = 0.5 + 0.4 * x[:, 0]
    arm = np.where(rng.random(4000) < chance, "new", "old")
    fit = fit_rule(x, arm, rng.normal(3 * x[:, 0]), propensity=chance, treated="new")
    assert [each.value for each in fit.held_out.weighted.everyone] == pytest.approx([0, 0], abs=0.2)


def test_no_patient_is_judged_by_a_rule_that_saw_them(simulate, held_out_advice):
    trial, seen = Trial.simulated(*simulate(n=100)), []

    def learn_and_record(patients):
        seen.extend(patients.benefit)
        return learn_rule(patients, [0], Learning(), work=Work())

    held_out_advice(trial, learn_and_record)
    assert sorted(seen) == sorted(np.repeat(trial.benefit, 4))


def test_a_rule_that_fits_noise_shows_no_gain(simulate):
    fits = [fit_rule(*simulate(n=150, p=8, effect=lambda x: 0, seed=seed)) for seed in range(4)]
    assert np.mean([fit.held_out.doubly_robust.gain.value for fit in fits]) < 0.05


def test_lower_is_better_mirrors_the_values(simulate):
    x, arm, outcome = simulate()
    higher, lower = fit_rule(x, arm, outcome), fit_rule(x, arm, -outcome, lower_is_better=True)
    assert (lower.value.low, lower.value.high) == (-higher.value.high, -higher.value.low)
    assert lower.held_out.doubly_robust.gain == higher.held_out.doubly_robust.gain
    assert lower.shares == higher.shares


def test_constant_markers_give_everyone_the_better_arm(simulate):
    x, arm, outcome = simulate(effect=lambda x: -1)
    fit = fit_rule(np.ones_like(x), arm, outcome)
    assert set(fit.rule.recommend(x)) == {-1}
    assert (
        "No rule was found that beats giving everyone the same arm. On average arm -1 is better"
        in " ".join(repr(fit).split())
    )


@pytest.mark.parametrize("columns", [2, 4])
def test_a_rule_reads_an_array_like_the_one_that_it_was_fitted_on(simulate, columns):
    x, arm, outcome = simulate(p=columns)
    rule = fit_rule(x, arm, outcome, markers=[1, 0]).rule
    assert np.mean(rule.recommend(x) == np.sign(x[:, 0] - x[:, 1])) > 0.9


LEARNERS = pytest.mark.parametrize("learner", ["terms", "tree"])


@LEARNERS
def test_the_arms_names_the_rows_order_and_a_logarithm_change_nothing(learner):
    rng, n = np.random.default_rng(0), 450
    x = pd.DataFrame({"a": rng.lognormal(size=n), "b": rng.normal(size=n), "c": rng.choice(list("uvw"), n)})
    arm, order = np.arange(n) % 3, rng.permutation(n)
    outcome = rng.normal((arm == 1) * 1.5 * np.log(x.a) + (arm == 2) * (2.0 * (x.c == "u") - 1))
    first, names = fit_rule(x, arm, outcome, learner=learner), np.array(["z", "x", "y"])
    logged = x.assign(a=np.log(x.a))
    second = fit_rule(logged.iloc[order], names[arm][order], outcome[order], learner=learner)
    assert min(first.shares) > 0.1
    assert second.value.value == pytest.approx(first.value.value, rel=1e-9)
    # A tree's cut-off is rounded in the marker's own units, which may move one patient in 400.
    assert np.sum(second.rule.recommend(logged) != names[first.rule.recommend(x)]) <= 2 * (learner == "tree")


@LEARNERS
def test_ten_arms_are_told_apart(learner):
    rng, n = np.random.default_rng(0), 2000
    x, arm = rng.normal(size=(n, 3)), rng.integers(10, size=n)
    best = np.where(x[:, 0] > 0, 3, np.where(x[:, 1] > 0, 7, 9))
    fit = fit_rule(x, arm, rng.normal(2.0 * (arm == best)), learner=learner)
    assert np.mean(fit.rule.recommend(x) == best) > 0.9


@LEARNERS
def test_one_wild_outcome_does_not_erase_a_marker(simulate, learner):
    x, arm, outcome = simulate(effect=lambda x: 0.5 * np.sign(x[:, 0]))
    outcome[np.argmax((x[:, 0] < -1) & (arm > 0))] = 600
    assert np.mean(fit_rule(x, arm, outcome, learner=learner).rule.recommend(x) == np.sign(x[:, 0])) > 0.9


def test_an_arm_whose_advantage_lies_in_many_extreme_outcomes_is_advised():
    rng, n = np.random.default_rng(0), 3000
    x, arm = rng.normal(size=(n, 2)), np.arange(n) % 2
    outcome = rng.normal(arm * (40 * (rng.random(n) < 0.04) - 0.5))
    assert set(fit_rule(x, arm, outcome).rule.recommend(x)) == {1}


@LEARNERS
def test_a_missing_value_can_decide_the_arm(simulate, learner):
    x, arm, outcome = simulate(effect=lambda x: np.where(x[:, 1] > 0.5, -0.8, 0.6))
    x = np.where(x[:, [1]] > 0.5, np.nan, x[:, [0]])
    fit = fit_rule(x, arm, outcome, missing="impute", learner=learner)
    assert fit.rule.recommend([[np.nan], [0.0]]).tolist() == [-1, 1]
    assert "Give arm -1 if X1 is missing" in repr(fit) or "Give arm 1 if X1 is known" in repr(fit)


def test_the_tree_beside_a_rule_is_the_one_that_its_learner_gives(simulate):
    data = simulate(n=300)
    beside, alone = fit_rule(*data).tree, fit_rule(*data, learner="tree")
    assert (beside.rule.shape.root, beside.value, alone.tree) == (alone.rule.shape.root, alone.value, None)


@pytest.mark.parametrize("moved", [0, 2])
@pytest.mark.parametrize("side", [1, -1])
def test_a_rule_that_moves_almost_nobody_is_not_given_the_gain_or_loss_of_its_folds(simulate, moved, side):
    trial = Trial.simulated(*simulate(effect=lambda x: 0.2 + x[:, 0]))
    of_folds = fixed_values(trial, (side * trial.x([0])[:, 0] < 0).astype(int))
    saved = (np.arange(len(trial)) < moved).astype(int)
    values = within_reach(of_folds, trial, saved).doubly_robust
    assert of_folds.doubly_robust.gain.value * side > 0.4
    assert abs(values.gain.value) <= 8 * moved / len(trial)
    assert values.rule.value - values.everyone[0].value == pytest.approx(values.gain.value)
    assert np.isnan(values.gain.low) == (moved == 0)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_intervals_allow_for_a_lucky_arm_and_for_what_the_folds_missed(simulate, lower_is_better):
    trial = Trial.simulated(*simulate(effect=lambda x: 0.2 + x[:, 0]))
    trial = replace(trial, labels=replace(trial.labels, lower_is_better=lower_is_better))
    x, sign = trial.x([0])[:, 0], -1 if lower_is_better else 1
    of_folds = fixed_values(trial, (x < -1.5).astype(int))

    def reach(values):
        """In standard errors: to the worse end, and to the better one."""
        return sorted(
            sign * (end - values.rule.value) / values.rule.se for end in (values.rule.low, values.rule.high)
        )

    one_arm = within_reach(of_folds, trial, np.zeros(len(trial), int)).doubly_robust
    assert one_arm.rule.value == one_arm.everyone[0].value
    assert reach(one_arm) == pytest.approx([norm.ppf(0.025 / 2), norm.ppf(0.975)])

    saved, held_out = (x < -0.2).astype(int), of_folds.doubly_robust
    lead = fixed_values(trial, saved).doubly_robust.gain.value - held_out.gain.value
    values = within_reach(of_folds, trial, saved).doubly_robust
    assert lead > 0.1
    assert (values.gain.value, values.gain.low) == (held_out.gain.value, held_out.gain.low)
    assert values.gain.high == pytest.approx(held_out.gain.high + lead)
    assert reach(values) == pytest.approx([norm.ppf(0.025), norm.ppf(0.975) + lead / values.rule.se])
