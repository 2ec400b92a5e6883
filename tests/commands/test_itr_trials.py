"""Censored outcomes, several arms and costs through the commands, and `itr evaluate`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, evaluate_rule, fit_rule, load_rule, save_rule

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
