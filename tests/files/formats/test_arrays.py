"""MATLAB, Octave and NumPy files."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_table
from tests.files.cells import rows_of
from tests.files.writers import write_mat_73

ROWS = [["label", "score"], [1, 0.205], [0, -1.234], [1, 1e-20]]
TEXT = [["1", "0.205"], ["0", "-1.234"], ["1", "1e-20"]]
MATRIX = np.array(ROWS[1:])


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
    assert (table.names, rows_of(table)) == (names, TEXT)


def test_matlab_variables_that_make_no_one_table(tmp_path):
    savemat(
        path := tmp_path / "t.mat", {"train": MATRIX, "test": MATRIX, "dx": np.array([*"aba"], dtype=object)}
    )
    with pytest.raises(InputError, match=r"sheet=.*train \(3x2\)"):
        read_table(path)
    table = read_table(path, Reading(sheet="dx,test"))
    assert (table.names, rows_of(table)[:1]) == (["dx", "test_1", "test_2"], [["a", "1", "0.205"]])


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
    assert rows_of(table)[:2] == [["0.5", "1", "3", "case"], ["", "2", "4", "ctrl"]]


def test_npy(tmp_path):
    path = tmp_path / "t.npy"
    for array in (
        MATRIX,
        np.asfortranarray(MATRIX),
        np.rec.fromrecords(ROWS[1:], names=ROWS[0]),
        np.array(ROWS),
    ):
        np.save(path, array)
        assert rows_of(read_table(path)) == TEXT
    np.save(path, MATRIX[None, :, 1])
    assert read_table(path)["1"].numbers().tolist() == MATRIX[:, 1].tolist()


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


def octave_vector(name, *values):
    numbers = "".join(f" {value}\n" for value in values)
    return f"# name: {name}\n# type: matrix\n# rows: {len(values)}\n# columns: 1\n{numbers}\n\n"


@pytest.mark.parametrize("form", ["octave", "v5", "v7.3"])
def test_a_structs_field_never_replaces_a_variable(tmp_path, form):
    variables = {
        "score": np.array([1.0, 2]),
        "perm": {"score": np.array([2.0, 1])},
        "label": np.array([0.0, 1]),
    }
    path = tmp_path / "t.mat"
    if form == "octave":
        struct = "# name: perm\n# type: scalar struct\n# ndims: 2\n 1 1\n# length: 1\n" + octave_vector(
            "score", 2, 1
        )
        path.write_text(
            f"# Created by Octave 9\n{octave_vector('score', 1, 2)}{struct}{octave_vector('label', 0, 1)}"
        )
    elif form == "v5":
        savemat(path, variables)
    else:
        write_mat_73(variables, path)
    table = read_table(path)
    assert (table.names, rows_of(table)[:1]) == (["score", "perm.score", "label"], [["1", "2", "0"]])
    assert rows_of(read_table(path, Reading(sheet="label,perm.score")))[:1] == [["0", "2"]]


def test_v73_matrices_lie_transposed_and_may_be_sparse(tmp_path):
    write_mat_73({"X": MATRIX, "title": "run"}, path := tmp_path / "t.mat")
    assert rows_of(read_table(path)) == TEXT
    with h5py.File(path, "r+") as file:
        del file["X"]
        file.create_group("X").attrs["MATLAB_sparse"] = 3
        sparse = csc_array(MATRIX)
        file["X"].update(data=sparse.data, ir=sparse.indices, jc=sparse.indptr)
    assert rows_of(read_table(path)) == TEXT


def test_v73_reads_no_other_file_and_no_huge_array(tmp_path):
    write_mat_73({"X": MATRIX}, other := tmp_path / "other.mat")
    write_mat_73({"y": MATRIX[:, 0]}, path := tmp_path / "t.mat")
    with h5py.File(path, "r+") as file:
        file["link"] = h5py.ExternalLink(str(other), "X")
    assert read_table(path).names == ["y"]
    with h5py.File(path, "r+") as file:
        file.create_dataset("huge", (10**6, 10**6), float, chunks=True)
    with pytest.raises(InputError, match="past the limit"):
        read_table(path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


def test_npz_never_loads_a_pickle_and_reads_the_rest(tmp_path):
    np.savez_compressed(path := tmp_path / "t.npz", X=MATRIX, epoch=3, ids=np.array([Trap()] * 3))
    table = read_table(path)
    assert (table.names, rows_of(table)) == (["X_1", "X_2"], TEXT)
    for ask in (lambda: table["ids"], lambda: read_table(path, Reading(sheet="ids"))):
        with pytest.raises(InputError, match="pickled"):
            ask()
