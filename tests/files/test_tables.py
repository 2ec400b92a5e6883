"""Filters, joins, several files as one, and tables that are kept."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import keep_tables, read_each, read_table

PEOPLE = """id,site,age,age>65,seen
1,North,70,yes,2020-01-05
2,north,40,no,2021-06-01
3,"South, upper",999,,2019-12-31
4,,55,no,
5,East,66,yes,2022-02-02
"""


@pytest.fixture(autouse=True)
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("people.csv").write_text(PEOPLE)


def join(text, on="id"):
    Path("other.csv").write_text(text)
    return read_table("people.csv", Reading(join=[Path("other.csv")], on=[on]))


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (["site=NORTH"], "12"),
        ([" Site = north, East"], "125"),
        (["site=South, upper"], "3"),
        (["site!=north"], "345"),
        (["site!=north,NA"], "35"),
        (["site="], "4"),
        (["age>=66"], "15"),
        (["age>66"], "1"),
        (["age<55"], "2"),
        (["age<=55"], "24"),
        (["seen<=2020-01-05"], "13"),
        (["seen>=2021-06-01"], "25"),
        (["age<=55", "site=='north'"], "2"),
        (["age=40.0"], "2"),
        (["age>65=yes"], "15"),
        (["seen<2020-01-05"], "3"),
    ],
)
def test_where(where, ids):
    table = read_table("people.csv", Reading(where=where))
    assert "".join(table["id"].texts()) == ids
    assert list(table.origin.rows) == [int(id) + 1 for id in ids]
    assert f"{len(ids)} of 5 rows" in table.history.understood[0]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("site", "takes a column"),
        ("sight=a", "no column"),
        ("site=West", "No row meets.*East"),
        ("age>print(1)", "takes a number"),
        ("site>2020-01-01", 'row 2.*"North" is not a date'),
        ("site>3", "is not a number"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        read_table("people.csv", Reading(where=[where]))


@pytest.mark.parametrize("where", ["site!=Nort", "site=north,Eats", "age!=old"])
def test_a_misspelt_name_is_refused(where):
    with pytest.raises(InputError, match=r"names (Nort|Eats|old), which no row has"):
        read_table("people.csv", Reading(where=[where]))


def test_a_name_may_be_absent_after_another_condition_or_in_one_of_two_files():
    assert read_table("people.csv", Reading(where=["age<60", "site!=East", "age!=41"])).n_rows == 2
    Path("test.csv").write_text("id,site\n8,north\n9,north\n")
    tables = read_each(["test.csv", "people.csv"], Reading(where=["site!=East"]))
    assert [table.n_rows for table in tables] == [2, 4]


def test_missing_keys_match_nothing():
    Path("people.csv").write_text("id,visit,y\n1,a,0\n,a,1\nNA,a,1\n2,,0\n")
    assert join("id,x\n,7\n1,8\nNA,9\n")["x"].texts() == ["8", "", "", ""]
    assert join("id,x\n,7\n1,8\n")["x"].texts() == ["8", "", "", ""]
    assert join("id,visit,x\n2,,7\n1,a,8\n", "id,visit")["x"].texts() == ["8", "", "", ""]


def test_a_join_matches_by_key_and_counts_the_rest():
    table = join("Subject;crp;age\n5,0;0,5;66\n9;0,9;1\n1;0,1;70,0\n", "id=subject")
    assert table.names == ["id", "site", "age", "age>65", "seen", "crp"]
    assert table["crp"].numbers()[[0, 4]].tolist() == [0.1, 0.5] and table["crp"].is_missing().sum() == 3
    assert "3 of 5 rows" in table.history.cautions[0] and "1 of 3 rows" in table.history.notes[0]


def test_a_joined_cell_is_placed_in_its_own_file():
    with pytest.raises(InputError, match=r"other\.csv, row 2"):
        join("id,crp\n5,4O\n1,2\n")["crp"].numbers()


def test_a_column_that_differs_between_the_files_must_be_chosen():
    table = join("id,age\n1,71\n2,40\n")
    assert (table["age (1)"].texts()[0], table["age (2)"].texts()[0]) == ("70", "71")
    with pytest.raises(InputError, match="2 columns named"):
        table.find("age")


def test_a_key_of_several_columns():
    assert join("id,age,x\n1,70,a\n1,71,b\n2,40,c\n", "id,age")["x"].texts() == ["a", "c", "", "", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\n1,2\n2,3\n1,4\n", 'row 2: "1" in "id" occurs again'),
        ("id,x\n01,2\n02,3\n", "No row .* has a match"),
    ],
)
def test_keys_that_repeat_or_never_match_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        join(text)


def test_join_and_on_need_each_other():
    for reading in (Reading(join=[Path("people.csv")]), Reading(on=["id"])):
        with pytest.raises(InputError) as caught:
            read_table("people.csv", reading)
        assert caught.value.option == "--on"


def test_several_files_are_matched_by_column_name_whatever_their_dialect():
    Path("a.csv").write_text("x,dx\n0.123456,case\n2,control\n")
    Path("b.csv").write_text("DX;extra;X\nCase;1;1,5\n")
    table = read_table(["a.csv", "b.csv"])
    assert (table["x"].numbers().tolist(), table["file"].texts()) == ([0.123456, 2, 1.5], ["a", "a", "b"])
    assert (table["dx"].levels().codes.tolist(), table.origin.place(2)) == ([0, 1, 0], "b.csv, row 2")
    assert "a.csv" in table.account(["extra"]).cautions[0]


def test_a_kept_table_is_read_again_only_when_its_file_changes():
    keep_tables()
    try:
        reading = Reading(where=["age>50"])
        first = read_table("people.csv", reading)
        assert read_table("people.csv", Reading(where=["age>50"])) is first
        Path("people.csv").write_text(PEOPLE + "6,East,80,yes,\n")
        assert read_table("people.csv", reading).n_rows == first.n_rows + 1
    finally:
        keep_tables(False)


def test_the_home_folder_may_be_written_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("other.csv").write_text("id,x\n1,7\n")
    assert read_table("~/people.csv", Reading(join=["~/other.csv"], on=["id"]))["x"].texts()[0] == "7"


def test_a_sheet_of_a_joined_workbook():
    with pd.ExcelWriter("book.xlsx") as book:
        for name, values in {"early": [7, 8], "late": [5, 6]}.items():
            pd.DataFrame({"id": [1, 2], name: values}).to_excel(book, sheet_name=name, index=False)
    joining = {"join": ["book.xlsx"], "on": ["id"]}
    for sheets in ({"sheet": "late"}, {"join_sheet": ["late"]}):
        assert read_table("people.csv", Reading(**joining, **sheets))["late"].texts()[:2] == ["5", "6"]
    both = read_table("book.xlsx", Reading(**joining, sheet="early", join_sheet=["late"]))
    assert both.names == ["id", "early", "late"]
    for file, sheet in (("people.csv", None), ("book.xlsx", "early")):
        with pytest.raises(InputError, match="join_sheet=: early, late"):
            read_table(file, Reading(**joining, sheet=sheet))


def test_a_site_numbered_999_stays_in_every_analysis(mlhet):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"site": np.repeat([1, 2, 3, 999], 30), "label": [0, 1] * 60})
    frame.assign(score=random.normal(frame["label"]), x=random.normal(size=120)).to_csv("t.csv", index=False)
    by_site = mlhet("effect", "t.csv", "--by", "site", "--json").json["results"]
    assert [row["name"] for row in by_site] == ["1", "2", "3", "999"]
    assert "4 sites" in mlhet("het", "sites", "t.csv").out
