"""Tables that are not a row for each subject in one file: paired, transposed, or spread over rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_each, read_table
from tests.files.cells import rows_of
from tests.files.writers import WRITERS

LABELS = np.arange(40) % 2
SCORES = np.random.default_rng(0).normal(LABELS).round(3)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def auc_of(mlhet, *arguments):
    return mlhet("effect", *arguments, "--json").json["results"][0]["auc"]["value"]


@pytest.mark.parametrize("headers", [((), ()), (("dx",), ()), (("x",), ("x",)), ((), ("svm",))])
def test_a_file_of_labels_and_one_of_scores(mlhet, headers):
    a, b = save("a.txt", *headers[0], *LABELS), save("b.txt", *headers[1], *SCORES)
    for arguments in ([a, b], [b, a]):
        assert auc_of(mlhet, *arguments) == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_plain_columns_of_any_format_and_number(mlhet):
    np.save("svm.npy", SCORES)
    files = [save("truth.txt", *np.where(LABELS, "case", "control")), "svm.npy", save("tree.txt", *-SCORES)]
    (table,) = read_each(files, Reading())
    assert (table.names, rows_of(table)[1][0]) == (["truth", "svm", "tree"], "case")
    found = auc_of(mlhet, "svm.npy", "--join", "truth.txt", "--on", "row")
    assert found == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_an_empty_line_never_shifts_the_pairs():
    a, b = save("a.txt", 1, "", 0, 1, "", 0), save("b.txt", 0.1, 0.2, 0.3, "", "", 0.6)
    pairs = [["1", "0.1"], ["", "0.2"], ["0", "0.3"], ["1", ""], ["0", "0.6"]]
    assert rows_of(*read_each([a, b], Reading())) == pairs
    assert rows_of(read_table(a, Reading(join=[b], on=["row"]))) == pairs
    spaced = read_each([a, save("c.txt", 0.1, 0.2, 0.3, 0.4)], Reading())
    assert rows_of(*spaced) == [["1", "0.1"], ["0", "0.2"], ["1", "0.3"], ["0", "0.4"]]


def test_rows_that_cannot_be_paired_are_refused(mlhet):
    a, b = save("a.txt", *LABELS), save("b.txt", *SCORES[1:])
    for arguments in ([a, b], [a, "--join", b, "--on", "row"]):
        assert "a.txt has 40 rows and b.txt has 39" in mlhet("effect", *arguments).err
    assert "--on row" in mlhet("effect", a, save("c.csv", "p,q", "0.5,0.5", "0.2,0.8")).err
    ours, theirs = save("d.csv", "id,y", "s1,0", "s2,1"), save("e.csv", "id,x", "s2,0.5", "s1,0.7")
    with pytest.raises(InputError, match=r'not in one order.*on="id"'):
        read_table(ours, Reading(join=[theirs], on=["row"]))


def test_a_column_called_row_is_still_a_key():
    ours, theirs = save("a.csv", "row,y", "1,0", "2,1"), save("b.csv", "row,x", "2,0.5", "1,0.7")
    assert read_table(ours, Reading(join=[theirs], on=["row"]))["x"].texts() == ["0.7", "0.5"]


TURNED = ["sample,s1,s2,s3", "site,a,a,b", "label,case,control,case", "gene,0.5,,-1.25", "other,1,2,3"]


@pytest.mark.parametrize(
    "lines",
    [
        TURNED,
        ["Species of 2024", "# by hand, twice", "", *TURNED, "Source: a registry"],
        ["Species,,,", *TURNED],
        [line.replace(",", ";").replace(".", ",") for line in TURNED],
        [line.replace(",", "\t") + "\t" for line in TURNED],
    ],
)
def test_a_column_for_each_subject(lines):
    table = read_table(save("t.txt", *lines), Reading(transpose=True))
    assert table.names == ["sample", "site", "label", "gene", "other"]
    assert table["label"].texts() == ["case", "control", "case"]
    np.testing.assert_array_equal(table["gene"].numbers(), [0.5, np.nan, -1.25])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "rds", "npz"])
def test_any_format_can_be_transposed_and_joined(ending):
    frame = pd.DataFrame({"gene": ["g1", "g2", "g3"], "s1": [0.5, 1.5, 2.5], "s2": [3.5, 4.5, 5.5]})
    WRITERS[ending](frame, path := Path(f"t.{ending}"))
    reading = Reading(transpose=True, join=[save("who.csv", "id,age", "s2,60", "s1,50")], on=["gene=id"])
    assert rows_of(read_table(path, reading)) == [
        ["s1", "0.5", "1.5", "2.5", "50"],
        ["s2", "3.5", "4.5", "5.5", "60"],
    ]


def test_transposing_without_names_or_with_those_of_r():
    bare = read_table(save("t.txt", "1 0 1", "0.5 0.25 2"), Reading(transpose=True))
    assert rows_of(bare) == [["1", "0.5"], ["0", "0.25"], ["1", "2"]]
    of_r = read_table(save("t.txt", "s1 s2 s3", "g 1 2 3", "h 4 5 6"), Reading(transpose=True))
    assert (of_r.names, rows_of(of_r)[0]) == (["row name", "g", "h"], ["s1", "1", "4"])
    with pytest.raises(InputError, match="row 3: 3 cells"):
        read_table(save("t.txt", "id a b c", "g 1 2 3", "h 4 5", "i 6 7 8"), Reading(transpose=True))


@pytest.mark.parametrize("name", ["site", "label", "gene"])
def test_a_name_that_is_a_rows_points_to_transpose(name):
    with pytest.raises(InputError, match="a row of that name") as caught:
        read_table(save("t.csv", *TURNED)).find(name, "--label")
    assert caught.value.option == "--transpose"


REDCAP = [
    "record_id,redcap_event_name,arm,age,pain",
    "7,baseline_arm_1,a,50,8",
    "7,week_12_arm_1,,,3",
    "2,baseline_arm_2,b,60,6",
    "5,baseline_arm_1,a,70,5",
    "2,week_12_arm_2,b,NA,1",
]


def test_a_redcap_export_has_a_row_for_each_record():
    table = read_table(save("t.csv", *REDCAP), Reading(where=["age>=50"]))
    assert table.names == ["record_id", "arm", "age", "pain_baseline", "pain_week_12"]
    assert rows_of(table) == [
        ["7", "a", "50", "8", "3"],
        ["2", "b", "60", "6", "1"],
        ["5", "a", "70", "5", ""],
    ]
    assert "5 rows merged into 3, by record_id" in table.history.understood
    assert read_table("t.csv")["pain_week_12"].origin.place(1) == "t.csv, row 6"
    with pytest.raises(InputError, match=r'pain_baseline, pain_week_12.*record="none"'):
        table.find("pain")


def test_rows_stay_apart_where_they_are_wanted():
    save("t.csv", *REDCAP)
    assert read_table("t.csv", Reading(record="none")).n_rows == 5
    assert read_table("t.csv", Reading(where=["redcap_event_name=baseline_arm_1"])).n_rows == 2
    repeated = ["record_id,redcap_event_name,y,x", "1,a,0,0.5", "1,b,0,0.7", "2,a,1,0.1", "2,b,1,0.2"]
    assert read_table(save("t.csv", *repeated)).n_rows == 4


def test_any_other_file_is_merged_only_when_asked():
    save("t.csv", REDCAP[0].replace("redcap_event_name", "visit"), *REDCAP[1:])
    assert read_table("t.csv").n_rows == 5
    merged = read_table("t.csv", Reading(record="record_id,visit"))
    assert merged["pain_week_12"].texts() == ["3", "1", ""]
    with pytest.raises(InputError, match='record="record_id,VISIT"'):
        read_table("t.csv", Reading(record="record_id")).find("pain")


def test_series_that_pandas_saved_with_their_index_are_paired(mlhet):
    pd.Series(LABELS).to_csv("a.csv")
    pd.Series(SCORES).to_csv("b.csv")
    assert auc_of(mlhet, "a.csv", "b.csv") == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_vectors_saved_as_one_row_need_transposing(mlhet):
    files = save("a.txt", " ".join(map(str, LABELS))), save("b.txt", ",".join(map(str, SCORES)))
    assert "--transpose" in mlhet("effect", *files).err
    assert auc_of(mlhet, *files, "--transpose") == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_a_trial_on_several_rows_names_the_option_that_merges_them(mlhet):
    rows = [f"{i},{i // 2 % 2},{x},\n{i},,,{-x + i % 3}" for i, x in enumerate(SCORES)]
    explore = ["itr", "explore", save("t.csv", "patient,arm,x,y", *rows), "--arm=arm", "--outcome=y"]
    assert '--record "patient"' in mlhet(*explore, "--markers=x").err
    assert mlhet(*explore, "--markers=x", "--record=patient", "--json").json["n"] == 40
