import io
import os
from pathlib import Path

import pandas as pd
import pytest

from mlhet import InputError, report_runs, run_study
from mlhet.runs.listing import list_runs

FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("folders", [["run"] * 3, ["a", "b", "c"]])
def test_merged_shards_give_the_single_core_result(mlhet, folders, first):
    sim = ["run", "sim", "--replicates", 11, "--json"]
    counts = [
        mlhet(*sim, "--shard", f"{number}/3", "--out", folder).json["replicates"]
        for number, folder in enumerate(folders, first)
    ]
    merged, single = mlhet("run", "report", *folders, "--json").json, mlhet(*sim, "--jobs", 1).json
    assert sorted(counts) == [3, 4, 4]
    assert (merged["replicates"], merged["summary"]) == (11, single["summary"])


def test_a_replicate_counts_once_however_often_it_is_stored(toy):
    whole = run_study("toy", out="runs/a")
    run_study("toy", out="runs/b", shard="1/2")
    assert report_runs(["runs/a", "runs/b", "runs/a"]).records() == whole.records()
    assert report_runs("runs").records() == whole.records()


def test_missing_shards_are_said_and_a_plain_run_fills_them_in(toy):
    run_study("toy", out="run", shard="1/2", jobs=1)
    assert report_runs("run").cautions[0].startswith("5 of 10 replicates are missing")
    assert (run_study("toy", out="run", jobs=1).replicates, toy.calls) == (10, 10)


def test_a_running_run_is_reported_from_its_first_moment(toy):
    reports = []
    toy.before = lambda call: reports.append(report_runs("run"))
    run_study("toy", replicates=3, jobs=1, out="run")
    assert [report.replicates for report in reports] == [0, 1, 2]
    assert all("still going" in repr(report) for report in reports)


def test_different_runs_are_not_pooled(toy):
    run_study("toy", out="a")
    run_study("toy", out="b", mean=1)
    with pytest.raises(InputError, match="b cannot be pooled with a: its mean= is 1"):
        report_runs(["a", "b"])


@pytest.mark.parametrize(("folder", "cause"), [("absent", "no such folder"), (".", "no manifest.json")])
def test_a_folder_that_holds_no_run(mlhet, folder, cause):
    outcome = mlhet("run", "report", folder)
    assert (outcome.status, cause in outcome.err) == (2, True)


def test_the_exported_table_gives_the_summary(mlhet):
    summary = mlhet("run", "sim", "--replicates", 9, "--out", "run", "--json").json["summary"]["correlation"]
    table = pd.read_csv(io.StringIO(mlhet("run", "report", "run", "--format", "csv").out))
    assert list(table["replicate"]) == list(range(9))
    described = table["correlation"].agg(["mean", "std", "min", "median", "max", "sem", "count"])
    assert list(summary.values()) == pytest.approx(list(described))
    assert mlhet("run", "report", "run", "--replicates", 4, "--json").json["replicates"] == 4


def test_runs_are_listed_newest_first_and_other_folders_passed_over(toy):
    run_study("toy", out="mlhet-runs/table/old", mean=2, seed=3)
    for path in Path("mlhet-runs").rglob("*"):
        os.utime(path, (0, 0))
    run_study("toy", out="mlhet-runs/new", shard="1/2")
    Path("mlhet-runs/other").mkdir()
    Path("mlhet-runs/other/manifest.json").write_text("{}")
    runs = list_runs()
    assert [(run.folder.name, run.state) for run in runs] == [("new", "unfinished"), ("old", "finished")]
    assert (runs[1].setup.changed(), runs[1].setup.seed, runs[1].requested) == ({"mean": 2}, 3, 10)
    assert list_runs("absent") == []


def test_a_folder_in_format_1_opens(mlhet):
    """Every release must read this folder as it is: two shards, a retry, a failure and a cut line."""
    report = mlhet("run", "report", FORMAT_1, "--json").json
    assert (report["study"], report["replicates"], report["requested"]) == ("sim", 4, 6)
    assert [each["replicate"] for each in report["failed"]] == [3]
    assert report["summary"]["discriminative"]["mean"] == (10 + 15 + 14 + 11) / 4
    assert report["summary"]["correlation"]["max"] == 0.9196350003919689
