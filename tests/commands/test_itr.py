import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlhet import nbi_test

ROLES = ("--arm", "arm", "--outcome", "improvement")
CANDIDATES = ("--candidates", "age,sex,bmi,smoker,duration,severity,crp,albumin,genotype")
ACTG175 = ("--arm", "arms", "--outcome", "cd420", "--arms", "0,1")
BASELINE = ("--candidates", "age,wtkg,karnof,cd40,cd80,hemo,homo,drugs,race,gender,str2,symptom")


@pytest.fixture
def trial(samples):
    return samples / "trial.csv"


def words(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def test_from_a_trial_to_recommendations(mlhet, trial, samples):
    result = mlhet(
        "itr", "select", trial, *ROLES, *CANDIDATES, "--kernel", "linear", "--save", "rule.json", "--json"
    ).json
    assert sorted(result["selected"]) == ["age", "crp"]
    assert [step["added"] for step in result["steps"]] == [*result["selected"], None]
    assert result["value"]["low"] > result["everyone"]["standard"]["high"]

    new = pd.read_csv(samples / "new_patients.csv")
    predicted = mlhet(
        "itr", "predict", "rule.json", samples / "new_patients.csv", "--id", "Patient", "--json"
    ).json
    rule = result["rule"]
    by_hand = rule["intercept"] + new[list(rule["weights"])] @ list(rule["weights"].values())
    assert (
        predicted["recommended"] == np.where(by_hand > 0, rule["positive_arm"], rule["negative_arm"]).tolist()
    )
    assert predicted["ids"] == new.patient.tolist()


def test_the_command_gives_what_the_function_gives(mlhet, trial):
    found = mlhet(
        "itr", "test", trial, *ROLES, "--existing", "CRP", "--candidates", "age, smoker", "--json"
    ).json
    expected = nbi_test(
        pd.read_csv(trial), "arm", "improvement", existing="crp", candidates=["age", "smoker"]
    )
    for shown, marker in zip(found["markers"], expected.markers, strict=True):
        assert all(shown[key] == getattr(marker, key) for key in ("name", "nbi", "p_value", "p_adjusted"))
    assert found["significant"] == ["age"]


@pytest.mark.parametrize(
    ("command", "options", "said"),
    [
        ("test", ("--candidates", "sex,bmi"), "No candidate was shown to improve"),
        ("test", ("--candidates", "age", "--existing", "crp", "--method", "published"), "useless marker"),
        ("explore", ("--markers", "age,genotype,sex"), "This is exploratory"),
        ("select", ("--candidates", "sex,bmi"), "Selected none of 2 candidates"),
        (
            "select",
            ("--candidates", "age,bmi", "--method", "published", "--no-value"),
            "Each fold's selection",
        ),
        ("select", ("--candidates", "age,bmi", "--method", "SAS"), "Advantage"),
    ],
)
def test_reports_read_well_in_every_format(mlhet, trial, command, options, said):
    arguments = ("itr", command, trial, *ROLES, *options)
    shown = mlhet(*arguments, "--plot", "figure.svg")
    assert said in words(shown)
    assert max(map(len, shown.out.splitlines())) <= 80
    assert mlhet(*arguments, "--output", "result.csv").status == 0
    assert len(pd.read_csv("result.csv")) >= 1


def test_a_star_names_several_candidates(mlhet, trial):
    found = mlhet("itr", "test", trial, *ROLES, "--candidates", "a*e,s*", "--json").json
    assert [each["name"] for each in found["markers"]] == ["age", "sex", "smoker", "severity"]


def test_a_rule_without_markers_can_be_saved_and_applied(mlhet, trial, samples):
    mlhet("itr", "select", trial, *ROLES, "--candidates", "sex", "--save", "rule.json")
    predicted = mlhet("itr", "predict", "rule.json", samples / "new_patients.csv", "--json").json
    assert predicted["recommended"] == ["biologic"] * 12


def test_the_commands_do_not_import_scikit_learn_or_numba(trial):
    arguments = ["itr", "select", str(trial), *ROLES, "--candidates", "age", "--json"]
    heavy = "bool({'sklearn', 'numba'} & set(sys.modules))"
    script = f"import sys; from mlhet import cli; sys.exit(cli.run({arguments}) or {heavy})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_actg175_has_no_marker_until_one_is_planted(mlhet, reference_data):
    path = reference_data / "trials" / "actg175.csv"
    plain = mlhet("itr", "select", path, *ACTG175, *BASELINE, "--json").json
    assert (plain["selected"], plain["shares"]) == ([], {"0": 0, "1": 1})
    table = pd.read_csv(path)
    table["cd420"] += (table.arms == 1) * 8 * (table.wtkg - table.wtkg.mean())
    table.to_csv("planted.csv", index=False)
    assert mlhet("itr", "select", "planted.csv", *ACTG175, *BASELINE, "--json").json["selected"] == ["wtkg"]


def test_pocket_depth_modifies_the_effect_of_periodontal_treatment(mlhet, reference_data):
    roles = ("--arm", "Group", "--outcome", "V5.PD.avg", "--lower-is-better", "--missing", "drop")
    path = reference_data / "trials" / "opt.rda"
    command = ("itr", "explore", path, *roles, "--markers", "Age,Education,BL.PD.avg", "--json")
    within_clinics, result = mlhet(*command).json, mlhet(*command, "--site", "none").json
    first = result["markers"][0]
    assert (first["name"], first["changes_arm"]) == ("BL.PD.avg", False)
    assert max(first["p_adjusted"], result["heterogeneity_p"]) < 0.0001
    # The clinic with the deepest pockets has the largest effect, which is most of that evidence.
    assert 0.001 < within_clinics["markers"][0]["p_value"] < 0.05
    assert first["groups"][-1]["effect"]["low"] > first["groups"][0]["effect"]["high"] > 0


@pytest.mark.parametrize(("command", "option"), [("explore", "--markers"), ("test", "--candidates")])
def test_three_arms_with_a_censored_outcome(mlhet, samples, command, option):
    roles = ("--arm", "arm", "--outcome", "months", "--event", "status=dead")
    shown = words(mlhet("itr", command, samples / "survival.csv", *roles, option, "sex,mutation"))
    assert "Kaplan-Meier" in shown
    assert "mutation improves on" in shown or "varies with mutation" in shown


def test_the_indomethacin_trial_runs_as_it_is(mlhet, reference_data):
    path, roles = reference_data / "trials" / "indo_rct.csv", ("--arm", "rx", "--outcome", "outcome")
    candidates = ("--candidates", "age,risk,gender,site,sod,type")
    result = mlhet("itr", "select", path, *roles, *candidates, "--good", "0_no", "--json").json
    assert result["shares"]["1_indomethacin"] == 1
    everyone = {arm: each["value"] for arm, each in result["ipw"]["everyone"].items()}
    assert everyone == pytest.approx({"1_indomethacin": 268 / 295, "0_placebo": 255 / 307})
