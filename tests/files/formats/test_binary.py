"""Workbooks, MATLAB, NumPy and parquet files."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.table import read_table

ROWS = [["label", "score"], [1, 0.205], [0, -1.234], [1, 1e-20]]
TEXT = [["1", "0.205"], ["0", "-1.234"], ["1", "1e-20"]]
MATRIX = np.array(ROWS[1:])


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
    rows = [[], [None, "Model 3"], [], *([None, *row] for row in ROWS), [None, "Mean", 0.3]]
    table = read_table(workbook(tmp_path, about=[["Read me"]], data=rows), Reading(decimal=decimal))
    assert (table.names, table.preview(9)) == (ROWS[0], TEXT)
    assert table.where(0).endswith("row 5")
    assert 'the sheet "data"' in table.notes[0]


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
    np.testing.assert_array_equal(table.numbers("x"), [np.nan, 0.5, 0.25, 2])
    assert table.text("site").tolist() == ["north", "north", "south", None]


@pytest.mark.parametrize(
    "variables, names",
    [
        ({"labely": MATRIX, "n": 3, "title": "run"}, ["column 1", "column 2"]),
        ({"labely": csc_array(MATRIX)}, ["column 1", "column 2"]),
        ({"label": MATRIX[:, 0] > 0, "score": MATRIX[:, 1:]}, ["label", "score"]),
        ({"fit": {"label": MATRIX[:, 0], "score": MATRIX[:, 1]}}, ["label", "score"]),
        ({"cells": np.array(ROWS, dtype=object)}, ["label", "score"]),
    ],
)
def test_matlab_variables(tmp_path, variables, names):
    savemat(path := tmp_path / "t.mat", variables, do_compression=True)
    table = read_table(path)
    assert (table.names, table.preview(9)) == (names, TEXT)


def test_matlab_variables_that_make_no_one_table(tmp_path):
    savemat(
        path := tmp_path / "t.mat", {"train": MATRIX, "test": MATRIX, "dx": np.array([*"aba"], dtype=object)}
    )
    with pytest.raises(InputError, match=r"sheet=.*train \(3x2\)"):
        read_table(path)
    table = read_table(path, Reading(sheet="dx,test"))
    assert (table.names, table.preview(1)) == (["dx", "test_1", "test_2"], [["a", "1", "0.205"]])


def test_a_mat_file_that_crashes_scipy(tmp_path):
    savemat(path := tmp_path / "t.mat", {"x": MATRIX})
    data = bytearray(path.read_bytes())
    assert data[176] == 9  # the type of the numbers: miDOUBLE
    data[176] = 8
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


def test_octave_text(tmp_path):
    cell = "# name: <cell-element>\n# type: sq_string\n# elements: 1\n# length: 4\n{}\n\n\n"
    (path := tmp_path / "t.mat").write_text(
        "# Created by Octave 9.2.0\n"
        "# name: n\n# type: scalar\n2\n\n\n"
        "# name: x\n# type: matrix\n# rows: 1\n# columns: 2\n 0.5 NA\n\n\n"
        "# name: k\n# type: int32 matrix\n# ndims: 2\n 2 2\n  1\n  2\n  3\n  4\n\n\n"
        "# name: dx\n# type: cell\n# rows: 2\n# columns: 1\n" + cell.format("case") + cell.format("ctrl")
    )
    table = read_table(path)
    assert table.names == ["x", "k_1", "k_2", "dx"]
    assert table.preview(2) == [["0.5", "1", "3", "case"], ["", "2", "4", "ctrl"]]


def test_npy(tmp_path):
    path = tmp_path / "t.npy"
    for array in (
        MATRIX,
        np.asfortranarray(MATRIX),
        np.rec.fromrecords(ROWS[1:], names=ROWS[0]),
        np.array(ROWS),
    ):
        np.save(path, array)
        assert read_table(path).preview(9) == TEXT
    np.save(path, MATRIX[None, :, 1])
    assert read_table(path).numbers("1").tolist() == MATRIX[:, 1].tolist()


@pytest.mark.parametrize(
    "array, message",
    [
        (np.array([{}, 1]), "pickled"),
        (np.ones((2, 2, 2)), "shape"),
        (np.ones(3) * 1j, "real"),
        (np.ones(0), "no rows"),
    ],
)
def test_npy_refusals(tmp_path, array, message):
    np.save(path := tmp_path / "t.npy", array)
    with pytest.raises(InputError, match=message):
        read_table(path)


def test_parquet(tmp_path):
    columns = {
        "id": [2**62, 2**62 + 1, 5],
        "arm": pd.Categorical(["None", None, "drug"]),
        "ill": pd.array([True, None, False]),
        "x": [0.205, np.nan, 1],
    }
    pd.DataFrame(columns, index=[7, 3, 9]).to_parquet(path := tmp_path / "t.parquet")
    table = read_table(path)
    assert table.names == list(columns)
    assert table.preview(2) == [[str(2**62), "None", "1", "0.205"], [str(2**62 + 1), "", "", ""]]
    assert read_table(path, columns=lambda head: ["x"]).names == ["x"]
