import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from mlhet import InputError, OutcomeWeightedLearner, TermsLearner, TreeLearner, fit_rule
from mlhet.core.treatment.rules.learners import owl
from mlhet.core.treatment.trial.baseline import contrasts
from mlhet.core.treatment.trial.patients import Trial


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize("weights", ["residual", "shifted"])
def test_it_is_the_weighted_svm(simulate, kernel, weights):
    x, arm, outcome = simulate(n=200, share=0.6)
    contrast = (
        arm * (outcome + abs(outcome.min()) + 0.001) / np.where(arm > 0, np.mean(arm > 0), np.mean(arm < 0))
    )
    if weights == "residual":
        contrast = contrasts(Trial.simulated(x, arm, outcome))
    svc = SVC(kernel="linear" if kernel == "linear" else "rbf", C=2, gamma=0.3, tol=1e-8)
    svc.fit(scale(x), np.sign(contrast), np.abs(contrast) / np.abs(contrast).mean())
    ours = OutcomeWeightedLearner(kernel=kernel, weights=weights, C=2, gamma=0.3).fit(x, outcome, arm=arm)
    assert_allclose(ours.decision_function(x), svc.decision_function(scale(x)), atol=5e-3)


@pytest.mark.parametrize("names", [("a", "b"), ("b", "a"), (0, 1), (True, False)])
def test_it_answers_in_the_arms_own_values(simulate, names):
    x, arm, outcome = simulate()
    learner = OutcomeWeightedLearner().fit(x, outcome, arm=np.where(arm > 0, *names))
    assert np.mean(learner.predict(x) == np.where(x[:, 0] > x[:, 1], *names)) > 0.9
    assert_array_equal(learner.predict(x), learner.classes_[(learner.decision_function(x) > 0) * 1])
    assert_allclose(x @ learner.coef_ + learner.intercept_, learner.decision_function(x), atol=1e-12)


def test_the_score_is_the_mean_outcome_of_those_who_followed_the_rule(simulate):
    x, _, outcome = simulate()
    arm = np.tile([1, -1], 200)
    learner = OutcomeWeightedLearner(lower_is_better=True).fit(x, outcome, arm=arm)
    assert learner.score(x, outcome, arm=arm) == pytest.approx(-outcome[learner.predict(x) == arm].mean())


def test_clone_pickle_and_pipeline(simulate):
    x, arm, outcome = simulate()
    learner = OutcomeWeightedLearner(kernel="gaussian", C=1.0)
    with pytest.raises(NotFittedError):
        learner.predict(x)
    pipeline = make_pipeline(StandardScaler(), clone(learner))
    pipeline.fit(x, outcome, outcomeweightedlearner__arm=arm)
    fitted = pickle.loads(pickle.dumps(clone(learner).fit(x, outcome, arm=arm)))
    assert_array_equal(pipeline.predict(x), fitted.predict(x))
    assert fitted.get_params() == learner.get_params()
    assert not hasattr(fitted, "coef_")


def test_searches_get_the_arms_from_y_or_by_routing(simulate):
    x, arm, outcome = simulate(effect=lambda x: np.abs(x[:, 0]) * 2 - 1.4)
    search = GridSearchCV(
        OutcomeWeightedLearner(C=1), {"kernel": ["linear", "gaussian"]}, error_score="raise"
    )
    scores = search.fit(x, np.column_stack([arm, outcome])).cv_results_["mean_test_score"]
    assert search.best_params_ == {"kernel": "gaussian"}
    named = pd.DataFrame({"arm": np.where(arm > 0, "new", "old"), "outcome": outcome})
    assert cross_val_score(OutcomeWeightedLearner(C=1), x, named).mean() == pytest.approx(scores[0])
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(search.fit(x, outcome, arm=arm).cv_results_["mean_test_score"], scores)


def test_a_pipeline_is_scored_with_routing_on(simulate):
    x, arm, outcome = simulate()
    pipeline = make_pipeline(StandardScaler(), OutcomeWeightedLearner(C=1))
    expected = cross_val_score(pipeline, x, np.column_stack([arm, outcome]))
    on_all = pipeline.fit(x, np.column_stack([arm, outcome])).score(x, np.column_stack([arm, outcome]))
    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(pipeline.fit(x, outcome, arm=arm).score(x, outcome, arm=arm), on_all)
        if not sklearn.__version__.startswith("1.6."):  # whose default scorer asks no step of a pipeline
            assert_allclose(cross_val_score(pipeline, x, outcome, params={"arm": arm}), expected)
    learner = OutcomeWeightedLearner(C=1).fit(x, outcome, arm=arm)
    counted = (learner.predict(x) == arm) & (arm > 0)
    assert learner.score(x, outcome, arm, sample_weight=arm > 0) == pytest.approx(outcome[counted].mean())


@pytest.mark.parametrize("gap", [np.nan, -999])
def test_a_missing_outcome_is_not_scored_as_a_bad_one(simulate, gap):
    x, arm, outcome = simulate()
    cured = (outcome > 3) * 1.0
    as_text = np.column_stack([np.where(arm > 0, "new", "old"), cured])
    learner = OutcomeWeightedLearner(C=1, good=1).fit(x, as_text)
    with pytest.raises(InputError, match=r"missing in the outcome \(1\)"):
        learner.score(x, np.r_[gap, cured[1:]], arm=as_text[:, 0])


def test_bad_use_is_explained(simulate):
    x, arm, outcome = simulate()
    with pytest.raises(InputError, match="arms are needed"):
        OutcomeWeightedLearner().fit(x, outcome)
    with pytest.raises(InputError, match="first column is the arm"):
        OutcomeWeightedLearner().fit(x, arm, outcome)
    with pytest.raises(InputError, match="C must be"):
        OutcomeWeightedLearner(C=0).fit(x, outcome, arm=arm)
    with pytest.raises(InputError, match="good"):
        OutcomeWeightedLearner().fit(x, outcome > 3, arm=arm)
    with pytest.raises(ValueError, match="expecting 4 features"):
        OutcomeWeightedLearner().fit(x, outcome, arm=arm).predict(x[:, :2])


@pytest.mark.parametrize(("estimator", "learner"), [(TermsLearner, "terms"), (TreeLearner, "tree")])
def test_an_estimator_learns_the_rule_of_fit_rule_from_text_gaps_and_three_arms(estimator, learner):
    rng, n = np.random.default_rng(0), 450
    x = pd.DataFrame(
        {"a": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)), "b": rng.choice(list("uv"), n)}
    )
    arm = rng.choice(["low", "high", "none"], n)
    outcome = rng.normal(2.0 * (arm == np.where(x.a > 0, "high", np.where(x.b == "u", "low", "none"))))
    fitted = pickle.loads(pickle.dumps(clone(estimator()).fit(x, outcome, arm=arm)))
    advised = fitted.predict(x)
    assert_array_equal(
        advised, fit_rule(x, arm, outcome, learner=learner, missing="impute").rule.recommend(x)
    )
    assert_array_equal(advised, fitted.classes_[fitted.decision_function(x).argmax(axis=1)])
    assert cross_val_score(estimator(), x, pd.DataFrame({"arm": arm, "y": outcome}), cv=2).mean() > 1.5


def test_owl_counts_negative_jobs_back_from_all_cores(simulate, monkeypatch):
    x, arm, outcome = simulate(n=100)
    monkeypatch.setattr("mlhet.core.treatment.rules.estimators.owl.allowed_cores", lambda: 3)
    learn, threads = owl.learn, []
    monkeypatch.setattr(
        owl, "learn", lambda *given, **named: threads.append(named["jobs"]) or learn(*given, **named)
    )
    for jobs in (None, 2, -1, -2, -9):
        OutcomeWeightedLearner(n_jobs=jobs).fit(x, outcome, arm=arm)
    assert threads == [1, 2, 3, 2, 1]
    with pytest.raises(InputError, match="n_jobs"):
        OutcomeWeightedLearner(n_jobs=0).fit(x, outcome, arm=arm)


@pytest.mark.parametrize("estimator", [TermsLearner, TreeLearner, OutcomeWeightedLearner])
def test_the_decision_function_is_positive_for_the_second_arm(simulate, estimator):
    x, arm, outcome = simulate(n=100)
    fitted = estimator().fit(x, outcome, arm=arm)
    assert_array_equal(fitted.predict(x), fitted.classes_[(fitted.decision_function(x) > 0) * 1])


def test_an_estimator_can_be_told_what_stands_for_a_missing_value(simulate):
    x, arm, outcome = simulate(p=1, effect=lambda x: np.where(np.abs(x[:, 0]) < 0.5, -1, 1))
    coded = np.where(np.abs(x) < 0.5, 0.25, x)
    learner = TreeLearner(na=[0.25]).fit(coded, outcome, arm=arm)
    assert learner.predict([[0.25], [np.nan], [0.26]]).tolist() == [-1, -1, 1]


@pytest.mark.parametrize("estimator", [TermsLearner, TreeLearner, OutcomeWeightedLearner])
def test_rows_are_paired_by_position_whatever_their_index(simulate, estimator):
    x, arm, outcome = simulate(n=200)
    propensity, rng = np.where(x[:, 2] > 0, 0.45, 0.55), np.random.default_rng(0)
    expected = estimator(treated=1).fit(x, outcome, arm=arm, propensity=propensity)
    X = pd.DataFrame(x, columns=list("abcd"), index=rng.permutation(200))
    y, given, chance = (pd.Series(each, index=rng.permutation(200)) for each in (outcome, arm, propensity))
    both = pd.DataFrame({"arm": arm, "y": outcome, "p": propensity}, index=rng.permutation(200))
    for arguments in ((y, given, chance), (both,)):
        fitted = estimator(treated=1).fit(X, *arguments)
        assert_allclose(fitted.decision_function(X), expected.decision_function(x))
        assert fitted.score(X, *arguments) == pytest.approx(expected.score(x, outcome, arm, propensity))
