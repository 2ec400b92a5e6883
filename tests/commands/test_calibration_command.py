import json

import pandas as pd
import pytest
from pytest import approx

from tests.core.effects.designs import followed


@pytest.fixture
def impact(reference_data):
    """R's glm, and metafor 3.8.1 with REML and Hartung-Knapp."""
    folder = reference_data / "scores"
    return folder / "impact_held_out.csv.gz", json.loads((folder / "impact_expected.json").read_text())


def check(row, expected):
    for key, value in expected.items():
        ours = row["n"] if key == "n" else row[key.removesuffix("_se")]["se" if "_se" in key else "value"]
        # glm takes its errors from the step before its last. With epsilon = 1e-14 it gives ours.
        assert ours == approx(value, abs=5e-5 if "_se" in key else 1e-6), key


def test_gives_the_numbers_of_r(mlhet, impact):
    path, expected = impact
    rows = mlhet("calibration", path, "--score", "prob,cubed", "--json").json["results"]
    assert [row["name"] for row in rows] == ["prob", "cubed"]
    for row in rows:
        check(row, expected[row["name"]])
    benefit = {point["threshold"]: point for point in rows[0]["net_benefit"]}
    for point in expected["net_benefit"]:
        assert {key: benefit[point["threshold"]][key] for key in point} == approx(point, abs=1e-6)


def test_gives_the_numbers_of_r_by_site(mlhet, impact):
    path, expected = impact
    document = mlhet("calibration", path, "--score", "prob", "--by", "site", "--json").json
    assert len(document["results"]) == len(expected["by_site"])
    for row in document["results"]:
        check(row, expected["by_site"][row["group"]])
    (pooled,) = document["pooled"]
    assert {**pooled["slope"], "tau": pooled["slope_tau"]} == approx(expected["pooled_slope"], abs=1e-3)


def test_the_error_is_that_of_glm_run_to_convergence(mlhet, impact):
    options = ["--score", "prob", "--where", "site=HIT I", "--json"]
    (row,) = mlhet("calibration", impact[0], *options).json["results"]
    assert row["slope"]["se"] == approx(0.1296613, abs=1e-7)


def test_sites_that_differ_are_in_the_verdict_unasked(mlhet, tmp_path):
    rows = [
        f"{site},{int(i % 10 < events)},{0.3 + i % 7 / 17:.3f}"
        for site, events in enumerate([2, 5, 8])
        for i in range(200)
    ]
    (tmp_path / "risks.csv").write_text("\n".join(["hospital,label,risk", *rows]))
    document = mlhet("calibration", "risks.csv", "--score", "risk", "--json").json
    assert "The sites differ" in document["verdict"] and len(document["results"]) == 1


@pytest.mark.parametrize("options", ["", "--by site", "--prevalence 0.01"])
def test_reports_fit_80_columns(mlhet, samples, options):
    shown = mlhet("calibration", samples / "scores.csv", "--score", "forest", *options.split(), "--ascii").out
    assert "Decision curve" in shown and shown.isascii() and max(map(len, shown.splitlines())) <= 80


def test_effect_points_to_it_for_probabilities_only(mlhet, samples):
    assert "mlhet calibration" in mlhet("effect", samples / "scores.csv", "--score", "forest").out
    assert "mlhet calibration" not in mlhet("effect", samples / "scores.csv", "--score", "score").out


def test_power_has_its_keys(mlhet):
    document = mlhet("power", "--auc", 0.8, "--prevalence", 0.2, "--versus", 0.82, "--json").json
    assert document["n"] == document["n_difference"] > document["n_observed_expected"] > document["n_slope"]
    assert mlhet("power", "--auc", 0.8, "--prevalence", 0.2, "--width", 0.2, "--json").json["n_auc"] < 125


def validation(mlhet, reference_data, name, *options):
    """Our one result, and what other tools or the paper give."""
    folder = reference_data / "scores"
    (row,) = mlhet("calibration", folder / name, *options, "--json").json["results"]
    return row, json.loads((folder / "validation_expected.json").read_text())[name]


def benefit_at(row, threshold):
    return next(point for point in row["net_benefit"] if point["threshold"] == threshold)


def limits(estimate):
    return [estimate[key] for key in ("value", "low", "high")]


def test_a_five_year_model_in_a_censored_cohort(mlhet, reference_data):
    row, expected = validation(mlhet, reference_data, "gbsg_rotterdam.csv", "--time", "time", "--horizon", 5)
    peers, published = expected["by_scikit_learn_lifelines_statsmodels"], expected["published"]
    assert benefit_at(row, 0.23)["model"] == approx(peers.pop("net_benefit_at_0.23"), abs=1e-4)
    assert {key: row[key]["value"] for key in peers} == approx(peers, abs=1e-4)
    assert limits(row["auc"]) == approx(published["auc"], abs=0.005)
    assert limits(row["concordance"]) == approx(published["concordance_uno"], abs=0.005)


def test_a_case_cohort_sample(mlhet, reference_data):
    options = "--sample-weight", "sampling_weight"
    row, expected = validation(mlhet, reference_data, "wilms_case_cohort.csv", *options)
    peers = expected["by_scikit_learn_statsmodels"]
    assert benefit_at(row, 0.1)["model"] == approx(peers.pop("net_benefit_at_0.1"), abs=1e-4)
    assert {key: row[key]["value"] for key in peers} == approx(peers, abs=1e-4)
    for key, value in expected["whole_cohort"].items():
        assert row[key]["low"] < value < row[key]["high"]


def test_the_adnex_model(mlhet, reference_data):
    row, expected = validation(mlhet, reference_data, "adnex.csv", "--label", "Outcome1", "--score", "pmalwo")
    published, point = expected["published"], benefit_at(row, 0.1)
    for key in "auc", "observed_expected", "intercept", "brier":
        assert row[key]["value"] == approx(published[key], abs=1e-6)
    benefit, *by_bootstrap = published["net_benefit_at_0.1"]
    assert point["model"] == approx(benefit, abs=1e-6)
    assert [point["low"], point["high"]] == approx(by_bootstrap, abs=0.005)
    assert row["curve"][0]["predicted"] > 0.001 and row["risk_groups"][0]["high"] < 0.045


def test_a_page_says_how_a_censored_outcome_was_weighted(mlhet, tmp_path):
    status, risk, time, random = followed(600, competing=0.3)
    columns = {"status": status, "risk": risk, "years": time, "sex": random.choice(["f", "m"], 600)}
    pd.DataFrame(columns).to_csv(tmp_path / "cohort.csv", index=False)
    options = "--label status --positive 1 --competing 2 --time years --horizon 1 --by sex --score risk"
    page = mlhet("calibration", "cohort.csv", *options.split(), "--format", "html").out
    assert "Differences from" in page and "new group" not in page
    for words in "Kaplan-Meier", "competing", "Holm", "weighted for censoring", "Vickers AJ", "Uno H":
        assert words in page
