import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from mlhet import InputError, fit_rule
from mlhet.core.treatment.rules.learners.owl import learn, learn_owl
from mlhet.core.treatment.trial.baseline import contrasts
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def ring(x):
    return np.where(x[:, 0] ** 2 + x[:, 1] ** 2 < 1.4, 1.0, -1.0)


def test_the_rule_is_in_the_markers_own_units(simulate):
    x, arm, outcome = simulate(n=3000, p=2, effect=lambda x: x[:, 0] - 0.5)
    fit = fit_rule(50 + 10 * x, arm, outcome, markers=[0], kernel="linear")
    assert -fit.rule.shape.intercept / fit.rule.shape.weights[0] == pytest.approx(55, abs=1)
    assert fit.rule.recommend([[40], [70]]).tolist() == [-1, 1]
    assert dict(zip(fit.trial.labels.arms, fit.shares, strict=True))[1] == pytest.approx(0.31, abs=0.04)


def test_auto_takes_the_gaussian_kernel_only_for_a_curved_rule(simulate):
    assert fit_rule(*simulate(n=600), markers=[0, 1], learner="owl").rule.kernel == "linear"
    rule = fit_rule(*simulate(n=600, effect=ring), markers=[0, 1], learner="owl").rule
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
    shared = learn_owl(trial, range(p), kernel="gaussian", seed=0, work=Work())
    assert_allclose(cdist(exact.centres, exact.scaling(x)).min(axis=1), 0, atol=1e-6)
    assert cdist(shared.centres, shared.scaling(x)).min() > 1e-4
    assert np.mean(np.sign(shared(new)) == np.sign(exact(new))) > 0.95


def test_a_kernel_or_weights_imply_owl_and_contradict_another_learner(simulate):
    assert fit_rule(*simulate(n=100), weights="shifted").rule.kernel == "linear"
    with pytest.raises(InputError, match='kernel= is for learner="owl"'):
        fit_rule(*simulate(n=100), learner="tree", kernel="linear")


def test_owl_refuses_three_arms(simulate):
    x, _, outcome = simulate(n=90)
    with pytest.raises(InputError, match="compares two arms"):
        fit_rule(x, np.arange(90) % 3, outcome, learner="owl")
