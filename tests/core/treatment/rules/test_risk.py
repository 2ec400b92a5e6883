import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from mlhet import fit_rule, load_rule, recommend, save_rule
from mlhet.core.treatment.rules.learners import risk
from mlhet.core.treatment.rules.learners.terms import OddsRatioModel, sum_of_terms
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.terms.bins import values_by_name
from mlhet.core.treatment.terms.posterior import fit_terms
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.work import Work
from mlhet.views.treatment.picture import benefit_blocks


def deaths(n, log_odds_ratio=lambda x: -0.7, seed=0):
    """Six markers add a little each to the risk. Returns the table, and the true risks by arm."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef"))
    untreated = -1.5 + 0.5 * table.sum(axis=1).to_numpy()
    risks = expit(np.column_stack([untreated, untreated + log_odds_ratio(table)]))
    arm = rng.integers(2, size=n)
    died = (rng.random(n) < risks[np.arange(n), arm]).astype(int)
    return table.assign(arm=np.array(["control", "drug"])[arm], died=died), risks


def trial_of(table, **options):
    return make_trial(table[list("abcdef")], table.arm, table.died, good=0, **options)


def learned(trial):
    return learn_rule(trial, trial.candidates, Learning(), work=Work())


@pytest.fixture(scope="module")
def costly():
    table, risks = deaths(4000)
    fit = fit_rule(table, "arm", "died", markers=list("abcdef"), good=0, cost={"drug": 0.08})
    return table, risks, fit


def test_with_one_odds_ratio_and_a_cost_those_at_high_risk_are_treated(costly):
    table, risks, fit = costly
    benefit = risks[:, 0] - risks[:, 1] - 0.08
    best = np.maximum(benefit, 0).mean()
    lost = best - np.mean(benefit * (fit.rule.recommend(table) == "drug"))
    assert lost < 0.25 * (best - max(benefit.mean(), 0))
    assert fit.rule.shape.by_odds_ratio > 0.5
    predicted = fit.rule.scores(table) * (1 if fit.rule.labels.names[0] == "drug" else -1)
    assert np.mean((predicted - benefit) ** 2) < 0.35 * benefit.var()


def test_the_risk_is_the_percentage_with_a_bad_outcome_midway_between_the_arms(costly):
    _, risks, fit = costly
    table, _ = deaths(4000)
    found = fit.rule.shape.risk(values_by_name(fit.rule.encode(table)))
    assert np.abs(found - 100 * expit(logit(risks).mean(axis=1))).mean() < 2


def test_a_saved_rule_holds_its_risk_and_says_so(costly, tmp_path):
    table, _, fit = costly
    save_rule(fit, tmp_path / "rule.json")
    assert_array_equal(load_rule(tmp_path / "rule.json").scores(table), fit.rule.scores(table))
    saved = json.loads((tmp_path / "rule.json").read_text())
    assert "risk of a bad outcome" in saved["score"]["risk"]["meaning"]
    words = fit.rule.shape.describe(fit.markers, fit.rule.labels.names).text
    assert "Give drug if baseline risk (%) is above" in words


def test_the_report_draws_the_benefit_along_the_risk(costly):
    fit = costly[-1]
    chart = next(benefit_blocks(fit, fit.rule.shape.describe(fit.markers, fit.rule.labels.names)))
    assert chart.title == "Predicted benefit of control over drug, by baseline risk (%)"
    line = chart.series[0]
    assert len(line.x) == 20 and line.y[0] > 0 > line.y[15]


def test_a_marker_that_turns_the_odds_ratio_round_outweighs_the_model_with_one():
    table, _ = deaths(3000, lambda x: np.where(x.a > 0, 1.0, -1.0))
    rule = learned(trial_of(table))
    assert rule.shape.by_odds_ratio < 0.01
    assert np.mean((rule.recommend(table) == "drug") == (table.a <= 0)) > 0.9


def test_the_odds_ratio_model_is_a_logistic_regression_with_a_prior_on_the_arms_slopes():
    table, _ = deaths(300)
    trial = trial_of(table, cost={"drug": 0.1})
    log_odds = trial.measured.values.sum(axis=1)
    centred = log_odds - log_odds.mean()

    def design(given):  # each column times its prior's SD
        arms = np.eye(2)[given]
        return np.column_stack([10 * arms, 0.5 * arms * centred[:, None], 10 * centred])

    died = trial.benefit < trial.benefit.max() - 0.5
    peer = LogisticRegression(fit_intercept=False, tol=1e-10, max_iter=1000).fit(design(trial.given), died)
    alive = np.column_stack([peer.predict_proba(design(np.full(300, code)))[:, 0] for code in range(2)])
    expected = alive - 0.1 * (np.array(trial.labels.names) == "drug")
    found = risk.odds_ratio_model(trial, log_odds)
    assert_allclose(found @ [1, -1], expected @ [1, -1], atol=1e-5)


def test_a_site_that_goes_with_the_arm_does_not_pass_for_an_odds_ratio():
    rng, sicker = np.random.default_rng(0), np.arange(4000) % 2
    arm = (rng.random(4000) < np.where(sicker, 0.8, 0.2)).astype(int)
    died = (rng.random(4000) < np.where(sicker, 0.5, 0.1)).astype(int)
    table = pd.DataFrame({"age": rng.normal(size=4000), "site": sicker, "arm": arm, "died": died})
    trial = make_trial(table, "arm", "died", (), ["age"], good=0, site="site")
    benefit = risk.odds_ratio_model(trial, trial.measured.values[:, 0])
    assert abs(np.mean(benefit @ [1, -1])) < 0.06  # 3 standard errors; the arms' crude risks differ by 0.24


def test_the_points_are_the_weighted_mean_of_the_two_models():
    trial = trial_of(deaths(600, lambda x: x.a)[0])
    markers, scores = trial.measured, trial.learning_scores.by_arm
    posterior, other = fit_terms(markers, scores, Work()), np.outer(markers.values[:, -1] > 0, [0.3, -0.1])

    def benefit(weight):
        rule = sum_of_terms(markers, scores, posterior, None, OddsRatioModel(other, weight))
        return rule.by_arm(markers) @ [1, -1]

    # One bin straddles the step, and the smallest tables are left out.
    assert np.abs(benefit(0.4) - 0.6 * benefit(0) - 0.4 * other @ [1, -1]).mean() < 0.015


def test_an_arm_that_is_only_noisier_does_not_make_the_risk_a_modifier():
    """The risk is fitted to the very outcomes whose effect it is then tried on."""
    z = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        arm = rng.integers(2, size=400)
        trial = make_trial(rng.normal(size=(400, 20)), arm, rng.normal(0, 1 + 2 * arm))
        score = risk.fit_risk(trial, trial.measured, ())(values_by_name(trial.measured))
        contrast = trial.learning_scores.by_arm @ ([1, -1] if trial.labels.arms[0] else [-1, 1])
        z.append(np.corrcoef(score, contrast)[0, 1] * np.sqrt(400))
    assert abs(np.mean(z)) < 3 / np.sqrt(20)


def test_an_observational_rule_has_no_answer_where_an_arm_had_no_chance(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["severity", "gene"])
    arm = rng.random(1500) < expit(2.5 * table.severity)
    outcome = rng.normal(table.severity + arm * table.gene)
    save_rule(fit_rule(table, arm.astype(int), outcome, observational=True), tmp_path / "rule.json")
    new, rule = {"severity": [0, 0, 2.6, -2.6], "gene": [1, -1, 1, 1]}, load_rule(tmp_path / "rule.json")
    assert rule.recommend(new).tolist() == [1, 0, None, None]
    found = recommend(rule, new)
    assert found.recommended == ["1", "0", None, None]
    assert found.outside_overlap.tolist() == [False, False, True, True]
