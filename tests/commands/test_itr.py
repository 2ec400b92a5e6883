import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, load_rule, nbi_test

ROLES = ("--arm", "arm", "--outcome", "improvement")
CANDIDATES = ("--candidates", "age,sex,bmi,smoker,duration,severity,crp,albumin,genotype")
LINEAR_RULE = Path(__file__).parents[1] / "files" / "rules" / "linear_v1.json"
ACTG175 = ("--arm", "arms", "--outcome", "cd420", "--arms", "0,1")
BASELINE = ("--candidates", "age,wtkg,karnof,cd40,cd80,hemo,homo,drugs,race,gender,str2,symptom")


@pytest.fixture
def trial(samples):
    return samples / "trial.csv"


def words(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def test_from_a_trial_to_recommendations(mlhet, trial, samples):
    result = mlhet("itr", "select", trial, *ROLES, *CANDIDATES, "--save", "rule.json", "--json").json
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
        ("fit", ("--markers", "age", "--kernel", "linear"), "Give standard when age is above 5"),
        ("fit", ("--markers", "age,crp,sex", "--kernel", "gaussian"), "The rule is curved"),
        ("fit", ("--markers", "age,crp", "--weights", "shifted"), "Doubly robust"),
        ("test", ("--candidates", "sex,bmi"), "no evidence that any candidate improves"),
        ("test", ("--candidates", "age", "--existing", "crp", "--method", "published"), "useless marker"),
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


def test_a_rule_on_categories_is_spelled_out(mlhet, trial):
    table = pd.read_csv(trial)
    table.assign(band=np.digitize(table.age, [45, 65])).to_csv("bands.csv", index=False)
    shown = words(mlhet("itr", "fit", "bands.csv", *ROLES, "--markers", "band", "--categorical", "band"))
    assert "0 biologic" in shown
    assert "2 standard" in shown


def test_a_two_valued_outcome_needs_its_good_value_which_turns_the_rule(mlhet, trial):
    arguments = ("itr", "fit", trial, "--arm", "arm", "--outcome", "response", "--markers", "age")
    refused = mlhet(*arguments)
    assert (refused.status, "response" in refused.err, "--good" in refused.err) == (2, True, True)
    for good, young in (("yes", "biologic"), ("no", "standard")):
        assert f"{good} is good" in words(mlhet(*arguments, "--good", good, "--save", "rule.json"))
        assert load_rule("rule.json").recommend([[35]])[0] == young


def test_new_patients_with_gaps_keep_their_places(mlhet):
    Path("new.csv").write_text("Smoker,AGE\nnever,\nCurrent,60\nnever,600\n")
    arguments = ("itr", "predict", LINEAR_RULE, "new.csv")
    assert "age (1)" in mlhet(*arguments).err
    dropped = mlhet(*arguments, "--missing", "drop", "--json").json
    assert dropped["recommended"] == [None, "drug", "placebo"]
    assert dropped["outside_range"] == [False, False, True]
    assert mlhet(*arguments, "--missing", "impute", "--json").json["scores"][0] == pytest.approx(-0.5)
    assert "Check the units" in words(mlhet(*arguments, "--missing", "drop"))


def test_a_missing_value_code_gets_no_recommendation(mlhet):
    Path("new.csv").write_text("age,smoker\n-999,never\n60,current\n")
    arguments = ("itr", "predict", LINEAR_RULE, "new.csv")
    assert "-999 in age" in mlhet(*arguments).err
    assert mlhet(*arguments, "--missing", "drop", "--json").json["recommended"] == [None, "drug"]
    with pytest.raises(InputError, match="-999 in age"):
        load_rule(LINEAR_RULE).recommend([[-999, "never"]])


def test_a_star_names_several_candidates(mlhet, trial):
    found = mlhet("itr", "test", trial, *ROLES, "--candidates", "a*e,s*", "--json").json
    assert [each["name"] for each in found["markers"]] == ["age", "sex", "smoker", "severity"]


@pytest.mark.parametrize(
    ("content", "named"),
    [("age\n50\n", "smoker"), ("age,smoker\n50,pipe\n", "pipe"), ("age,smoker\n5O,never\n", "row 2")],
)
def test_new_patients_that_do_not_fit_the_rule_are_refused(mlhet, content, named):
    Path("new.csv").write_text(content)
    refused = mlhet("itr", "predict", LINEAR_RULE, "new.csv")
    assert refused.status == 2
    assert named in refused.err


def test_a_rule_without_markers_can_be_saved_and_applied(mlhet, trial, samples):
    mlhet("itr", "select", trial, *ROLES, "--candidates", "sex", "--save", "rule.json")
    predicted = mlhet("itr", "predict", "rule.json", samples / "new_patients.csv", "--json").json
    assert predicted["recommended"] == ["biologic"] * 12


def test_the_rule_never_replaces_the_trial(mlhet, trial):
    Path("trial.csv").write_bytes(trial.read_bytes())
    assert mlhet("itr", "fit", "trial.csv", *ROLES, "--markers", "age", "--save", "trial.csv").status == 2
    assert Path("trial.csv").read_bytes() == trial.read_bytes()


def test_the_commands_do_not_import_scikit_learn(trial):
    arguments = ["itr", "select", str(trial), *ROLES, "--candidates", "age", "--json"]
    script = f"import sys; from mlhet import cli; sys.exit(cli.run({arguments}) or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_actg175_has_no_marker_until_one_is_planted(mlhet, reference_data):
    path = reference_data / "trials" / "actg175.csv"
    plain = mlhet("itr", "select", path, *ACTG175, *BASELINE, "--json").json
    assert (plain["selected"], plain["shares"]) == ([], {"0": 0, "1": 1})
    assert "cd40 lies beyond its null, but" in mlhet("itr", "select", path, *ACTG175, *BASELINE).out
    table = pd.read_csv(path)
    table["cd420"] += (table.arms == 1) * 8 * (table.wtkg - table.wtkg.mean())
    table.to_csv("planted.csv", index=False)
    assert mlhet("itr", "select", "planted.csv", *ACTG175, *BASELINE, "--json").json["selected"] == ["wtkg"]


def test_the_indomethacin_trial_runs_as_it_is(mlhet, reference_data):
    path, roles = reference_data / "trials" / "indo_rct.csv", ("--arm", "rx", "--outcome", "outcome")
    candidates = ("--candidates", "age,risk,gender,site,sod,type")
    result = mlhet("itr", "select", path, *roles, *candidates, "--good", "0_no", "--json").json
    assert result["shares"]["1_indomethacin"] == 1
    everyone = {arm: each["value"] for arm, each in result["ipw"]["everyone"].items()}
    assert everyone == pytest.approx({"1_indomethacin": 268 / 295, "0_placebo": 255 / 307})
