import json

import pytest
from pytest import approx

ASAH = ["--label", "outcome", "--positive", "Poor", "--json"]


@pytest.fixture
def expected(reference_data):
    """pROC's roc.test."""
    return json.loads((reference_data / "scores/aSAH_expected.json").read_text())


def test_paired_gives_the_numbers_of_proc(mlhet, reference_data, expected):
    pairs = mlhet("compare", reference_data / "scores/aSAH.csv", "--score", "s100b,ndka,wfns", *ASAH).json[
        "pairs"
    ]
    assert len(pairs) == 3
    for pair in pairs:
        theirs, difference = (
            expected["paired_delong"][f"{pair['first']}_vs_{pair['second']}"],
            pair["auc_difference"],
        )
        ours = [pair["statistic"], pair["p_value"], difference["low"], difference["high"]]
        assert ours == approx([theirs["statistic"], theirs["p"], *theirs["diff_ci95"]], abs=1e-9)


def test_unpaired_gives_the_numbers_of_proc(mlhet, reference_data, expected, tmp_path):
    path, theirs = reference_data / "scores/aSAH.csv", expected["unpaired_s100b_male_vs_female"]
    header, *lines = path.read_text().splitlines()
    for gender in ("Male", "Female"):
        (tmp_path / f"{gender}.csv").write_text(
            "\n".join([header, *(line for line in lines if gender in line)])
        )
    for inputs in (["Male.csv", "Female.csv"], [path, "--by", "gender"]):
        (pair,) = mlhet("compare", *inputs, "--score", "s100b", *ASAH).json["pairs"]
        ours = [abs(pair["statistic"]), pair["df"], pair["p_value"]]
        assert ours == approx([theirs["statistic"], theirs["df"], theirs["p"]], abs=1e-9)


def test_two_samples_give_f_and_say_what_they_assumed(mlhet, samples):
    files = samples / "scores.csv", samples / "scores_test.csv"
    document = mlhet("compare", *files, "--json").json
    train, test = (row["d_ml_auc"]["value"] for row in document["results"])
    assert document["f"]["value"] == approx(test / train)
    assert "assuming 5 training sites" in mlhet("compare", *files, "--subtypes", 5).out


@pytest.mark.parametrize(
    ("copies", "options", "message"),
    [
        (1, [], "nothing to compare"),
        (3, [], "one file or two"),
        (2, ["--by", "site"], "--by"),
        (1, ["--subtypes", 3], "training and a test file"),
        (2, ["--overlap", 2], "--overlap"),
    ],
)
def test_refusals(mlhet, samples, copies, options, message):
    status, _, err = mlhet("compare", *[samples / "scores.csv"] * copies, "--score", "score", *options)
    assert status == 2 and message in err
