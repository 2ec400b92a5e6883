import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlhet import explore_trial
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work
from mlhet.views import report_of


def test_markers_are_ranked_and_adjusted(simulate):
    result = explore_trial(*simulate(n=800, p=6, effect=lambda x: 0.5 * x[:, 2] + 0.2 * np.sign(x[:, 4])))
    assert [each.name for each in result.markers if each.modifies] == ["X3", "X5"]
    p_values = [each.p_value for each in result.markers]
    assert p_values == sorted(p_values)
    assert [each.p_adjusted for each in result.markers] == pytest.approx(
        stats.false_discovery_control(p_values)
    )
    assert result.heterogeneity_p < 1e-9


@pytest.mark.parametrize(
    ("effect", "said"),
    [
        (lambda x: 0.5, "no clear sign that the effect varies"),
        (
            lambda x: 0.7 + 0.5 * np.tanh(x[:, 0]),
            "with X1 (overall p < 0.0001), but it was not shown that another arm",
        ),
        (
            lambda x: np.where(x[:, 0] > 1.28, -0.7, 0.4),
            "with X1 (overall p < 0.0001), enough to change which arm",
        ),
        (lambda x: 0.4 * np.sign(x[:, 0] * x[:, 1]), "no one of them stands out"),
    ],
)
def test_the_verdict_says_what_changes(simulate, effect, said):
    report = report_of(explore_trial(*simulate(n=1_500, effect=effect)))
    assert said in report.verdict
    assert "exploratory" in report.cautions[-1]


def test_many_weak_markers_show_in_the_overall_test(simulate):
    result = explore_trial(*simulate(n=600, p=40, effect=lambda x: 0.06 * x.sum(axis=1)))
    assert result.heterogeneity_p < 0.01


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_subgroups_agree_with_plain_differences_of_means(lower_is_better):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"stage": rng.choice(["I", "II"], 4_000), "arm": rng.choice(["new", "old"], 4_000)})
    table["y"] = rng.normal((table.arm == "new") * np.where(table.stage == "I", 2, -0.5))
    data = report_of(explore_trial(table, "arm", "y", markers="stage", lower_is_better=lower_is_better)).data
    assert data["better_arm"] == ("old" if lower_is_better else "new")
    for group in data["markers"][0]["groups"]:
        rows = table[table.stage == group["label"].split()[-1]]
        new, old = (rows.y[rows.arm == arm] for arm in ("new", "old"))
        interval = stats.ttest_ind(new, old, equal_var=False).confidence_interval()
        assert group["n"] == len(rows)
        assert (group["effect"].low, group["effect"].high) == pytest.approx(interval, abs=0.01)
        assert group["everyone"]["new"].value == pytest.approx(new.mean(), abs=0.01)


def test_each_label_names_just_the_patients_that_it_counts(simulate):
    x, arm, outcome = simulate(n=900)
    table = pd.DataFrame({"lab": np.exp(x[:, 0]), "count": np.maximum(x[:, 1].round(), 0), "same": 3.0})
    table.loc[:49, "lab"] = np.nan
    for marker in explore_trial(table, arm, outcome, missing="impute").markers:
        assert sum(group.n for group in marker.groups) == 900
        for group in marker.groups:
            query = (
                group.label.replace("lab is missing", "lab != lab").replace("≤", "<=").replace(" is ", " == ")
            )
            assert len(table.query(query)) == group.n


def test_a_subgroup_without_an_arm_has_no_effect(simulate):
    _, arm, outcome = simulate()
    site = np.where((np.arange(400) < 20) & (arm > 0), "small", "large")
    result = explore_trial(pd.DataFrame({"site": site}), arm, outcome)
    assert np.isnan(result.markers[0].groups[1].effects[0].value)
    assert "n/a" in repr(result)


def test_order_names_units_and_cores_change_nothing():
    rng = np.random.default_rng(1)
    x, given = rng.normal(size=(450, 3)), rng.integers(3, size=450)
    outcome, rows = rng.normal((given == 2) * 0.4 * x[:, 0]), rng.permutation(450)
    first = explore_trial(x, given, outcome, jobs=1)
    second = explore_trial(np.exp(x[rows]), np.array(list("zya"))[given[rows]], 1e9 * outcome[rows], jobs=3)
    assert second.heterogeneity_p == pytest.approx(first.heterogeneity_p)
    assert [each.p_value for each in second.markers] == pytest.approx(
        [each.p_value for each in first.markers]
    )


def test_it_can_be_cancelled(simulate):
    work = Work()
    work.cancel()
    with pytest.raises(Cancelled):
        explore_trial(*simulate(), work=work)
