import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from mlhet import fit_rule
from mlhet.core.treatment.rules.learning import learn
from mlhet.core.treatment.rules.rule import learn_rule
from mlhet.core.treatment.rules.value import held_out_values
from mlhet.core.treatment.trial.baseline import contrasts
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def ring(x):
    return np.where(x[:, 0] ** 2 + x[:, 1] ** 2 < 1.4, 1.0, -1.0)


def test_the_rule_is_in_the_markers_own_units(simulate):
    x, arm, outcome = simulate(n=3000, p=2, effect=lambda x: x[:, 0] - 0.5)
    fit = fit_rule(50 + 10 * x, arm, outcome, markers=[0], kernel="linear")
    assert -fit.rule.boundary.intercept / fit.rule.boundary.weights[0] == pytest.approx(55, abs=1)
    assert fit.rule.recommend([[40], [70]]).tolist() == [-1, 1]
    assert dict(zip(fit.trial.labels.arms, fit.shares, strict=True))[1] == pytest.approx(0.31, abs=0.04)


def test_the_value_is_near_the_truth_also_with_unequal_arms(simulate):
    values = fit_rule(*simulate(n=4000, share=0.75), kernel="linear").held_out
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
    fit = fit_rule(x, arm, rng.normal(3 * x[:, 0]), propensity=chance, treated="new", kernel="linear")
    assert [each.value for each in fit.held_out.weighted.everyone] == pytest.approx([0, 0], abs=0.2)


def test_no_patient_is_judged_by_a_rule_that_saw_them(simulate):
    trial, seen = Trial.simulated(*simulate(n=100)), []

    def learn_and_record(patients):
        seen.extend(patients.benefit)
        return learn_rule(patients, [0], kernel="linear", work=Work())

    held_out_values(trial, learn_and_record, seed=0, jobs=1, work=Work())
    assert sorted(seen) == sorted(np.repeat(trial.benefit, 4))


def test_a_rule_that_fits_noise_shows_no_gain(simulate):
    fits = [
        fit_rule(*simulate(n=150, p=30, effect=lambda x: 0, seed=seed), kernel="linear") for seed in range(8)
    ]
    assert np.mean([fit.held_out.doubly_robust.gain.value for fit in fits]) < 0.05


def test_lower_is_better_mirrors_the_values(simulate):
    x, arm, outcome = simulate()
    higher, lower = fit_rule(x, arm, outcome), fit_rule(x, arm, -outcome, lower_is_better=True)
    assert (lower.value.low, lower.value.high) == (-higher.value.high, -higher.value.low)
    assert lower.held_out.doubly_robust.gain == higher.held_out.doubly_robust.gain
    assert lower.shares == higher.shares


def test_auto_takes_the_gaussian_kernel_only_for_a_curved_rule(simulate):
    assert fit_rule(*simulate(n=600), markers=[0, 1]).rule.kernel == "linear"
    rule = fit_rule(*simulate(n=600, effect=ring), markers=[0, 1]).rule
    new = simulate(seed=1)[0][:, :2]
    assert rule.kernel == "gaussian"
    assert np.mean(rule.recommend(new) == ring(new)) > 0.88


def test_a_linear_rule_finds_a_small_group_that_needs_the_other_arm(simulate):
    data = simulate(n=3000, p=2, effect=lambda x: 0.7 - np.tanh(x[:, 0]))
    assert fit_rule(*data, markers=[0], kernel="linear").rule.recommend([[0], [2]]).tolist() == [1, -1]


@pytest.mark.parametrize("p", [2, 6])
def test_a_gaussian_rule_holds_no_patient_and_agrees_with_its_svm(simulate, p):
    trial = Trial.simulated(*simulate(n=600, p=p, effect=ring))
    x, new = trial.markers.values, simulate(n=2000, p=p, seed=1)[0]
    exact = learn(x, contrasts(trial), trial.arm, kernel="gaussian", work=Work()).boundary
    shared = learn_rule(trial, range(p), kernel="gaussian", work=Work()).boundary
    assert_allclose(cdist(exact.centres, exact.scaling(x)).min(axis=1), 0, atol=1e-6)
    assert cdist(shared.centres, shared.scaling(x)).min() > 1e-4
    assert np.mean(np.sign(shared(new)) == np.sign(exact(new))) > 0.95


def test_constant_markers_give_everyone_the_better_arm(simulate):
    x, arm, outcome = simulate(effect=lambda x: -1)
    fit = fit_rule(np.ones_like(x), arm, outcome)
    assert set(fit.rule.recommend(x)) == {-1}
    assert "the same for everyone: give arm -1" in " ".join(repr(fit).split())


@pytest.mark.parametrize("columns", [2, 4])
def test_a_rule_reads_an_array_like_the_one_that_it_was_fitted_on(simulate, columns):
    x, arm, outcome = simulate(p=columns)
    rule = fit_rule(x, arm, outcome, markers=[1, 0], kernel="linear").rule
    assert np.mean(rule.recommend(x) == np.sign(x[:, 0] - x[:, 1])) > 0.9
