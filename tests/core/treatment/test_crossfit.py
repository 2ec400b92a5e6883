import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from mlhet import InputError, nbi_test
from mlhet.core.errors import in_python, worded
from mlhet.core.treatment.selection.default import crossfit, least_squares
from mlhet.core.treatment.selection.default.interaction import InteractionTest
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, as_worker


def prepared(data, **settings):
    return crossfit.CrossfitTest(Trial.simulated(*data), Settings(**settings), Work())


def refitted(test, features):
    """Each patient's recommendation in each split, by scikit-learn's ridge on the other folds."""
    folds = test.folds
    treats = np.empty((len(folds.fold), len(features)), bool)
    for split, of_group in enumerate(folds.fold):
        fold = np.repeat(of_group, np.diff(folds.bounds))
        for held in (fold == k for k in range(5)):
            fit = Ridge(1).fit(features[~held], np.sign(folds.contrast[~held]), folds.cost[~held])
            treats[split, held] = fit.predict(features[held]) > 0
    return treats


def test_the_gain_is_that_of_rules_refitted_in_every_fold(simulate):
    test = prepared(simulate(n=203, share=0.7), splits=7)
    old, new = (refitted(test, test.standardised[columns].T) for columns in ([0], [0, 1]))
    follows_old, follows_new = (rule == (test.trial.arm > 0) for rule in (old, new))
    evidence = test((0,), 1)
    gains = test.residual / test.trial.propensity * (follows_new * 1 - follows_old)
    assert evidence.value_gain == pytest.approx(gains.mean(), rel=1e-6)
    assert evidence.reallocated == pytest.approx(np.mean(old != new))
    assert evidence.n_gain == pytest.approx(np.sum((old != new) & follows_new) / 7)


def test_the_gaussian_learner_is_a_ridge_on_nystroem_features(simulate):
    test = prepared(simulate(n=150), kernel="gaussian")
    z, rule = test.standardised[:2].T, test.old_rule((0, 1))
    kernel = rbf_kernel(z, z[test.landmarks], gamma=rule.gamma)
    root = np.linalg.cholesky(kernel[test.landmarks] + 1e-3 * np.eye(len(test.landmarks)))
    assert_array_equal(rule.treats, refitted(test, np.hstack([z, np.linalg.solve(root, kernel.T).T])))


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_permuted_value_equals_a_fresh_fit_on_the_permuted_marker(simulate, kernel):
    test = prepared(simulate(n=120), kernel=kernel, permutations=7)
    rule, z = test._cross_fitted((0, 1)), test.standardised[1:2].T
    null = test._permute(rule, 0 * z, z, np.inf, 7, np.random.default_rng(0))
    assert not np.array_equal(rule.markers[1], z[:, 0])
    assert_array_equal(np.sort(rule.markers[1]), np.sort(z[:, 0]))
    fresh = least_squares.learner(rule.markers, test.folds, test.landmarks, rule.gamma)
    least_squares.cross_fit(fresh, test.folds, 0)
    assert null[-1] == pytest.approx(least_squares.value(fresh.treats, test.folds.contrast))


def test_a_true_marker_gets_the_smallest_p_and_a_prognostic_one_is_not_found(simulate):
    result = nbi_test(*simulate(), existing=[0], candidates=[1, 3], permutations=99, seed=0)
    true, prognostic = result.markers
    assert (true.name, true.p_value, true.p_adjusted) == ("X2", 0.01, 0.02)
    assert true.nbi > 1
    assert prognostic.p_value > 0.05
    assert result.significant == ("X2",)


def test_permuting_stops_at_the_fiftieth_null_that_reaches_the_statistic(simulate):
    found = nbi_test(*simulate(), existing=[0, 1], candidates=[2], fdr=0.999).markers[0]
    reached = found.null >= found.statistic - 1e-9
    assert found.stopped_early
    assert (reached.sum(), reached[-1]) == (50, True)
    assert found.p_value >= 50 / len(found.null)


def test_only_the_gaussian_kernel_finds_a_u_shaped_marker(simulate):
    data = simulate(effect=lambda x: 0.7 * (x[:, 0] ** 2 - 1))
    assert nbi_test(*data, candidates=[0, 1], kernel="gaussian").significant == ("X1",)


def test_a_categorical_candidate_is_one_test(simulate):
    x, arm, outcome = simulate(effect=lambda x: np.where(np.abs(x[:, 0]) < 0.6, 0.8, -0.8))
    frame = pd.DataFrame({"band": pd.cut(x[:, 0], [-9, -0.6, 0.6, 9], labels=list("abc")), "constant": 4.0})
    band, constant = nbi_test(frame, arm, outcome).markers
    assert (band.p_value, constant.p_value, constant.value_gain) == (0.001, 1, 0)


def test_results_depend_on_neither_the_cores_nor_the_batches(simulate, monkeypatch):
    first = nbi_test(*simulate(), existing=0, permutations=120, jobs=1)
    monkeypatch.setattr(crossfit, "_PRODUCTS_PER_BATCH", 1e5)
    second = nbi_test(*simulate(), existing=0, permutations=120, jobs=3)
    for one, other in zip(first.markers, second.markers, strict=True):
        assert_allclose(one.null, other.null, rtol=0, atol=0)


def test_the_interaction_test_tells_a_shift_or_reversal_from_a_rescaling():
    rng = np.random.default_rng(0)
    x, z = rng.uniform(-1.7, 1.7, (2, 20_000, 1))

    def p(effect, existing):
        return InteractionTest(existing, rng.normal(effect[:, 0]), curved=False)(z)

    assert p((0.5 + x) * (1 + 0.5 * z), x) > 0.001
    assert p(1 + 0.5 * z, x[:, :0]) > 0.001
    assert p(0.5 + x + 0.1 * z, x) < 1e-9
    assert p(0.3 + 0.3 * z, x[:, :0]) < 1e-9


def test_an_effect_that_levels_off_at_zero_is_no_reversal():
    def passes(seed):
        rng = np.random.default_rng(seed)
        z = rng.uniform(-1.7, 1.7, (400, 1))
        contrast = rng.normal(0.3 * np.maximum(z[:, 0], 0))
        return InteractionTest(z[:, :0], contrast, curved=False)(z) <= 0.05

    assert np.mean([passes(seed) for seed in range(2000)]) <= 0.08


@pytest.mark.parametrize(
    ("effect", "noise", "share"),
    [
        (lambda x: np.full(len(x), 0.5), 0, 0.5),
        (lambda x: 0.3 * (1 + np.tanh(x[:, 1])), 0, 0.5),
        (lambda x: 0.5 * x[:, 0], 0.8, 0.75),
    ],
    ids=["one arm is best", "scales the effect", "scales the noise at 3:1"],
)
def test_false_positives_are_rare(simulate, effect, noise, share):
    def rejects(seed):
        x, arm, outcome = simulate(n=300, p=3, effect=effect, seed=seed, share=share)
        outcome += noise * np.random.default_rng([seed, 1]).normal(0, np.exp(x[:, 1]))
        return prepared((x, arm, outcome), seed=seed, permutations=99)((0,), 1).p_value <= 0.05

    with as_worker():
        assert np.mean([rejects(seed) for seed in range(300)]) <= 0.07


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"permutations": 9}, "--permutations"),
        ({"permutations": 10**9}, "--permutations"),
        ({"fdr": 0}, "--fdr"),
        ({"fdr": float("nan")}, "--fdr"),
        ({"splits": 0}, "--splits"),
        ({"kernel": "cubic"}, "--kernel"),
        ({"method": "sas"}, "--method"),
        ({"seed": -1}, "--seed"),
    ],
)
def test_bad_settings_name_their_option(simulate, options, option):
    with pytest.raises(InputError, match=worded(option, in_python)) as caught:
        nbi_test(*simulate(n=60), **options)
    assert caught.value.option == option


def test_the_vectorised_exponential_is_accurate():
    t = np.linspace(0, 100, 2001)
    assert_allclose([least_squares._decay(each) for each in t], np.exp(-t), rtol=0, atol=1e-12)
