import csv
import io
import json
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from mlhet.commands.catalog import analyse
from mlhet.core.work import Work
from mlhet.views import report_of

OCTAVE = {
    "sensitivity": "sens",
    "specificity": "spec",
    "balanced_accuracy": "accbal",
    "accuracy": "acctot",
    "auc": "AUC",
    "d_ml1": "dML1",
    "d_ml2_balanced": "dML2bal",
    "d_ml2_total": "dML2tot",
    "d_ml_auc": "dMLAUC",
    "mean_difference": "dy",
}
MOMENTS = {"mean_positive": "mpos", "mean_negative": "mneg", "sd_positive": "spos", "sd_pooled": "spooled"}


@pytest.mark.parametrize("name", ["balanced", "unbalanced", "ties_zero"])
def test_gives_the_numbers_of_mleffectsize(mlhet, reference_data, name):
    expected = json.loads((reference_data / "scores/octave_expected.json").read_text())[name]
    path = reference_data / f"scores/{name}.dat"
    (row,) = mlhet("effect", path, "--json").json["results"]
    for ours, theirs in OCTAVE.items():
        assert row[ours]["value"] == approx(expected[theirs], abs=1e-9)
        assert row[ours]["low"] < row[ours]["value"] < row[ours]["high"]
    assert [row[key] for key in MOMENTS] == approx([expected[key] for key in MOMENTS.values()], abs=1e-9)
    assert row["n_at_threshold"] == expected["zeros_pos"] + expected["zeros_neg"]
    (equal,) = mlhet("effect", path, "--pooled-sd", "equal", "--json").json["results"]
    assert equal["d_ml1"]["value"] == approx(expected["alt_dML1_text_equal_weight_sd"], abs=1e-9)


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_gives_the_numbers_of_proc(mlhet, reference_data, marker):
    """pROC's auc, var, ci.auc, coords("best") and auc(partial.auc = c(1, 0.9)); effectsize's d and g."""
    expected = json.loads((reference_data / "scores/aSAH_expected.json").read_text())["markers"][marker]
    options = (
        f"--label outcome --positive Poor --score {marker} --ci delong --threshold youden --partial 0.9,1"
    )
    (row,) = mlhet("effect", reference_data / "scores/aSAH.csv", *options.split(), "--json").json["results"]
    (youden,) = expected["youden"]
    for ours, theirs in [
        (row["auc"]["value"], expected["auc"]),
        (row["auc"]["se"] ** 2, expected["delong_var"]),
        ([row["auc"]["low"], row["auc"]["high"]], expected["delong_ci95"]),
        (row["threshold"], youden["threshold"]),
        (row["sensitivity"]["value"], youden["sensitivity"]),
        (row["specificity"]["value"], youden["specificity"]),
        (row["partial_auc"]["value"], expected["pauc_spec_0.9_1"]),
        (row["partial_auc_mcclish"]["value"], expected["pauc_mcclish"]),
        (row["d_ml1"]["value"], expected["effect"]["effectsize_d"]["est"]),
        (row["hedges_g"]["value"], expected["effect"]["effectsize_g"]["est"]),
    ]:
        assert ours == approx(theirs, abs=1e-9)


def published(reference_data, name):
    folder = reference_data / "scores"
    return folder / name, json.loads((folder / "validation_expected.json").read_text())[name]


def test_gives_the_published_numbers_of_a_censored_outcome(mlhet, reference_data):
    """McLernon et al. (2023), whose limits are from a bootstrap and have two decimals."""
    path, expected = published(reference_data, "gbsg_rotterdam.csv")
    found = mlhet("effect", path, "--time", "time", "--horizon", 5, "--json").json
    (row,) = found["results"]
    for key in ("auc", "observed_expected", "brier", "slope"):
        assert row[key]["value"] == approx(expected["by_scikit_learn_lifelines_statsmodels"][key], abs=1e-4)
    for ours, theirs in ((row["auc"], "auc"), (found["concordance"], "concordance_uno")):
        assert [ours[key] for key in ("value", "low", "high")] == approx(
            expected["published"][theirs], abs=5e-3
        )
    assert found["horizon"] == 5 and "too high" not in found["verdict"]


def test_gives_the_numbers_of_a_case_cohort_sample(mlhet, reference_data):
    path, expected = published(reference_data, "wilms_case_cohort.csv")
    assert "--sample-weight" in mlhet("effect", path).err
    (row,) = mlhet("effect", path, "--sample-weight", "sampling_weight", "--json").json["results"]
    for key in ("auc", "observed_expected", "brier", "slope"):
        assert row[key]["value"] == approx(expected["by_scikit_learn_statsmodels"][key], abs=1e-4)


def test_gives_the_published_numbers_of_adnex_and_says_that_it_is_too_low(mlhet, reference_data):
    path, expected = published(reference_data, "adnex.csv")
    found = mlhet("effect", path, "--label", "Outcome1", "--threshold", 0.1, "--json").json
    (row,), expected = found["results"], expected["published"]
    names = {"auc": "auc", "observed_expected": "observed_expected", "ppv": "ppv_at_0.1", "npv": "npv_at_0.1"}
    for ours, theirs in names.items():
        assert row[ours]["value"] == approx(expected[theirs], abs=1e-6)
    assert row["average_precision"]["value"] == approx(expected["average_precision_approx"], abs=5e-4)
    assert "too low: observed/expected 1.23" in found["verdict"]


@pytest.mark.parametrize(
    "options",
    ["", "--by site", "--score score,forest,clinical --threshold youden --partial 0.8,1 --prevalence 0.1"],
)
def test_reports_fit_80_columns(mlhet, samples, options):
    shown = mlhet("effect", samples / "scores.csv", *options.split(), "--ascii").out
    assert "ROC" in shown and "d_ML2 balanced" in shown and shown.isascii()
    assert max(map(len, shown.splitlines())) <= 80


def test_several_files_share_one_table(mlhet, samples):
    rows = mlhet("effect", samples / "scores.csv", samples / "scores_test.csv", "--json").json["results"]
    assert [(row["name"], row["n_positive"]) for row in rows] == [
        ("scores.csv", 124),
        ("scores_test.csv", 70),
    ]


def test_groups_in_json_and_csv(mlhet, samples):
    document = mlhet("effect", samples / "scores.csv", "--by", "site", "--json").json
    assert sum(row["n_positive"] for row in document["results"]) == document["overall"][0]["n_positive"]
    rows = list(
        csv.DictReader(
            io.StringIO(mlhet("effect", samples / "scores.csv", "--by", "site", "--format", "csv").out)
        )
    )
    assert [row["kind"] for row in rows] == ["group"] * 5 + ["overall", "pooled"]
    assert float(rows[-1]["prediction_low"]) == document["pooled"][0]["prediction"]["low"]


def test_a_repeated_subject_is_found_and_said(mlhet, tmp_path):
    (tmp_path / "visits.csv").write_text("subject,label,score\n" + "a,0,1\nb,0,3\nc,1,2\nd,1,4\n" * 10)
    document = mlhet("effect", "visits.csv", "--json").json
    assert document["results"][0]["auc"]["se"] ** 2 == approx(0.125)
    assert "4 subjects" in document["understood"]


def test_what_is_infinite_is_null_with_a_note(mlhet, tmp_path):
    (tmp_path / "perfect.txt").write_text("-1 -2\n-1 -1\n1 1\n1 2\n")
    document = mlhet("effect", "perfect.txt", "--json").json
    assert document["results"][0]["d_ml_auc"]["value"] is None and "infinite" in document["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,score\n1,1\n1,2\n", "only one class"),
        ("label,score\n1,1\n2,2\n", "--positive"),
        ("label,score\n0,1\n1,2\n2,3\n", "0, 1, 2"),
        ("label,score\n0,1\n1,high\n0,2\n", "high"),
        ("labels 1 -1\n1 0.9 0.1\n-1 0.2 0.8\n", "true labels"),
    ],
)
def test_bad_files(mlhet, tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    status, out, err = mlhet("effect", "bad.csv")
    assert (status, out) == (2, "") and message in err and "bad.csv" in err


@pytest.mark.parametrize("command", ["effect", "compare"])
@pytest.mark.parametrize("format", ["table", "csv", "markdown", "json"])
def test_names_stay_text(mlhet, tmp_path, command, format):
    rows = (f"{'=1+1' if i % 2 else 'a|b'},{i % 7},{i % 5},\x1b[31m{i % 3}" for i in range(60))
    (tmp_path / "odd.csv").write_text("\n".join(["label,[/x],dose[mg],site", *rows]))
    options = ["--score", "[/x]", "--score", "dose[mg]", "--positive", "=1+1", "--by", "site"]
    status, out, _ = mlhet(command, "odd.csv", *options, "--format", format)
    assert status == 0 and "\x1b" not in out and "dose[mg]" in out.replace("\\", "")


@pytest.mark.parametrize("offset", [0, -3])
def test_the_auc_within_sites_is_in_the_verdict_where_it_differs(mlhet, tmp_path, offset):
    rows = [
        (site, label := int(i % 10 < 3 + 2 * site), i % 13 / 4 + label + offset * site)
        for site in range(3)
        for i in range(260)
    ]
    (tmp_path / "sites.csv").write_text(
        "centre,label,score\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    )
    document = mlhet("effect", "sites.csv", "--json").json
    pooled = mlhet("effect", "sites.csv", "--by", "centre", "--json").json["pooled"]
    assert document["within_sites"] == pooled and len(document["results"]) == 1
    assert ("Within sites" in document["verdict"]) == bool(offset)


def test_a_count_opens_its_subjects_and_no_report_holds_them(mlhet, tmp_path):
    scores = [-2, -1, 0, 1, 2, -3, -0.5, 0, 0.5, ""]
    rows = [f"P{i:03},{1 if i < 5 else -1},{score}" for i, score in enumerate(scores)]
    (tmp_path / "few.csv").write_text("\n".join(["subject,label,score", *rows]))
    for format in ("table", "json", "csv", "markdown", "html"):
        assert "P00" not in mlhet("effect", "few.csv", "--format", format).out
    report = report_of(analyse("effect", {"FILE": [str(tmp_path / "few.csv")]}, Work()).result)
    counts, subjects = report.sections[0].blocks[0], report.sections[-1].blocks[0]

    def listed(section):
        return [row[1] for row in section.blocks[0].rows]

    assert listed(counts.opens(0, 2)) == listed(subjects.opens(0, 0)) == ["P000", "P001", "P002"]
    assert listed(counts.opens(1, 1)) == ["P008", "P007"]
    assert listed(counts.opens(0, 1)) == ["P004", "P003"]
    assert subjects.opens(4, 0).blocks[0].rows[0][:2] == (11, "P009")


@pytest.mark.parametrize("step", [1, -(10**16) - 1])
def test_ids_of_64_bits_match_between_text_and_parquet(mlhet, step):
    ids = [2**60 + 1 + step * i for i in range(6)]
    Path("a.csv").write_text("id,score\n" + "".join(f"{id},{i / 10}\n" for i, id in enumerate(ids)))
    pd.DataFrame({"id": ids, "label": [0, 0, 1, 0, 1, 1]})[::-1].to_parquet("b.parquet", index=False)
    (row,) = mlhet("effect", "a.csv", "--join", "b.parquet", "--on", "id", "--json").json["results"]
    assert row["auc"]["value"] == pytest.approx(8 / 9)
