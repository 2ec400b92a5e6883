from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge

from mlhet.core.stats.folds import deal_folds
from mlhet.core.stats.ridge import PENALTIES
from mlhet.core.treatment.selection.findings import Evidence
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.methods import forward_method
from mlhet.core.treatment.selection.published.fold_test import fold_tests
from mlhet.core.treatment.selection.published.net_benefit import net_benefit
from mlhet.core.treatment.selection.published.permutation import (
    cells_of,
    random_state,
    shuffle_within,
    split_candidate,
)
from mlhet.core.treatment.trial import baseline
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def test_forward_selection_breaks_ties_by_the_statistic_and_stops():
    p_and_statistic = {0: (0.001, 1.0), 1: (0.001, 2.0), 2: (0.06, 9.0)}
    asked = []

    def test(existing, candidate, hopeful):
        asked.append(existing)
        p, statistic = p_and_statistic[candidate]
        return Evidence(candidate, statistic, p, np.empty(0), 0, 0, 0)

    test.shortlist = lambda existing, candidates: set(candidates)
    test.pair = lambda existing, candidates: ()
    assert forward_method("published").forward(test, [7], [0, 1, 2], Settings(jobs=1), Work()) == (1, 0)
    assert asked == [(7,)] * 3 + [(7, 1)] * 2 + [(7, 1, 0)]


@pytest.mark.parametrize(("p", "selected"), [(0.004, 0), (0.006, None)])
def test_candidates_off_the_shortlist_still_count_in_the_adjustment(p, selected):
    def test(existing, candidate, hopeful):
        return Evidence(candidate, 1.0, p, np.zeros(1), p_modifier=p)

    test.shortlist = lambda existing, candidates: {0}
    assert forward_method("crossfit").next_marker(test, (), range(10), Settings(jobs=1), Work()) == selected


def test_the_nbi_is_welchs_comparison_of_the_gain_and_loss_groups():
    rng = np.random.default_rng(1)
    old, new, arm = rng.choice([-1.0, 1.0], (3, 200))
    benefit, propensity = rng.normal(size=200), rng.uniform(0.2, 0.8, 200)
    gain, loss = (old != new) & (arm == new), (old != new) & (arm == old)
    _, t, *sizes = net_benefit(old, new, arm, benefit, np.full(200, 0.5))
    assert t == pytest.approx(stats.ttest_ind(benefit[gain], benefit[loss], equal_var=False).statistic)
    assert sizes == [gain.sum(), loss.sum()]
    first, second = (np.average(benefit[group], weights=1 / propensity[group]) for group in (gain, loss))
    assert net_benefit(old, new, arm, benefit, propensity)[0] == pytest.approx(first - second)
    assert net_benefit(old, old, arm, benefit, propensity) == (0, 0, 0, 0)


def test_permutations_stay_within_cells_and_are_uniform():
    cell, donor, seen = np.array([0, 1, 0, 1, 0]), np.zeros(5, np.int64), Counter()
    cells, state = cells_of(cell), random_state(np.random.default_rng(0))
    for _ in range(6000):
        shuffle_within(*cells, state, donor)
        seen[tuple(donor)] += 1
    assert all(sorted(each) == [0, 1, 2, 3, 4] and (cell[list(each)] == cell).all() for each in seen)
    assert len(seen) == 12
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_a_candidate_is_split_by_least_squares_on_any_scale():
    existing, candidate = np.random.default_rng(2).normal(size=(2, 50, 2))
    fitted, residual = split_candidate(existing * [1e7, 1e-7], candidate)
    assert_allclose(fitted, LinearRegression().fit(existing, candidate).predict(existing))
    assert_allclose(fitted + residual, candidate)


def test_folds_are_balanced_in_each_arm_whichever_is_called_treated():
    arm = np.random.default_rng(3).choice([-1.0, 1.0], 103, p=[0.2, 0.8])
    fold = deal_folds(arm, 5, np.random.default_rng(0))
    assert all(np.ptp(np.bincount(fold[arm == a])) <= 1 for a in (1, -1))
    assert_array_equal(fold, deal_folds(-arm, 5, np.random.default_rng(0)))


@pytest.mark.parametrize(("n", "p"), [(40, 2), (15, 12)])
def test_the_baseline_is_the_ridge_with_the_least_leave_one_out_error(n, p):
    rng = np.random.default_rng(4)
    x, weights = rng.normal(size=(n, p)), rng.uniform(1, 4, n)
    y, weights = rng.normal(2 * x[:, 0] ** 2 + x[:, 1]), weights / weights.mean()
    terms = np.hstack([stats.zscore(x), stats.zscore(stats.zscore(x) ** 2)])

    def error(alpha):
        others = ~np.eye(n, dtype=bool)
        fits = (Ridge(alpha).fit(terms[kept], y[kept], weights[kept]) for kept in others)
        return weights @ (y - [fit.predict(terms[[i]])[0] for i, fit in enumerate(fits)]) ** 2

    expected = Ridge(min(n * PENALTIES, key=error)).fit(terms, y, weights).predict(terms)
    assert_allclose(baseline.fit_baseline(x, y, weights)(x), expected, atol=1e-8)


def test_the_published_test_permutes_within_arms(simulate):
    """A candidate that is constant within each arm cannot change, so every null must equal its statistic."""
    x, arm, outcome = simulate(n=300)
    x[:, 1] = arm
    test = fold_tests(Trial.simulated(x, arm, outcome), Settings(permutations=20), Work())[0]
    assert all(
        len(set(test.trial.arm[cell])) == 1 for cell in np.split(test.cells.members, test.cells.starts[1:-1])
    )
    evidence = test((), 1)
    assert_allclose(evidence.null, evidence.statistic)
