"""Censored outcomes, several arms and costs through the commands, and `itr evaluate`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, evaluate_rule, fit_rule, load_rule, save_rule
from mlhet.views.treatment.fitting import verdict

ROLES = ("--arm", "arm", "--outcome", "months", "--event", "status=dead")
MARKERS = "age,sex,stage,ldh,mutation,pdl1"
BY_HAND = {
    "marker": "mutation",
    "in": ["yes"],
    "not_in": ["no"],
    "then": "targeted",
    "else": {"marker": "pdl1", "at_least": 50, "then": "immuno", "else": "chemo"},
}


@pytest.fixture
def first(samples):
    return samples / "survival.csv"


@pytest.fixture
def second(samples):
    return samples / "survival_second.csv"


@pytest.fixture
def written(tmp_path):
    def write(document):
        (tmp_path / "hand.json").write_text(json.dumps(document))
        return tmp_path / "hand.json"

    return write


def words(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def test_from_a_file_to_a_confirmed_rule(mlhet, first, second):
    options = (
        "--markers",
        MARKERS,
        "--horizon",
        "24",
        "--cost",
        "immuno=0.5",
        "--save",
        "rule.json",
        "--json",
    )
    fit = mlhet("itr", "fit", first, *ROLES, *options).json
    assert list(fit["everyone"]) == ["chemo", "immuno", "targeted"]
    sizes = fit["patients_to_confirm_range"]
    assert sizes["low"] < fit["patients_to_confirm"] < sizes["high"]

    confirmed = mlhet("itr", "evaluate", "rule.json", second, *ROLES[:4], "--json").json
    assert confirmed["confirmed"] and confirmed["gain"]["low"] > 0
    for setting in ("event", "horizon", "scale", "costs"):
        assert confirmed[setting] == fit[setting]
    from_python = evaluate_rule(load_rule("rule.json"), pd.read_csv(second)[::-1], "arm", "months")
    assert from_python.value.value == pytest.approx(confirmed["value"]["value"], abs=1e-9)

    again = words(mlhet("itr", "evaluate", "rule.json", first, *ROLES))
    assert "confirm nothing" in again and "confirms the rule" not in again


def test_a_rule_written_by_hand_is_worth_the_mean_of_those_who_followed_it(mlhet, second, written):
    table = pd.read_csv(second)
    advised = np.where(table.mutation == "yes", "targeted", np.where(table.pdl1 >= 50, "immuno", "chemo"))
    arguments = ("itr", "evaluate", written(BY_HAND), second, *ROLES[:4], "--event", "none")
    result = mlhet(*arguments, "--json").json
    assert result["ipw"]["value"]["value"] == pytest.approx(table.months[table.arm == advised].mean())
    assert result["shares"] == pytest.approx(pd.Series(advised).value_counts(normalize=True).to_dict())
    assert "chemo if mutation is no and pdl1 is below 50" in words(mlhet(*arguments))


def test_a_rule_that_does_harm_is_called_worse(mlhet, second, written):
    backwards = {"marker": "pdl1", "below": 50, "then": "immuno", "else": "chemo"}
    text = words(mlhet("itr", "evaluate", written(backwards), second, *ROLES))
    assert "does not confirm the rule" in text and "worse than giving everyone" in text


def test_a_rule_needs_its_arms_and_markers(mlhet, second, written):
    outcome = mlhet("itr", "evaluate", written(BY_HAND), second, *ROLES, "--arms", "chemo,immuno")
    assert outcome.status != 0 and "advises targeted" in outcome.err
    with pytest.raises(InputError, match="absent: pdl1"):
        evaluate_rule(load_rule(written(BY_HAND)), pd.read_csv(second).drop(columns="pdl1"), "arm", "months")


def test_a_rule_of_format_1_can_be_evaluated(mlhet, samples):
    path = Path(__file__).parents[1] / "files" / "rules" / "linear_v1.json"
    table = pd.read_csv(samples / "trial.csv").rename(columns={"improvement": "pain"})
    table["arm"] = table.arm.map({"biologic": "drug", "standard": "placebo"})
    table.to_csv("new.csv", index=False)
    score = 5 - 0.1 * table.age + table.smoker.map({"never": 0, "former": 0.5, "current": 2})
    followed = table.arm == np.where(score > 1e-5, "drug", "placebo")
    result = mlhet("itr", "evaluate", path, "new.csv", "--arm", "arm", "--outcome", "pain", "--json").json
    assert result["outcome"]["lower_is_better"]
    assert result["ipw"]["value"]["value"] == pytest.approx(table.pain[followed].mean())


def test_the_direction_of_the_outcome_goes_with_the_rule(samples, tmp_path):
    table = pd.read_csv(samples / "trial.csv").assign(pain=lambda t: 50 - t.improvement)
    save_rule(
        fit_rule(table[:300], "arm", "pain", markers="age,crp", lower_is_better=True), tmp_path / "r.json"
    )
    rule = load_rule(tmp_path / "r.json")
    assert evaluate_rule(rule, table[300:], "arm", "pain").gain.value > 0
    renamed = evaluate_rule(rule, table[300:].rename(columns={"pain": "ache"}), "arm", "ache")
    assert "made to lower pain" in renamed.cautions[0]


def test_a_cost_keeps_an_arm_for_those_who_gain_more(mlhet, samples):
    table = pd.read_csv(samples / "trial.csv")
    advantage = 1.5 + 0.8 * (table.crp - 13.5) - 0.4 * (table.age - 54)
    arguments = (samples / "trial.csv", "--arm", "arm", "--outcome", "improvement", "--markers", "age,crp")
    free, costly = (mlhet("itr", "fit", *arguments, "--cost", f"biologic={x}", "--json").json for x in (0, 6))
    assert costly["shares"]["biologic"] == pytest.approx(np.mean(advantage > 6), abs=0.08)
    assert costly["everyone"]["biologic"]["value"] == pytest.approx(free["everyone"]["biologic"]["value"] - 6)


def test_arms_that_cannot_be_told_apart_are_not_advised(mlhet, first):
    assert "cannot be told apart" in words(mlhet("itr", "fit", first, *ROLES, "--markers", "sex"))


@pytest.mark.parametrize(
    "command",
    [("fit", "--markers"), ("test", "--candidates"), ("select", "--candidates"), ("explore", "--markers")],
    ids=lambda command: command[0],
)
def test_every_analysis_shows_survival_curves_and_refuses_to_ignore_censoring(mlhet, first, command):
    name, option = command
    text = words(mlhet("itr", name, first, *ROLES, option, "mutation"))
    assert "All patients: Kaplan-Meier curves" in text
    assert ("Advised targeted (" in text) == (name in ("fit", "select"))
    refused = mlhet("itr", name, first, *ROLES[:4], option, "mutation")
    assert refused.status != 0 and "--event none" in " ".join(refused.err.split())


@pytest.mark.parametrize(
    "arguments", [("fit", "--learner", "owl", "--markers"), ("test", "--method", "published", "--candidates")]
)
def test_the_methods_for_two_arms_say_so(mlhet, first, arguments):
    refused = mlhet("itr", arguments[0], first, *ROLES, *arguments[1:], "pdl1")
    assert refused.status != 0 and "compares two arms" in " ".join(refused.err.split())


@pytest.mark.parametrize(
    ("name", "option"), [("fit", "--markers"), ("explore", "--markers"), ("select", "--candidates")]
)
def test_sorting_the_file_and_renaming_the_arms_changes_no_result(mlhet, second, name, option):
    table = pd.read_csv(second)[:300]
    table.to_csv("plain.csv", index=False)
    table.sort_values(["arm", "months"], ascending=False).replace("chemo", "usual").to_csv(
        "sorted.csv", index=False
    )
    plain, other = (
        mlhet("itr", name, f, *ROLES, option, "sex,mutation,pdl1", "--json").json
        for f in ("plain.csv", "sorted.csv")
    )
    assert other["everyone"]["usual"] == plain["everyone"]["chemo"]
    for key in ("value", "gain", "selected", "heterogeneity_p"):
        assert other.get(key) == plain.get(key)


@pytest.fixture
def costly_rule(first):
    settings = {"event": "status=dead", "horizon": 20, "cost": {"immuno": 1}}
    return fit_rule(pd.read_csv(first), "arm", "months", markers="mutation,pdl1", **settings).rule


def test_a_rule_for_a_censored_time_is_not_judged_as_if_uncensored(costly_rule, second):
    table = pd.read_csv(second).rename(columns={"status": "how"})
    with pytest.raises(InputError, match="has no column status"):
        evaluate_rule(costly_rule, table, "arm", "months")
    assert evaluate_rule(costly_rule, table, "arm", "months", event="how=dead").cautions == ()
    renamed = evaluate_rule(costly_rule, table.rename(columns={"months": "span"}), "arm", "span")
    assert "span is taken at face value" in renamed.cautions[0]


def test_settings_that_do_not_carry_over_are_told(costly_rule, second):
    table = pd.read_csv(second).rename(columns={"months": "span"})
    horizon, costs = evaluate_rule(costly_rule, table, "arm", "span", event="status=dead").cautions
    assert "months up to 20" in horizon and "(1 for immuno) are not counted" in costs
    given = {"event": "status=dead", "horizon": 12, "cost": {"immuno": 0}}
    assert evaluate_rule(costly_rule, table, "arm", "span", **given).cautions == ()


def test_another_scale_keeps_the_rules_event_and_horizon(costly_rule, second):
    result = evaluate_rule(costly_rule, pd.read_csv(second), "arm", "months", scale="survival")
    labels = result.trial.labels
    assert (labels.event, labels.horizon, labels.scale, labels.costs) == ("status=dead", 20, "survival", ())
    assert "are not counted" in result.cautions[0]


@pytest.mark.parametrize("how", [{}, {"learner": "tree"}, {"kernel": "linear"}, {"cost": {"a": 0.1}}])
def test_a_rule_on_a_marker_of_few_values_knows_its_own_trial(tmp_path, how):
    def trial(seed):
        rng, arm = np.random.default_rng(seed), np.tile(["a", "b"], 150)
        sex = rng.choice(["f", "m"], 300)
        return pd.DataFrame(
            {"sex": sex, "arm": arm, "y": ((sex == "f") == (arm == "a")) + rng.normal(size=300)}
        )

    save_rule(fit_rule(trial(0), "arm", "y", markers="sex", **how), tmp_path / "r.json")
    own, new = (evaluate_rule(load_rule(tmp_path / "r.json"), trial(k)[::-1], "arm", "y") for k in (0, 1))
    assert own.gain.low > 0 and not own.confirmed
    assert new.confirmed


def test_a_rule_that_gives_all_the_better_arm_has_no_interval_of_gain(mlhet, samples, written):
    rule = written({"marker": "age", "below": 200, "then": "biologic", "else": "standard"})
    roles = ("--arm", "arm", "--outcome", "improvement")
    result = mlhet("itr", "evaluate", rule, samples / "trial.csv", *roles, "--json").json
    assert result["gain"] == result["ipw"]["gain"] == {"value": 0, "low": None, "high": None}
    assert result["value"] == result["everyone"]["biologic"]


def test_a_blank_row_gets_an_empty_answer_from_a_rule_on_one_marker(mlhet, written):
    rule = written({"marker": "age", "below": 55, "then": "a", "else": "b"})
    Path("new.csv").write_text("id,age\n1,40\n,\n3,70\n")
    for missing in ("error", "drop", "impute"):
        found = mlhet("itr", "predict", rule, "new.csv", "--missing", missing, "--json").json
        assert found["recommended"] == ["a", None, "b"]
    Path("new.csv").write_text("id,age\n1,40\n2,\n3,70\n")
    assert "Values are missing in age" in mlhet("itr", "predict", rule, "new.csv").err


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_one_outcome_that_swamps_the_means_is_a_caution(samples, lower_is_better):
    table = pd.read_csv(samples / "trial.csv")[:200]
    settings = {"markers": "age", "lower_is_better": lower_is_better}
    assert fit_rule(table, "arm", "improvement", **settings).cautions == ()
    table.loc[7, "improvement"] = 260
    assert "One value of improvement (260)" in fit_rule(table, "arm", "improvement", **settings).cautions[0]


def test_patients_who_have_no_place_in_the_picture_are_counted():
    rng = np.random.default_rng(0)
    arm, lacks = rng.choice(["drug", "usual"], 300), np.arange(300) < 100
    outcome = 2 * (lacks == (arm == "usual")) + rng.normal(size=300)
    fit = fit_rule({"crp": np.where(lacks, np.nan, rng.normal(size=300))}, arm, outcome, missing="impute")
    assert "100 patients without crp, of whom the rule gives usual to 100." in " ".join(str(fit).split())


def test_the_verdict_says_so_if_the_saved_rule_gives_all_the_worse_arm():
    rng = np.random.default_rng(0)
    arm = rng.choice(["drug", "usual"], 200)
    fit = fit_rule({"sex": rng.choice(["f", "m"], 200)}, arm, 3 * (arm == "drug") + rng.normal(size=200))
    assert verdict(fit).endswith("drug is better (p < 0.0001).")
    assert verdict(replace(fit, advised=1 - fit.advised)).endswith("it gives usual.")
