"""Workbooks."""

import re
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

ROWS = [["label", "score"], [1, 0.205], [0, -1.234], [1, 1e-20]]
TEXT = [["1", "0.205"], ["0", "-1.234"], ["1", "1e-20"]]


def workbook(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(path := path / "book.xlsx")
    return path


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbook_with_a_title_and_a_sheet_of_remarks(tmp_path, decimal):
    rows = [[], [None, "Model 3"], [], *([None, *row] for row in ROWS), [None, "Mean", -0.343]]
    table = read_table(workbook(tmp_path, about=[["Read me"]], data=rows), Reading(decimal=decimal))
    assert (table.names, table["score"].numbers().tolist()) == (ROWS[0], [0.205, -1.234, 1e-20])
    assert table.origin.place(0).endswith("row 5")
    assert 'the sheet "data"' in table.history.notes[0]


def test_several_sheets_are_never_guessed_between(tmp_path):
    path = workbook(tmp_path, train=ROWS, test=ROWS[:3])
    for reading in (Reading(), Reading(sheet="other")):
        with pytest.raises(InputError, match="train, test") as caught:
            read_table(path, reading)
        assert caught.value.option == "--sheet"
    assert read_table(path, Reading(sheet=" TEST")).n_rows == 2


def test_error_cells_numbers_as_text_and_merged_cells(tmp_path):
    rows = [["site", "x"], ["north", "#DIV/0!"], [None, "0,5"], ["south", 0.25], [None, 2]]
    table = read_table(workbook(tmp_path, "A2:A3", data=rows))
    np.testing.assert_array_equal(table["x"].numbers(), [np.nan, 0.5, 0.25, 2])
    assert table["site"].texts() == ["north", "north", "south", ""]


def edited(path, member, *changes):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for old, new in changes:
        members[member], count = re.subn(old, new, members[member])
        assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


FORMULAS = [["label", "x", "score"], [1, 0.5, "=B2"], [0, 0.25, "=B3"], [1, 0.75, "=B4"]]
SHEET = "xl/worksheets/sheet2.xml"


@pytest.mark.parametrize("stored", [b"<v/>", b"", b"<v>0</v>"])
def test_a_formula_with_no_stored_value_is_an_error_where_it_is_used(tmp_path, mlhet, stored):
    path = edited(workbook(tmp_path, data=FORMULAS), SHEET, (rb"<v ?/>|<v></v>", stored))
    for use in (["--score", "score"], [], ["--score", "x", "--by", "score"]):
        status, _, err = mlhet("effect", path, *use)
        assert status == 2 and 'row 2, column "score": a formula with no stored value' in err
    assert mlhet("effect", path, "--score", "x").status == 0


def test_a_formula_gives_its_stored_value_even_an_empty_one(tmp_path):
    changes = [
        (rb'"C2"><f>B2</f>(<v ?/>|<v></v>)', b'"C2" t="str"><f>B2</f><v></v>'),
        (rb"(B[34]</f>)(<v ?/>|<v></v>)", rb"\1<v>7</v>"),
    ]
    table = read_table(edited(workbook(tmp_path, data=FORMULAS), SHEET, *changes))
    np.testing.assert_array_equal(table["score"].numbers(), [np.nan, 7, 7])


def test_a_summary_row_of_formulas_is_no_data(tmp_path):
    table = read_table(workbook(tmp_path, data=[*ROWS, ["Mean", "=AVERAGE(B2:B4)"]]))
    assert rows_of(table) == TEXT


def ods(tmp_path, *changes):
    frame = pd.DataFrame({"site": ["north", None, "south"], "x": [1.5, 2.5, 3.5]})
    frame.to_excel(path := tmp_path / "t.ods", index=False, engine="odf")
    return edited(path, "content.xml", *changes)


def test_ods_merged_cells_and_formulas(tmp_path):
    merged = rb'office:string-value="north"', rb'\g<0> table:number-rows-spanned="2"'
    formula = (
        rb'<table:table-cell [^>]*"2.5".*?</table:table-cell>',
        b'<table:table-cell table:formula="of:=1"/>',
    )
    table = read_table(ods(tmp_path, merged, formula))
    assert table["site"].texts() == ["north", "north", "south"]
    with pytest.raises(InputError, match=r"row 3.*no stored value"):
        table["x"].numbers()


def test_ods_rows_that_repeat_count_towards_the_limit(tmp_path):
    path = ods(tmp_path, (b"<table:table-row>", b'<table:table-row table:number-rows-repeated="90000000">'))
    with pytest.raises(InputError, match="cells in a workbook"):
        read_table(path)


@pytest.mark.parametrize("decimal", [None, ","])
def test_durations_are_days(tmp_path, decimal):
    rows = [["id", "stay"], [1, timedelta(days=5, hours=6)], [2, timedelta(hours=12)]]
    table = read_table(workbook(tmp_path, data=rows), Reading(decimal=decimal))
    assert table["stay"].numbers().tolist() == [5.25, 0.5] and "in days" in table.history.notes[0]
