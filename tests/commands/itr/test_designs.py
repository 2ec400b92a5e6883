"""Studies that are not one simple randomisation, through the commands: their verdicts and JSON."""

import numpy as np
import pandas as pd
import pytest

ROLES = ("--arm", "arm", "--outcome", "y")
ANALYSES = {"explore": "--markers", "fit": "--markers", "select": "--candidates", "test": "--candidates"}


def words(run):
    assert run.status == 0, run.err
    return " ".join(run.out.split())


@pytest.fixture
def study(tmp_path):
    """Saves a table whose arm is `drug(x, group, rng)`. The outcome follows x and the group."""

    def save(drug, effect=0.0, lost=0.0):
        rng = np.random.default_rng(0)
        x, group = rng.normal(size=600), np.arange(600) % 12
        arm = drug(x, group, rng)
        y = rng.normal(x + group / 4 + arm * effect * x)
        y[~arm & (rng.random(600) < lost)] = np.nan
        table = pd.DataFrame({"x": x, "group": group, "arm": np.where(arm, "drug", "usual"), "y": y})
        table.to_csv(tmp_path / "study.csv", index=False)
        return tmp_path / "study.csv"

    return save


def by_marker(x, group, rng):
    return rng.logistic(size=len(x)) < 2 * x


def by_site(x, group, rng):
    return rng.random(len(x)) < 0.2 + 0.05 * group


def by_cluster(x, group, rng):
    return group % 2 == 1


@pytest.mark.parametrize("command", ANALYSES)
def test_every_analysis_stops_at_confounding_and_then_says_what_it_rests_on(mlhet, study, command):
    arguments = ("itr", command, study(by_marker), *ROLES, ANALYSES[command], "x")
    stopped = mlhet(*arguments)
    assert stopped.status == 2 and "--observational" in stopped.err
    data = mlhet(*arguments, "--observational", "--json").json
    assert data["observational"] and data["n"] + data["overlap"]["left_out"] == 600
    assert data["balance"][0]["after"] < 0.25 < 1 < data["balance"][0]["before"]
    assert (
        "holds only if the markers include all that decided the treatment, and only for the "
        f"{data['n'] / 600:.0%} of patients who could have had either arm."
    ) in words(mlhet(*arguments, "--observational"))


@pytest.mark.parametrize("command", ANALYSES)
def test_every_analysis_stops_at_clusters_until_they_are_named(mlhet, study, command):
    arguments = ("itr", command, study(by_cluster), *ROLES, ANALYSES[command], "x")
    assert "--cluster group" in " ".join(mlhet(*arguments).err.split())
    data = mlhet(*arguments, "--cluster", "group", "--json").json
    assert data["cluster"] == {"column": "group", "count": 12}


@pytest.mark.parametrize("command", ["fit", "select"])
def test_a_rule_has_its_gain_at_held_out_sites(mlhet, study, command):
    arguments = ("itr", command, study(by_site, effect=2), *ROLES, ANALYSES[command], "x", "--site", "group")
    data = mlhet(*arguments, "--json").json
    pooled, new = data["new_site_gain"], data["new_site_range"]
    assert new["low"] < pooled["low"] < 2 / np.sqrt(2 * np.pi) < pooled["high"] < new["high"]
    assert [each["n"] for each in data["site_gains"]] == [50] * 12
    assert "At held-out sites the gain is" in words(mlhet(*arguments))


def test_a_verdict_says_how_bad_the_lost_outcomes_would_have_to_be(mlhet, study):
    path = study(lambda x, group, rng: rng.random(len(x)) < 0.5, effect=2, lost=0.4)
    arguments = ("itr", "fit", path, *ROLES, "--markers", "x", "--missing", "impute")
    data = mlhet(*arguments, "--json").json
    assert data["missing_outcomes"]["drug"] == 0 and data["tipping_point"]["arm"] == "usual"
    assert "the lost outcomes could explain the gain" in words(mlhet(*arguments))


def test_star_has_a_gain_only_if_its_schools_are_ignored(mlhet, reference_data):
    arguments = ("itr", "fit", reference_data / "trials/star.csv.gz", "--arm", "stark", "--outcome", "mathk")
    arguments += ("--markers", "gender,lunchk,schoolk,experiencek", "--json")
    data = mlhet(*arguments).json
    assert data["site"]["column"] == "schoolidk" and not (data["new_site_gain"]["low"] or 0) > 0
    assert mlhet(*arguments, "--site", "none").json["gain"]["low"] > 0


def test_a_verdict_names_the_marker_in_which_randomised_arms_differ(mlhet, reference_data):
    """ACTG175's cd420 was measured in week 20."""
    arguments = ("itr", "fit", reference_data / "trials/actg175.csv", "--arm", "arms", "--outcome", "days")
    shown = words(mlhet(*arguments, "--event", "cens=1", "--markers", "age,cd420"))
    assert "differ in cd420 beyond chance, so this holds only if that was so before treatment began" in shown


def test_a_verdict_on_three_arms_says_which_are_beaten(mlhet, tmp_path):
    rng, arm = np.random.default_rng(0), np.resize(["first", "second", "placebo"], 300)
    table = pd.DataFrame({"arm": arm, "x": 0, "y": np.repeat(rng.normal(size=100), 3) + (arm != "placebo")})
    table.assign(y=table.y + 0.01 * (arm == "first")).to_csv(tmp_path / "three.csv")
    shown = words(mlhet("itr", "fit", tmp_path / "three.csv", *ROLES, "--markers", "x"))
    assert "first beats placebo, but it cannot be told apart from second" in shown
