"""Stata, SPSS and SAS files."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

SAVED = Path(__file__).with_name("saved")


def test_spss_labels_and_declared_missing_values(tmp_path, mlhet):
    frame = pd.DataFrame(
        {"dx": [1, 2, 7, 1, 2, 2], "score": [5, 1, 2, -3, 2, 6], "sex": [*"mfxmff"], "pain": [1, 2, 3] * 2}
    )
    labels = {
        "dx": {1: "case", 2: "control", 7: "refused"},
        "sex": {"m": "male"},
        "pain": {1: "low", 2: "low", 3: "high"},
    }
    missing = {"dx": [7], "score": [{"lo": -5, "hi": -1}], "sex": ["x"]}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges=missing, compress=True)
    assert rows_of(read_table("t.sav"))[1:4] == [
        ["control", "1", "f", "low (2)"],
        ["", "2", "", "high"],
        ["case", "", "male", "low (1)"],
    ]
    for positive in ("case", 1):
        report = mlhet(
            "effect", "t.sav", "--label", "dx", "--score", "score", "--positive", positive, "--json"
        ).json
        assert report["results"][0]["auc"]["value"] == pytest.approx(2 / 3)
        assert "-3 in score taken as missing, as the file declares" in report["understood"]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_categories_floats_and_dates(tmp_path, version):
    frame = pd.DataFrame(
        {
            "arm": pd.Categorical(["é", None]),
            "p": np.float32([0.7, np.nan]),
            "day": pd.to_datetime(["2020-01-02", None]),
        }
    )
    frame.to_stata(
        path := tmp_path / "t.dta", write_index=False, version=version, convert_dates={"day": "td"}
    )
    assert rows_of(read_table(path)) == [["é", "0.7", "2020-01-02"], ["", "", ""]]


def test_statas_lettered_missing_values(tmp_path):
    labels = {"x": {1.0: "one", "a": "refused"}}
    frame, path = pd.DataFrame({"x": [1.0, "a", 2.5]}), tmp_path / "t.dta"
    pyreadstat.write_dta(frame, str(path), missing_user_values={"x": ["a"]}, variable_value_labels=labels)
    np.testing.assert_array_equal(read_table(path)["x"].numbers(), [1, np.nan, 2.5])


def test_sas_labels_come_from_the_catalogue_beside_the_file(tmp_path):
    def unpacked(name):
        (tmp_path / name).write_bytes(gzip.decompress((SAVED / f"{name}.gz").read_bytes()))
        return tmp_path / name

    path = unpacked("trial.sas7bdat")
    assert rows_of(read_table(path))[:2] == [["1", "50.5"], ["2", ""]]
    catalogue = unpacked("formats.sas7bcat")
    table = read_table(path)
    assert (
        table["arm"].texts() == ["drug", "placebo", "drug"] and "formats.sas7bcat" in table.history.notes[0]
    )
    catalogue.write_bytes(b"damaged")
    assert "cannot be read" in read_table(path).history.notes[0]


def test_a_transport_file_of_two_tables_is_not_taken_for_one(tmp_path):
    pyreadstat.write_xport(
        pd.DataFrame({"x": [1.0, 2]}), str(path := tmp_path / "t.xpt"), file_format_version=5
    )
    path.write_bytes((content := path.read_bytes()) + content[240:])
    with pytest.raises(InputError, match="2 tables"):
        read_table(path)


def test_labels_that_are_numbers_hide_their_codes(tmp_path):
    labels = {
        "grade": {0: "6", 1: "7", 2: "8"},
        "age": {0: "18-39", 1: "40-64", 2: "65+"},
        "mood": {0: "low", 1: "fair", 2: "good"},
    }
    frame = pd.DataFrame(dict.fromkeys(labels, (0, 1, 2)))
    pyreadstat.write_dta(frame, str(path := tmp_path / "t.dta"), variable_value_labels=labels)
    assert read_table(path, Reading(where=["grade<8"]))["grade"].numbers().tolist() == [6, 7]
    assert read_table(path, Reading(where=["mood>=1"])).n_rows == 2
    with pytest.raises(InputError, match="would compare the codes"):
        read_table(path, Reading(where=["age<65"]))


@pytest.mark.parametrize(
    ("ending", "formats", "numbers"),
    [
        ("sav", ["ADATE10", "DATETIME20", "TIME8"], [13_797_302_400, 13_797_302_400 + 3600, 129_600]),
        ("dta", ["%tdDD/NN/CCYY", "%tc", "%tcHH:MM"], [21_916, 21_916 * 86_400_000 + 3_600_000, 129_600_000]),
        ("xport", ["YYMMDD10", "DATETIME20", "TIME8"], [21_916, 21_916 * 86_400 + 3600, 129_600]),
    ],
)
def test_dates_and_durations(tmp_path, ending, formats, numbers):
    """The 2nd of January 2020, one o'clock on that day, and 36 hours."""
    names = ["day", "moment", "stay"]
    frame = pd.DataFrame([numbers, [np.nan] * 3, [1e14] * 3], columns=names, dtype=float)
    write = getattr(pyreadstat, f"write_{ending}")
    write(frame, str(path := tmp_path / "t"), variable_format=dict(zip(names, formats, strict=True)))
    table = read_table(path)
    assert rows_of(table)[:2] == [["2020-01-02", "2020-01-02 01:00:00", "1.5"], ["", "", ""]]
    assert table.account(["stay"]).understood == ("stay in days",)


def test_a_date_that_is_declared_missing(tmp_path):
    frame, path = pd.DataFrame({"day": [13_797_302_400.0, -99]}), tmp_path / "t.sav"
    pyreadstat.write_sav(frame, str(path), variable_format={"day": "DATE11"}, missing_ranges={"day": [-99]})
    assert read_table(path)["day"].texts() == ["2020-01-02", ""]
