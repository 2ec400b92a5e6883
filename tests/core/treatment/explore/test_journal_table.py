"""The subgroups as a paper prints them: a control, cut-points, events and ratios."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats.contingency import relative_risk

from mlhet import InputError, explore_trial
from mlhet.views import report_of
from mlhet.views.report import Forest, ReportTable


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(40, 90, 1_800), "arm": rng.choice(["drug", "placebo"], 1_800)})
    return table.assign(died=(rng.random(1_800) < np.where(table.arm == "drug", 0.3, 0.2)).astype(int))


def explored(table, **options):
    return explore_trial(table, "arm", "died", markers="age", good=0, **options)


def test_events_and_ratios_are_those_of_each_two_by_two_table_against_the_control(table):
    report = report_of(explored(table, control="placebo", cuts="age=65,75"))
    groups = report.data["markers"][0]["groups"]
    assert [group["label"] for group in groups] == ["age ≤ 65", "65 < age ≤ 75", "age > 75"]
    for group, (_, rows) in zip(groups, table.groupby(np.digitize(table.age, [65.5, 75.5])), strict=True):
        counts = rows.groupby("arm").died.agg(["sum", "size"])
        assert (group["events"], group["arms"]) == (counts["sum"].to_dict(), counts["size"].to_dict())
        expected, ratio = relative_risk(*counts.to_numpy().ravel().tolist()), group["ratio"]
        assert ratio.value == pytest.approx(expected.relative_risk, rel=0.01)
        assert (ratio.low, ratio.high) == pytest.approx(expected.confidence_interval(), rel=0.02)
        risks = counts["sum"] / counts["size"]
        assert group["effect"].value == pytest.approx(risks.placebo - risks.drug, abs=0.002)
    assert report.data["effect"].high < 0  # the control stays, though it is the better arm
    assert report.verdict.startswith("On average placebo raises")


def test_the_forest_and_the_table_print_the_same_figures(table):
    report = report_of(explored(table, control="placebo", cuts={"age": [65]}))
    forest = next(block for block in report.blocks() if isinstance(block, Forest))
    printed = next(b for b in report.blocks() if isinstance(b, ReportTable) and "By subgroup" in b.title)
    assert list(forest.details) == ["drug, events/n", "placebo, events/n"]
    assert list(forest.after) == ["Risk ratio", "p"]
    advantages = {row[0]: row[3] for row in printed.rows}
    for label, effect in (*forest.rows, *forest.summaries):
        assert advantages[label].startswith(f"{effect.value:.{forest.digits}f} [")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"control": "sugar"}, "placebo, drug"),
        ({"cuts": "65"}, "such as age=65,75"),
        ({"cuts": "weight=65"}, "not among the markers"),
        ({"cuts": "age=old"}, "1 to 20 numbers"),
        ({"cuts": "age=nan"}, "1 to 20 numbers"),
        ({"cuts": "age=65,200"}, "runs from 40 to 89"),
        ({"cuts": ["age=60", "age=70"]}, "twice"),
    ],
)
def test_a_bad_control_or_cut_point_is_explained(table, options, said):
    with pytest.raises(InputError, match=said):
        explored(table, **options)


@pytest.mark.parametrize(("treated", "has_effect"), [(9, False), (10, True)])
def test_a_subgroup_needs_ten_patients_in_each_arm(table, treated, has_effect):
    few = table.iloc[:300].assign(age=50)
    for arm, size in (("drug", treated), ("placebo", 15)):
        few.loc[few.index[few.arm == arm][:size], "age"] = 80
    group = explored(few).markers[0].groups[-1]
    assert (group.n, np.isfinite(group.effects[0].value)) == (15 + treated, has_effect)


@pytest.mark.parametrize(("control", "comparisons"), [(None, 3), ("b", 2)])
def test_with_three_arms_the_interval_shown_is_the_one_that_the_words_rest_on(control, comparisons):
    """The lead of 2.1 standard errors would be clear with two arms."""
    noise = np.tile(stats.norm.ppf((np.arange(200) + 0.5) / 200), 3)
    arm, marker = np.repeat(list("abc"), 200), np.tile(np.arange(200) % 2, 3)[:, None]
    result = explore_trial(marker, arm, noise + np.repeat([0.21, 0, -0.1], 200), control=control)
    effect = result.overall.effects[0]
    assert effect.value - effect.low == pytest.approx(effect.se * stats.norm.isf(0.025 / comparisons))
    assert effect.low < 0 < effect.value - 1.96 * effect.se
    assert "cannot be told apart" in report_of(result).verdict
