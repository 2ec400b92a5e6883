import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.errors import Cancelled, InputError
from mlhet.core.studies.nbi.trials import ten_candidates
from mlhet.core.svm.active_set import TIE
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.published.fold_test import Permutations, fold_tests
from mlhet.core.treatment.selection.published.nbi import PublishedNbi
from mlhet.core.treatment.selection.published.permutation import shuffle_within
from mlhet.core.treatment.selection.published.rules import GRID, linear_accuracy, tune_gaussian
from mlhet.core.treatment.selection.published.shortcuts import selected_markers
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def trial_of(n=400, seed=0, scenario="linear"):
    return ten_candidates(scenario, False).trial(n, np.random.default_rng(seed))


def first_fold(trial, **settings):
    return fold_tests(trial, Settings(**{"permutations": 100, "fdr": 0.1, **settings}), Work())[0]


def grid_search(fold, x, kernel="linear"):
    """The rule as scikit-learn tunes it, with the accuracy unweighted."""
    trial, size = fold.trial, fold.size
    cost = (trial.benefit + abs(trial.benefit.min()) + 0.001) / 0.5
    search = GridSearchCV(
        SVC(kernel=kernel, tol=1e-7),
        {"C": GRID} if kernel == "linear" else {"C": GRID, "gamma": GRID},
        scoring=lambda rule, x, arm: np.sum(rule.predict(x) == arm),
        cv=PredefinedSplit(np.repeat(np.arange(5), np.diff(fold.training.starts))),
    )
    with warnings.catch_warnings():  # the scorer ignores the weights, as the paper's does
        warnings.filterwarnings("ignore", ".*sample_weight", UserWarning)
        return search.fit(x[:size], trial.arm[:size], sample_weight=cost[:size])


def welch(fold, old, new):
    arm, benefit, _ = fold.held_out
    gain, loss = (benefit[(old != new) & (arm == rule)] for rule in (new, old))
    if min(len(gain), len(loss)) < 5:
        return 0, 0
    return gain.mean() - loss.mean(), ttest_ind(gain, loss, equal_var=False).statistic


@pytest.mark.parametrize("seed", range(3))
def test_the_statistic_and_its_nulls_are_scikit_learns(seed):
    fold = first_fold(trial_of(seed=seed), permutations=2)
    x = fold.trial.x([1, 0])

    def arms(x):
        return np.where(grid_search(fold, x).decision_function(x[fold.size :]) > TIE, 1, -1)

    test = Permutations(fold, (1,), 0)
    state, old = test._state.copy(), arms(x[:, :1])
    test.run_until(2)
    assert (test.nbi, test.statistic) == pytest.approx(welch(fold, old, arms(x)))

    fitted = np.polyval(np.polyfit(x[:, 0], x[:, 1], 1), x[:, 0])
    for null in test.evidence().null:
        donor = np.zeros(len(x), np.int64)
        shuffle_within(*fold.cells, state, donor)
        assert np.array_equal(fold.trial.arm[donor], fold.trial.arm)
        permuted = np.c_[x[:, 0], fitted + (x[:, 1] - fitted)[donor]]
        assert null == pytest.approx(welch(fold, old, arms(permuted))[1])


def test_every_cost_gets_scikit_learns_accuracy():
    fold = first_fold(trial_of())
    x = fold.trial.x([0, 1, 2])
    theirs = 5 * grid_search(fold, x).cv_results_["mean_test_score"]
    assert linear_accuracy(fold.training, x[: fold.size].T) == pytest.approx(theirs)


@pytest.mark.parametrize("markers", [[0], [0, 1, 2, 3]], ids=["low rank", "full rank"])
def test_the_gaussian_rule_is_scikit_learns(markers):
    fold = first_fold(trial_of(scenario="binary"), kernel="gaussian")
    x = fold.trial.x(markers)
    search = grid_search(fold, x, "rbf")
    best = search.best_params_
    assert tune_gaussian(fold.training, x[: fold.size].T, Work()) == (best["C"], best["gamma"])
    assert np.mean(fold.recommend(x) == search.predict(x[fold.size :])) > 0.99


def test_each_fifth_trains_once_and_is_stratified():
    trial = trial_of()
    folds = fold_tests(trial, Settings(), Work())
    assert sorted(np.concatenate([fold.training.patients for fold in folds])) == list(range(400))
    assert [(fold.size, fold.training.arm.sum()) for fold in folds] == [(80, 0)] * 5


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_stopping_early_gives_the_start_of_the_same_nulls(kernel):
    trial = trial_of()
    early, whole = (first_fold(trial, kernel=kernel, permutations=40, fdr=fdr)((), 7) for fdr in (0.05, 1))
    assert early.stopped_early and not whole.stopped_early
    assert np.array_equal(early.null, whole.null[: len(early.null)])
    assert early.p_value == 3 / len(early.null)
    assert whole.p_value == np.mean(whole.null > whole.statistic) > 0.05


def test_an_unchanged_rule_gets_the_published_p_of_zero_and_is_marked():
    rng = np.random.default_rng(0)
    arm = np.tile([1.0, -1.0], 200)
    evidence = first_fold(Trial.simulated(rng.random((400, 2)), arm, 10 * arm + rng.normal(size=400)))(
        (0,), 1
    )
    assert (evidence.statistic, evidence.p_value, evidence.reallocated) == (0, 0, 0)
    assert evidence.rests_on_ties


@pytest.mark.parametrize(("n", "fdr"), [(200, 0.1), (200, 0.5), (600, 0.1), (600, 0.3)])
def test_the_short_cut_selects_what_the_whole_procedure_does(n, fdr):
    settings = Settings(permutations=100, fdr=fdr, jobs=1)
    for seed in range(2):
        for fold in fold_tests(trial_of(n, seed), settings, Work()):
            whole = PublishedNbi().forward(fold, [9], range(9), settings, Work())
            assert selected_markers(fold, [9], range(9)) == whole


def test_a_categorical_candidate_is_permuted_as_a_block():
    rng = np.random.default_rng(0)
    group, arm = rng.choice(list("abc"), 600), np.tile([1.0, -1.0], 300)
    markers = encode(as_table(np.array([rng.random(600), group], dtype=object).T))
    benefit = arm * np.where(group == "b", 3, -3) + rng.normal(size=600)
    evidence = first_fold(replace(Trial.simulated(markers, arm, benefit), chances=np.full((600, 2), 0.5)))(
        (0,), 1
    )
    assert evidence.p_value == 0 and evidence.nbi > 4 and evidence.value_gain > 1
    assert not evidence.rests_on_ties


def test_it_can_be_cancelled():
    fold = first_fold(trial_of())
    fold.work.cancel()
    with pytest.raises(Cancelled):
        fold((), 0)


@pytest.mark.parametrize(
    ("n", "kernel", "words"), [(48, "linear", "25 in each arm"), (5002, "gaussian", "5,000")]
)
def test_trials_outside_its_limits_are_refused(n, kernel, words):
    with pytest.raises(InputError, match=words):
        first_fold(trial_of(n), kernel=kernel)


def test_a_marker_too_wide_to_solve_unscaled_is_refused_by_name():
    trial = trial_of()
    with pytest.raises(InputError, match="X2"):
        first_fold(Trial.simulated(trial.x([0, 1]) * [1, 1e12], trial.arm, trial.benefit))
