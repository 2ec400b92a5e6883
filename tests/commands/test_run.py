import shlex
from pathlib import Path

import pytest

from mlhet.core.data.options import settings_in
from mlhet.core.studies import all_studies
from mlhet.runs.listing import list_runs


@pytest.mark.parametrize("study", all_studies().values(), ids=all_studies())
def test_every_study_is_a_command_with_all_its_options(mlhet, study):
    shown = mlhet("run", study.name, "--help").out
    shared = ["--replicates", "--seed", "--jobs", "--out", "--shard", "--scheduler", "--json"]
    assert all(
        flag in shown for flag in [*shared, *(option.flag for option in settings_in(study.parameters))]
    )


def test_sim_gives_its_json_keys(mlhet):
    report = mlhet("run", "sim", "--replicates", 5, "--cost", 0.01, "--seed", 3, "--json").json
    assert (report["replicates"], report["seed"], report["parameters"]["cost"]) == (5, 3, 0.01)
    assert {"mean", "sd", "min", "median", "max"} <= report["summary"]["correlation"].keys()


@pytest.mark.parametrize("replicates", [1, 20])
@pytest.mark.parametrize(("study", "words"), [("sim", "0.81-0.94"), ("petals", "Planner")])
def test_the_report_fits_80_columns_with_the_paper_beside_it(mlhet, study, words, replicates):
    shown = mlhet("run", study, "--replicates", replicates, "--ascii").out
    assert words in shown
    assert max(map(len, shown.splitlines())) <= 80


def test_the_report_of_an_unfinished_run_gives_the_command_that_finishes_it(mlhet):
    options = ["--opposed", "--f", -0.1, "--classifier", "mean-difference", "--seed", 2, "--replicates", 6]
    mlhet("run", "petals", *options, "--shard", "1/2", "--out", "mlhet-runs/my run")
    note = mlhet("run", "report", "mlhet-runs", "--json").json["notes"][0]
    assert mlhet(*shlex.split(note.split("`")[1].removeprefix("mlhet "))).status == 0
    assert [(run.state, run.finished) for run in list_runs()] == [("finished", 6)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sim --zeroed 20", "--zeroed must be a number from 0 to 1"),
        ("sim --cost nan", "--cost must be"),
        ("sim --min-share 0.5", "must not exceed --max-share"),
        ("sim --per-class 2500", "the limit is 10,000"),
        ("sim --features 1000000", "the limit is 50,000,000"),
        ("sim --out taken", "a file has that name"),
        ("petals --overlap 5", "--overlap must be from 0 to --subtypes"),
        ("petals --f -0.1", "Add --opposed"),
        ("petals --f -0.5 --opposed", "--f must be at least"),
        ("petals --features 8", "at least 9"),
        ("petals --classifier mean-difference --cost 1", "--classifier svm only"),
    ],
)
def test_bad_input_gets_one_message(mlhet, arguments, message):
    Path("taken").write_text("")
    outcome = mlhet("run", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert not Path("mlhet-runs").exists()
