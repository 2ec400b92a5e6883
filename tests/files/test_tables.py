"""Filters, joins, several files as one, and tables that are kept."""

from pathlib import Path

import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import keep_tables, read_table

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
        ("site>3", "is not a number"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        read_table("people.csv", Reading(where=[where]))


def test_a_mistyped_exclusion_is_a_caution():
    assert (
        "Nort, which no row has"
        in read_table("people.csv", Reading(where=["site!=Nort"])).history.cautions[0]
    )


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
