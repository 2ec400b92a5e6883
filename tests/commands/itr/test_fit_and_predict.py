import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, load_rule

ROLES = ("--arm", "arm", "--outcome", "improvement")
LINEAR_RULE = Path(__file__).parents[2] / "files" / "rules" / "linear_v1.json"


@pytest.fixture
def trial(samples):
    return samples / "trial.csv"


def words(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.split())


def test_a_rule_on_categories_is_spelled_out(mlhet, trial):
    table = pd.read_csv(trial)
    table.assign(band=np.digitize(table.age, [45, 65])).to_csv("bands.csv", index=False)
    shown = words(mlhet("itr", "fit", "bands.csv", *ROLES, "--markers", "band", "--categorical", "band"))
    assert "Give biologic if band is 1 or 0." in shown or "Give biologic if band is 0." in shown
    arguments = ("itr", "fit", "bands.csv", *ROLES, "--markers", "band,sex", "--categorical", "band")
    assert "2 female standard" in words(mlhet(*arguments))


def test_a_two_valued_outcome_needs_its_good_value_which_turns_the_rule(mlhet, trial):
    arguments = ("itr", "fit", trial, "--arm", "arm", "--outcome", "response", "--markers", "age")
    refused = mlhet(*arguments)
    assert (refused.status, "response" in refused.err, "--good" in refused.err) == (2, True, True)
    for good, young in (("yes", "biologic"), ("no", "standard")):
        assert f"{good} is good" in words(mlhet(*arguments, "--good", good, "--save", "rule.json"))
        assert load_rule("rule.json").recommend([[35]])[0] == young


def test_new_patients_with_gaps_keep_their_places(mlhet):
    Path("new.csv").write_text("Smoker,AGE\nnever,\nCurrent,60\nnever,110\n")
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
    with pytest.raises(InputError, match=r"missing in age \(1\) \(-999 in X1"):
        load_rule(LINEAR_RULE).recommend([[-999, "never"]])


@pytest.mark.parametrize(
    ("content", "named"),
    [("age\n50\n", "smoker"), ("age,smoker\n50,pipe\n", "pipe"), ("age,smoker\n5O,never\n", "row 2")],
)
def test_new_patients_that_do_not_fit_the_rule_are_refused(mlhet, content, named):
    Path("new.csv").write_text(content)
    refused = mlhet("itr", "predict", LINEAR_RULE, "new.csv")
    assert refused.status == 2
    assert named in refused.err


def test_the_rule_never_replaces_the_trial(mlhet, trial):
    Path("trial.csv").write_bytes(trial.read_bytes())
    assert mlhet("itr", "fit", "trial.csv", *ROLES, "--markers", "age", "--save", "trial.csv").status == 2
    assert Path("trial.csv").read_bytes() == trial.read_bytes()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--markers", "age,crp,sex"), "age is higher standard"),
        (("--markers", "age,crp", "--learner", "tree"), "Otherwise give"),
        (("--markers", "sex", "--learner", "tree"), "No rule was found"),
        (("--markers", "age", "--kernel", "linear"), "Give standard when age is above 5"),
        (("--markers", "age,crp,sex", "--kernel", "gaussian"), "The rule is curved"),
    ],
)
def test_each_shape_is_shown_in_words_and_as_a_picture_then_saved_and_applied(mlhet, trial, options, said):
    shown = mlhet("itr", "fit", trial, *ROLES, *options, "--plot", "figure.svg", "--save", "rule.json")
    assert said in words(shown)
    assert max(map(len, shown.out.splitlines())) <= 80
    shares = mlhet("itr", "fit", trial, *ROLES, *options, "--json").json["shares"]
    recommended = mlhet("itr", "predict", "rule.json", trial, "--json").json["recommended"]
    assert shares == {arm: recommended.count(arm) / 600 for arm in ("biologic", "standard")}


def test_a_rule_for_everyone_states_no_gain_and_says_when_the_arms_are_alike(mlhet, trial):
    arguments = ("itr", "fit", trial, *ROLES, "--markers", "sex", "--learner", "tree", "--cost", "biologic=1")
    shown, result = words(mlhet(*arguments)), mlhet(*arguments, "--json").json
    assert ("cannot be told apart" in shown, "Gain over" in shown) == (True, False)
    assert (result["gain"]["low"], result["patients_to_confirm"]) == (None, None)


def test_owl_gives_the_numbers_of_the_first_release(mlhet, trial):
    rule = mlhet("itr", "fit", trial, *ROLES, "--markers", "age,crp", "--learner", "owl", "--json").json[
        "rule"
    ]
    assert rule["positive_arm"] == "standard"
    assert [rule["intercept"], *rule["weights"].values()] == pytest.approx(
        [-2.2186204, 0.062059281, -0.084626203]
    )


def test_a_blank_row_keeps_its_place(mlhet):
    Path("new.csv").write_text("age,smoker\n30,never\n,\n70,never\n")
    predicted = mlhet(
        "itr", "predict", LINEAR_RULE, "new.csv", "--missing", "drop", "--json", "--plot", "p.svg"
    ).json
    assert predicted["recommended"] == ["drug", None, "placebo"]
    assert mlhet("itr", "predict", LINEAR_RULE, "new.csv", "--json").json["recommended"] == [
        "drug",
        None,
        "placebo",
    ]


@pytest.mark.parametrize("level", ["-", "NA", "None", "-99"])
def test_a_rules_own_level_is_never_read_as_missing(mlhet, level):
    question = {"marker": "er", "in": [level], "not_in": ["+"], "then": "chemo", "else": "tamoxifen"}
    Path("rule.json").write_text(json.dumps(question))
    Path("new.csv").write_text(f"age,er\n50,{level}\n60,{level}\n70,\n")
    predicted = mlhet("itr", "predict", "rule.json", "new.csv", "--missing", "impute", "--json").json
    assert predicted["recommended"] == ["chemo", "chemo", None]


def test_predict_imports_no_heavy_library(samples):
    arguments = ["itr", "predict", str(LINEAR_RULE), str(samples / "new_patients.csv")]
    code = f"import sys, mlhet.cli; assert mlhet.cli.run({arguments}) == 0; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "scipy", "sklearn", "numba"} & set(printed.split())


def test_other_units_stop_until_the_user_vouches_for_them(mlhet, trial, samples):
    mlhet("itr", "fit", trial, *ROLES, "--markers", "age,crp", "--save", "rule.json")
    new = pd.read_csv(samples / "new_patients.csv")
    new.assign(crp=new.crp / 10).to_csv("new.csv", index=False)
    refused = mlhet("itr", "predict", "rule.json", "new.csv")
    assert (refused.status, "crp" in refused.err, "--extrapolate" in refused.err) == (2, True, True)
    assert any(
        mlhet("itr", "predict", "rule.json", "new.csv", "--extrapolate", "--json").json["outside_range"]
    )
    with pytest.raises(InputError, match="other units"):
        load_rule("rule.json").recommend(pd.read_csv("new.csv"))
    assert len(load_rule("rule.json").recommend(pd.read_csv("new.csv"), extrapolate=True)) == len(new)
