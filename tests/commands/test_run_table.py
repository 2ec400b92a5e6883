import csv
import io
from pathlib import Path

import pytest

QUICK = ("run", "table", "S1", "--n", 800, "--method", "sas-share,sas", "--replicates", 4)


def test_a_row_is_the_run_that_run_select_makes(mlhet):
    alone = mlhet(
        "run", "select", "--scenario", "binary", "--method", "sas-share", "--replicates", 4, "--json"
    )
    rows = mlhet(*QUICK, "--json").json["rows"]
    assert len(rows) == len(list(Path("mlhet-runs").iterdir())) == 6
    assert rows[1]["folder"] == alone.json["folders"][0]
    assert rows[1]["summary"] == alone.json["summary"]
    assert rows[1]["published"]["size"] == {"mean": 2.502, "sd": 0.712}
    assert rows[4]["published"] == {}


def test_stored_shows_what_has_been_run_and_computes_nothing(mlhet):
    assert "nothing to compare" in mlhet("run", "table", "s.1", "--stored").out
    assert not Path("mlhet-runs").exists()
    mlhet(*QUICK)
    rows = mlhet("run", "table", "S1", "--stored", "--json").json["rows"]
    assert sorted(row["replicates"] for row in rows) == [0] * 48 + [4] * 6


def test_shards_pool_to_the_whole(mlhet):
    for shard in ("1/2", "2/2"):
        assert "alone" in mlhet(*QUICK, "--shard", shard, "--out", "parts").out
    pooled, whole = mlhet(*QUICK, "--stored", "--out", "parts", "--json"), mlhet(*QUICK, "--json")
    assert [row["summary"] for row in pooled.json["rows"]] == [row["summary"] for row in whole.json["rows"]]


def test_the_table_fits_the_screen_with_the_papers_row_under_ours(mlhet):
    lines = mlhet(*QUICK).out.splitlines()
    row = next(number for number, line in enumerate(lines) if line.startswith("nonlinear 800"))
    assert lines[row].count("(") == 4
    assert lines[row + 1].split() == ["paper", "3.228", "0.688", "0.760", "0.963"]
    assert max(map(len, lines)) <= 80


def test_the_verdict_goes_by_the_matching_form_and_says_what_was_fitted(mlhet):
    both = ("run", "table", "S2", "--scenario", "linear", "--replicates", 2, "--json", "--method")
    report = mlhet(*both, "riskrfe,riskrfe-rise").json
    assert "for riskrfe-rise:" in report["verdict"]
    assert "fitted to Table S.1" in report["cautions"][0] and "does not reproduce" in report["cautions"][1]
    assert "for riskrfe:" in mlhet(*both, "riskrfe").json["verdict"]


def test_csv_has_a_row_for_each_measure(mlhet):
    records = list(csv.DictReader(io.StringIO(mlhet(*QUICK, "--format", "csv").out)))
    assert len(records) == 24
    assert (records[0]["measure"], records[0]["published_mean"]) == ("size", "2.096")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["S9"], "S1, S2"),
        (["S1", "--n", "900"], "800, 1000, 1200"),
        (["S5", "--method", "sas"], "l1-unweighted, l1-owl, crossfit"),
        (["S6", "--scenario", "linear"], "leave out --scenario"),
        (["S1", "--replicates", "0"], "--replicates"),
    ],
)
def test_bad_choices_list_the_good_ones(mlhet, arguments, words):
    outcome = mlhet("run", "table", *arguments)
    assert outcome.status == 2 and words in outcome.err
