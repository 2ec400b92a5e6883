import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mlhet import explore_trial
from mlhet.core.treatment.explore.risk import risk_ranks
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work
from mlhet.views import report_of


def test_one_odds_ratio_gives_a_benefit_that_grows_with_risk():
    rng = np.random.default_rng(0)
    x, treated = rng.normal(size=(4_000, 4)), rng.integers(2, size=4_000)
    log_odds = 0.6 * x.sum(axis=1) - 2
    result = explore_trial(x, treated, (rng.random(4_000) < expit(log_odds - 0.7 * treated)) * 1, good=0)
    benefits = np.sort(log_odds).reshape(4, -1)
    truths = (expit(benefits) - expit(benefits - 0.7)).mean(axis=1)
    for group, truth in zip(result.baseline_risk.groups, truths, strict=True):
        assert group.effects[0].value == pytest.approx(truth, abs=3 * group.effects[0].se)
    assert "benefit of arm 1 grows with baseline risk" in report_of(result).verdict


def test_a_patients_risk_does_not_see_their_own_outcome(simulate):
    x, arm, outcome = simulate(n=100, p=20)
    before = risk_ranks(Trial.simulated(x, arm, outcome), 0, Work())
    for patient in range(3):
        changed = outcome + 1.5 * (np.arange(100) == patient)
        assert risk_ranks(Trial.simulated(x, arm, changed), 0, Work())[patient] == before[patient]


def test_a_modifier_that_foretells_nothing_is_not_called_risk():
    rng = np.random.default_rng(0)
    x, noise = np.tile(rng.normal(size=(2, 200)), 2)  # so the slope over both arms is just 0.09
    arm = np.repeat([1, -1], 200)
    result = explore_trial(x[:, None], arm, 0.09 * x + arm * (x + noise))
    assert result.markers[0].modifies
    assert result.baseline_risk.p_value == result.baseline_risk.p_prognosis > 0.05
    assert "baseline risk" not in report_of(result).verdict


def test_in_gusto_the_benefit_of_tpa_grows_with_risk(reference_data):
    table = pd.read_csv(reference_data / "trials" / "gusto.csv.gz").query("tx != 'SK+tPA'")
    markers = ["age", "Killip", "sysbp", "pulse", "pmi", "miloc"]
    report = report_of(explore_trial(table, "tx", "day30", markers=markers, good=0, control="SK"))
    risk = report.data["baseline_risk"]
    lowest, *_, highest = (group["effect"].value for group in risk["groups"])
    assert risk["p_value"] < 0.01
    assert lowest < 0.005 < 0.015 < highest
    assert report.data["events"] == {"SK": 1_475, "tPA": 653}
    assert "The absolute benefit of tPA grows with baseline risk" in report.verdict
