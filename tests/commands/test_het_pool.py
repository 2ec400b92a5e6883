import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, effect_sizes, pool_results

SITES = ["central", "east", "north", "south", "west"]
LIMITS = ("value", "low", "high")
PUBLISHED = pd.DataFrame(
    {
        "Study": list("ABCDEF"),
        "C-statistic": [0.81, 0.74, 0.69, 0.88, 0.77, 0.83],
        "CI lower": [0.75, 0.66, 0.62, 0.84, 0.68, 0.73],
        "CI upper": [0.86, 0.81, 0.75, 0.91, 0.84, 0.90],
    }
)


def limits(estimate):
    return [estimate[key] for key in LIMITS]


@pytest.fixture
def sent(mlhet, samples):
    """Runs a command at each site, and gives the files that they send."""

    def run(*command, sites=SITES, table=samples / "scores.csv", ending=""):
        for site in sites:
            status, _, err = mlhet(*command, table, f"--where=site={site}", f"--output={site}{ending}.json")
            assert status == 0, err
        return [f"{site}{ending}.json" for site in sites]

    return run


@pytest.mark.parametrize(
    "design", [[], ["--id=pair"], ["--sample-weight=w"], ["--time=days", "--horizon=60"]], ids=str
)
@pytest.mark.parametrize("command", ["effect", "calibration"])
def test_centres_results_pool_as_their_rows_do(mlhet, samples, sent, command, design):
    table, rng = pd.read_csv(samples / "scores.csv"), np.random.default_rng(0)
    further = {
        "--id=pair": {"pair": table.site + table.diagnosis + (table.index // 8).astype(str)},
        "--sample-weight=w": {"w": rng.uniform(1, 5, len(table))},
        "--time=days": {"days": rng.uniform(10, 150, len(table)) / (1 + (table.diagnosis == "patient"))},
    }
    table.assign(**further[design[0]] if design else {}).to_csv("rows.csv", index=False)
    options = [command, "--score=forest", *design]
    pooled = mlhet("het", "pool", *sent(*options, table="rows.csv"), "--json").json
    assert [centre["name"] for centre in pooled["centres"]] == SITES
    (whole,) = mlhet("effect", *options[1:], "rows.csv", "--by=site", "--json").json["pooled"]
    assert limits(pooled["auc"]) == pytest.approx(limits(whole["auc"]), abs=1e-9)
    assert limits(pooled["new_site_range"]) == pytest.approx(limits(whole["prediction"]), abs=1e-9)
    assert pooled["i_squared"] == pytest.approx(whole["i_squared"], abs=1e-9)
    if command == "calibration" or not design:
        (whole,) = mlhet("calibration", *options[1:], "rows.csv", "--by=site", "--json").json["pooled"]
        for key in ("observed_expected", "intercept", "slope", "brier", "slope_prediction"):
            assert limits(pooled[key]) == pytest.approx(limits(whole[key]), abs=1e-9)


def test_a_result_by_site_gives_its_sites_and_one_by_sex_its_whole(mlhet, samples, sent):
    mlhet("effect", samples / "scores.csv", "--by=site", "--where=site=east,west", "--output=two.json")
    table = pd.read_csv(samples / "scores.csv")
    table.assign(sex=["f", "m"] * 130).to_csv("rows.csv", index=False)
    files = sent("effect", "--by=sex", sites=["north"], table="rows.csv")
    centres = mlhet("het", "pool", "two.json", *files, "--json").json["centres"]
    assert [(each["name"], each["n_positive"]) for each in centres] == [
        ("two: east", 22),
        ("two: west", 18),
        ("north", 28),
    ]


def test_a_centre_may_send_both_its_effect_and_its_calibration(mlhet, sent):
    files = sent("effect", "--score=forest")
    further = sent("calibration", "--score=forest", sites=SITES[:3], ending="-risk")
    both = mlhet("het", "pool", *files, *further, "--json").json
    assert both["auc"] == mlhet("het", "pool", *files, "--json").json["auc"]
    assert len(both["centres"]) == both["slope_n_groups"] == 5


def test_calibration_is_pooled_where_centres_have_it(mlhet, sent):
    files = [*sent("calibration", "--score=forest", sites=SITES[:3]), *sent("effect", sites=SITES[3:])]
    pooled = mlhet("het", "pool", *files, "--json").json
    assert (pooled["n_groups"], pooled["slope_n_groups"]) == (5, 3)
    assert "There is no calibration from south, west." in pooled["notes"]


def test_results_that_do_not_go_together_are_refused(mlhet, sent):
    files = sent("effect")
    Path("copy.json").write_text(json.dumps(json.loads(Path("east.json").read_text())))
    Path("cut.json").write_text(Path("east.json").read_text()[:900])
    Path("edited.json").write_text(
        Path("east.json").read_text().replace('"n_positive": 22', '"n_positive": []')
    )
    mlhet("convert", "--d=1", "--output=other.json")
    refused = {
        "named twice": [*files, files[0]],
        "east and copy are results of the same subjects": [*files, "copy.json"],
        "east and east-2 are results of the same": [
            *files,
            *sent("effect", "--score=forest", ending="-2")[1:2],
        ],
        "not valid JSON": [files[0], "cut.json"],
        "edited is damaged": [files[0], "edited.json"],
        "other is no JSON result": [*files, "other.json"],
        "needs two AUCs": files[:1],
        "--score: score, forest": sent("effect", "--score=score,forest", ending="-both"),
        "for the negative": [files[0], sent("effect", "--positive=control", ending="-swapped")[1]],
        "--where is for a table": [*files, "--where=site=east"],
    }
    for words, arguments in refused.items():
        status, _, err = mlhet("het", "pool", *arguments)
        assert status == 2 and words in err, err
    assert mlhet("het", "pool", *refused["--score: score, forest"], "--score=forest").status == 0


def test_perfect_centres_of_equal_sizes_are_not_taken_for_one():
    results = [effect_sizes([0, 0, 0, 1, 1, 1], np.arange(6) + shift) for shift in (0, 1, 2)]
    assert pool_results(results, names=list("abc")).spread.n_groups == 3
    with pytest.raises(InputError, match="centre 1 and centre 3"):
        pool_results([results[0], results[1], json.loads(results[0].to_json())])


def test_intervals_pool_as_in_metafor():
    """metafor 4.8: rma(qlogis(auc), sei=(qlogis(hi) - qlogis(lo)) / (2 * qnorm(.975)), test="knha"),
    and predict(transf=plogis, pi.type="Riley")."""
    result = pool_results(PUBLISHED)
    spread = result.spread
    found = [*limits(vars(result.auc)), spread.prediction_higgins.low, spread.prediction_higgins.high]
    assert found == pytest.approx(
        [0.7924239798, 0.7074242450, 0.8576968358, 0.5317864061, 0.9276997505], abs=1e-7
    )
    assert (result.i_squared, spread.tau) == pytest.approx((0.8059342717, 0.3988522209), abs=1e-7)
    assert result.new_site_range.low <= spread.prediction_higgins.low


def test_class_sizes_pool_as_in_metafor():
    """The same, with the variances of escalc("AUC", ai=auc, n1i=cases, n2i=controls)."""
    cases, controls = np.array([80, 45, 120, 200, 38, 25]), np.array([150, 160, 140, 420, 90, 70])
    for sizes in ({"cases": cases, "controls": controls}, {"events": cases, "N": cases + controls}):
        result = pool_results({"auc": PUBLISHED["C-statistic"], **sizes})
        found = result.auc.value, result.auc.low, result.auc.high, result.i_squared
        assert found == pytest.approx((0.7931436831, 0.7066660121, 0.8592063323, 0.8094981017), abs=1e-7)


def test_a_table_as_people_type_it_gives_the_same(mlhet):
    typed = PUBLISHED.copy()
    typed.iloc[:, 1:] = (100 * typed.iloc[:, 1:]).round()
    typed.loc[6], typed.loc[7] = ["Overall", 79, 71, 86], ["G", 70, None, None]
    typed.to_csv("typed.csv", sep=";", decimal=",", index=False)
    found = mlhet("het", "pool", "typed.csv", "--json").json
    assert found["auc"]["value"] == pytest.approx(pool_results(PUBLISHED).auc.value)
    assert found["cautions"] == ["Not pooled, for lack of an AUC with a standard error: G."]


def test_the_csv_of_effect_by_site_pools_to_the_same_auc(mlhet, samples):
    command = ["effect", samples / "scores.csv", "--by=site"]
    mlhet(*command, "--output=sites.csv")
    found, (whole,) = (
        mlhet("het", "pool", "sites.csv", "--json").json,
        mlhet(*command, "--json").json["pooled"],
    )
    assert len(found["centres"]) == 5  # The CSV has no standard errors, and some limits were widened.
    assert found["auc"]["value"] == pytest.approx(whole["auc"]["value"], abs=0.01)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (["G", 0.9, 0.6, 0.8], r"6 \(G\): the AUC of 0.9 is not within"),
        (["G", 81, 75, 86], "all are percentages"),
        (["A", 0.81, 0.75, 0.86], "A is listed twice"),
    ],
)
def test_a_bad_row_is_named(row, words):
    table = PUBLISHED.copy()
    table.loc[6] = row
    with pytest.raises(InputError, match=f"(?i){words}"):
        pool_results(table)


def test_aucs_alone_cannot_be_pooled():
    with pytest.raises(InputError, match="needs its precision"):
        pool_results(PUBLISHED.iloc[:, :2])
